"""Terms as users write them, against the same arithmetic done by NumPy."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st

import deap_logpoly as lp
from deap_logpoly.cli import main
from deap_logpoly.export import term_name
from deap_logpoly.terms import Vocabulary, read_term

from ..export.models import AWKWARD, learnt_from
from ..tables import PLAIN, changed, kind_of, loans

RNG, ROWS = np.random.default_rng(0), 200
X = pd.DataFrame(
    {
        "age": RNG.integers(20, 70, ROWS),
        "pay": RNG.uniform(1, 9, ROWS),
        "net income": RNG.uniform(5, 50, ROWS),
        "savings": RNG.exponential(3, ROWS).round(),
        "z": RNG.normal(size=ROWS),
        "home": RNG.choice(["rent", "own", "a b"], ROWS),
        "pay/age": RNG.normal(size=ROWS),
    }
)
y = X["z"] + X["age"] / 20 + RNG.normal(size=ROWS)
age, pay, income, savings, z, home, named_so = (X[name] for name in X)
WRITTEN = {
    "max(age - 47, 0)": np.maximum(age - 47, 0),
    "max(33.5-age,0)": np.maximum(33.5 - age, 0),
    "max(z + 0.5, 0)": np.maximum(z + 0.5, 0),
    "max(-1 - z, 0)": np.maximum(-1 - z, 0),
    "max(age - 40, 1)": np.maximum(age - 40, 1),
    "exp(z)": np.exp(z),
    "1/max(age - 30, 1)": 1 / np.maximum(age - 30, 1),
    "sqrt(z)": np.sqrt(np.maximum(z, 0)),
    "sqrt(pay^2*age)": np.sqrt(pay**2 * age),
    "[age > 33]": age > 33,
    "[z >= -0.5]*pay": (z >= -0.5) * pay,
    "[savings = 0]": savings == 0,
    "ln(pay)": np.log(pay),
    "ln(max(savings, 0.5))": np.log(np.maximum(savings, 0.5)),
    "ln(1 + savings/3)": np.log1p(savings / 3),
    "pay/net income": pay / income,
    'savings/"net income"^2': savings / income**2,
    "sqrt(savings)*age^2": np.sqrt(savings) * age**2,
    "sqrt(pay^3/(AGE*net income))": np.sqrt(pay**3 / age / income),
    "pay*sqrt(pay)/age**(1/2)": pay**1.5 / age**0.5,
    "1/age": 1 / age,
    "age^-2": 1 / age**2,
    "(clip(age, 30, 60) - 45)^2": (age.clip(30, 60) - 45) ** 2,
    '[home = "a b"]*z': (home == "a b") * z,
    "([home = Rent] - 0.3)*pay": ((home == "rent") - 0.3) * pay,
    "pay/age": named_so,
    "age*pay/age^2": pay / age,
}


def search(*required, **settings):
    settings = {"max_terms": len(required), "generations": 0, "ridge": 0} | PLAIN | settings
    toolbox = lp.make_regression_toolbox(X, y, lp.Settings(required_terms=required, **settings))
    return lp.evolve(toolbox, random_state=0).front


@pytest.fixture(scope="module")
def constant():
    return changed(search("z")[0], required_terms=()).refit(X, y, drop="z")


@pytest.mark.parametrize("text", WRITTEN)
def test_an_added_or_required_term_is_its_arithmetic(text, constant, tmp_path):
    expected = sm.OLS(y, sm.add_constant(np.asarray(WRITTEN[text], dtype=float))).fit()
    constant.refit(X, y, add=[text]).save(tmp_path / "model.json")
    for model in (lp.load(tmp_path / "model.json"), *search(text, population_size=2)):
        assert model.predict(X) == pytest.approx(expected.fittedvalues, rel=1e-6)


def test_every_printed_variable_is_read_back_as_itself():
    rows, _ = loans(rows=200)
    rows = rows[["Age", "Income", "Home", "Noise"]].assign(
        grade=RNG.choice(["low", "mid", "high"], 200),
        tiny=RNG.uniform(1, 5, 200) * 1e-30,
        tails=RNG.standard_t(1, 200),
        three=RNG.integers(0, 3, 200),
    )
    rows.loc[:9, "Age"] = -7
    data = learnt_from(rows, np.log(rows["Income"].fillna(50)) + np.arcsinh(rows["tails"]))
    vocabulary = Vocabulary(data)
    for variable in (data.terminals[index] for index in data.offered):
        name = term_name([variable])
        ((found,),) = read_term([f"({name})"], vocabulary)
        cells = data.cells[variable.column]
        assert found.values(cells) == pytest.approx(variable.values(cells)), name


@pytest.mark.parametrize("name", AWKWARD)
def test_a_quoted_name_is_read_as_it_is_printed(name):
    data = learnt_from(pd.DataFrame({name: pay, "home": home.replace("own", name)}), y)
    level = next(v for v in data.terminals if getattr(v.expression, "level", "") == name)
    term = level, next(v for v in data.terminals if kind_of(v) == "power")
    assert read_term([term_name(term)], Vocabulary(data)) == [term]


def test_a_models_own_terms_can_be_dropped_and_added_by_name(loan_classifier):
    model, table = loan_classifier.model_, loans()
    written = [name for name in model.terms if name not in model.columns]
    again = model.refit(*table, drop=written, add=written)
    assert written
    assert again.predict_proba(table[0]) == pytest.approx(
        model.refit(*table).predict_proba(table[0])
    )


def test_a_written_term_keeps_its_form_in_every_model_of_a_search():
    estimator = lp.PolynomialRegressor(
        required_terms=["ln(age)", "z/pay"], max_terms=4, generations=2, folds=2, random_state=0
    )
    for model in estimator.fit(X, y).front_:
        assert {"ln(age)", "z/pay"} <= set(model.terms)


def test_the_factors_of_one_column_share_its_fill(constant):
    bent = constant.refit(X, y, add=["max(age - 47, 0)"])
    older = X["age"] > 40
    model = bent.refit(X[older], y[older], add=["age", "pay/age^2"])
    gap = X[:1].assign(age=np.nan)
    assert model.predict(gap) == model.predict(gap.assign(age=bent.variables[0].cell.fill))


@pytest.mark.parametrize(
    ("text", "place", "problem"),
    [
        ("max(age - , 0)", ", 0", "expected a number"),
        ("pay/agee", "agee", "no column 'agee'. The nearest name is 'age'"),
        ("pay + age", "+", "one product"),
        ("tan(pay)", "tan", "one of abs, asinh, cos, exp, ln"),
        ("pay^0.3", "pay", "halves"),
        ("pay^1e9", "pay", "up to 20"),
        ("2*pay", "2", "coefficient"),
        ("z*ln(savings)", "savings", "goes down to 0"),
        ("pay/z", "z", "must be positive"),
        ("1/(age - 3)", "age", "only a column can be a divisor"),
        ("[home = castle]", "castle", "unknown"),
        ("[age = old]", "old", "expected a number"),
        ("age*home", "home", "holds levels"),
        ("clip(age, 9, 1)", "clip", "bounds in order"),
        ("age/age", "age", "constant"),
        ("__import__('os').getcwd()", "'", "no meaning"),
        ("(" * 999 + "age", "(", "brackets"),
    ],
)
def test_an_error_points_to_the_place(text, place, problem, constant):
    for attempt in (lambda: constant.refit(X, y, add=[text]), lambda: search(text)):
        with pytest.raises(ValueError, match=problem) as caught:
            attempt()
        *_, shown, pointer = str(caught.value).splitlines()
        assert shown[pointer.index("^") :].startswith(place)


VOCABULARY = Vocabulary(learnt_from(X, y))
PIECES = [*'()[]*/^+-,>="\\ 01', "0.5", "age", "z", "home", "rent", "max(", "ln(", "sqrt(", "clip("]


@given(st.lists(st.sampled_from([*PIECES, " is missing", " or missing"]), min_size=1, max_size=9))
def test_any_text_gives_a_term_or_a_plain_error(pieces):
    try:
        assert all(read_term(["".join(pieces)], VOCABULARY))
    except ValueError as error:
        assert str(error).startswith(("Cannot read the term", "The table has no", "The level"))


def test_a_column_that_training_lacked_can_be_added(constant, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = X.assign(new=pay**2, kind=home.str.upper(), unused=1)
    model = constant.refit(rows, y, add=["new/age", "kind"])
    matrix = np.column_stack([pay**2 / age, pd.get_dummies(home, dtype=float)])
    assert model.predict(rows.drop(columns="unused")) == pytest.approx(
        sm.OLS(y, matrix).fit().predict()
    )
    constant.save("model.json")
    rows.assign(y=y).to_csv("new.csv", index=False)
    command = "refit model.json new.csv --target y --out new.json --add new/age --add kind"
    assert main(command.split()) == 0
    assert lp.load("new.json").predict(rows) == pytest.approx(model.predict(rows))


@pytest.mark.parametrize(
    "text",
    [
        *("sqrt(z^2)", "(z^2)^0.5", "(z^2)^1.5", "sqrt(z*z)", "sqrt((age - 45)^2)"),
        *('sqrt(z*"pay/age")', "sqrt(z*pay)", "sqrt(z^2*pay)", "sqrt(pay/z^2)"),
        *("sqrt(z)^2", "sqrt(z)*sqrt(z)", "sqrt(z^3/z)"),
    ],
)
def test_a_root_of_negative_values_is_refused_and_never_becomes_another_term(text, constant):
    for attempt in (lambda: constant.refit(X, y, add=[text]), lambda: search(text)):
        with pytest.raises(ValueError, match=r"under a root.*negative"):
            attempt()
