"""Ratios and power laws: how trees spell them, how they are found, and how they are shown."""

import json
import math
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import least_squares
from scipy.special import expit

import deap_logpoly as lp
from deap_logpoly.cli import main
from deap_logpoly.datasets._known_laws import POWER_LAWS
from deap_logpoly.model import record_of
from deap_logpoly.search._power_sums import STEPS, PowerSums

from ..export.test_python import assert_agrees
from ..model.test_reading import scores_by_hand

QUICK = {"folds": 0, "generations": 2, "max_terms": 6, "random_state": 0}
POWERS = lp.Settings(powers=True)


def law(name, rows=300, **more):
    return lp.datasets.make_known_law(name, rows, random_state=0, **more)[:2]


def with_terms(X, y, *terms):
    settings = lp.Settings(required_terms=terms, max_terms=len(terms), generations=0)
    return lp.evolve(lp.make_regression_toolbox(X, y, settings), random_state=0).front[0]


def loans(rows=2000):
    """Give a table, and the log-odds that follow the share of the income that is paid."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"payment": rng.lognormal(6.5, 0.45, rows), "income": rng.lognormal(7.7, 0.4, rows)}
    )
    X = X.assign(age=rng.integers(20, 70, rows), z=rng.normal(size=rows))
    return X, 9 * X["payment"] / X["income"] - 3.5


def drawn(log_odds):
    return np.random.default_rng(1).random(len(log_odds)) < expit(log_odds)


GAS = law("ideal_gas", 60)
TOOLBOX = lp.make_regression_toolbox(*GAS, POWERS)
TERMINALS = {
    f"{form.format(column)}": (column, exponent)
    for column in ("n", "V")
    for form, exponent in {"{}": 1, "1/{}": -1, "sqrt({})": 0.5, "1/sqrt({})": -0.5}.items()
}


@given(st.lists(st.sampled_from(sorted(TERMINALS)), min_size=1, max_size=8))
def test_a_product_of_terminals_reduces_to_one_exponent_for_each_column(names):
    tree = TOOLBOX.guide.nodes(lp.Polynomial([tuple(sorted(map(TOOLBOX.names.index, names)))]))
    expected = math.prod(GAS[0][TERMINALS[name][0]] ** TERMINALS[name][1] for name in names)
    model = TOOLBOX.model(tree)
    assert len(model.variables) == len(model.columns)
    if np.ptp(expected) < 1e-9:
        assert model.n_terms == 0
    else:
        (factors,) = record_of(model).formula.terms
        found = math.prod(factor.values(GAS[0][factor.column].to_numpy()) for factor in factors)
        assert found == pytest.approx(expected)
        assert scores_by_hand(f"y = {model.terms[0]}", GAS[0])[:, 0] == pytest.approx(expected)


def test_the_exponents_and_the_forecasts_are_those_of_least_squares():
    rng = np.random.default_rng(0)
    x, weights = rng.uniform(1, 5, (2, 200)), rng.uniform(0.5, 2, 200)
    y = 1 + 3 * x[0] ** 1.3 / x[1] ** 0.6 + rng.normal(0, 0.05, 200)
    sums, ones = PowerSums(y[None], weights, np.log(x)), np.ones((1, 200))
    constant, start = sums.design(ones, np.zeros((1, 2))), np.array([[1.0, 0.0]])
    exponents, squares = sums.real_exponents(constant, ones, start)
    best = least_squares(
        lambda p: np.sqrt(weights) * (p[0] + p[1] * x[0] ** p[2] * x[1] ** p[3] - y), np.ones(4)
    )
    assert exponents[0] == pytest.approx(best.x[2:], abs=0.01)
    assert squares == pytest.approx(2 * best.cost, rel=0.01)
    (forecasts,) = sums.squares_with_steps(constant, sums.design(ones, start))
    for (column, step), forecast in np.ndenumerate(forecasts):
        design = np.array([ones[0], x[0] * x[column] ** STEPS[step]]) * np.sqrt(weights)
        residuals = (y * np.sqrt(weights)) @ (np.eye(200) - np.linalg.pinv(design) @ design)
        assert forecast == pytest.approx(residuals @ residuals, rel=1e-4)


@pytest.mark.parametrize(
    ("name", "terms"),
    [
        ("ideal_gas", {"n*T/V"}),
        ("pendulum", {"sqrt(L/g)"}),
        ("resonance", {"1/sqrt(L*C)"}),
        ("orbital_period", {"a^1.5/sqrt(G*M)"}),
        ("hydrogen_level", {"m*q^4/(epsilon^2*h^2*n^2)"}),
        ("thin_lens", {"1/d1", "n/d2"}),
        ("gibbs_energy", {"U", "p*V", "T*S", "mu*N"}),
    ],
)
def test_the_mutation_alone_finds_a_law(name, terms):
    toolbox = lp.make_regression_toolbox(*law(name, 500), POWERS)
    tree = toolbox.individual()
    toolbox.guide.rewrite(tree, [(0,)])
    for _ in range(2):
        (tree,) = lp.mutExponents(tree, toolbox.guide)
    assert set(toolbox.model(tree).terms) == terms


@pytest.mark.slow
def test_powers_are_off_in_a_bare_toolbox_and_on_request(tmp_path, capsys):
    X, y = law("current", 100)
    for chosen in (None, lp.Settings.paper()):
        toolbox = lp.make_regression_toolbox(X, y, chosen)
        assert "1/R" not in toolbox.names
        with pytest.raises(ValueError, match="powers=True"):
            lp.mutExponents(toolbox.individual(), toolbox.guide)
    X.join(y).to_csv(tmp_path / "law.csv", index=False)
    parser = ["fit", str(tmp_path / "law.csv"), "--target=y", "--folds=0", "--generations=0"]
    for flags, has_ratio in ([[], True], [["--no-powers"], False]):
        out = tmp_path / str(has_ratio)
        assert main([*parser, "--max-terms=2", "--no-cv", f"--out={out}", *flags]) == 0
        assert ("V/R" in lp.load(out / "model.json").terms) == has_ratio


def test_powers_add_terminals_and_keep_the_order_of_the_others():
    without = lp.make_regression_toolbox(*GAS, lp.Settings(bends=True)).names
    names = lp.make_regression_toolbox(*GAS, lp.Settings(bends=True, powers=True)).names
    assert names[: GAS[0].shape[1]] == without[: GAS[0].shape[1]]
    assert [name for name in names if name in without] == without
    assert [name for name in names if name not in without][:3] == ["1/n", "sqrt(n)", "1/sqrt(n)"]


def test_a_checkpoint_from_before_powers_goes_on_with_them(tmp_path):
    samples = Path(__file__).parent.parent / "samples"
    path = Path(shutil.copy(samples / "32f24dc" / "regression.checkpoint.json", tmp_path))
    X = pd.read_csv(samples / "e9da632" / "loans.csv").dropna(subset="Income")
    y = X.pop("Income")
    for generations in (4, 5):
        call = {"max_terms": 5, "folds": 3, "random_state": 0, "checkpoint": path}
        fit = lp.PolynomialRegressor(generations=generations, **call).fit(X, y)
        assert fit.logbook_.select("gen") == [*range(generations + 1)]
        assert json.loads(path.read_text())["content"]["identity"]["powers"] == "True"


@pytest.mark.parametrize("degree", [1, 3, 6])
def test_a_max_degree_that_is_set_bounds_the_exponents(degree):
    X, y = law("beam_deflection")
    front = lp.PolynomialRegressor(max_degree=degree, **QUICK).fit(X, y).front_
    for model in front:
        for factors in record_of(model).formula.terms:
            assert sum(abs(factor.exponent) for factor in factors) <= model.degree <= degree


def test_the_default_degree_leaves_room_for_a_law():
    model = lp.PolynomialRegressor(**QUICK).fit(*law("beam_deflection")).model_
    assert (model.terms, model.degree) == (["F*L^3/(E*b*h^3)"], 9)


def test_a_forbidden_pair_is_never_joined():
    front = lp.PolynomialRegressor(forbidden_pairs=[("n", "V")], **QUICK).fit(*GAS).front_
    terms = [
        {v.column for v in factors} for model in front for factors in record_of(model).formula.terms
    ]
    assert not any({"n", "V"} <= columns for columns in terms)


def test_a_classifier_prints_the_ratio_alone():
    X, log_odds = loans()
    model = lp.LogisticPolynomialClassifier(**QUICK).fit(X, drawn(log_odds)).model_
    assert model.terms == ["payment/income"]
    effects = model.effects(X).set_index("column")
    for name, row in effects.iterrows():
        before, after = (
            model.decision_function(X.assign(**{name: row[e]})) for e in ("start", "end")
        )
        assert row["effect"] == pytest.approx(np.mean(after - before))
    parts = model.explain(X[:9])
    assert parts.sum(axis=1).to_numpy() == pytest.approx(model.decision_function(X[:9]))


def test_a_ratio_is_found_among_other_effects_and_with_three_classes():
    X, log_odds = loans()
    estimator = lp.LogisticPolynomialClassifier(**QUICK)
    y = drawn(log_odds + X["z"] + 0.04 * (X["age"] - 45))
    assert set(estimator.fit(X, y).model_.terms) == {"payment/income", "z", "age"}
    noise = np.random.default_rng(1).gumbel(size=(len(X), 3))
    y = (np.outer(log_odds, [0, 1, 2]) + noise + [0, 1, 0]).argmax(axis=1)
    assert "payment/income" in estimator.fit(X, y).model_.terms


def test_a_monotone_ratio_stays_monotone_for_any_input():
    X, log_odds = loans()
    estimator = lp.LogisticPolynomialClassifier(monotone={"payment": 1, "income": -1}, **QUICK)
    model = estimator.fit(X, drawn(log_odds)).model_
    assert model.terms == ["payment/income"]
    values = [-500, -1, 0, 0.5, 3, 800, 1e6]
    grid = pd.MultiIndex.from_product([values, values], names=["payment", "income"]).to_frame()
    scores = model.decision_function(grid).reshape(len(values), -1)
    assert (np.diff(scores, axis=0) >= 0).all()
    assert (np.diff(scores, axis=1) <= 0).all()


def test_noise_on_positive_columns_gets_no_term():
    X, _ = law("gibbs_energy")
    y = np.random.default_rng(0).normal(size=len(X))
    assert lp.PolynomialRegressor(**QUICK).fit(X, y).model_.n_terms == 0


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=25)
@given(st.integers(0, 10**6), st.sampled_from(["gaussian", "poisson", "gamma", 2, 3]))
@pytest.mark.slow
def test_the_fit_of_exponents_survives_awkward_tables(seed, task):
    rng = np.random.default_rng(seed)
    rows = int(rng.choice([6, 15, 60]))
    x = rng.lognormal(0, rng.choice([0.01, 1, 6]), (rows, 2))
    X = pd.DataFrame(
        {"a": x[:, 0], "b": x[:, 1], "copy": 2 * x[:, 0], "year": 2000 + rng.integers(0, 3, rows)}
    )
    X.loc[0, "b"], y = np.nan, x[:, 0] / x[:, 1] * rng.lognormal(0, rng.choice([0, 1]), rows)
    quick = QUICK | {"generations": 0, "population_size": 2, "max_terms": 3}
    if isinstance(task, int):
        estimator, y = lp.LogisticPolynomialClassifier(**quick), pd.qcut(y, task, labels=False)
    else:
        estimator = lp.PolynomialRegressor(family=task, **quick)
    for model in estimator.fit(X, y, rng.choice([1, 1, 40], rows)).front_:
        assert np.isfinite(record_of(model).formula.scores(pd.concat([X, 0 * X, -X]))).all()


def test_a_law_in_si_units_is_found():
    X, y = law("gravitation", idle_columns=0)
    X = X * [1e-11, 1e24, 1e22, 1e8]
    model = lp.PolynomialRegressor(**QUICK).fit(X, y * 1e19).model_
    wide = pd.DataFrame(np.random.default_rng(0).uniform(0.5, 10, X.shape), columns=X.columns)
    truth = POWER_LAWS["gravitation"](**wide)
    assert model.performance(wide * [1e-11, 1e24, 1e22, 1e8], truth * 1e19) > 0.999


@pytest.mark.parametrize(
    ("family", "text"),
    [
        ("gaussian", r"y = kg/m\^2\nwhere\n  m is raised to at least 0.01$"),
        ("gamma", r"ln\(mean y\) = ln\(kg\) - 2\*ln\(m\)\nthat is, mean y = kg/m\^2$"),
    ],
)
def test_an_exact_body_mass_index_prints_as_it_is_written(family, text):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"kg": rng.uniform(45, 120, 200), "m": rng.uniform(1.45, 2, 200)})
    estimator = lp.PolynomialRegressor(family=family, **QUICK).fit(X, X["kg"] / X["m"] ** 2)
    assert re.match(text, str(estimator.model_))


@pytest.mark.filterwarnings("ignore:Column .* is far outside")
def test_a_logarithm_goes_on_below_the_training_rows_and_prints_its_floor():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"k": rng.uniform(1, 50, 20), "m": rng.uniform(40, 500, 20)})
    y = 2 * X["k"] ** 0.4 / X["m"] ** 0.5
    model = lp.PolynomialRegressor(family="poisson", **QUICK).fit(X, y).model_
    new = pd.DataFrame({"k": 1.0, "m": [5, 1, 0.1, 0]})
    assert model.predict(new) == pytest.approx(2 / np.sqrt([5, 1, 0.1, 0.1]), rel=0.01)
    assert "m is raised to at least 0.1" in model.to_text()
    product = re.search("that is, mean (.*)", str(model))[1]
    assert scores_by_hand(product, X)[:, 0] == pytest.approx(y, rel=0.01)


@pytest.mark.filterwarnings("ignore:Column .* is far outside")
def test_each_floor_is_printed_in_its_role_and_every_export_obeys_it():
    X, y = law("ideal_gas")
    model = with_terms(X, y, "n*T/V", "(V)", "sqrt(V/T)", "1/n")
    text, latex = model.to_text(), model.to_latex()
    assert "under a root" not in str(model)
    assert (
        "under a root, V is raised to at least 0; as a divisor, V is raised to at least 0.01"
        in text
    )
    assert re.search(r"\d/n\b", text)
    assert r"\frac{\text{n} \cdot \text{T}}{\text{V}}" in latex
    assert r"\sqrt{\frac{\text{V}}{\text{T}}}" in latex
    assert r"\max(\text{V}, 0.01) \text{ as a divisor}" in latex

    rows = pd.DataFrame(
        {"n": [0, 2, -1, 2], "T": [3, 0, 1, -2], "V": [0, -4, 2, 1e-9]}, dtype=float
    )
    n, t, v = (rows[name] for name in rows)
    terms = {
        "intercept": 1,
        "n*T/V": n * t / v.clip(lower=0.01),
        "V": v,
        "sqrt(V/T)": np.sqrt(v.clip(lower=0) / t.clip(lower=0.01)),
        "1/n": 1 / n.clip(lower=0.01),
    }
    coefficients = model.coefficient_table()["coefficient"]
    expected = sum(coefficients[name] * values for name, values in terms.items())
    assert model.predict(rows) == pytest.approx(expected)
    at = [{sympy.Symbol(name): value for name, value in row.items()} for _, row in rows.iterrows()]
    assert [float(model.to_sympy().subs(row)) for row in at] == pytest.approx(expected.tolist())
    rows.loc[0, "V"] = np.nan
    assert_agrees(model, rows, rows.to_dict("records"))


@pytest.mark.parametrize("name", POWER_LAWS)
def test_a_known_law_has_the_stated_noise_and_uses_its_columns(name):
    X, y, columns = lp.datasets.make_known_law(name, 2000, noise=10, random_state=0)
    exact = POWER_LAWS[name](**X[columns])
    assert np.std(y - exact) == pytest.approx(0.1 * np.sqrt(np.mean(exact**2)), rel=0.06)
    assert all(
        not np.allclose(POWER_LAWS[name](**X[columns].assign(**{c: 1})), exact) for c in columns
    )
