"""Laws on their own scale, and the functions of a column."""

import json
import math
from functools import cache

import numpy as np
import pandas as pd
import pytest
import sympy
from matplotlib.figure import Figure
from scipy.optimize import curve_fit

import deap_logpoly as lp

pytestmark = pytest.mark.filterwarnings("ignore:.* cannot be trusted")

ATAN = lp.Function(
    "atan",
    np.arctan,
    sql="ATAN({})",
    python="math.atan({})",
    sympy="atan({})",
    latex=r"\operatorname{atan}({})",
)
LAWS = {
    "inverse": (lambda X: 10 * X.a / (2 + X.a), ["1/a"]),
    "log": (lambda X: np.exp(2 + 0.3 * X.a - 3 / X.b), ["1/b", "a"]),
    "square": (lambda X: np.hypot(X.a, 2 * X.b), ["a^2", "b^2"]),
    "inverse_square": (lambda X: X.a / np.sqrt(1 + X.b), ["1/a^2", "b/a^2"]),
    "curves": (
        lambda X: 3 * np.sin(2.5 * X.a) + 9 * np.exp(-0.7 * X.b) + abs(X.c) + np.arctan(X.c),
        ["abs(c)", "atan(c)", "exp(-0.7*b)", "sin(2.5*a)"],
    ),
    "tanh": (lambda X: np.tanh(X.c) * np.cos(X.a), None),
}
FUNCTIONS = {"curves": ["sin", "exp", "abs", ATAN], "tanh": ["tanh", "cos"]}
LINKED = list(LAWS)[:4]


def rows(name, seed=0, noise=0.001, count=300):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform([0.5, 0.5, -4], 5, (count, 3)), columns=list("abc"))
    y = LAWS[name][0](X)
    return X, (y + noise * np.sqrt(np.mean(y**2)) * rng.normal(size=count)).rename("y")


def regressor(**parameters):
    return lp.PolynomialRegressor(**{"random_state": 0, "max_terms": 6, "folds": 2} | parameters)


@cache
def model_of(name):
    return regressor(functions=FUNCTIONS.get(name)).fit(*rows(name)).model_


@pytest.mark.parametrize("name", LAWS)
def test_the_law_is_found_on_its_own_scale(name):
    model, (X, y) = model_of(name), rows(name, seed=1, noise=0)
    assert model.link == (name if name in LINKED else "identity")
    assert sorted(model.terms) == (LAWS[name][1] or sorted(model.terms))
    assert model.n_terms <= 4
    assert model.performance(X, y) > 0.99999


def test_the_formula_is_printed_as_a_person_writes_it():
    assert str(regressor().fit(*rows("inverse", noise=0)).model_).startswith("y = 1/(0.1 + 0.2/a)")
    T = pd.DataFrame({"T": np.linspace(300, 400, 200)})
    rates = (1e7 * np.exp(-6000 / T["T"])).rename("k")
    assert str(regressor().fit(T, rates).model_).startswith("k = exp(16.118")
    assert regressor().fit(T, rates).model_.terms == ["1/T"]


@pytest.mark.parametrize("name", LAWS)
def test_every_export_and_the_file_give_the_predictions(name, tmp_path):
    model, X, module = model_of(name), rows(name, seed=1, count=5)[0], {}
    expected = pytest.approx(model.predict(X), rel=1e-9)
    exec(model.to_python(), module)
    assert [module["predict"](row) for row in X.to_dict("records")] == expected
    for guards in (True, False):
        law = model.to_sympy(guards=guards)
        assert [float(law.subs(row)) for row in X.to_dict("records")] == expected
    assert not law.has(sympy.Max)
    model.save(tmp_path / "model.json")
    assert lp.load(tmp_path / "model.json", functions=[ATAN]) == model
    assert model.to_latex().count("{") == model.to_latex().count("}")
    assert "<pre>" in lp.html_report(
        [model], model, *rows(name), validation=lp.validate(model, *rows(name, 1))
    )


