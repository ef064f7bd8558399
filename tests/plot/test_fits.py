"""What plot.fit draws, read back from the axes and held against SciPy's distributions."""

import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib import pyplot
from matplotlib.figure import Figure
from scipy import special, stats

import symfit_ml as sf
from symfit_ml.plot.bins import chosen_bins

pytestmark = pytest.mark.filterwarnings("error", "ignore::DeprecationWarning")

GAUSSIAN = sf.Model("-(x - mu)^2/(2*sigma^2) - log(sigma)", data="x")
LIFETIME = sf.Model("-t/tau - log(tau)", data="t >= 0")
POISSON = sf.Model("r*log(mu) - mu - log(r!)", data="integer r >= 0")


@pytest.fixture
def rng():
    return np.random.default_rng(3)


def pulls(ax):
    return ax.figure.axes[-1].lines[-1].get_ydata()


def words(ax):
    return [" ".join(text.get_text().split()) for text in ax.get_legend().get_texts()]


def band_at(ax, x):
    (area,) = (one for one in ax.collections if "band" in one.get_label())
    corners = area.get_paths()[0].vertices
    distance = np.abs(corners[:, 0] - x)
    return np.ptp(corners[distance == distance.min(), 1]) / 2


@pytest.mark.parametrize(("centre", "scale"), [(5, 2), (0, 1e-12), (1e9, 1), (-3e9, 1e8)])
def test_the_curve_is_the_density_times_the_size_and_the_bin_width(ax, line, rng, centre, scale):
    fit = GAUSSIAN.fit(rng.normal(centre, scale, 400))
    assert sf.plot.fit(fit, ax=ax) is ax
    (x, counts), (grid, curve) = line(ax, "data"), line(ax, "fit")
    density = stats.norm.pdf(grid, fit.values["mu"], fit.values["sigma"])
    assert counts.sum() == pytest.approx(400)
    assert curve == pytest.approx(400 * (x[1] - x[0]) * density, rel=1e-3)


def test_the_band_of_a_lifetime_is_its_propagated_error(ax, line, rng):
    fit = LIFETIME.fit(rng.exponential(2, 100))
    grid, curve = line(sf.plot.fit(fit, ax=ax), "fit")
    for k in (0, 300, 600):
        assert band_at(ax, grid[k]) == pytest.approx(
            curve[k] * abs(grid[k] / fit.values["tau"] - 1) / 10, rel=0.01
        )


def test_a_frequency_table_is_drawn_against_the_poisson_probabilities(ax, line):
    fit = POISSON.fit({"r": range(5), "years": [109, 65, 22, 3, 1]}, frequency="years")
    sf.plot.fit(fit, ax=ax)
    assert line(ax, "data").T.tolist() == [[0, 109], [1, 65], [2, 22], [3, 3], [4, 1], [5, 0]]
    assert line(ax, "fit")[1, ::2] == pytest.approx(200 * stats.poisson.pmf(range(6), 0.61))


@pytest.mark.parametrize("statistic", ["poisson", "pearson", "neyman"])
def test_the_pulls_of_a_histogram_add_up_to_its_chi2(ax, line, statistic):
    fit = LIFETIME.fit_histogram(([40, 33, 38, 16], [0, 1, 2, 4, 8]), statistic)
    sf.plot.fit(fit, ax=ax)
    assert np.sum(pulls(ax) ** 2) == pytest.approx(fit.gof.chi2)
    assert line(ax, "data")[1] == pytest.approx([40, 33, 19, 4])
    assert np.trapezoid(*line(ax, "fit")[::-1]) == pytest.approx(127, rel=5e-3)


def test_an_open_last_bin_is_drawn_as_a_step(ax, line):
    sf.plot.fit(LIFETIME.fit_histogram(([50, 25, 25], [0, 1, 2, np.inf])), ax=ax)
    assert line(ax, "fit")[1, ::2] == pytest.approx([50, 25, 25])


def test_the_density_ends_with_the_support(ax, line):
    sf.plot.fit(sf.Model("-log(theta)", data="0 <= x <= theta").fit([0.3, 1.1, 1.5, 2.2, 3.0]), ax=ax)
    (x, counts), (grid, curve) = line(ax, "data"), line(ax, "fit")
    inside = (grid > 0) & (grid < 3)
    assert counts.sum() == pytest.approx(5)
    assert curve[inside] == pytest.approx(5 / len(x))
    assert grid.max() > 3 and not curve[~inside].any()


def test_an_extended_fit_is_scaled_by_its_expected_total(ax, line, rng):
    fit = LIFETIME.fit(rng.exponential(1, 50), extended=True, fixed={"nu": 80})
    grid, curve = line(sf.plot.fit(fit, ax=ax, bins=[0, 1, 2, 3]), "fit")
    assert curve == pytest.approx(80 * stats.expon.pdf(grid, scale=fit.values["tau"]), rel=1e-4)


