"""The SQL, run on real databases, gives what `predict` gives."""

from decimal import Decimal
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings

import deap_logpoly as lp
from deap_logpoly.expression import ADD, DIVIDE, SUBTRACT, IsCode, IsLevel, IsMissing, Number
from deap_logpoly.factors import Factor, read_cells
from deap_logpoly.functions import LN
from deap_logpoly.functions.step import ABOVE
from deap_logpoly.model import record_of
from deap_logpoly.tables import checksums, fold

from ..tables import changed, loans, model_with
from ..tasks.test_links import LAWS
from ..tasks.test_links import model_of as found_law
from .models import AWKWARD, cases, close_to, frame_of, model_of, some_cases

AGE = model_of([Number("Age", fill=40.0, low=18.0, high=70.0)], [(0,)], [[-2, 0.05]])


def assert_agrees(database, model, table, standard=False, typed=False):
    """Check the SELECT and, where there is one, the expression inside a larger query."""
    dialect = None if standard else database.dialect
    if dialect in (None, "mysql"):
        # These cannot ask for a type, so they take this for the code 99999998 in a narrow float.
        table = {
            name: (kind, [None if cell in (" +1.000E+08 ", 1e8) else cell for cell in cells])
            for name, (kind, cells) in table.items()
        }
    frame = frame_of(table)
    table = {"row": ("integer", list(range(len(frame))))} | table
    database.load(table)
    expected = record_of(model).outputs(frame)
    found = database.query(model.to_sql(dialect, table="loans", typed=typed))
    assert list(found) == [*table, *expected]
    found = found.sort_values("row")
    for name, values in expected.items():
        assert found[name].tolist() == close_to(values)
    if len(expected) < 3:
        value = model.to_sql(dialect, typed=typed)
        found = database.query(f"SELECT 2-{value} AS x, t.row FROM loans AS t")
        values = 2 - next(iter(expected.values()))
        assert found.sort_values("row")["x"].tolist() == close_to(values)


@some_cases
@given(cases())
@pytest.mark.slow
def test_any_model_scores_any_table_as_predict_does(database, case):
    assert_agrees(database, *case)


def assert_same_reasons(database, model, table, count=3, standard=False, typed=False):
    database.load({"row": ("integer", list(range(len(frame_of(table)))))} | table)
    dialect = None if standard else database.dialect
    sql = model.to_sql(dialect, table="loans", reasons=count, typed=typed)
    found, frame = database.query(sql).sort_values("row"), frame_of(table)
    expected = model.explain(frame, reasons=count)
    assert found.iloc[:, -count:].to_dict("list") == expected.to_dict("list")
    for name, values in record_of(model).outputs(frame).items():
        assert found[name].tolist() == close_to(values)
    return expected


@settings(some_cases, max_examples=12)
@given(cases())
@pytest.mark.slow
def test_any_model_gives_the_reasons_that_predict_gives(database, case):
    assert_same_reasons(database, *case)


def with_types(model, table):
    """Store the model's numbers as numbers, and every gap as NULL."""
    frame = record_of(model).formula.inputs(frame_of(table))
    typed = dict(table)
    for name, cells in read_cells(model.variables, frame).items():
        kind, stored = table[name]
        if isinstance(cells, np.ndarray) and kind in ("text", "lax", "boolean"):
            kind, stored = "double", cells.tolist()
        gaps = pd.isna(cells)
        typed[name] = kind, [None if gap else cell for cell, gap in zip(stored, gaps, strict=True)]
    return typed


@settings(some_cases, max_examples=12)
@given(cases())
@pytest.mark.slow
def test_the_typed_query_scores_a_typed_table_as_predict_does(database, case):
    model, table = case[0], with_types(*case)
    assert_agrees(database, model, table, typed=True)
    if database.dialect == "sqlite":
        assert_agrees(database, model, table, standard=True, typed=True)


@pytest.mark.parametrize("bounds", [{}, {"low": 1e-7, "high": 1e13}, {"codes": (-7.0,)}])
@pytest.mark.parametrize(
    ("kind", "cells"),
    [
        ("fine decimal", [Decimal("0.000003141"), Decimal("0.000002718"), Decimal(-7)]),
        ("integer", [57_909_227_000, 4_498_396_441_000, -7]),
        ("single", [float(np.float32(0.1)), float(np.float32(3e12)), -7.0]),
    ],
    ids=["decimal", "integer", "single"],
)
@pytest.mark.parametrize("term", [(0, 0, 0), (0, 1, 1, 1)], ids=["cube", "ratio"])
def test_the_typed_query_computes_in_doubles(database, term, kind, cells, bounds):
    fill = 1.1 * float(cells[0])
    variables = [Number("d", fill, **bounds), Factor(Number("d", fill, low=1e-7), -1.0)]
    model = model_of(
        variables[: 1 + max(term)], [term], [[0, fill ** (-3 if term == (0, 0, 0) else 2)]], ()
    )
    database.load({"row": ("integer", [0, 1, 2, 3]), "d": (kind, [*cells, None])})
    found = database.query(model.to_sql(database.dialect, table="loans", typed=True))
    expected = model.predict(pd.DataFrame({"d": [*map(float, cells), np.nan]}))
    assert found.sort_values("row")["prediction"].tolist() == pytest.approx(expected, 1e-12, 0)


