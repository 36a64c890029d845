"""The counts of a validation, and its cautions judged as a classifier would be."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix

import deap_logpoly as lp
from deap_logpoly.model import record_of
from deap_logpoly.model._record import ColumnProfile

from ..tables import changed, model_with
from .cases import fitted, table


@pytest.fixture(scope="module")
def rare():
    """A model of an event in one row of six, with a column that is often missing."""
    return model_with(*population(0, 2000), ["x", "group=b"])


def population(seed, rows=600, factor=1):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"x": rng.normal(size=rows), "group": rng.choice(list("abc"), rows)})
    risk = 0.5 / (1 + np.exp(1.2 - 1.2 * X["x"] - 0.6 * (X["group"] == "b")))
    return X.assign(x=X["x"].mask(rng.random(rows) < 0.125)), rng.random(rows) < factor * risk


@pytest.mark.slow
def test_fresh_samples_of_the_training_population_seldom_get_a_caution(kind, model):
    X, y = table(kind, 100 * 300, seed=1)
    warned = sum(bool(lp.validate(model, X[i::100], y[i::100]).cautions) for i in range(100))
    assert warned <= 10


def test_a_doubled_event_rate_is_named_first(rare):
    for seed in range(1, 21):
        found = lp.validate(rare, *population(seed, factor=2))
        assert found.cautions[0].startswith("Calibration fails: the probabilities are too low")
        assert found.summary().splitlines()[1].startswith("- Calibration fails")


@pytest.mark.parametrize("column", ["x", "group"])
def test_a_newly_blank_column_is_named_and_no_other(rare, column):
    for seed in range(1, 11):
        X, y = population(seed)
        X.loc[:199, column] = None
        (caution,) = [c for c in lp.validate(rare, X, y).cautions if c.startswith("In column")]
        assert caution.startswith(f"In column {column!r}")
        assert "are missing, against" in caution


@pytest.mark.parametrize(
    ("change", "caution"),
    [
        (lambda X: X.assign(group=X["group"].replace("a", "B")), "are 'b', against 34%"),
        (lambda X: X.assign(x=X["x"] + 1.5), "In column 'x'"),
        (lambda X: X[::-1], "A constant would do as well"),
        (lambda X: X[::-1], "too extreme"),
    ],
)
def test_other_faults(rare, change, caution):
    X, y = population(1)
    assert caution in " ".join(lp.validate(rare, change(X), y).cautions)


def without_profile(model):
    """Give a model the stand-ins of one that was stored without a profile."""
    profile = record_of(model).profile
    unknown = dict.fromkeys(profile.columns, ColumnProfile(None, None, None, singletons=None))
    lacks = ("shares of the training rows", "typical row", "training ranges")
    return changed(model, profile=replace(profile, columns=unknown), lacks=lacks)


def test_what_a_stored_model_did_not_record_is_unknown(rare):
    (X, y), old = population(1), without_profile(rare)
    found = lp.validate(old, X, y)
    assert (found.cautions, "unknown" in found.summary()) == ([], True)
    assert found.shift["missing_in_training"].isna().all()
    assert "training is unknown" in lp.validate(old, X.assign(group=None), y).cautions[-1]


def test_the_counts_of_two_classes(rare):
    (X, y), weights = population(1), np.arange(600) % 3
    counts = lp.validate(rare, X, y, sample_weight=weights, by="group").counts
    assert counts.index.tolist() == ["all", "a", "b", "c"]
    for level, among in {"all": weights, "b": weights * (X["group"] == "b")}.items():
        tn, fp, fn, tp = confusion_matrix(y, rare.predict(X), sample_weight=among).ravel()
        expected = [among.sum(), among @ y, among @ rare.predict_proba(X)[:, 1], tp, fp, fn, tn]
        assert counts.loc[level].tolist() == pytest.approx(expected)


def test_the_counts_of_more_classes():
    (X, y), model = table("multiclass", seed=1), fitted("multiclass").model_
    counts = lp.validate(model, X, y, by=["Home", "Records"]).counts
    assert counts.loc["Records = True", "rows"] == X["Records"].sum()
    assert counts.loc["all"][-9:].tolist() == confusion_matrix(y, model.predict(X)).ravel().tolist()
    assert counts.loc["all", "expected[top]"] == pytest.approx(model.predict_proba(X)[:, 2].sum())


def test_the_counts_of_rates_are_events_whatever_the_unit_of_exposure():
    rng = np.random.default_rng(0)
    X, years = rng.normal(size=(300, 1)), rng.uniform(0.1, 0.5, 300)
    claims = rng.poisson(years * np.exp(1 + X[:, 0]))
    search = lp.PolynomialRegressor(family="poisson", max_terms=1, generations=0, folds=0)
    model = search.fit(X, claims / years, years).model_
    counts = lp.validate(model, X, claims / years, sample_weight=years).counts
    assert counts.loc["all"].tolist() == pytest.approx(
        [300, claims.sum(), years @ model.predict(X)]
    )
