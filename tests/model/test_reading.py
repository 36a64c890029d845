"""A printed formula stands by itself: these tests score rows from nothing but its text."""

import math
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sympy
from scipy.special import expit, softmax

import deap_logpoly as lp
from deap_logpoly.export import one_line
from deap_logpoly.model import record_of

from ..export.models import learnt_from, model_of
from ..export.test_python import assert_agrees
from ..tables import PLAIN, kind_of, loans, model_with

SAMPLES = Path(__file__).parent.parent / "samples"
GRADES = ["low", "mid", "high"]
KINDS = {"numeric", "logarithm", "power", "hinge", "step"}
KINDS |= {"level", "rank", "contrast", "missing", "code"}
FUNCTIONS = {"ln": math.log, "asinh": math.asinh, "sqrt": math.sqrt}
FUNCTIONS["clip"] = lambda x, a, b: min(max(x, a), b)


def by_hand(text, row):
    """Work out each score of a printed formula for one row, as its footnotes say."""
    equations, _, footnotes = text.partition("\nwhere\n")
    amounts = dict(row)
    for name, fill in re.findall(r"a missing (\w+) is filled with ([^;\s]+)", footnotes):
        amounts[name] = float(fill) if pd.isna(row[name]) else row[name]
    for name, codes, fill in re.findall(
        r"\[(\w+) = \.\.\.\], a code \((.*)\) counts as (\S+)", text
    ):
        if row[name] in [float(code) for code in codes.split(",")]:
            amounts[name] = float(fill)
    for name, low, high in re.findall(r"(\w+) is clipped to between (\S+) and ([^;\s]+)", text):
        amounts[name] = min(max(amounts[name], float(low)), float(high))
    for name, low in re.findall(r"  (\w+) is raised to at least ([^;\s]+)", text):
        amounts[name] = max(amounts[name], float(low))
    for name, high in re.findall(r"(\w+) is lowered to at most ([^;\s]+)", text):
        amounts[name] = min(amounts[name], float(high))

    def indicator(match):
        name, relation, value = match[1].split(" ", 2)
        cell, level = row[name], value.removesuffix(" or missing")
        if value == "missing":
            return str(int(pd.isna(cell)))
        if relation != "=" and name != "grade":
            return f"({match[1]})"
        if pd.isna(cell):
            counted = re.search(rf"a missing {name} counts as (.*)", footnotes)
            return str(int(level != value or bool(counted and match[0] in counted[1])))
        if relation == ">=":
            return str(int(GRADES.index(cell) >= GRADES.index(level)))
        return str(
            int(str(cell) == level if isinstance(cell, str | bool) else cell == float(level))
        )

    def value(side):
        side = re.sub(r"\[(clip\(.*?\) .*?)\]", r"(\1)", side)
        side = re.sub(r"\[(.*?)\]", indicator, side).replace("^", "**")
        return eval(side, dict(FUNCTIONS), amounts)

    if equations.startswith("Each score"):
        lines = [re.split(r"  +", line.strip()) for line in equations.splitlines()[2:]]
        terms = [1, *(value(line[0]) for line in lines[1:])]
        return terms @ np.array([line[1:] for line in lines], dtype=float)
    lines = equations.replace("\n    ", " ").splitlines()
    return np.array([value(re.sub(r"^(logit P\(.*?\)|.*?) = ", "", line)) for line in lines])


def scores_by_hand(text, X):
    return np.array([by_hand(text, row) for row in X.to_dict("records")])


@pytest.fixture(scope="module")
def every_kind():
    """A table, and a model of two variables of each kind for each column, alone and in pairs."""
    rng = np.random.default_rng(0)
    X, _ = loans(rows=200)
    X = X[["Age", "Income", "Home"]].assign(grade=rng.choice(GRADES, 200, p=[0.2, 0.5, 0.3]))
    X.loc[:9, "Age"], X.loc[5:14, "grade"] = -7, None
    groups = {}
    for variable in learnt_from(X, np.log(X["Income"].fillna(50))).terminals:
        groups.setdefault((kind_of(variable), variable.column), []).append(variable)
    variables = [variable for group in groups.values() for variable in group[:3] + group[3:][-1:]]
    terms = [(i,) for i in range(len(variables))]
    terms += [(i, min(i + 4, len(variables) - 1)) for i in range(len(variables) - 1)] + [(0, 0)]
    # No search joins two different variables of one column.
    terms = [t for t in terms if len({variables[i].column for i in t}) == len(set(t))]
    return X[:30], model_of(variables, terms, [rng.normal(size=1 + len(terms))], labels=())


