from functools import partial

import numpy as np
import pytest
import statsmodels.api as sm
from sklearn.metrics import mean_squared_error, r2_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import deap_logpoly as lp

from ..tables import PLAIN, loans

HOMES = ("owner", "rent", "parents")


def rents(seed=0):
    X, _ = loans(rows=300, seed=seed)
    rent = (
        500 + 12 * np.maximum(X["Age"] - 40, 0) + 150 * (X["Home"] == "rent") + 40 * X["Noise"] ** 2
    )
    return X, (rent + np.random.default_rng(seed).normal(0, 30, len(X))).rename("Rent")


def quick(**parameters):
    return lp.PolynomialRegressor(
        **{"folds": 0, "generations": 2, "max_terms": 5, "random_state": 0} | parameters
    )


@pytest.fixture(scope="module")
def regressor():
    return quick(folds=4).fit(*rents())


@pytest.mark.slow
@parametrize_with_checks(
    [
        quick(family=family, folds=2, generations=0, max_terms=3, population_size=4)
        for family in ("gaussian", "poisson", "gamma")
    ]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_it_bends_and_predicts(regressor):
    X, y = rents()
    assert {"max(Age - 40, 0)", "[Home = rent]"} <= set(regressor.model_.terms)
    assert regressor.score(*rents(seed=1)) > 0.9
    assert regressor.model_.training_error == pytest.approx(
        mean_squared_error(y, regressor.predict(X))
    )
    scores = [r2_score(rents(1)[1], model.predict(rents(1)[0])) for model in regressor.front_]
    assert lp.choose_model(regressor.front_, *rents(1)) is regressor.front_[np.argmax(scores)]


@pytest.mark.parametrize("unit", [1e-12, 1e9])
def test_the_targets_unit_changes_neither_the_terms_nor_the_criterion(unit):
    X, y = rents()
    usual, other = (quick(folds=3, generations=0).fit(X, t).model_ for t in (y, unit * (y + 50)))
    assert (other.terms, other.criterion) == (usual.terms, pytest.approx(usual.criterion))
    assert other.predict(X) == pytest.approx(unit * (usual.predict(X) + 50), abs=0, rel=1e-9)


def test_a_weighted_refit_equals_statsmodels_on_repeated_rows():
    X, y = rents(seed=1)
    weights = np.random.default_rng(0).integers(0, 3, len(y))
    search = quick(
        required_terms=["Age", ("Noise", "Noise")], max_terms=2, settings=lp.Settings(**PLAIN)
    )
    refit = search.fit(*rents()).model_.refit(X, y, weights, weights_are="counts")
    columns = sm.add_constant(np.c_[X["Age"], X["Noise"] ** 2])
    expected = sm.OLS(y.to_numpy().repeat(weights), columns.repeat(weights, axis=0)).fit()
    table = refit.coefficient_table(confidence=0.9)
    assert table["coefficient"].tolist() == pytest.approx(expected.params)
    assert table["standard_error"].tolist() == pytest.approx(expected.HC2_se)
    assert f"R2 {expected.rsquared:.4f}" in refit.summary()
    assert f"AIC {expected.aic:.2f}, BIC {expected.bic:.2f}" in refit.summary()


def test_the_ridge_takes_effect():
    X, y = rents()
    slopes = [
        quick(required_terms=["Age"], max_terms=1, settings=lp.Settings(ridge=ridge))
        .fit(X, y).model_.coefficient_table()["coefficient"].iloc[1]
        for ridge in (0, 300)
    ]  # fmt: skip
    noise = 1 - X["Age"].clip(19, 68).corr(y) ** 2
    assert slopes[1] / slopes[0] == pytest.approx(1 / (1 + noise), rel=0.01)


def random_polynomial(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(300, 10)) if seed % 2 else rng.uniform(-2, 2, (300, 10))
    terms = {
        tuple(sorted(rng.integers(0, 10, rng.integers(1, 5)))) for _ in range(rng.integers(3, 7))
    }
    y = sum(
        rng.choice([-1, 1]) * rng.uniform(0.5, 3) * X[:, term].prod(axis=1)
        for term in sorted(terms)
    )
    texts = [str(lp.Polynomial([tuple(index + 1 for index in term)])) for term in terms]
    return X, 1 + y, {text.replace("ARG", "x") for text in texts}


@pytest.mark.slow
def test_polynomials_without_noise_are_recovered_exactly():
    search = quick(settings=lp.Settings(**PLAIN), generations=20, max_terms=12)
    cases = map(random_polynomial, range(10))
    assert sum(set(search.fit(X, y).model_.terms) == terms for X, y, terms in cases) >= 9


def test_the_exports_and_the_file(regressor, tmp_path):
    model, rows, module = regressor.model_, rents(seed=1)[0].dropna()[:5], {}
    exec(model.to_python(), module)
    for (_, row), expected in zip(rows.iterrows(), model.predict(rows), strict=True):
        values = {
            **row,
            **{f"[{column} is missing]": False for column in rows},
            **{f"[Home = {level}]": row["Home"] == level for level in HOMES},
        }
        values = {s: float(values[s.name]) for s in model.to_sympy().free_symbols}
        assert [module["predict"](row), float(model.to_sympy().subs(values))] == pytest.approx(
            [expected] * 2
        )
    assert str(model).startswith("Rent = ")
    assert r"\text{Rent} &= " in model.to_latex()
    model.save(tmp_path / "model.json")
    assert lp.load(tmp_path / "model.json") == model


@pytest.mark.slow
def test_a_checkpoint_resumes(tmp_path):
    search = partial(quick, folds=2, population_size=8)
    search(checkpoint=tmp_path / "run.json").fit(*rents())
    resumed = search(generations=4, checkpoint=tmp_path / "run.json").fit(*rents())
    assert resumed.front_ == search(generations=4).fit(*rents()).front_
