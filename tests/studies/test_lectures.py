"""What the lectures claim of maximum likelihood, measured with toys to four Monte Carlo errors."""

import numpy as np
import pytest

import symfit_ml as sf

RATE = sf.Model("ln(lam) - lam t", "t >= 0")
GAMMA = sf.Model("(k - 1) ln(x) - x/theta - k ln(theta) - loggamma(k)", "x > 0")


@pytest.fixture(scope="module")
def large_samples():
    return sf.simulate(GAMMA, {"k": 3, "theta": 2}, n=400, toys=6000, seed=1)


def test_the_bias_falls_like_one_over_n():
    scan = sf.simulate(RATE, {"lam": 2}, n=[5, 10, 20, 40], toys=40_000, seed=1)
    for study in scan:
        assert study.bias["lam"] == pytest.approx(2 / (study.n - 1), abs=4 * study.bias_error["lam"])
    slope = np.polyfit(np.log(scan.sizes), np.log([study.bias["lam"] for study in scan]), 1)[0]
    assert slope == pytest.approx(-1, abs=0.15)


def test_the_variance_reaches_the_bound(large_samples):
    small = sf.simulate(GAMMA, {"k": 3, "theta": 2}, n=15, toys=2000, seed=1)
    assert small.variance["k"] > 1.5 * small.bound["k"]
    for name, bound in large_samples.bound.items():
        assert large_samples.variance[name] == pytest.approx(
            bound, abs=4 * large_samples.variance_error[name]
        )
        assert large_samples.pull_width[name] == pytest.approx(
            1, abs=4 * large_samples.pull_width_error[name]
        )


def test_the_interval_covers_68_percent(large_samples):
    for name, coverage in large_samples.coverage.items():
        assert coverage == pytest.approx(0.6827, abs=4 * large_samples.coverage_error[name])


def test_the_one_sigma_contour_covers_39_percent(large_samples):
    assert large_samples.joint_coverage == pytest.approx(0.3935, abs=4 * large_samples.joint_coverage_error)


def test_neyman_biases_the_total_low_and_pearson_high():
    options = {"n": 400, "toys": 2000, "seed": 1, "bins": np.linspace(0, 2, 11), "extended": True}
    studies = {
        m: sf.simulate(RATE, {"lam": 1}, method=m, **options) for m in ("neyman", "poisson", "pearson")
    }
    assert studies["poisson"].truth["nu"] == pytest.approx(400 * (1 - np.exp(-2)))
    # To first order the total is off by -chi^2 and +chi^2/2, and chi^2 averages 10 - 2.
    for method, bias in (("neyman", -8), ("poisson", 0), ("pearson", 4)):
        assert studies[method].bias["nu"] == pytest.approx(bias, abs=4 * studies[method].bias_error["nu"])
