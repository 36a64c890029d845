import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn.metrics import d2_tweedie_score, r2_score

import deap_logpoly as lp
from deap_logpoly.cli import main

from ..sandwich import sandwich_errors

GAMMA = sm.families.Gamma(sm.families.links.Log())


def costs(rows=400, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["a", "b", "noise"])
    return X, pd.Series(rng.gamma(3, np.exp(5 + 0.6 * X.a - 0.4 * X.b)), name="cost")


@pytest.fixture(scope="module")
def search():
    plain = lp.Settings(center=False, clip=False, log=False, bends=False, max_degree=1)
    search = lp.PolynomialRegressor(family="gamma", settings=plain, generations=1, random_state=0)
    return search.set_params(folds=2, max_terms=2).fit(*costs())


@pytest.mark.parametrize("unit", [1, 1e-8, 1e9])
@pytest.mark.parametrize("most_copies", [1, 4])
def test_a_refit_equals_statsmodels_in_any_unit(search, unit, most_copies):
    X, y = costs(60, seed=1)
    copies = 1 + np.arange(60) % most_copies
    refit = search.model_.refit(X, y * unit, copies, weights_are="counts")
    inputs = sm.add_constant(X[["a", "b"]])
    rows = np.arange(60).repeat(copies)
    expected = sm.GLM(np.asarray(y * unit)[rows], inputs.iloc[rows], GAMMA).fit(tol=1e-13)
    table = refit.coefficient_table()
    assert table["coefficient"].tolist() == pytest.approx(expected.params.tolist(), abs=1e-6)
    assert table["standard_error"].tolist() == pytest.approx(sandwich_errors(expected), abs=1e-6)
    assert f"dispersion {expected.scale:,.4g}," in refit.summary()


def test_the_score_is_r_squared_and_the_model_explains_deviance(search, tmp_path):
    X, y = costs(seed=2)
    explained = d2_tweedie_score(y, search.predict(X), power=2)
    assert search.score(X, y) == pytest.approx(r2_score(y, search.predict(X)))
    assert lp.validate(search.model_, X, y).metrics.loc["d2", "value"] == pytest.approx(explained)
    search.model_.save(tmp_path / "model.json")
    loaded = lp.RegressionPolynomial.load(tmp_path / "model.json")
    assert loaded.performance(X, y) == pytest.approx(explained)


@pytest.mark.slow
def test_heavy_tailed_claims_get_their_logarithm_alone():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(3000, 4))).add_prefix("idle")
    X["value"] = rng.lognormal(3, 1, 3000)
    y = 3 * X["value"] ** 0.7 * rng.lognormal(-0.72, 1.2, 3000)
    model = lp.PolynomialRegressor(family="gamma", random_state=0).fit(X, y).model_
    assert (model.columns, model.n_terms) == (("value",), 1)
    assert model.terms[0].startswith("ln(")


def test_a_target_of_zero_is_named():
    X, y = costs(50)
    with pytest.raises(ValueError, match=r"needs a positive target.* 0 in row 7"):
        lp.PolynomialRegressor(family="gamma").fit(X, y.mask(y.index == 7, 0))


@pytest.mark.slow
def test_the_command_compares_with_a_gamma_regression(tmp_path):
    X, y = costs(200)
    X.assign(cost=y).to_csv(tmp_path / "costs.csv", index=False)
    fit = ["fit", str(tmp_path / "costs.csv"), "--target=cost", f"--out={tmp_path}", "--quiet"]
    assert main([*fit, "--family=gamma", "--generations=1", "--max-terms=3", "--folds=2"]) == 0
    assert "gamma regression" in (tmp_path / "report.html").read_text()
    assert str(lp.load(tmp_path / "model.json")).startswith("ln(mean cost) = ")
