import sqlite3

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import sympy
from sklearn.metrics import d2_tweedie_score

import deap_logpoly as lp
from deap_logpoly.cli import main
from deap_logpoly.tasks import regression_task

from ..sandwich import sandwich_errors
from ..tables import cautions_of


def claims(rows=1500, seed=0):
    """Draw overdispersed counts, with exposures."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["a", "b", "noise"])
    X["urban"] = rng.integers(0, 2, rows)
    years = rng.uniform(0.1, 1.5, rows)
    means = years * np.exp(0.5 * X.a - 0.3 * X.b + 0.6 * X.urban)
    return X, pd.Series(rng.poisson(rng.gamma(means, 1.0)), name="claims"), years


def search(**more):
    plain = lp.Settings(center=False, clip=False, log=False, bends=False, max_degree=1)
    settings = {"settings": plain, "max_terms": 3, "generations": 1, "random_state": 0} | more
    return lp.PolynomialRegressor(family="poisson", **settings)


@pytest.fixture(scope="module")
def model():
    X, counts, years = claims()
    return search().fit(X, counts / years, years).model_


def test_the_law_is_found(model):
    assert isinstance(model, lp.RegressionPolynomial)
    assert model.columns == ("a", "b", "urban")
    ratios = model.coefficient_table()["rate_ratio"].iloc[1:]
    assert np.log(ratios).tolist() == pytest.approx([0.5, -0.3, 0.6], abs=0.12)
    assert str(model).startswith("ln(mean claims) = ")
    assert "claims = exp(z)" in model.to_text()
    assert r"\text{claims} &= e^{z}" in model.to_latex()
    assert "rate ratio" in model.summary()


def test_the_notice_about_weights_calls_them_exposures(model):
    (notice,) = (notice for notice in model.notices if "weighted" in notice)
    assert "exposure" in notice
    assert "copies" not in notice


@pytest.mark.parametrize(("per_year", "per_claim"), [(1, 1), (365, 1), (0.001, 1), (1, 1e7)])
def test_a_refit_equals_statsmodels_in_any_unit(model, per_year, per_claim):
    X, counts, years = claims(seed=1)
    counts, exposure = counts * per_claim, years * per_year
    refit = model.refit(X, counts / exposure, exposure)
    inputs = sm.add_constant(X[list(model.columns)])
    expected = sm.GLM(counts, inputs, sm.families.Poisson(), exposure=exposure).fit(
        scale="X2", tol=1e-12, tol_criterion="params", use_t=True
    )
    table = refit.coefficient_table()
    assert table["coefficient"].tolist() == pytest.approx(expected.params.tolist(), abs=1e-6)
    assert table["standard_error"].tolist() == pytest.approx(sandwich_errors(expected), abs=1e-6)
    assert f"dispersion {expected.scale:,.4g}," in refit.summary()
    assert "Rows 1,500," in refit.summary()


@pytest.mark.parametrize(("mean", "unit"), [(0.05, 1), (20, 1), (0.3, 1e6)])
def test_a_useless_term_gains_about_one(mean, unit):
    rng, gains, forecasts = np.random.default_rng(0), [], []
    for _ in range(150):
        exposure, design = (
            rng.uniform(0.5, 2, 1000),
            np.vstack([np.ones(1000), rng.normal(size=(2, 1000))]),
        )
        counts = rng.poisson(rng.gamma(mean * exposure * np.exp(0.3 * design[1]), 1))
        rates = unit * counts / exposure
        task = regression_task(rates, "poisson")
        family = task.family(task.rows(design.T, rates, exposure).used())
        short, long = (family.fit(design[:size], np.zeros(size)) for size in (2, 3))
        pool = design.astype(np.float32)
        test = family.score_test(pool, short.coefficients, short.scores, np.zeros(3))
        forecasts.append(test.gains([0, 1])[0, 2])
        gains.append(short.deviance - long.deviance)
    assert np.mean(gains) == pytest.approx(1, abs=0.3)
    assert np.mean(forecasts) == pytest.approx(np.mean(gains), rel=0.05)


def test_every_export_and_the_file_predict_the_same(model, tmp_path):
    X = claims(20, seed=2)[0]
    X.loc[:1, "a"] = [1e9, -1e9]
    expected, module = model.predict(X), {}
    assert ((expected > 0) & np.isfinite(expected)).all()
    exec(model.to_python(), module)
    assert [module["predict"](row) for row in X.to_dict("records")] == pytest.approx(expected)
    database = sqlite3.connect(":memory:")
    X.to_sql("t", database)
    scored = pd.read_sql(model.to_sql("sqlite", table="t"), database)
    assert scored["prediction"].tolist() == pytest.approx(expected)
    cells = {sympy.Symbol(name): value for name, value in X.iloc[5].items()}
    assert float(model.to_sympy().subs(cells)) == pytest.approx(expected[5])
    assert np.exp(model.explain(X[2:]).sum(axis=1)).tolist() == pytest.approx(expected[2:])
    model.save(tmp_path / "model.json")
    assert lp.RegressionPolynomial.load(tmp_path / "model.json") == model


def test_validation_gives_the_deviance_explained_and_deciles(model):
    X, counts, years = claims(seed=3)
    days = np.ceil(365 * years)
    found = lp.validate(model, X, 365 * counts / days, sample_weight=days)
    expected = d2_tweedie_score(365 * counts / days, model.predict(X), sample_weight=days, power=1)
    value, lower, upper = found.metrics.loc["d2"]
    assert value == pytest.approx(expected)
    assert upper - lower > 0.04  # Whole numbers of days are not copies of a row.
    (deciles,) = (table for title, table in found.tables().items() if "decile" in title)
    assert deciles["rows"].astype(int).sum() == 1500
    assert len(deciles) == 10


def test_a_monotone_column_keeps_its_direction():
    X, counts, years = claims()
    fitted = search(monotone={"b": 1}).fit(X, counts / years, years)
    assert (fitted.predict(X.assign(b=2)) >= fitted.predict(X.assign(b=-2))).all()


def test_a_term_of_rows_without_any_count_is_called_separated(model):
    X, counts, years = claims(seed=4)
    (caution,) = cautions_of(model.refit(X, counts * (1 - X.urban) / years, years))
    assert caution.startswith("Separation: urban ")


def test_bad_targets_and_exposures_are_named():
    X, counts, years = claims(50)
    with pytest.raises(ValueError, match="-1 in row 7"):
        search().fit(X, counts.mask(counts.index == 7, -1))
    with pytest.raises(ValueError, match="zero in every row"):
        search().fit(X, 0 * counts)
    for bad in (-2, np.nan):
        with pytest.raises(ValueError, match=r"exposure.* in row 9"):
            search().fit(X, counts, np.where(counts.index == 9, bad, years))
    with pytest.raises(ValueError, match="'gaussian', 'poisson', 'gamma', not 'beta'"):
        lp.PolynomialRegressor(family="beta").fit(X, counts)


@pytest.mark.slow
def test_least_squares_takes_the_logarithm_of_skewed_counts_by_itself():
    X, _, _ = claims(300)
    draws = np.random.default_rng(0).poisson(np.exp(1 + 0.7 * X.a - 0.4 * X.b), (5, 300))
    least_squares = lp.PolynomialRegressor(max_terms=4, random_state=0)
    models = [least_squares.fit(X, counts).model_ for counts in draws]
    assert sum(model.link == "log" and model.terms == ["a", "b"] for model in models) >= 3
    assert min(model.predict(X).min() for model in models) >= 0
    assert least_squares.fit(X, 100 + X.a + np.sin(draws[0])).model_.link == "identity"


def test_whole_weights_of_whole_counts_are_copies_unless_none_is_one(model):
    X, counts, _ = claims(200)
    copies = 1 + X.index % 3
    errors = [
        model.refit(*rows).coefficient_table()["standard_error"].tolist()
        for rows in (
            (X, counts, copies),
            (X.loc[X.index.repeat(copies)], counts.repeat(copies)),
            (X, counts, 365 * copies),
            (X, counts, 0.37 * copies),
        )
    ]
    assert errors[0] == pytest.approx(errors[1])
    assert errors[2] == pytest.approx(errors[3])


def test_a_row_without_exposure_is_left_out(model):
    X, counts, years = claims(200)
    kept = X.index % 3 > 0
    refits = model.refit(X, counts, years * kept), model.refit(X[kept], counts[kept], years[kept])
    pd.testing.assert_frame_equal(*(refit.coefficient_table() for refit in refits))


@pytest.mark.slow
def test_the_commands_take_an_exposure_and_the_model_remembers_it(tmp_path, capsys):
    X, counts, years = claims(400)
    table, path = X.assign(claims=counts, years=years), tmp_path / "claims.csv"
    table.to_csv(path, index=False)
    common = [str(path), "--target=claims", f"--out={tmp_path}"]
    fit = ["fit", *common, "--exposure=years", "--generations=1", "--max-terms=3", "--folds=2"]
    assert main([*fit, "--family=poisson", "--quiet"]) == 0
    assert "Poisson regression" in (tmp_path / "report.html").read_text()
    model = lp.load(tmp_path / "model.json")
    assert model.predict(X) @ years == pytest.approx(counts.sum())
    capsys.readouterr()
    assert main(["validate", str(tmp_path / "model.json"), *common]) == 0
    assert f"{model.performance():.3f} (" in capsys.readouterr().out
    assert main(fit) == 1
    assert "--exposure needs --family poisson" in capsys.readouterr().err
    table.assign(years=np.where(X.index == 4, 0, years)).to_csv(path, index=False)
    assert main([*fit, "--family=poisson"]) == 1
    assert "zero or negative in row " in capsys.readouterr().err
