import csv
import json
from pathlib import Path

import pytest

RIGHT = (
    "Differentiate:\n$$\\frac{d\\ln L}{d\\mu} = \\frac{1}{\\mu}\\sum_i r_i - N$$\nSo $\\hat\\mu = \\bar r$.\n"
)
WRONG = RIGHT.replace("- N", "+ N")


@pytest.fixture
def check(run, examples):
    return lambda *arguments, files=None: run(
        "check", examples / "poisson_decays.toml", *arguments, files=files
    )


def test_the_status_says_whether_it_passed(check):
    files = {"right.md": RIGHT, "wrong.md": WRONG, "unreadable.txt": "mu_hat = (", "empty.tex": ""}
    assert [check(name, files=files).status for name in [*files, "absent.md"]] == [0, 1, 1, 2, 2]


def test_a_hint_names_the_slip_but_not_the_answer(check):
    assert "Corrected" in check("a.md", files={"a.md": WRONG}).out
    report = json.loads(check("a.md", "--hint", "--json").out)
    assert (report["first_error"], report["lines"][0]["slip"], report["lines"][0]["corrected"]) == (
        2,
        "sign",
        None,
    )


def test_numbers_are_judged_on_the_sample_of_the_problem(check):
    assert check("a.md", files={"a.md": r"$\hat\mu \approx 1.78$"}).status == 0
    assert check("a.md", files={"a.md": r"$\hat\mu \approx 1.87$"}).status == 1


def test_a_class_gives_a_row_each_even_with_a_bad_file(check):
    files = {"=1+1.md": RIGHT, "class/a.pdf": "%PDF", "class/b;=2.md": WRONG, "class/c.tex": RIGHT}
    result = check("=1+1.md", "class", "-o", "marks.csv", files=files)
    assert result.status == 2
    assert "2 of 4 passed" in result.out
    rows = list(csv.DictReader(Path("marks.csv").read_text().splitlines()))
    assert [Path(row["file"]).name for row in rows] == ["'=1+1.md", "a.pdf", "b;'=2.md", "c.tex"]
    assert [row["passed"] for row in rows] == ["True", "False", "False", "True"]
    assert (rows[2]["first_error"], rows[2]["slip"]) == ("2", "sign")
    assert "is not a .tex" in rows[1]["error"]