def test_each_kind_of_variable_has_a_name_of_its_own_without_a_prime(every_kind):
    _, model = every_kind
    assert set(map(kind_of, model.variables)) == KINDS
    assert len(set(model.terms)) == model.n_terms
    line = one_line(record_of(model).formula, ["y"], "{}")
    assert "'" not in str(model) + line + model.to_latex()
    assert "[grade >= high]" in model.terms
    assert r"[\text{grade} \geq \text{high}]" in model.to_latex()
    assert re.search(r"\\cdot \(\[\\text{Home} = \\text{rent}\] - 0\.\d+\)", model.to_latex())


def test_the_text_the_module_and_the_file_carry_each_kind_of_variable(every_kind, tmp_path):
    X, model = every_kind
    assert scores_by_hand(model.to_text(), X)[:, 0] == pytest.approx(model.predict(X), rel=1e-12)
    assert_agrees(model, X, X.to_dict("records"))
    model.save(tmp_path / "model.json")
    assert lp.load(tmp_path / "model.json") == model


def test_sympy_carries_each_kind_of_variable(every_kind):
    X, model = every_kind
    expression, rows = model.to_sympy(), X.dropna().query("Age > 0")[:3]
    for row, expected in zip(rows.to_dict("records"), model.predict(rows), strict=True):
        values = {s: sympy.Float(by_hand(f"y = {s}", row)[0]) for s in expression.free_symbols}
        assert float(expression.xreplace(values)) == pytest.approx(expected, rel=1e-9)


def test_each_member_of_a_front_is_scored_by_hand_to_a_hundredth(loan_classifier):
    X, _ = loans()
    for model in loan_classifier.front_[::2]:
        found = expit(scores_by_hand(str(model), X[:200])[:, 0])
        assert found == pytest.approx(model.predict_proba(X[:200])[:, 1], abs=0.01)


def test_the_summary_alone_gives_each_probability_and_label(loan_classifier):
    X, y = loans()
    model = loan_classifier.front_[-1].with_threshold(X, y, sensitivity=0.9)
    link, rule = model.summary().split("\n\n")[0].split("\n", 1)
    formula, decision = rule.split("\nThreshold: ")
    threshold = float(re.match(r"predict bad if P >= (\S+) .* else good;", decision)[1])
    found = expit(scores_by_hand(formula, X)[:, 0])
    clear = abs(found - threshold) > 0.01
    assert link == "P(Status = bad) = 1 / (1 + exp(-z))"
    assert found == pytest.approx(model.predict_proba(X)[:, 1], abs=0.01)
    assert np.array_equal(found[clear] >= threshold, model.predict(X)[clear] == "bad")
    assert 0.9 <= np.mean(model.predict(X)[y == "bad"] == "bad") < 0.905


@pytest.mark.parametrize("terms", [["Age"], ["Age", "Income", ("Age", "Age"), "Records", "Noise"]])
def test_three_classes_are_scored_by_hand_to_a_hundredth(terms):
    X, y = loans(rows=200)
    model = model_with(X, y.where(X["Noise"] < 0.5, "late"), terms)
    found = softmax(scores_by_hand(str(model), X), axis=1)
    assert found == pytest.approx(model.predict_proba(X), abs=0.01)
    assert "P(Status = k) is exp(z[k]) over the sum of exp(z)" in str(model)


def test_terms_that_nearly_cancel_get_more_digits_and_a_weak_one_gets_two():
    X, y = loans(rows=300)
    X["year"] = 2020 - X["Age"]
    model = model_with(X, y, ["year", ("year", "year")], ridge=0, **PLAIN)
    found = expit(scores_by_hand(str(model), X)[:, 0])
    assert found == pytest.approx(model.predict_proba(X)[:, 1], abs=0.01)
    assert re.search(r" 0\.0*\d\d?\*Noise", str(model_with(X, y, ["Noise"], **PLAIN)))


