import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logit
from scipy.stats import norm
from sklearn import metrics
from statsmodels.stats.proportion import proportion_confint

import deap_logpoly as lp
from deap_logpoly.model import record_of

from ..tables import model_with
from .cases import fitted, table

Z = norm.ppf(0.975)


def delong(events, scores):
    """The textbook's form, over all pairs."""
    wins = (np.sign(scores[events][:, None] - scores[~events]) + 1) / 2
    error = np.sqrt(sum(wins.mean(axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1)))
    return wins.mean() + Z * error * np.array([0, -1, 1])


def coefficient(fit, index):
    return [np.asarray(fit.params)[index], *np.asarray(fit.conf_int())[index]]


def test_two_classes_agree_with_statsmodels_and_scikit_learn():
    X, y = table("binary", seed=1)
    X = pd.concat([X[:300], X[:300]], ignore_index=True)  # Rows of both classes tie.
    model = fitted("binary").model_.with_threshold(*table("binary"), sensitivity=0.8)
    found = lp.validate(model, X, y).metrics
    events, flagged, z = (
        (y == "good").values,
        model.predict(X) == "good",
        model.decision_function(X),
    )
    family = sm.families.Binomial()
    expected = {
        "auc": delong(events, z),
        "calibration_intercept": coefficient(sm.GLM(events, z * 0 + 1, family, offset=z).fit(), 0),
        "calibration_slope": coefficient(sm.GLM(events, sm.add_constant(z), family).fit(), 1),
    }
    for name, hits in {
        "sensitivity": flagged[events],
        "specificity": ~flagged[~events],
        "ppv": events[flagged],
        "npv": ~events[~flagged],
    }.items():
        expected[name] = [hits.mean(), *proportion_confint(hits.sum(), len(hits), method="wilson")]
    for name, estimate in expected.items():
        assert found.loc[name].tolist() == pytest.approx(list(estimate), abs=1e-5), name
    brier = metrics.brier_score_loss(events, model.predict_proba(X)[:, 1])
    assert found.loc["brier", "value"] == pytest.approx(brier)


def test_regression_agrees_with_statsmodels_and_scikit_learn():
    (X, y), model = table("regression", seed=1), fitted("regression").model_
    weights, predicted = np.random.default_rng(0).uniform(0.2, 3, len(y)), model.predict(X)
    found = lp.validate(model, X, y, sample_weight=weights).metrics
    for name, oracle in {
        "r2": metrics.r2_score,
        "rmse": metrics.root_mean_squared_error,
        "mae": metrics.mean_absolute_error,
    }.items():
        assert found.loc[name, "value"] == pytest.approx(
            oracle(y, predicted, sample_weight=weights)
        )
    line = sm.WLS(y, sm.add_constant(predicted), weights).fit(cov_type="HC1")
    level = sm.WLS(y - predicted, np.ones(len(y)), weights).fit(cov_type="HC1")
    assert found.loc["calibration_slope"].tolist() == pytest.approx(coefficient(line, 1), abs=1e-3)
    assert found.iloc[3].tolist() == pytest.approx(coefficient(level, 0), abs=2e-3)


def test_several_classes_agree_with_scikit_learn():
    (X, y), model = table("multiclass", seed=1), fitted("multiclass").model_
    found, p = lp.validate(model, X, y).metrics, model.predict_proba(X)
    expected = {
        "auc": metrics.roc_auc_score(y, p, multi_class="ovr"),
        "accuracy": metrics.accuracy_score(y, model.predict(X)),
        "brier": metrics.brier_score_loss(y, p),
        "log_loss": metrics.log_loss(y, p),
        "sensitivity[mid]": metrics.recall_score(y, model.predict(X), average=None)[1],
        "ppv[top]": metrics.precision_score(y, model.predict(X), average=None)[2],
    }
    assert found["value"][list(expected)].to_dict() == pytest.approx(expected)
    assert found.loc["auc[mid]"].tolist() == pytest.approx(delong((y == "mid").values, p[:, 1]))
    line = sm.Logit(y == "low", sm.add_constant(logit(p[:, 0]))).fit(disp=0)
    assert found.loc["calibration_slope[low]"].tolist() == pytest.approx(coefficient(line, 1), 1e-4)


def test_a_class_that_the_rows_lack_is_left_out_of_the_mean():
    X, y = table("multiclass", seed=1)
    values = lp.validate(fitted("multiclass").model_, X[y != "top"], y[y != "top"]).metrics["value"]
    assert np.isnan(values["auc[top]"])
    assert values["auc"] == pytest.approx(values[["auc[low]", "auc[mid]"]].mean())


@pytest.mark.parametrize("kind", ["binary", "multiclass", "regression"])
@settings(max_examples=5)
@given(seed=st.integers(1, 1000))
def test_whole_weights_are_copies_and_other_weights_have_no_scale(kind, seed):
    (X, y), model = table(kind, 200, seed), fitted(kind).model_
    weights = np.random.default_rng(seed).integers(0, 4, len(y))
    copies = np.repeat(np.arange(len(y)), weights)
    weighted = lp.validate(model, X, y, sample_weight=weights)
    repeated = lp.validate(model, X.iloc[copies], y.iloc[copies])
    pd.testing.assert_frame_equal(weighted.metrics, repeated.metrics)
    pd.testing.assert_frame_equal(weighted.shift, repeated.shift)
    small, large = (lp.validate(model, X, y, sample_weight=weights * k) for k in (0.001, 1000.5))
    pd.testing.assert_frame_equal(small.metrics, large.metrics)
    assert "those of a survey" in " ".join(large.summary().split())