def test_rows_beyond_the_frame_are_counted(ax, line, rng):
    sf.plot.fit(sf.Model("-log(1 + (x - m)^2)", data="x").fit(rng.standard_cauchy(500)), ax=ax)
    missing = 500 - round(line(ax, "data")[1].sum())
    assert 0 < missing < 50 and f"{missing} off the scale" in words(ax)


def test_a_power_law_gets_a_logarithmic_axis_in_both_panels(ax, line, rng):
    fit = sf.Model("log(a) - (a + 1)*log(x)", data="x >= 1").fit(1 + rng.pareto(0.5, 300))
    grid, curve = line(sf.plot.fit(fit, ax=ax), "fit")
    x, a = line(ax, "data")[0], fit.values["a"]
    assert [panel.get_xscale() for panel in ax.figure.axes] == ["log", "log"]
    assert curve == pytest.approx(300 * np.log(x[1] / x[0]) * a * grid**-a, rel=1e-3)


@pytest.mark.parametrize("as_columns", [False, True])
def test_unspecified_densities(ax, line, rng, as_columns):
    model = sf.Model.from_pdf("a*S(x) + (1 - a)*B(x)", "0 <= x <= 1", "0 <= a <= 1", known=["S(x)", "B(x)"])
    x = np.append(rng.random(200), np.sqrt(rng.random(200)))
    shapes = {"S": 2 * x, "B": np.ones(400)} if as_columns else {"S": lambda x: 2 * x, "B": np.ones_like}
    fit = model.fit({"x": x} | shapes)
    grid, curve = line(sf.plot.fit(fit, ax=ax, bins=10), "fit")
    assert curve == pytest.approx(40 * (1 + fit.values["a"] * (2 * grid - 1)), rel=0.01)
    assert ("interpolated" in words(ax)) == as_columns


def test_a_straight_line_has_the_textbook_band_and_pulls(ax, line):
    x, y = np.arange(5.0), np.array([1.0, 2.9, 5.2, 6.8, 9.1])
    sf.plot.fit(sf.Model.from_curve("a + b*x", sigma=0.2).fit({"x": x, "y": y}), ax=ax)
    best, (grid, curve) = np.polyfit(x, y, 1), line(ax, "fit")
    assert curve == pytest.approx(np.polyval(best, grid))
    assert pulls(ax) == pytest.approx((y - np.polyval(best, x)) / 0.2)
    assert band_at(ax, 4) == pytest.approx(0.2 * np.sqrt(1 / 5 + 4 / 10))


def test_a_curve_through_every_point_has_no_pulls(ax):
    sf.plot.fit(sf.Model.from_curve("a + b*x").fit({"x": [0, 1, 2], "y": [1, 3, 5]}), ax=ax)
    assert ax.figure.axes == [ax]


def test_several_covariates_are_drawn_against_the_fitted_value(ax, line, rng):
    x, z, noise = rng.normal(size=(3, 15))
    fit = sf.Model.from_curve("a*x + b*z", covariates=["x", "z"]).fit({"x": x, "z": z, "y": x - z + noise})
    sf.plot.fit(fit, ax=ax, pulls=False)
    assert ax.get_xlabel() == "fitted $y$"
    assert line(ax, "data")[0] == pytest.approx(fit.values["a"] * x + fit.values["b"] * z)
    assert line(sf.plot.fit(fit, ax=Figure().add_subplot(), against="z"), "data")[0] == pytest.approx(z)


@pytest.mark.parametrize("offset", [0, 1e9])
def test_a_weighted_mean_is_drawn_row_by_row(ax, line, offset):
    model = sf.Model("-(x - mu)^2/(2*s^2) + const", data="x", covariates="s > 0")
    sf.plot.fit(model.fit({"x": offset + np.array([1.0, 6.0]), "s": [1, 2]}), ax=ax)
    assert line(ax, "data")[0].tolist() == [1, 2]
    assert line(ax, "fit")[1] - offset == pytest.approx(2, abs=1e-4)
    assert pulls(ax) == pytest.approx([-1, 2], abs=1e-4)


def test_successes_are_drawn_as_a_fraction_of_the_trials(ax, line):
    logp = "k*(a + b*x) - m*log(1 + exp(a + b*x)) + log(binomial(m, k))"
    model = sf.Model(logp, data="integer 0 <= k <= m", covariates=["x", "integer m >= 1"])
    fit = model.fit({"x": [1, 2, 3], "m": [20, 10, 40], "k": [2, 6, 36]})
    grid, curve = line(sf.plot.fit(fit, ax=ax), "fit")
    assert line(ax, "data")[1] == pytest.approx([0.1, 0.6, 0.9])
    assert curve == pytest.approx(special.expit(fit.values["a"] + fit.values["b"] * grid))