@pytest.mark.parametrize("name", LINKED)
def test_effects_intervals_and_reasons_are_those_of_the_prediction(name):
    model, (X, _) = model_of(name), rows(name)
    for row in model.effects().itertuples():
        before, after = (X.assign(**{row.column: x}) for x in (row.start, row.end))
        assert row.effect == pytest.approx(np.mean(model.predict(after) - model.predict(before)))
        true = np.mean(LAWS[name][0](after) - LAWS[name][0](before))
        assert abs(true - row.effect) < row.upper - row.lower < 0.02 * abs(true)
    new, y = rows(name, seed=1, count=2000)
    ends = model.predict_interval(new)
    assert y.between(ends["lower"], ends["upper"]).mean() == pytest.approx(0.9, abs=0.06)
    reasons = model.explain(X, reasons=1)
    typical = model.predict(pd.DataFrame([reasons.attrs["reference"]]))
    assert (reasons["reason_1"][model.predict(X) > 1.001 * typical] != "").all()
    for moved in (model.refit(new, 2 * y), model.recalibrate(new, 2 * y)):
        assert moved.performance(new, 2 * y) > 0.9999


def test_a_refit_under_a_link_is_nonlinear_least_squares():
    X, y = rows("inverse", seed=1, noise=0.1)
    expected, covariance = curve_fit(lambda a, p, q: 1 / (p + q / a), X["a"], y, [0.1, 0.2])
    table = model_of("inverse").refit(X, y).coefficient_table()
    assert table["coefficient"].tolist() == pytest.approx(expected, rel=1e-4)
    assert table["standard_error"].tolist() == pytest.approx(covariance.diagonal() ** 0.5, rel=0.2)


@pytest.mark.parametrize("link", ["log", "inverse", "square", "inverse_square"])
def test_a_monotone_column_stays_so_under_each_link(link):
    X, y = rows("inverse", noise=0.05)
    grid = pd.DataFrame({"a": np.linspace(0.1, 9, 50), "b": 2.0, "c": 0.0})
    rising, falling = (regressor(link=link, monotone={"a": way}).fit(X, y) for way in (1, -1))
    assert rising.model_.link == link
    assert np.ptp(rising.predict(grid)) > 1
    assert (np.diff(rising.predict(grid)) >= 0).all()
    assert (np.diff(falling.predict(grid)) <= 0).all()


def test_a_pole_is_guarded_and_flagged():
    X = pd.DataFrame({"v": np.linspace(0.5, 2.95, 100)})
    model, new = regressor().fit(X, 1 / (3 - X["v"])).model_, pd.DataFrame({"v": [2.0, 3.0, 3.2]})
    with pytest.warns(UserWarning, match="divisor has reached 0"):
        assert model.predict(new) == pytest.approx([1, 1e4, 1e4], rel=0.01)
    assert model.out_of_range(new).any(axis="columns").tolist() == [False, True, True]


def test_a_skewed_target_gets_a_power_law_and_relative_errors():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"body": rng.lognormal(1, 3, 62)})
    brain = 8 * X["body"] ** 0.75 * rng.lognormal(0, 0.6, 62)
    model = lp.PolynomialRegressor(random_state=0).fit(X, brain).model_
    assert (model.link, model.terms) == ("log", ["ln(body)"])
    assert model.coefficient_table()["coefficient"].iloc[1] == pytest.approx(0.75, abs=0.06)
    assert "r2" in lp.validate(model, X, brain).metrics.index


def test_a_positive_target_keeps_positive_predictions_under_the_identity_too():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(0, 1, (400, 2)), columns=["a", "b"])
    y = 0.01 + abs(np.maximum(X["a"] + X["b"] - 0.4, 0) + rng.normal(0, 0.1, 400))
    search = regressor(max_terms=2, bends=False, powers=False, max_degree=1)
    assert search.fit(X, y).model_.link == "identity"
    assert search.predict(X).min() == 0.01
    assert "y is raised to at least 0.01" in str(search.model_)
    assert search.set_params(link="identity").fit(X, y).predict(X).min() < 0


def test_a_cross_validation_and_a_checkpoint_keep_the_link(tmp_path):
    X, y = rows("inverse")
    found = lp.cross_validate_search(regressor(), X, y, cv=2).summary()["r2"]
    assert found["polynomial"] > 0.9999 > 0.99 > found["linear"] > 0.8
    search = regressor(checkpoint=tmp_path / "run.json", functions=[ATAN], generations=1)
    assert search.fit(X, y).model_ == search.fit(X, y).model_
    with pytest.raises(ValueError, match="link"):
        search.set_params(link="log").fit(X, y)


