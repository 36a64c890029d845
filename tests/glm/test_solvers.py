import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog
from sklearn.linear_model import LogisticRegression

from deap_logpoly.glm import Binomial, Gaussian, Multinomial, ScoreTest, TermColumns

from ..tables import numeric

TERMS = [(0,), (3,), (1, 2), (0, 0, 1)]
both_solvers = pytest.mark.parametrize("solver", ["newton", "bfgs"])


def raw_columns(X, terms):
    return np.column_stack([np.ones(len(X)), *(X[:, term].prod(axis=1) for term in terms)])


@both_solvers
@given(seed=st.integers(0, 1000))
def test_coefficients_equal_statsmodels(solver, seed):
    X, y = numeric(seed=seed)
    weights = np.random.default_rng(seed).integers(1, 4, len(y)).astype(float)
    design = TermColumns(X.T, weights).design(TERMS)
    fit = Binomial(y, weights, solver=solver).fit(design.matrix, np.zeros(5))
    expected = sm.GLM(y, raw_columns(X, TERMS), sm.families.Binomial(), freq_weights=weights).fit()
    assert design.to_original_units() @ fit.coefficients == pytest.approx(expected.params, abs=1e-5)
    assert fit.deviance == pytest.approx(expected.deviance)


@both_solvers
def test_the_ridge_is_scikit_learns(solver):
    X, y = numeric()
    design = TermColumns(X.T, np.ones(len(y))).design(TERMS).matrix
    fit = Binomial(y, np.ones(len(y)), solver=solver).fit(design, np.r_[0, [4.0] * 4])
    expected = LogisticRegression(C=1 / 4, tol=1e-10).fit(design[1:].T, y)
    assert fit.coefficients[1:] == pytest.approx(expected.coef_[0], abs=1e-5)


@both_solvers
@pytest.mark.parametrize("ridge", [0, 1e-3])
def test_singular_separated_and_huge_designs_give_finite_fits(solver, ridge):
    x = np.array([-3.0, -2, -1, 1, 2, 3])
    terms = [(0,), (1,), (2,), (3, 3, 3, 3)]
    design = TermColumns(np.array([x, 2 * x, 0 * x, 1e60 * x]), np.ones(6)).design(terms)
    fit = Binomial((x > 0) * 1.0, np.ones(6), solver=solver).fit(
        design.matrix, np.r_[0, [ridge] * 4]
    )
    assert np.isfinite(design.to_original_units() @ fit.coefficients).all()
    assert (np.sign(fit.scores) == np.sign(x)).all()
    assert 0 <= fit.deviance < 0.1


@both_solvers
def test_least_squares_equals_statsmodels(solver):
    X, _ = numeric()
    y = X[:, 0] * X[:, 1] + X[:, 3] + 5
    design = TermColumns(X.T, np.ones(len(y))).design(TERMS)
    family = Gaussian.of(y, np.ones(len(y)), solver)
    fit = family.fit(design.matrix, np.zeros(5))
    expected = sm.OLS(y, raw_columns(X, TERMS)).fit()
    assert design.to_original_units() @ fit.coefficients * family.unit == pytest.approx(
        expected.params
    )
    null = sm.OLS(y, np.ones(len(y))).fit()
    assert fit.deviance == pytest.approx(2 * (null.llf - expected.llf))


def test_forecasts_are_the_score_and_wald_tests():
    X, y = numeric()
    family, design = Binomial(y, np.ones(len(y))), raw_columns(X, TERMS[:2]).T
    fit = family.fit(design, np.zeros(3))
    candidate = X[:, 1] * X[:, 2]
    pool = np.vstack([design, candidate]).astype(np.float32)
    test = ScoreTest(pool, fit.coefficients, np.zeros(4), *family.derivatives(fit.scores))
    gains = test.gains([0, 1, 2])
    added = gains[0, 3]
    expected = sm.GLM(y, design.T, sm.families.Binomial()).fit()
    assert added == pytest.approx(expected.score_test(exog_extra=candidate[:, None])[0], rel=1e-4)
    assert -gains[1:, 0] == pytest.approx(expected.tvalues[1:] ** 2, rel=1e-4)


@pytest.mark.parametrize("held", [[0, 1, 2], [0, 4, 1], [0, 3]])
def test_changes_from_any_terms_are_exact_where_the_likelihood_is_quadratic(held):
    X, _ = numeric()
    y, pool = X @ [1, 2, 3, 4], raw_columns(X, [(0,), (1,), (2,), (3,)])
    fit = sm.OLS(y, pool[:, :3]).fit()
    test = ScoreTest(pool.T.astype(np.float32), fit.params, np.zeros(5), fit.resid, np.ones(len(y)))
    gains, before = test.gains(held), sm.OLS(y, pool[:, held]).fit().ssr
    for row, dropped in enumerate(held):
        for added in {0, 1, 2, 3, 4} - set(held[1:]):
            child = sm.OLS(y, pool[:, sorted({0, added} | set(held) - {dropped})]).fit()
            assert gains[row, added] == pytest.approx(before - child.ssr, rel=1e-4)


def test_separation_is_found_where_a_linear_program_finds_it():
    verdicts = []
    for seed in range(150):
        X, y = numeric(rows=22, seed=seed)
        X[:, 3] = X[:, 3] > 0.8
        design = TermColumns(X.T, np.ones(22)).design([(0,), (1, 2), (3,)]).matrix
        margins = design.T * (2 * y - 1)[:, None]
        separable = (
            -linprog(-margins.sum(axis=0), -margins, np.zeros(22), bounds=(-1, 1)).fun > 1e-7
        )
        family = Binomial(y, np.ones(22))
        fit = family.fit(design, np.r_[0, [4.0] * 3])
        assert family.diverging(design, fit.scores).any() == separable, seed
        verdicts.append(separable)
    assert set(verdicts) == {True, False}


@pytest.mark.parametrize("classes", [2, 4])
def test_a_long_fit_with_an_approximate_hessian_ends_at_the_optimum_from_any_start(classes):
    X, y = numeric(rows=3000)
    if classes == 4:
        y = y + 2 * (X[:, 3] + X[:, 2] > 0)
    ones = np.ones(len(y))
    family = Binomial(y, ones) if classes == 2 else Multinomial(y, ones, classes)
    design, ridge = TermColumns(X.T, ones).design(TERMS).matrix, np.r_[0, [4.0] * 4]
    expected = LogisticRegression(C=1 / 4, tol=1e-12, solver="newton-cholesky").fit(design[1:].T, y)
    cold = family.fit(design, ridge).coefficients
    for start in (None, 0.9 * cold, -20 * cold):
        found = family.basis @ np.atleast_2d(family.fit(design, ridge, start).coefficients)
        assert found[:, 1:] == pytest.approx(expected.coef_, abs=1e-4)
