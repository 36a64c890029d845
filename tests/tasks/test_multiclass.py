import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import sympy
from deap import algorithms
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import deap_logpoly as lp
from deap_logpoly.glm import Multinomial
from deap_logpoly.roc import ClassCurves
from deap_logpoly.tasks import choose_task

from ..tables import PLAIN, model_with

LABELS = np.array(["ash", "elm", "oak"])


def trees(rows=500, seed=0):
    """Three classes, whose scores are 0, 2 x1 and x1 + 2 x2 x3."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 4)), columns=["x1", "x2", "x3", "x4"])
    scores = np.c_[np.zeros(rows), 2 * X.x1, X.x1 + 2 * X.x2 * X.x3]
    return X, pd.Series(
        LABELS[(scores + rng.gumbel(size=scores.shape)).argmax(axis=1)], name="Tree"
    )


@pytest.fixture(scope="module")
def classifier():
    return lp.LogisticPolynomialClassifier(generations=3, max_terms=6, folds=0, random_state=0).fit(
        *trees()
    )


def test_the_classes_share_the_true_terms(classifier):
    (X, y), model = trees(), classifier.model_
    assert isinstance(model, lp.MultinomialPolynomial)
    assert any(member.terms == ["x1", "x2*x3"] for member in classifier.front_)
    expected = roc_auc_score(y, classifier.predict_proba(X), multi_class="ovr")
    assert model.training_auc == pytest.approx(expected)
    assert (
        LABELS[softmax(model.decision_function(X), axis=1).argmax(axis=1)] == model.predict(X)
    ).all()


def test_a_refit_equals_statsmodels():
    X, y = trees(seed=1)
    refit = model_with(*trees(), ["x1", ("x2", "x3")], **PLAIN).refit(X, y)
    expected = sm.MNLogit(y, sm.add_constant(np.c_[X.x1, X.x2 * X.x3])).fit(disp=False)
    centring = np.kron((np.eye(3) - 1 / 3)[:, 1:], np.eye(3))
    table, covariance = refit.coefficient_table(), np.asarray(expected.cov_params())
    assert table["coefficient"].to_numpy() == pytest.approx(
        centring @ np.ravel(expected.params.T), abs=1e-4
    )
    errors = np.sqrt(np.diag(centring @ covariance @ centring.T))
    assert table["standard_error"].to_numpy() == pytest.approx(errors, rel=1e-4)
    assert f"AIC {expected.aic:.2f}, BIC {expected.bic:.2f}" in " ".join(refit.summary().split())


def test_the_ridge_and_weights_are_scikit_learns():
    X, y = trees()
    weights = np.random.default_rng(0).integers(1, 4, len(y))
    model = model_with(X, y, ["x1", "x2"], sample_weight=weights, ridge=20, **PLAIN)
    scaled = X[["x1", "x2"]] / np.sqrt(
        np.cov(X[["x1", "x2"]].T, fweights=weights, ddof=0).diagonal()
    )
    expected = LogisticRegression(C=1 / 20, tol=1e-10).fit(scaled, y, weights).predict_proba(scaled)
    assert model.predict_proba(X) == pytest.approx(expected, abs=1e-4)


def test_forecasts_are_the_joint_score_and_wald_tests():
    X, y = trees()
    codes, design = np.searchsorted(LABELS, y), np.array([np.ones(500), X.x1, X.x4, X.x2 * X.x3])
    family, oracle = Multinomial(codes, np.ones(500), 3), sm.MNLogit(codes, design.T)
    fit, small = (
        family.fit(design[:3], np.zeros(3)),
        sm.MNLogit(codes, design[:3].T).fit(disp=False),
    )
    test = family.score_test(design.astype(np.float32), fit.coefficients, fit.scores, np.zeros(4))
    gains = test.gains([0, 1, 2])
    added = gains[0, 3]
    at = np.r_[small.params, [[0, 0]]].ravel("F")
    gradient, hessian = oracle.score(at), -oracle.hessian(at)
    assert added == pytest.approx(gradient @ np.linalg.solve(hessian, gradient), rel=1e-3)

    def wald(parameters, covariance, places):
        return parameters[places] @ np.linalg.solve(
            covariance[np.ix_(places, places)], parameters[places]
        )

    drops = [wald(small.params.ravel("F"), small.cov_params(), [t, t + 3]) for t in (1, 2)]
    assert -gains[1:, 0] == pytest.approx(drops, rel=1e-3)
    stepped, covariance = at + np.linalg.solve(hessian, gradient), np.linalg.inv(hessian)
    lost = [wald(stepped, covariance, [t, t + 4]) for t in (1, 2)]
    assert added - gains[1:, 3] == pytest.approx(lost, rel=1e-3)


def test_dominance_needs_the_curve_of_every_class():
    good, poor = (lp.ROCCurve.from_scores([0, 0, 1, 1], s) for s in ([1, 2, 3, 4], [1, 3, 2, 4]))
    assert ClassCurves([good, good, poor]).dominates(ClassCurves([good, poor, poor]))
    assert not ClassCurves([good, good, poor]).dominates(ClassCurves([poor, poor, good]))


def test_the_exports_and_the_file(classifier, tmp_path):
    model, rows, module = classifier.front_[-1], trees(rows=5, seed=1)[0] * 3, {}
    exec(model.to_python(), module)
    for (_, row), expected, label in zip(
        rows.iterrows(), model.predict_proba(rows), model.predict(rows), strict=True
    ):
        expected = pytest.approx(dict(zip(LABELS, expected, strict=True)), abs=1e-12)
        assert (module["predict_proba"](row), module["predict"](row)) == (expected, label)
        values = {sympy.Symbol(name): value for name, value in row.items()}
        assert {k: float(p.subs(values)) for k, p in model.to_sympy().items()} == expected
    assert model.to_latex().count("P(") == model.to_text().count("P(Tree = ") == 3
    model.save(tmp_path / "model.json")
    assert lp.load(tmp_path / "model.json") == model
    with pytest.raises(ValueError, match="holds a 'multiclass' model"):
        lp.LogisticPolynomial.load(tmp_path / "model.json")


def test_stock_loops_and_checkpoints(tmp_path):
    toolbox = lp.make_toolbox(*trees(), lp.Settings(max_terms=4, generations=4))
    population = toolbox.population(n=10)
    algorithms.eaSimple(population, toolbox, 0.3, 0.6, 3, halloffame=toolbox.archive, verbose=False)
    best = toolbox.archive[-1]
    assert best.fitness.values[0] == pytest.approx(toolbox.model(best).training_auc)
    whole = lp.evolve(toolbox, random_state=0).front
    lp.evolve(toolbox, random_state=0, generations=2, checkpoint=tmp_path / "run.json")
    assert lp.evolve(toolbox, checkpoint=tmp_path / "run.json").front == whole


def test_choosing(classifier):
    X, y = trees(seed=1)
    aucs = [roc_auc_score(y, m.predict_proba(X), multi_class="ovr") for m in classifier.front_]
    assert lp.choose_model(classifier.front_, X, y) is classifier.front_[np.argmax(aucs)]
    with pytest.raises(ValueError, match=r"sensitivity has no meaning.*needs two classes"):
        lp.choose_model(classifier.front_, X, y, sensitivity=0.9)


def test_rare_classes_and_separation_get_notices():
    X, y = trees()
    assert "Separation" not in model_with(X, y, ["x1"]).summary()
    summary = model_with(X, y.mask(X.x4 >= X.x4.nlargest(4).min(), "yew"), ["x1", "x4"]).summary()
    assert "'yew' (4)" in summary
    assert "Separation" in summary


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"positive": "oak"}, "positive names the event among two classes"),
        ({"monotone": {"x1": 1}}, "monotone"),
        ({"settings": lp.Settings.paper()}, "solver='newton'"),
    ],
)
def test_options_for_two_classes_are_refused_by_name(parameters, cause):
    with pytest.raises(ValueError, match=cause):
        lp.LogisticPolynomialClassifier(**parameters).fit(*trees())


@pytest.mark.parametrize(
    ("y", "outcome"),
    [
        ([3, 7] * 50, "binary"),
        (list("abcd") * 25, "multiclass"),
        ([0.5, 1, 2, 2.5] * 25, "regression"),
        (list(range(25)) * 4, "regression"),
        ([1, 2, 3, 4] * 25, "task='multiclass' or task='regression'"),
        (list(range(100)), "identifier"),
        ([f"case {i}" for i in range(100)], "identifier"),
        ([f"town {i % 21}" for i in range(100)], "21 classes in y, and the limit is 20"),
    ],
)
def test_a_target_gives_its_task_or_the_cause_of_doubt(y, outcome):
    try:
        found = choose_task(y).kind
    except ValueError as error:
        found = f"refused: {error}"
    assert found == outcome or (
        outcome in found and outcome not in ("binary", "multiclass", "regression")
    )