@pytest.mark.parametrize("labels", [(), "ab", "abc"])
@pytest.mark.parametrize(("standard", "typed"), [(False, False), (False, True), (True, True)])
def test_a_divisor_of_nothing_scores_the_same_everywhere(database, labels, standard, typed):
    if standard and database.dialect in ("mysql", "spark"):
        pytest.skip("Double quotes do not name a column here.")
    floored = Number("z", 3.0, low=0.01)
    root = Factor(Number("n", 4.0, low=0.0), 0.5)
    variables = [Number("n", 4.0), Factor(floored, -1.0), Factor(floored, -0.5), root]
    coefficients = np.outer([1, 0.3, -1.3][: 3 if labels == "abc" else 1], [0.2, 1, -3, 0.5])
    model = model_of(variables, [(0, 1, 1), (2, 2, 2), (3,)], coefficients, labels)
    table = {"n": ("integer", [1, 0, -9, None, 7, 3]), "z": ("integer", [0, 0, -2, 2, None, 2])}
    assert np.isfinite(record_of(model).formula.scores(frame_of(table))).all()
    assert_agrees(database, model, table, standard, typed)
    assert_same_reasons(database, model, table, 2, standard, typed)


@pytest.mark.parametrize("labels", [(), "abc"])
@pytest.mark.parametrize("standard", [False, True])
def test_tied_reasons_keep_the_order_of_the_columns(database, labels, standard):
    if standard and database.dialect in ("mysql", "spark"):
        pytest.skip("Double quotes do not name a column here.")
    low = SUBTRACT(LN(ADD(1.0, DIVIDE(Number("n", 3.0, 0.0), 0.7))), 1.665)
    variables = [
        ABOVE(Number("a", 0.0), 1.0),
        IsLevel("b", "II", ("ii", "iii"), is_ordered=True),
        IsLevel("c", "y", ("y",), if_missing=True),
        low,
    ]
    rows = list(product([0, 2, None], ["I", "III", None], ["x", "y", None], [3.0, None]))
    kinds = {"a": "integer", "b": "text", "c": "text", "n": "double"}
    table = {name: (kind, [row[i] for row in rows]) for i, (name, kind) in enumerate(kinds.items())}
    coefficients = np.outer([1, 0.3, -1.3][: len(labels) or 1], [0, 0.7, 0.1, 0.1, 0.1, 5])
    model = model_of(variables, [(0, 1, 2), (2,), (1,), (0,), (3,)], coefficients, labels)
    model = changed(model, levels={"b": checksums(["i"]), "c": checksums(["x"])})
    reasons = assert_same_reasons(database, model, table, 5, standard)
    assert reasons.iloc[rows.index((2, "III", None, 3.0))].tolist() == ["a", "b", "c", "", ""]


def test_a_model_without_terms_has_no_reasons(database):
    model = model_of([], [], [[0.5]])
    assert not assert_same_reasons(database, model, {"x": ("integer", [1, 1])}).any(axis=None)


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
@some_cases
@given(cases())
@pytest.mark.slow
def test_standard_sql_does_so_on_sqlite(database, case):
    model, table = case
    assert_agrees(database, model, table, standard=True)


@pytest.mark.parametrize("database", ["sqlite", "duckdb", "postgres"], indirect=True)
@pytest.mark.parametrize("labels", [(), "ab", "abc"])
def test_standard_sql_is_portable(database, labels):
    variables = [
        Number("Age", 40.0),
        IsLevel("Home", "rent", ("rent", "École")),
        IsMissing("Age", False),
    ]
    coefficients = np.random.default_rng(0).normal(size=(3 if labels == "abc" else 1, 4)) / 10
    table = {
        "Age": ("integer", [20, None, 20, 9000, -9000]),
        "Home": ("text", ["RENT ", None, "RENT ", "rent\xa0", "École"]),
    }
    assert_agrees(
        database, model_of(variables, [(0, 0), (1,), (2,)], coefficients, labels), table, True
    )


