import numpy as np
import pandas as pd
import pytest
from scipy.stats import t
from sklearn.metrics import brier_score_loss, d2_tweedie_score, r2_score, roc_auc_score
from sklearn.model_selection import KFold, PredefinedSplit, StratifiedKFold, cross_val_predict

import deap_logpoly as lp

from ..tables import numeric
from .cases import search, table

SEARCH = search("binary", max_terms=3)


def test_it_equals_scikit_learns_cross_validation():
    (X, y), folds = numeric(), StratifiedKFold(3)
    found = lp.cross_validate_search(SEARCH, X, y, cv=folds, threshold={"sensitivity": 0.9})
    own = cross_val_predict(SEARCH, X, y, cv=folds, method="predict_proba")[:, 1]
    assert found.predictions["polynomial"].to_numpy() == pytest.approx(own)
    for name in ("polynomial", "logistic"):
        expected = found.predictions[name].to_numpy()
        for measure, oracle in {"auc": roc_auc_score, "brier": brier_score_loss}.items():
            by_fold = [oracle(y[rows], expected[rows]) for _, rows in folds.split(X, y)]
            assert found.summary().loc[name, measure] == pytest.approx(np.mean(by_fold), abs=1e-4)
    assert found.recurrence["x2*x3"] == found.column_recurrence["x2"] == 1
    assert found.summary()["sensitivity"].tolist() == pytest.approx([0.9, 0.9], abs=0.05)


@pytest.mark.slow
def test_pure_noise_scores_about_one_half():
    aucs = []
    for rng in map(np.random.default_rng, range(4)):
        X, y = rng.normal(size=(200, 10)), rng.integers(0, 2, 200)
        aucs.append(lp.cross_validate_search(SEARCH, X, y, cv=3).summary().loc["polynomial", "auc"])
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("cv", [5, KFold(5)])
def test_a_fold_with_one_class_is_an_error(cv):
    with pytest.raises(ValueError, match="only one class"):
        lp.cross_validate_search(SEARCH, numeric(rows=50)[0], np.arange(50) < 2, cv=cv)


def test_groups_stay_in_one_fold():
    groups = np.arange(300) // 3
    predictions = lp.cross_validate_search(SEARCH, *numeric(), cv=3, groups=groups).predictions
    assert predictions.groupby(groups)["fold"].nunique().max() == 1


def test_regression_equals_scikit_learns_cross_validation_with_weights():
    (X, _), folds, rng = numeric(), KFold(3), np.random.default_rng(1)
    y, weights = X[:, 0] + 3 * X[:, 1] * X[:, 2] + rng.normal(size=300), rng.integers(1, 4, 300)
    found = lp.cross_validate_search(
        search("regression", max_terms=3), X, y, cv=folds, sample_weight=weights
    )
    own = cross_val_predict(
        search("regression", max_terms=3), X, y, cv=folds, params={"sample_weight": weights}
    )
    assert found.predictions["polynomial"].to_numpy() == pytest.approx(own)
    for name in ("polynomial", "linear"):
        expected = found.predictions[name].to_numpy()
        by_fold = [r2_score(y[r], expected[r], sample_weight=weights[r]) for _, r in folds.split(X)]
        assert found.summary().loc[name, "r2"] == pytest.approx(np.mean(by_fold))
    assert "better than linear regression" in found.verdict()


def test_several_classes_equal_scikit_learns_cross_validation():
    (X, y), folds = numeric(), StratifiedKFold(3)
    y = np.array(["a", "b", "c"])[y + (X[:, 3] > 0.5)]
    found = lp.cross_validate_search(search("multiclass", max_terms=3), X, y, cv=folds)
    own = cross_val_predict(
        search("multiclass", max_terms=3), X, y, cv=folds, method="predict_proba"
    )
    assert found.predictions.filter(like="polynomial").to_numpy() == pytest.approx(own)
    for name in ("polynomial", "logistic"):
        expected = found.predictions.filter(like=name).to_numpy()
        by_fold = [
            roc_auc_score(y[r], expected[r], multi_class="ovr") for _, r in folds.split(X, y)
        ]
        assert found.summary().loc[name, "auc"] == pytest.approx(np.mean(by_fold), abs=1e-3)
    assert found.predictions["observed"].tolist() == y.tolist()