def test_many_binary_outcomes_are_averaged(ax, line, rng):
    model = sf.Model("k*b*x - log(1 + exp(b*x))", data="integer 0 <= k <= 1", covariates="x")
    sample = model.sample({"b": 1, "x": np.linspace(-3, 3, 400)}, seed=rng)
    shares = line(sf.plot.fit(model.fit(sample), ax=ax), "data")[1]
    assert shares == pytest.approx(sample["k"].reshape(20, 20).mean(axis=1))


def test_a_regression_with_no_mean_shows_its_median(ax, line, rng):
    x = np.arange(12.0)
    fit = sf.Model("-log(1 + (y - b*x)^2)", data="y", covariates="x").fit(
        {"x": x, "y": x + rng.normal(size=12)}
    )
    grid, curve = line(sf.plot.fit(fit, ax=ax), "fit")
    assert curve == pytest.approx(fit.values["b"] * grid, abs=0.02)


def test_dependent_columns_each_get_their_marginal(ax, line, rng):
    model = sf.Model("-x^2/2 - (y - b*x)^2/2", data=["x", "y"])
    fit = model.fit(model.sample({"b": 2}, n=300, seed=rng))
    edges = np.arange(-3.0, 4.0)
    panels = sf.plot.fit(fit, ax=ax, bins=edges)
    for panel, width in zip(panels, (1, np.hypot(1, fit.values["b"])), strict=True):
        expected = 300 * np.diff(stats.norm.cdf(edges, scale=width))
        assert line(panel, "fit")[1, ::2] == pytest.approx(expected, abs=0.7)


def test_censored_data_get_no_curve(ax):
    model = sf.Model("d*log(lam) - lam*t + const", data=["t >= 0", "integer 0 <= d <= 1"])
    sf.plot.fit(model.fit({"t": [1, 2, 3, 3], "d": [1, 1, 0, 0]}), ax=ax, column="t")
    assert "fit" not in words(ax) and "no curve: the model leaves terms out" in words(ax)


def test_the_legend_covers_no_point(ax, line):
    x = np.linspace(0, 10, 40)
    sf.plot.fit(sf.Model.from_curve("a + b*sin(3*x)", sigma=0.1).fit({"x": x, "y": np.sin(3 * x)}), ax=ax)
    ax.figure.draw_without_rendering()
    assert ax.get_legend().get_window_extent().count_contains(ax.transData.transform(line(ax, "data").T)) == 0


@pytest.mark.parametrize("name", ["lambda", "τ_1", "mean_life_2", "omicron"])
def test_any_name_can_be_drawn(ax, name):
    sf.plot.fit(
        sf.Model(f"-t/{name} - log({name})", data="t >= 0", params=f"{name} > 0").fit([1, 2, 6]), ax=ax
    )
    ax.figure.savefig(io.BytesIO(), format="svg")
    assert words(ax)[-1].replace(r"\pm", "±").strip("$").endswith("= 3.0 ± 1.7")


def test_given_axes_keep_their_place_and_pyplot_is_left_alone():
    before, ax = pyplot.get_fignums(), Figure().add_axes((0.5, 0.2, 0.4, 0.6))
    sf.plot.fit(POISSON.fit([1, 2, 0]), ax=ax)
    top, bottom = (panel.get_position() for panel in ax.figure.axes)
    assert (bottom.x0, bottom.y0, top.x1, top.y1) == pytest.approx((0.5, 0.2, 0.9, 0.8))
    assert pyplot.get_fignums() == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"column": "q"}, "Choose from r"),
        ({"against": "r"}, "It has none"),
        ({"bins": 0}, "bins is 0"),
        ({"bins": [3, 1]}, "edges must increase"),
        ({"bins": [0.2, 0.4]}, "no whole number"),
        ({"ax": "left"}, "ax is a str"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(sf.SymfitMLError, match=message):
        sf.plot.fit(POISSON.fit([1, 2, 0]), **options)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.integers(1, 300), st.integers(-12, 9), st.integers(0, 1000), st.sampled_from([1, 7, 20]))
def test_chosen_bins_hold_every_row_and_stay_in_the_support(size, power, seed, count):
    scale = 10.0**power
    values = scale * np.random.default_rng(seed).uniform(1, 2, size)
    edges = chosen_bins(values, None, (scale, 2 * scale), count=count).edges
    assert scale <= edges[0] <= values.min() and values.max() <= edges[-1] <= 2 * scale


def test_rounded_values_are_shared_evenly_between_bins():
    values = np.repeat(np.arange(100) / 10, 3)
    counts = np.histogram(values, chosen_bins(values, None).edges)[0]
    assert len(set(counts[:-1])) == 1
