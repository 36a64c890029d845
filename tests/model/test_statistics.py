import math

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn.metrics import roc_auc_score, roc_curve

import deap_logpoly as lp
from deap_logpoly.desirability import LargerIsBetter, Overall, SmallerIsBetter

from ..tables import PLAIN, loans, model_with, numeric


def test_original_units():
    X = pd.DataFrame({"x": np.repeat([100, 110], 40)})
    y = np.repeat([1, 0, 1, 0], [10, 30, 30, 10])
    table = model_with(X, y, ["x"], ridge=0, **PLAIN).coefficient_table()
    assert table["coefficient"].tolist() == pytest.approx([-23.071, 0.21972], rel=1e-4)
    assert table["standard_error"].tolist() == pytest.approx([5.428, 0.05164], rel=1e-3)
    assert model_with(X, y, ["x"], ridge=0).coefficient_table()["coefficient"].iloc[
        1
    ] == pytest.approx(0.21972, rel=1e-4)


def test_a_refit_on_untouched_rows_equals_statsmodels():
    model = model_with(*numeric(), [0, (1, 2), 1], **PLAIN)
    X, y = numeric(seed=1)
    refit = model.refit(X, y)
    expected = sm.Logit(y, sm.add_constant(np.c_[X[:, :2], X[:, 1] * X[:, 2]])).fit(disp=False)
    table = refit.coefficient_table(confidence=0.9)
    assert table[["lower", "upper"]].to_numpy() == pytest.approx(expected.conf_int(0.1), abs=1e-5)
    assert table["odds_ratio"].dropna().to_dict() == pytest.approx(
        {"x1": math.exp(expected.params[1])}
    )
    assert f"AIC {expected.aic:.2f}, BIC {expected.bic:.2f}" in refit.summary()
    assert "allow for the search" in model.summary()
    assert "allow for the search" not in refit.summary()


def test_separation_gives_a_notice_and_no_interval():
    x = np.array([[-3], [-2], [-1], [1], [2], [3]])
    model = model_with(x, x.ravel() > 0, [0])
    assert np.isfinite(model.predict_proba(x)).all()
    assert "Separation" in model.summary()
    assert model.coefficient_table()["lower"].isna().all()


def test_near_separation_names_the_level():
    X, y = pd.DataFrame({"group": ["A"] * 20 + ["B"] * 5}), [0, 1] * 10 + [1] * 5
    assert "Separation: [group = B]" in model_with(X, y, ["group"]).summary()


def test_extreme_rows_give_finite_probabilities():
    model = model_with(*numeric(), [0, (1, 1, 2, 2), (3, 3, 3, 3)], **PLAIN)
    probabilities = model.predict_proba(
        [[1000, 0, 0, 0], [-1000, 0, 0, 0], [0, 1e200, 1e200, 1e200]]
    )
    assert probabilities[:2, 1].round(9).tolist() == [1, 0]
    assert np.isfinite(probabilities).all()


def test_choosing_from_a_front(loan_classifier):
    front, (X, y) = loan_classifier.front_, loans(seed=1)
    events = y == "bad"

    def specificity(model):
        false, true, _ = roc_curve(events, model.decision_function(X), drop_intermediate=False)
        return 1 - false[true >= 0.95].min()

    assert lp.choose_model(front) is loan_classifier.model_
    assert lp.choose_model(front, max_terms=2).n_terms == 2
    assert lp.choose_model(front, X, y) is max(
        front, key=lambda m: roc_auc_score(events, m.decision_function(X))
    )
    assert lp.choose_model(front, X, y, sensitivity=0.95) is max(front, key=specificity)
    frugal = Overall(LargerIsBetter(0.5, 1), SmallerIsBetter(1, 8))
    expected = max(front, key=lambda m: (m.training_auc - 0.5) * (8 - m.n_terms))
    assert lp.choose_model(front, desirability=frugal) is expected
    with pytest.raises(ValueError, match="shortest has 1"):
        lp.choose_model(front, max_terms=0)