def test_a_few_zeros_that_rule_out_a_divisor_are_named():
    X, _ = rows("inverse", count=500)
    y = X["a"] / X["b"]
    X.loc[7, "b"] = 0
    notices = regressor(generations=0).fit(X, y).model_.notices
    assert "'b' is zero or less in only 1 of its rows" in " ".join(notices)


def test_classes_get_curves_too():
    X, _ = rows("curves", count=1500)
    y = np.random.default_rng(1).logistic(size=1500) < 3 * np.sin(4 * X["a"])
    search = lp.LogisticPolynomialClassifier(functions=["sin"], max_terms=4, random_state=0)
    assert search.fit(X, y).model_.terms == ["sin(4*a)"]


def test_a_file_holds_only_the_name_of_a_users_function(tmp_path):
    model, path = model_of("curves"), tmp_path / "model.json"
    model.save(path)
    with pytest.raises(ValueError, match="needs the function 'atan'"):
        lp.load(path)
    bare = lp.load(path, functions=[lp.Function("atan", np.arctan)])
    for export in ("sql", "python", "sympy", "latex"):
        with pytest.raises(ValueError, match=f"'atan' has no template for {export}"):
            getattr(bare, f"to_{export}")()
    document = json.loads(path.read_text())
    document["content"][0]["functions"] = ["print"]
    path.write_text(json.dumps(document))
    with pytest.raises(ValueError, match="damaged"):
        lp.load(path, functions=[ATAN])


def test_an_edit_may_name_any_function():
    X, y = rows("inverse")
    model = regressor(functions=[ATAN]).fit(X, y).model_
    added = ["atan(c)", "b*exp(-0.5*b)", "cos(c*2)", "exp(-b)"]
    assert model.refit(X, y, add=added).terms[1:] == [*added[:2], "cos(2*c)", added[3]]


def test_a_function_is_offered_only_where_it_is_finite():
    X, _ = rows("inverse")
    root = lp.Function("cube_of_root", lambda x: np.sqrt(x) ** 3 * np.sin(x), python="1 + {}")
    y = root.numpy(X["a"])
    model = regressor(functions=[root], link="identity").fit(X, y).model_
    assert model.terms == ["cube_of_root(a)"]
    assert model.out_of_range(X[:2].assign(a=[1, -0.1]))["a"].tolist() == [False, True]
    with pytest.raises(ValueError, match="NaN or infinite"):
        model.refit(X, y, add="cube_of_root(c)")
    with pytest.raises(ValueError, match="'cube_of_root' suits no column"):
        regressor(functions=[root]).fit(X[["c"]], y)


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"functions": ["sine"]}, "not 'sine'"),
        ({"functions": [np.sin]}, "or a Function"),
        ({"functions": [lp.Function("ln", np.log2)]}, "another function named 'ln'"),
        ({"functions": [lp.Function("a b", np.log2)]}, "one word"),
        ({"functions": [lp.Function("atan", math.atan)]}, "'atan' fails on column 'a'"),
        ({"link": "logit"}, "link must be"),
        ({"link": "inverse", "family": "poisson"}, "keeps its logarithm"),
    ],
)
def test_what_cannot_be_used_is_refused(parameters, cause):
    with pytest.raises(ValueError, match=cause):
        regressor(**parameters).fit(*rows("inverse"))


def test_a_link_needs_a_positive_target():
    X, y = rows("inverse")
    with pytest.raises(ValueError, match="needs a positive target"):
        regressor(link="log").fit(X, -y)


@pytest.mark.filterwarnings("ignore:Column 'runs' is far outside")
def test_a_column_that_comes_near_zero_does_not_divide_inside_an_exponential():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"years": rng.uniform(1, 20, 200), "runs": rng.integers(20, 130, 200)})
    pay = np.exp(4 + 0.15 * X["years"] + 0.01 * X["runs"] + 0.2 * rng.normal(size=200))
    X.loc[:2, "runs"], pay[:3] = [2, 3, 4], pay[:3] * [20, 7, 4]
    model = lp.PolynomialRegressor(link="log", random_state=0).fit(X, pay).model_
    assert model.predict(X[3:4].assign(runs=0)) < 10 * pay.max()


def test_the_forest_plot_of_a_link_names_the_prediction():
    ax = lp.plots.plot_forest(model_of(next(iter(LINKED))), ax=Figure().subplots())
    assert ax.get_xlabel().startswith("Predicted")
