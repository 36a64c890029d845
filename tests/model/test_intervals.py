import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import poisson

import deap_logpoly as lp

from ..tables import changed
from .cases import regression, visits

THIRD = Path(__file__).parent.parent / "samples" / "32f24dc"
NOISES = {
    "even": ("gaussian", lambda rng, x: 2 * x + rng.normal(size=len(x))),
    "fan": ("gaussian", lambda rng, x: x * rng.normal(2, 0.5, len(x))),
    "funnel": ("gaussian", lambda rng, x: 2 * x + (11 - x) * rng.normal(size=len(x))),
    "skewed": ("gaussian", lambda rng, x: x * (1 + rng.lognormal(0, 0.8, len(x)))),
    "costs": ("gamma", lambda rng, x: rng.gamma(2, np.exp(x / 2))),
    "costs as poisson": ("poisson", lambda rng, x: rng.gamma(2, np.exp(x / 2))),
    "counts": ("poisson", lambda rng, x: rng.poisson(rng.gamma(3, np.exp(x / 3)))),
}


def draw(name, rows, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"x": rng.uniform(1, 10, rows)})
    return X, NOISES[name][1](rng, X["x"].to_numpy())


def covered(table, y):
    return (table["lower"] <= y) & (y <= table["upper"])


@pytest.fixture(scope="module")
def line():
    return regression(*draw("even", 500, 0))


@pytest.mark.parametrize("name", NOISES)
def test_each_third_of_the_range_is_covered(name):
    model, (X, y) = regression(*draw(name, 2000, 0), NOISES[name][0]), draw(name, 20_000, 1)
    table = model.predict_interval(X)
    thirds = covered(table, y).groupby(pd.qcut(table["prediction"], 3), observed=True).mean()
    assert thirds.between(0.86, 0.945).all()
    assert table["prediction"].tolist() == model.predict(X).tolist()


def test_normal_errors_get_about_the_intervals_of_statsmodels(line):
    X, y = draw("even", 4000, 2)
    table = line.refit(X, y).predict_interval(X, confidence=0.8)
    expected = sm.OLS(y, sm.add_constant(X)).fit().get_prediction().conf_int(obs=True, alpha=0.2)
    assert table[["lower", "upper"]].to_numpy() == pytest.approx(expected, abs=0.1)


@pytest.mark.slow
@pytest.mark.parametrize("confidence", [0.5, 0.9, 0.99])
def test_a_refit_on_twelve_rows_covers_on_average(line, confidence):
    X, y = draw("even", 1000, 0)
    models = (line.refit(*draw("even", 12, seed)) for seed in range(1, 61))
    shares = [covered(model.predict_interval(X, confidence=confidence), y) for model in models]
    assert np.mean(shares) == pytest.approx(confidence, abs=0.05)


@given(st.floats(0.01, 0.999), st.floats(0.01, 0.999))
def test_a_higher_confidence_gives_a_wider_interval_around_the_prediction(line, a, b):
    X = pd.DataFrame({"x": [1, 4, 10]}, index=list("abc"))
    inner, outer = (line.predict_interval(X, confidence=c) for c in sorted([a, b]))
    ends = [outer["lower"], inner["lower"], inner["prediction"], inner["upper"], outer["upper"]]
    assert (np.diff(ends, axis=0) >= 0).all()
    assert list(inner.index) == list("abc")


@pytest.mark.parametrize("unit", [1, 365, 0.001])
def test_counts_get_whole_ends_for_their_exposure(unit):
    X, counts, years = visits(3000)
    model = regression(X, counts / (unit * years), "poisson", unit * years)
    for length in (0.1, 1, 8):
        table = model.predict_interval(X[:50], exposure=unit * length)
        means, (lower, upper) = length * np.exp(0.04 * X["age"][:50]), table.to_numpy().T[1:]
        assert table["prediction"].tolist() == pytest.approx(means.tolist(), rel=0.06)
        assert (lower >= 0).all()
        assert not (np.append(lower, upper) % 1).any()
        chances = poisson.cdf(upper, means) - poisson.cdf(lower - 1, means)
        assert 0.88 < chances.mean() < 0.96