def test_the_difference_has_the_corrected_interval():
    found = lp.cross_validate_search(SEARCH, *numeric(), cv=4)
    aucs = found.folds.pivot(index="fold", columns="model", values="auc")
    gains = aucs["polynomial"] - aucs["logistic"]
    interval = t.interval(0.95, 3, gains.mean(), np.sqrt((1 / 4 + 1 / 3) * gains.var()))
    assert found.difference.loc["auc"].tolist() == pytest.approx([gains.mean(), *interval])
    assert [*found.folds] == [
        *("fold", "model", "auc", "brier", "calibration_slope"),
        *("sensitivity", "specificity", "terms"),
    ]
    assert [*found.predictions] == ["event", "polynomial", "logistic", "fold"]


def test_weights_are_copies_in_the_search_the_threshold_and_the_measures():
    (X, y), weights = numeric(), np.arange(300) % 4
    copies, halves = np.repeat(np.arange(300), weights), np.arange(300) % 3 == 0
    options = {"classifier": SEARCH, "threshold": {"sensitivity": 0.8}}
    weighted = lp.cross_validate_search(
        X=X, y=y, cv=PredefinedSplit(halves[weights > 0]), sample_weight=weights, **options
    )
    repeated = lp.cross_validate_search(
        X=X[copies], y=y[copies], cv=PredefinedSplit(halves[copies]), **options
    )
    pd.testing.assert_frame_equal(weighted.folds, repeated.folds)


def test_every_fold_has_the_same_event_however_it_is_spelt():
    X, events = numeric()
    y = np.where(events, ["Yes"] * 160 + ["yes"] * 140, ["no"] * 160 + ["No"] * 140)
    found = lp.cross_validate_search(SEARCH, X, y, cv=KFold(2))
    assert found.folds.query("model == 'polynomial'")["auc"].min() > 0.7


def test_a_rare_class_needs_only_to_be_in_every_training_part():
    X, y = numeric()
    y[:2] = 2
    assert (
        lp.cross_validate_search(search("multiclass", max_terms=3), X, y, cv=3)
        .folds["auc"]
        .notna()
        .all()
    )
    with pytest.raises(ValueError, match="class 2 does not occur"):
        lp.cross_validate_search(search("multiclass", max_terms=3), X[1:], y[1:], cv=3)


def test_a_threshold_needs_two_classes():
    with pytest.raises(ValueError, match=r"threshold has no meaning.* needs two classes"):
        lp.cross_validate_search(
            search("regression", max_terms=3), *numeric(), threshold={"sensitivity": 0.9}
        )


def test_a_users_own_folds_name_the_users_own_rows():
    X, y = table("regression", 150)
    y, rows = y.mask(y.index < 30), np.arange(150)
    pairs = [(rows[:100], rows[100:]), (rows[50:], rows[:50])]
    for cv in (pairs, PredefinedSplit(np.repeat([1, -1, 0], 50))):
        found = lp.cross_validate_search(search("regression", generations=0), X, y, cv=cv)
        assert found.predictions["fold"].to_dict() == {
            row: int(row < 50) for row in [*range(30, 50), *range(100, 150)]
        }


def test_folds_without_a_claim_are_pooled():
    rng = np.random.default_rng(0)
    X, claims = rng.normal(size=(500, 2)), np.zeros(500)
    claims[rng.choice(300, 8, replace=False)] = 1
    search = lp.PolynomialRegressor(family="poisson", folds=0, generations=1, random_state=0)
    result = lp.cross_validate_search(search, X, claims, cv=KFold(5))
    rows = result.predictions
    pooled = d2_tweedie_score(claims, rows.filter(like="poisson").iloc[:, 0].sort_index(), power=1)
    assert result.folds.query("model == 'poisson'")["d2"].mean() == pytest.approx(pooled, abs=1e-6)
    assert result.difference.loc["d2"].notna().all()
