"""What has no peer: contours, the checker, solutions, sheets and large files, from Python and the command."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from fitting import gaussian_peak
from timing import best_time, duration, row

import symfit_ml as sf

EXAMPLES = Path(__file__).parents[1] / "worked_examples"
POISSON, DERIVATION = EXAMPLES / "poisson_decays.toml", EXAMPLES / "derivations" / "poisson_wrong.md"


def show(title, action):
    print(f"{title}: {duration(best_time(action)[1])}", flush=True)


def command(*arguments):
    def run():
        done = subprocess.run([sys.executable, "-m", "symfit_ml", *map(str, arguments)], capture_output=True)
        assert done.returncode < 2, done.stderr

    return run


@row
def library(settings):
    for events in (1e3, 1e6):
        model, x, *_ = gaussian_peak(settings, events)
        fit = model.fit(x)
        show(f"Contour, 4 parameters, {len(x):.0e} events", lambda fit=fit: fit.contour("f", "s"))
    laplace = sf.Model("-abs(x - m)/s - log(2*s)", data="x").fit(np.random.default_rng(0).laplace(size=200))
    show("Contour across kinks, 200 events", lambda: laplace.contour("m", "s"))
    model = sf.Model("r*log(mu) - mu - log(r!)", data="integer r >= 0", params="mu > 0")
    show("Checking a derivation", lambda: sf.check(model, DERIVATION))
    show("Writing a solution", lambda: sf.explain(model, [1, 1, 5, 4, 2, 0, 3]))


@row
def commands(settings):
    with tempfile.TemporaryDirectory() as name:
        folder, rows = Path(name), settings.count(1e6)
        table = np.random.default_rng(0).exponential(2, (rows, 3))
        np.savetxt(folder / "times.csv", table, "%.6f", ",", header="t,x,y", comments="")
        lifetime = EXAMPLES / "lifetime.toml"
        show(f"solve, {rows:.0e} rows", command("solve", lifetime, "--sample", folder / "times.csv"))
        show("solve, numeric, 4 parameters", command("solve", EXAMPLES / "z_peak.toml"))
        show("solve to a PDF", command("solve", POISSON, "-o", folder / "solution.pdf"))
        show("check", command("check", POISSON, DERIVATION))
        show("simulate", command("simulate", lifetime))
        show("sheet, 30 variants", command("sheet", lifetime, "--variants", 30, "-o", folder / "sheet.pdf"))