def test_the_members_of_a_front(database, loan_classifier):
    X, y = loans(rows=60, seed=1)
    kinds = ["integer", "double", "text", "boolean", "double"]
    cells = X.astype(object).where(X.notna(), None)
    table = {name: (kind, cells[name].tolist()) for name, kind in zip(X, kinds, strict=True)}
    for model in loan_classifier.front_[::3]:
        assert_agrees(database, model.with_threshold(X, y, specificity=0.8), table)
        assert_agrees(database, model.with_threshold(X, y, specificity=0.8), table, typed=True)
    assert_same_reasons(database, loan_classifier.model_, table)


@pytest.mark.parametrize(
    ("learnt", "kind", "cells"),
    [
        (["t", "f"], "boolean", [True, False]),
        ([True, False], "text", ["t", "f"]),
        ([1, 0], "boolean", [True, False]),
        (pd.Categorical([2, 3]), "decimal", [Decimal("2.00"), Decimal("3.00")]),
        (pd.Categorical([0.1, 0.2]), "single", [0.1, 0.2]),
        (pd.Categorical([12345678, 0.0001]), "double", [12345678.0, 0.0001]),
    ],
    ids=["letters", "as letters", "as booleans", "decimal", "single", "exponent"],
)
def test_a_value_means_the_same_however_it_is_stored(database, learnt, kind, cells):
    X = pd.DataFrame({"x": pd.Series(learnt).repeat(20)})
    y = np.repeat([1, 0, 1, 0], [15, 5, 4, 16])
    toolbox = lp.make_toolbox(X, y, lp.Settings(max_terms=1, generations=1, ridge=0))
    model = lp.evolve(toolbox, random_state=0).front[-1]
    database.load({"row": ("integer", [0, 1]), "x": (kind, cells)})
    found = database.query(model.to_sql(database.dialect, table="loans")).sort_values("row")
    assert found["probability"].tolist() == pytest.approx([0.75, 0.2], abs=1e-6)


@pytest.mark.parametrize("database", ["duckdb", "postgres", "spark"], indirect=True)
@pytest.mark.parametrize("code", [-99.9, 999999999.0, 123456789.0])
def test_a_code_is_found_in_a_narrow_float(database, code):
    variables = [Number("m", 2.0, codes=(code,)), IsCode("m", code)]
    model = model_of(variables, [(0,), (1,)], [[0, 1, -10]], ())
    database.load({"row": ("integer", [0, 1]), "m": ("single", [code, 3.0])})
    found = database.query(model.to_sql(database.dialect, table="loans")).sort_values("row")
    assert found["prediction"].tolist() == [-8, 3]
    assert_agrees(database, model, {"m": ("double", [code, float(np.float32(code)), 1e9])})


@pytest.mark.parametrize("kind", ["text", "lax"])
def test_a_level_matches_what_it_matches_in_python(database, kind):
    X = pd.DataFrame({"Home": np.repeat(["rent", "Écolé", "kiwi", "other"], 20)})
    y = np.arange(80) % 20 < np.repeat([3, 7, 12, 17], 20)
    model = model_with(X, y, ["Home=rent", "Home=Écolé", "Home=kiwi"])
    cells = ["rent", " RENT ", "rent\xa0", "rent\t", "rént", "ÉCOLÉ", "éCOLÉ", "E\u0301cole\u0301"]
    cells += ["ecole", "KIWI", "KİWİ", "\N{KELVIN SIGN}iwi"]
    assert_agrees(database, model, {"Home": (kind, cells)})


@pytest.mark.slow
def test_users_text_stays_text(database):
    levels = [*AWKWARD, "${x}", "${env:HOME}"]
    variables = [IsLevel("x", level, (fold(level),)) for level in levels]
    variables += [Number(name, 0.0) for name in AWKWARD]
    terms = [(i,) for i in range(len(variables))]
    table = {"x": ("text", levels)} | {name: ("integer", [1] * len(levels)) for name in AWKWARD}
    coefficients = [np.cos(np.arange(len(terms) + 1))]
    for labels in (["a\\", "*/ '${x}"], ["/*", "*\\/*/*/"]):
        assert_agrees(database, model_of(variables, terms, coefficients, labels, "/*! */"), table)


def test_a_table_is_named_by_its_schema_and_any_text(database):
    name = 'my "odd" `loans`; DROP TABLE loans --'
    database.load({"Age": ("integer", [40])})
    database.execute(f"CREATE VIEW {database.quoted(name)} AS SELECT * FROM loans")
    schema = "" if database.dialect == "spark" else getattr(database, "schema", "main") + "."
    found = database.query(AGE.to_sql(database.dialect, table=schema + name))
    database.execute(f"DROP VIEW {database.quoted(name)}")
    assert found.to_numpy().tolist() == [[40, 0.5, 1]]


