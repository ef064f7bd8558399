import json

import pytest


@pytest.fixture
def study(run, examples):
    def study(name, *options):
        return json.loads(run("simulate", examples / f"{name}.toml", "--json", "--seed", "1", *options).out)

    return study


def test_truth_and_size_come_from_the_fit_unless_given(study):
    own = study("poisson_decays", "--toys", "4000")
    assert own["variance"]["mu"] == pytest.approx(32 / 18**2, rel=0.1)
    other = study("poisson_decays", "--toys", "4000", "--truth", "mu=5", "-n", "10")
    assert other["variance"]["mu"] == pytest.approx(0.5, rel=0.1)


def test_a_curve_keeps_its_covariates(study):
    assert study("straight_line", "--toys", "4000")["variance"]["a2"] == pytest.approx(0.2**2 / 42, rel=0.1)


def test_another_estimator(study):
    result = study("uniform_edge", "--estimator", "2*mean(x)", "--truth", "theta=3", "--toys", "4000")
    assert result["variance"]["theta"] == pytest.approx(3**2 / (3 * 10), rel=0.1)


def test_processes_do_not_change_the_result(study):
    assert study("binned_lifetime", "--toys", "50", "--jobs", "2") == study("binned_lifetime", "--toys", "50")


@pytest.mark.parametrize(("truth", "message"), [("tua=2", "given for tua"), ("tau=two", "not a number")])
def test_a_bad_truth_is_refused(run, examples, truth, message):
    result = run("simulate", examples / "lifetime.toml", "--truth", truth)
    assert result.status == 2
    assert message in result.err
