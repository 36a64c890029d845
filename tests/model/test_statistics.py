import math
import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn.metrics import recall_score, roc_auc_score, roc_curve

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
    assert "ignore the search" in model.summary()
    assert "ignore the search" not in refit.summary()


def test_separation_gives_a_notice_and_no_interval():
    x = np.array([[-3], [-2], [-1], [1], [2], [3]])
    model = lp.LogisticPolynomialClassifier(random_state=0).fit(x, x.ravel() > 0).model_
    assert np.isfinite(model.predict_proba(x)).all()
    assert "Separation" in model.summary()
    assert model.coefficient_table()["lower"].isna().all()


def test_near_separation_names_the_level():
    X, y = pd.DataFrame({"group": ["A"] * 20 + ["B"] * 5}), [0, 1] * 10 + [1] * 5
    model = lp.LogisticPolynomialClassifier(random_state=0).fit(X, y).model_
    assert "Separation: [group = B]" in model.summary()


def test_extreme_rows_give_finite_probabilities():
    model = model_with(*numeric(), [0, (1, 1, 2, 2), (3, 3, 3, 3)], **PLAIN)
    probabilities = model.predict_proba(
        [[1000, 0, 0, 0], [-1000, 0, 0, 0], [0, 1e200, 1e200, 1e200]]
    )
    assert probabilities[:2, 1].round(9).tolist() == [1, 0]
    assert np.isfinite(probabilities).all()


def score_by_hand(summary, row):
    """Follow the printed text as a reader would."""
    fills = dict(re.findall(r"a missing (\w+) is filled with (\S+)$", summary, re.M))
    filled = {
        name: float(fill) if pd.isna(row[name]) else row[name] for name, fill in fills.items()
    }
    values, known = dict(filled), filled | {"clip": np.clip, "ln": math.log}
    for name, steps in re.findall(r"^  (\w+'?) (?:=|stands for) ([^;\n]*)", summary, re.M):
        values[name.replace("'", "_")] = eval(steps, known)
    formula = (
        re.search(r"^z = (.*?)\nwhere", summary, re.M | re.S)[1]
        .replace("\n", " ")
        .replace("^", "**")
    )
    formula = re.sub(r"\[(\w+) = (\w+)\]", lambda m: str(int(str(row[m[1]]) == m[2])), formula)
    formula = re.sub(r"\[(\w+) is missing\]", lambda m: str(int(pd.isna(row[m[1]]))), formula)
    probability = 1 / (1 + math.exp(-eval(formula.replace("'", "_"), values)))
    event, threshold, other = re.search(
        r"predict (\w+) if P >= (\S+) .* else (\w+);", summary
    ).groups()
    return probability, event if probability >= float(threshold) else other


def test_the_printed_summary_alone_scores_every_row(loan_classifier):
    X, y = loans()
    model = loan_classifier.front_[-1].with_threshold(X, y, sensitivity=0.9)
    summary = model.summary()
    probabilities, labels = zip(
        *(score_by_hand(summary, row) for _, row in X.iterrows()), strict=True
    )
    assert any(term.startswith("max(") for term in model.terms)
    assert summary.startswith("P(Status = bad) = 1 / (1 + exp(-z))")
    assert probabilities == pytest.approx(model.predict_proba(X)[:, 1], abs=1e-4)
    assert list(labels) == model.predict(X).tolist()
    assert 0.9 <= recall_score(y, labels, pos_label="bad") < 0.905


def test_terms_that_nearly_cancel_are_printed_with_more_digits():
    X, _ = numeric()
    year = 2000 + 5 * X[:, :1]
    model = model_with(year, abs(X[:, 0]) + X[:, 3] > 1, [0, (0, 0)], ridge=0, **PLAIN)
    printed = eval(str(model).split(" = ")[-1].replace("^", "**"), {"x1": year[:, 0]})
    assert printed == pytest.approx(model.decision_function(year), abs=1e-3)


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
