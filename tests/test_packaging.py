"""The package works outside the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def pip(*arguments):
    """Without dependencies or the network: this environment has them, and the build backend."""
    command = [
        sys.executable,
        "-m",
        "pip",
        *arguments,
        "--quiet",
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
    ]
    subprocess.run(command, check=True)


def from_wheel(folder):
    pip("wheel", ROOT, "--wheel-dir", folder)
    return next(folder.glob("symfit_ml-*.whl"))


def from_git(folder):
    if not (shutil.which("git") and (ROOT / ".git").exists()):
        pytest.skip("this is not a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [from_wheel, from_git])
def test_an_installed_copy_solves_a_problem_and_typesets_it(source, tmp_path):
    pip("install", source(tmp_path), "--target", site := tmp_path / "site")
    options = {
        "cwd": tmp_path,
        "env": os.environ | {"PYTHONPATH": str(site), "PYTHONUTF8": "1"},
        "encoding": "utf-8",
    }
    home = subprocess.check_output(
        [sys.executable, "-c", "import symfit_ml; print(symfit_ml.__file__)"], **options
    )
    assert Path(home.strip()).is_relative_to(site)
    command = shutil.which("symfit-ml", path=site / "bin")
    problem = ROOT / "worked_examples" / "poisson_decays.toml"
    output = subprocess.check_output(
        [command, "solve", problem, "--parts", "estimators", "-o", "a.pdf"], **options
    )
    assert "mu = 1.78 ± 0.31 (closed form)" in output
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")