def test_a_column_that_the_table_lacks_fails_the_query(database):
    database.load({"Ag": ("integer", [40])})
    for sql in (
        f"SELECT {AGE.to_sql(database.dialect)} FROM loans",
        AGE.to_sql(database.dialect, table="loans"),
        AGE.to_sql(table="loans"),
    ):
        with pytest.raises(database.error):
            database.query(sql)


@pytest.mark.parametrize(
    "stray", ["old", "12 years", "1,200", "2020-01-01", "-", "f", "inf", "1e999"]
)
def test_a_stray_among_numbers_fails_the_query(database, stray):
    table = {"Age": ("text", ["30", stray])}
    with pytest.raises(ValueError, match="should hold numbers"):
        AGE.predict(frame_of(table))
    database.load(table)
    with pytest.raises(database.error, match=stray):
        database.query(AGE.to_sql(database.dialect, table="loans"))


@pytest.mark.parametrize("database", ["sqlite", "duckdb", "postgres", "spark"], indirect=True)
def test_nan_is_missing_and_infinity_fails(database):
    assert_agrees(database, AGE, {"Age": ("double", [np.nan, -np.nan, 20.0])})
    database.load({"Age": ("double", [np.inf])})
    with pytest.raises(database.error, match="Column Age needs a number"):
        database.query(AGE.to_sql(database.dialect, table="loans"))


@pytest.mark.parametrize("database", ["postgres"], indirect=True)
def test_the_documented_step_for_names_that_were_not_quoted(database):
    database.load({"age": ("integer", [40])})
    with pytest.raises(database.error, match="Age does not exist"):
        database.query(AGE.to_sql("postgres", table="loans"))
    database.execute('CREATE VIEW to_score AS SELECT *, age AS "Age" FROM loans')
    found = database.query(AGE.to_sql("postgres", table="to_score"))
    database.execute("DROP VIEW to_score")
    assert found["probability"].tolist() == [0.5]


@pytest.mark.parametrize("labels", [(), "ab", "abc"])
def test_tiny_and_huge_cells_and_whole_numbers(database, labels):
    variables = [Number("x", 0.0), DIVIDE(Number("n", 0.0), 2.0)]
    coefficients = [[0.5, 1, 1, -1e-3], [0, -1, 0, 0], [0, 0, -1, 1]][: 3 if labels == "abc" else 1]
    table = {
        "x": ("double", [1e-170, -1e-300, 9000.0, 0.0, 1e40]),
        "n": ("integer", [1, 3, -9001, 2**40, 1]),
    }
    assert_agrees(
        database, model_of(variables, [(0, 0), (1,), (0, 1, 1)], coefficients, labels), table
    )


@pytest.mark.parametrize(("labels", "first"), [("ab", "b"), ("abc", "a"), ((1, "b", 2.5), "1")])
def test_a_model_without_terms_breaks_ties_as_predict_does(database, labels, first):
    model = model_of([], [], [[0]] * (3 if len(labels) == 3 else 1), labels)
    database.load({"x": ("integer", [1, 1])})
    found = database.query(model.to_sql(database.dialect, table="loans"))
    assert found["prediction"].tolist() == [first] * 2 == [*map(str, model.predict(found))]


@pytest.mark.parametrize(("classes", "terms"), [(20, 30), (2, 60)])
@pytest.mark.slow
def test_large_models(database, classes, terms):
    rng = np.random.default_rng(0)
    variables = [Number(f"x{i}", 0.0, -2.0, 2.0) for i in range(30)]
    products = [(i,) for i in range(30)] + [(i, j) for i in range(30) for j in range(i, 30)]
    coefficients = rng.normal(size=(classes if classes > 2 else 1, 1 + terms)) / terms**0.5
    model = model_of(variables, products[:terms], coefficients, range(classes))
    assert_agrees(
        database, model, {v.column: ("double", rng.normal(size=5).tolist()) for v in variables}
    )


@pytest.mark.parametrize("typed", [False, True])
@pytest.mark.parametrize("name", LAWS)
def test_each_link_and_function_agrees_also_far_from_the_training_rows(database, name, typed):
    cells = [0.7, 2.2, 4.1, None, 0.0, -3.0, -2000.0, 1e4]
    table = {
        column: ("double", cells[shift:] + cells[:shift]) for shift, column in enumerate("abc")
    }
    assert_agrees(database, found_law(name), table, typed=typed)
