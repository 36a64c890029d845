import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import deap_logpoly as lp

from ..tables import numeric

SEARCH = lp.LogisticPolynomialClassifier(generations=3, max_terms=8, random_state=0)


def test_it_equals_scikit_learns_cross_validation():
    (X, y), folds = numeric(), StratifiedKFold(3)
    found = lp.cross_validate_search(SEARCH, X, y, cv=folds, threshold={"sensitivity": 0.9})
    baseline = make_pipeline(StandardScaler(), LogisticRegression())
    for name, model in {"polynomial": SEARCH, "logistic": baseline}.items():
        expected = cross_val_predict(model, X, y, cv=folds, method="predict_proba")[:, 1]
        assert found.predictions[name].to_numpy() == pytest.approx(expected, abs=1e-4)
        for measure, oracle in {"auc": roc_auc_score, "brier": brier_score_loss}.items():
            by_fold = [oracle(y[rows], expected[rows]) for _, rows in folds.split(X, y)]
            assert found.summary().loc[name, measure] == pytest.approx(np.mean(by_fold), abs=1e-4)
    assert found.recurrence["x2'*x3'"] == 1
    assert found.summary()["sensitivity"].tolist() == pytest.approx([0.9, 0.9], abs=0.05)


def test_pure_noise_scores_about_one_half():
    aucs = []
    for rng in map(np.random.default_rng, range(4)):
        X, y = rng.normal(size=(200, 20)), rng.integers(0, 2, 200)
        aucs.append(lp.cross_validate_search(SEARCH, X, y).summary().loc["polynomial", "auc"])
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("cv", [5, KFold(5)])
def test_a_fold_with_one_class_is_an_error(cv):
    with pytest.raises(ValueError, match="only one class"):
        lp.cross_validate_search(SEARCH, numeric(rows=50)[0], np.arange(50) < 2, cv=cv)


def test_groups_stay_in_one_fold():
    groups = np.arange(300) // 3
    predictions = lp.cross_validate_search(SEARCH, *numeric(), cv=3, groups=groups).predictions
    assert predictions.groupby(groups)["fold"].nunique().max() == 1