@pytest.mark.parametrize("name", ["model-1", "ab170ff/credit.model"])
def test_a_stored_model_prints_without_primes(name):
    model = lp.load(SAMPLES / f"{name}.json")
    rows = pd.read_csv(
        SAMPLES / (name.replace(".model", ".rows") + ".csv").replace("1.", "1-rows.")
    )
    rows = rows[list(model.columns)].dropna()
    found = expit(scores_by_hand(str(model), rows)[:, 0])
    assert found == pytest.approx(model.predict_proba(rows)[:, 1], abs=0.01)
    assert "'" not in str(model) + "".join(model.coefficient_table().index)


def test_an_exact_law_has_no_rounding_dust():
    X = pd.DataFrame(np.random.default_rng(0).lognormal(size=(300, 2)), columns=["a", "b"])
    for law, term, text in [
        (1 + 3 * X["a"], "a", "y = 1 + 3*a"),
        (X["a"] * X["b"], ("a", "b"), "y = a*b"),
        (2.5e-7 * X["b"] - 0.125, "b", "y = -0.125 + 2.5e-07*b"),
    ]:
        settings = lp.Settings(required_terms=[term], max_terms=1, generations=0, **PLAIN)
        (model,) = lp.evolve(lp.make_regression_toolbox(X, law.rename("y"), settings)).front
        assert str(model) == text
        assert "skewed" not in model.summary()


def test_the_strongest_column_comes_first_with_all_of_its_terms():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(500, 3)) * [1, 1, 100], columns=["A", "B", "C"])
    y = rng.random(500) < expit(0.3 * X["A"] + X["B"] + X["B"] ** 2 + 0.008 * X["C"] - 1)
    text = str(model_with(X, y, ["A", "B", "C", ("B", "B")], **PLAIN))
    assert re.findall(r"\*(\S+)", text) == ["B", "B^2", "C", "A"]


def model_of_names(X, y, terms):
    """Fit terms whose factors are named as the toolbox names its terminals."""
    toolbox = lp.make_toolbox(X, y, lp.Settings(bends=True))
    polynomial = lp.Polynomial(tuple(sorted(map(toolbox.names.index, term))) for term in terms)
    return toolbox.problem.model(polynomial, len(terms))


def test_a_column_that_acts_only_in_a_tail_gets_a_further_row():
    X = pd.DataFrame({"age": np.arange(300) % 100})
    y = (np.arange(300) % 3 == 0) | (X["age"] <= 15)
    names = lp.make_toolbox(X, y, lp.Settings(bends=True)).names
    lowest = next(name for name in names if name.startswith("[age > "))
    step, line = (model_of_names(X, y, [[factor]]) for factor in (lowest, "age"))
    middle, tail = step.effects(X).to_dict("records")
    assert (middle["effect"], tail["end"]) == (0, X["age"].quantile(0.25))
    assert tail["effect"] == pytest.approx(step.coefficient_table()["coefficient"].iloc[1])
    assert "further row" in " ".join(step.summary().split())
    assert len(line.effects()) == 1


def test_a_summary_has_the_digits_that_matter():
    X = pd.DataFrame({"gauge": 1 + np.arange(301) * 1e-7 / 300})
    summary = model_with(X, np.arange(301) % 3 == 0, ["gauge"], bends=True).summary()
    income = pd.DataFrame({"income": np.float32(7910.823) + np.arange(-150.0, 151)})
    model = model_of_names(income, np.arange(301) % 3 == 0, [["income"]])
    assert "filled with 7910.82\n" in model.summary()
    assert "filled with 7910.8232421875" in model.to_text()
    assert re.search(r"gauge +1\.000000025 +1\.000000075 ", summary)


def test_bounds_are_said_once_if_they_leave_the_other_factors_alone():
    X, y = pd.DataFrame({"age": np.arange(600) % 100}), np.arange(600) % 7 == 0
    bend = "max(clip(age, 2, 97) - 20, 0)"
    with_step = model_with(X, y, [bend, "[age > 50]"], bends=True)
    with_line = model_with(X, y, [bend, "age"], bends=True)
    assert "clip(" not in str(with_step)
    assert r"\leftarrow \min(\max(" in with_step.to_latex()
    assert re.search(r"\*age\s+[+-] \S+\*max\(clip\(", str(with_line))
    wider = pd.DataFrame({"age": np.arange(-20, 120)})
    for model in (with_step, with_line):
        found = scores_by_hand(model.to_text().split("\n", 1)[1].split("\nThreshold")[0], wider)
        assert found[:, 0] == pytest.approx(model.decision_function(wider))