@pytest.mark.parametrize("method", ["refit", "recalibrate"])
def test_the_intervals_describe_the_new_rows(line, method):
    (X, y), (new_X, new_y) = draw("fan", 1000, 1), draw("fan", 5000, 2)
    model = getattr(line, method)(X, 10 * y + 7)
    assert covered(model.predict_interval(new_X), 10 * new_y + 7).mean() == pytest.approx(0.9, 0.03)


def test_weights_count_as_copies(line):
    X, y = draw("even", 2000, 3)
    weights = np.where(abs(y - 2 * X["x"]) > 1, 5, 1)
    copies = X.index.repeat(weights)
    weighted, repeated = line.refit(X, y, weights), line.refit(X.loc[copies], y[copies])
    expected = repeated.predict_interval(X).to_numpy()
    assert weighted.predict_interval(X).to_numpy() == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize("levels", [1, 2, 3])
def test_a_model_with_few_different_predictions_covers_each(line, levels):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": 2 + np.arange(3000) % levels})
    y, new_y = X["x"].to_numpy() + rng.normal(size=(2, 3000))
    model = changed(line, required_terms=()).refit(X, y, drop=["x"] * (levels == 1))
    assert (
        covered(model.predict_interval(X), new_y).groupby(X["x"]).mean().between(0.86, 0.94).all()
    )


def test_an_exact_law_gets_no_width(line):
    X, _ = draw("even", 50, 0)
    table = line.refit(X, 3 * X["x"]).predict_interval(X)
    assert (table["upper"] - table["lower"]).between(0, 1e-6).all()


@pytest.mark.parametrize("name", ["fan", "counts"])
def test_a_stored_model_has_the_same_intervals_unless_it_is_damaged(name, tmp_path):
    (X, y), path = draw(name, 300, 0), tmp_path / "model.json"
    model = regression(X, y, NOISES[name][0])
    model.save(path)
    pd.testing.assert_frame_equal(lp.load(path).predict_interval(X), model.predict_interval(X))
    document = json.loads(path.read_text())
    document["content"][0]["statistics"]["errors"]["quantiles"]["values"] = []
    path.write_text(json.dumps(document))
    with pytest.raises(ValueError, match="damaged"):
        lp.load(path)


def test_an_older_model_is_pointed_to_refit():
    model = lp.load(THIRD / "regression.model.json")
    rows = pd.read_csv(THIRD.with_name("e9da632") / "loans.csv")
    for method in (model.predict_interval, model.out_of_range):
        with pytest.raises(ValueError, match="refit"):
            method(rows)
    refit = model.refit(rows, rows["Income"])
    assert len(refit.predict_interval(rows)) == len(refit.out_of_range(rows)) == len(rows)


def test_bad_arguments_are_named(line):
    X, counts, _ = visits(100)
    for confidence in (0, 1, 90, np.nan):
        with pytest.raises(ValueError, match="between 0 and 1"):
            line.predict_interval(pd.DataFrame({"x": [2]}), confidence=confidence)
    with pytest.raises(ValueError, match="poisson"):
        line.predict_interval(pd.DataFrame({"x": [2]}), exposure=2)
    for exposure in (-1, np.nan, [1, 2]):
        with pytest.raises(ValueError, match="exposure must"):
            regression(X, counts, "poisson").predict_interval(X, exposure=exposure)


def test_validation_gives_the_coverage_and_width_and_doubts_a_poor_one(line):
    X, counts, years = visits(spread=0.5)
    model, (X, counts, years) = regression(X, counts / years, "poisson", years), visits(500, 1, 0.5)
    found = lp.validate(model, X, counts / years, sample_weight=years).metrics["value"]
    table = model.predict_interval(X, exposure=years)
    assert found["interval_coverage"] == pytest.approx(covered(table, counts) @ years / years.sum())
    width = (table["upper"] - table["lower"]).sum() / years.sum()
    assert found["interval_width"] == pytest.approx(width)
    assert not lp.validate(line, *draw("even", 500, 1)).cautions
    assert "intervals hold only" in lp.validate(line, *draw("fan", 500, 1)).cautions[0]
