"""Toy studies, the chi-square density and the four fits, read back from the axes."""

import numpy as np
import pytest
from scipy import stats

import symfit_ml as sf

pytestmark = pytest.mark.filterwarnings("error", "ignore::DeprecationWarning")

LIFETIME = sf.Model("-t/tau - log(tau)", data="t >= 0")


def words(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


@pytest.mark.parametrize(
    ("pulls", "label", "centre", "width"),
    [(False, "Gaussian at the bound", 2, 0.4), (True, "unit Gaussian", 0, 1)],
)
def test_toys_stand_against_a_gaussian_of_the_same_area(ax, line, pulls, label, centre, width):
    sf.plot.toys(sf.simulate(LIFETIME, {"tau": 2}, n=25, toys=500, seed=1), ax=ax, pulls=pulls)
    counts, edges, _ = ax.patches[0].get_data()
    grid, curve = line(ax, label)
    assert counts.sum() == pytest.approx(500)
    assert curve == pytest.approx(500 * (edges[1] - edges[0]) * stats.norm.pdf(grid, centre, width))


def test_toys_of_an_edge_have_no_bound_and_no_pulls(ax):
    study = sf.simulate(sf.Model("-log(theta)", data="0 <= x <= theta"), {"theta": 1}, n=5, toys=200, seed=1)
    assert "no bound applies" in words(sf.plot.toys(study, ax=ax))
    with pytest.raises(sf.ModelError, match="no pulls"):
        sf.plot.toys(study, pulls=True)


def test_a_scan_shows_the_bound_at_each_size(ax, line):
    scan = sf.simulate(LIFETIME, {"tau": 2}, n=[40, 10], toys=200, seed=1)
    _, variance = sf.plot.scan(scan, ax=ax)
    assert line(variance, "bound") == pytest.approx(np.array([[10, 40], [0.4, 0.1]]))
    with pytest.raises(sf.ModelError, match=r"plot\.scan"):
        sf.plot.toys(scan)


@pytest.mark.parametrize(("value", "ndof"), [(1.0, 2), (18.3, 10), (10_100.0, 10_000)])
def test_the_shaded_area_is_the_p_value(ax, line, value, ndof):
    grid, density = line(sf.plot.chi2(value, ndof, ax=ax), f"{ndof:,} degrees of freedom")
    assert density == pytest.approx(stats.chi2.pdf(grid, ndof))
    x, y = ax.collections[0].get_paths()[0].vertices.T
    assert abs(np.trapezoid(y, x)) == pytest.approx(stats.chi2.sf(value, ndof), abs=1.5e-3)


def test_bounded_degrees_of_freedom_give_two_densities(ax):
    fit = LIFETIME.fit(LIFETIME.sample({"tau": 1}, n=100, seed=1))
    assert {"4 degrees of freedom", "5 degrees of freedom"} < set(
        words(sf.plot.chi2(fit.binned_check(6), ax=ax))
    )
    with pytest.raises(sf.ModelError, match="binned_check"):
        sf.plot.chi2(fit)


@pytest.mark.parametrize(("value", "ndof"), [(-1, 3), (np.nan, 3), ("4", 3), (4, None), (4, 0)])
def test_a_bad_chi2_is_refused(value, ndof):
    with pytest.raises(sf.ModelError, match="or more"):
        sf.plot.chi2(value, ndof)


def test_the_four_fits_share_one_scale_and_a_refused_one_is_marked(ax, line):
    t = LIFETIME.sample({"tau": 1}, n=200, seed=1)["t"]
    comparison = LIFETIME.compare_methods(t, bins=np.arange(13.0))
    top, estimates = sf.plot.methods(comparison, ax=ax)
    for label in ("unbinned ML", "binned ML", "Pearson"):
        assert np.trapezoid(*line(top, label)[::-1]) == pytest.approx(200, rel=0.02)
    assert estimates.lines[0].get_xydata()[0] == pytest.approx([t.mean(), 0])
    assert [(text.get_text(), text.get_position()[1]) for text in estimates.texts] == [("no fit", 3)]