def test_copies_within_a_group_add_no_certainty(kind, model):
    X, y = table(kind, seed=1)
    copies = np.repeat(np.arange(len(y)), 4)
    once = lp.validate(model, X, y, groups=range(len(y))).metrics
    grouped = lp.validate(model, X.iloc[copies], y.iloc[copies], groups=copies).metrics
    pd.testing.assert_frame_equal(grouped, once, atol=1e-4)


def test_each_level_is_judged_alone_and_weak_ones_are_marked():
    (X, y), model = table("binary", seed=1), fitted("binary").model_
    site = pd.Series(
        ["10"] * 300 + ["9"] * 270 + [None] * 10 + ["North", "north "] * 10, name="Site"
    )
    y[570:580] = "bad"
    found = lp.validate(model, X, y, by=site)
    marks = found.by["caution"].groupby("Site", sort=False).first()
    assert [*marks.items()] == [
        ("9", ""),
        ("10", ""),
        ("North", "small"),
        ("(missing)", "one class"),
    ]
    assert np.isnan(found.by.loc[("North", "calibration_slope"), "value"])
    alone = lp.validate(model, X[:300], y[:300]).metrics
    pd.testing.assert_frame_equal(found.by.loc["10", ["value", "lower", "upper"]], alone)
    pd.testing.assert_frame_equal(found.metrics, lp.validate(model, X, y).metrics)
    assert np.isnan(found.by.loc[("(missing)", "auc"), "value"])
    assert "one class" in found.summary()


@pytest.mark.filterwarnings("error")
def test_levels_of_one_row_break_nothing(kind, model):
    X, y = table(kind, seed=1)
    found = lp.validate(model, X, y, by=np.minimum(np.arange(len(y)), 3), confidence=0.9)
    assert found.by["rows"].unique().tolist() == [1, 597]
    assert "90% interval" in found.summary()


def test_polars_and_a_named_column_give_the_same(kind, model):
    X, y = table(kind, seed=1)
    ours = lp.validate(model, X, y, by=X["Home"])
    theirs = lp.validate(model, pl.from_pandas(X), pl.from_pandas(y), by="home")
    assert theirs.summary() == ours.summary()


def test_the_shares_that_are_missing_clipped_or_unseen():
    X, y = table("binary", 200, seed=1)
    model = model_with(*table("binary"), ["clip(Age, 20, 65)", "Home=rent"])
    age = record_of(model).formula.number_of("Age")
    X["Age"] = [age.high + 1] * 30 + [age.low - 1] * 20 + [None] * 10 + [age.high] * 140
    X["Home"] = ["castle"] * 50 + ["NA"] * 4 + ["OWNER"] * 146
    found = lp.validate(model, X, y)
    now = found.shift[["clipped", "missing", "unseen"]]
    assert now.loc["Age"].dropna().to_dict() == {"clipped": 0.25, "missing": 0.05}
    assert now.loc["Home"].dropna().to_dict() == {"missing": 0.02, "unseen": 0.25}
    assert "In column 'Home', 25% of the cells are of an unseen level." in found.cautions


def test_a_special_code_is_not_clipped():
    X, y = table("binary")
    X.loc[:199, "Age"] = -7
    assert lp.validate(model_with(X, y, ["Age"], special_values=[-7]), X, y).shift.iloc[0, 0] < 0.05


def test_a_perfect_ranking_still_leaves_doubt():
    (X, _), model = table("binary", 40, seed=1), fitted("binary").model_
    found = lp.validate(model, X, model.predict(X)).metrics
    assert found.loc["auc", "lower"] < 0.9 < found.loc["auc", "value"] == 1
    assert found.loc["calibration_slope", ["lower", "upper"]].isna().all()


def test_the_training_rows_are_recognised(kind, model):
    assert "training rows" in lp.validate(model, *table(kind)).cautions[0]
    assert "training rows" not in lp.validate(model, *table(kind, seed=1)).summary()


def test_rows_without_a_target_are_left_out(kind, model):
    X, y = table(kind, seed=1)
    found = lp.validate(model, X, y.mask(y.index < 50))
    pd.testing.assert_frame_equal(found.metrics, lp.validate(model, X[50:], y[50:]).metrics)
    assert "left out: 50 of 600" in found.summary()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"y": ["bad"] * 600}, "only one class"),
        ({"y": ["bad", "worse"] * 300}, "not one of the classes"),
        ({"y": ["bad", "good"]}, "lengths must match"),
        ({"by": "Noise"}, "limit is 100"),
        ({"by": "Site"}, "no column 'Site'"),
        ({"by": [1, 2]}, "one label for each"),
        ({"groups": [None, 1] * 300}, "needs a group"),
        ({"sample_weight": [-1] * 600}, "not negative"),
        ({"confidence": 95}, "between 0 and 1"),
        ({"model": lp.LogisticPolynomialClassifier()}, "model_"),
    ],
)
def test_bad_input_is_refused(change, cause):
    X, y = table("binary", seed=1)
    with pytest.raises((ValueError, TypeError), match=cause):
        lp.validate(**{"model": fitted("binary").model_, "X": X, "y": y} | change)
