"""What can be told from the SQL itself, also in the dialects that no test can run."""

import re

import numpy as np
import pytest
import sqlglot
from hypothesis import assume, given, settings
from sqlglot import exp

from deap_logpoly.cli import main
from deap_logpoly.expression import ADD, DIVIDE, IsLevel, Number
from deap_logpoly.functions import LN
from deap_logpoly.model import record_of

from .models import cases, model_of, some_cases

DIALECTS = [None, "sqlite", "duckdb", "postgres", "mysql", "spark", "bigquery", "snowflake", "tsql"]
LEVEL = "o'wn, with a name of forty characters: é"
VARIABLES = [
    LN(ADD(1.0, DIVIDE(Number("Income", 5.0, 0.0), 2.0))),
    IsLevel("Home", LEVEL, (LEVEL, "a\\")),
]


def small(labels=("good", "bad")):
    coefficients = np.ones((len(labels) if labels[2:] else 1, 3))
    return model_of(VARIABLES, [(0,), (1,)], coefficients, labels, "Status")


@pytest.mark.parametrize("dialect", ["bigquery", "snowflake", "tsql"])
@settings(some_cases, max_examples=4)
@given(case=cases())
@pytest.mark.slow
def test_the_dialects_that_are_not_run_parse(dialect, case):
    model, _ = case
    outputs = list(record_of(model).rule.outputs)
    assume(not any(re.search(r"\\[\r\n]", name) for name in (*model.columns, *outputs)))
    (select,) = sqlglot.parse(model.to_sql(dialect, table="bank.o'dd; name"), dialect)
    assert len(select.named_selects) == 1 + len(outputs)
    assert dialect == "bigquery" or select.named_selects[1:] == outputs
    assert [(table.db, table.name) for table in select.find_all(exp.Table)] == [
        ("bank", "o'dd; name")
    ]
    # BigQuery has no column with a dot in its name, so SQLGlot reads one as a path.
    found = {".".join(part.name for part in c.parts) for c in select.find_all(exp.Column)}
    assert found >= {f"t.{column}" for column in model.columns}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_levels_stay_text(dialect):
    tree = sqlglot.parse_one(small().to_sql(dialect), dialect=dialect)
    assert {LEVEL, "a\\"} <= {node.name for node in tree.find_all(exp.Literal, exp.National)}


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("labels", ["ab", "abc"])
def test_every_dialect_has_reasons(dialect, labels):
    select = sqlglot.parse_one(small(labels).to_sql(dialect, table="t", reasons=2), dialect)
    assert select.named_selects[-3:] == ["prediction", "reason_1", "reason_2"]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_typed_query_has_each_term_once_and_is_short(dialect, loan_classifier):
    model = loan_classifier.front_[-1]
    sql = model.to_sql(dialect, table="loans", typed=True)
    assert sqlglot.parse_one(sql, dialect).named_selects[-1] == "prediction"
    assert {sql.count(repr(abs(value))) for value in record_of(model).formula.coefficients[0]} == {
        1
    }
    assert len(sql) < 400 + 200 * model.n_terms


def test_bigquery_gets_backslashes_for_quotes():
    assert r"'o\'wn" in small().to_sql("bigquery")


def test_bigquery_gets_names_that_it_allows():
    sql = small(["1.5", "N/A", "(0, 5]", "été"]).to_sql("bigquery", table="loans")
    names = ["probability_1_5", "probability_N_A", "probability__0_ 5_", "probability_été"]
    assert sqlglot.parse_one(sql, "bigquery").named_selects == ["*", *names, "prediction"]


def test_snowflake_casts_no_cell_straight_to_a_double():
    sql = small().to_sql("snowflake")
    assert 'CAST(TO_VARIANT("Income") AS DOUBLE)' in sql
    assert 'CAST("Income" AS DOUBLE)' not in sql


def test_sql_server_gets_its_own_functions_and_types():
    sql = small((False, True)).to_sql("tsql", table="dbo.loans")
    assert "LOG(" in sql
    assert "LN(" not in sql
    assert "CAST(t.[Home] AS NVARCHAR(MAX)) COLLATE Latin1_General_100_BIN2" in sql
    assert "N'o''wn" in sql
    assert "THEN CAST(1 AS BIT) ELSE CAST(0 AS BIT) END AS [prediction]" in sql
    # It would drop a backslash together with the line break after it.
    assert "CONCAT(N'a\\', N'\nb')" in small(("a\\\nb", "c")).to_sql("tsql", table="loans")


@pytest.mark.parametrize("dialect", DIALECTS)
def test_it_says_what_it_scores(dialect):
    assert small().to_sql(dialect).startswith("/* The probability that Status = bad */")
    assert "that Status = bad */" in small().to_sql(dialect, table="loans")
    assert "each class of Status */" in small("abc").to_sql(dialect, table="loans")
    assert "prediction of Status */" in small(()).to_sql(dialect)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_each_coefficient_of_many_classes_is_written_once(dialect):
    variables = [Number(f"x{i}", 5.0) for i in range(30)]
    model = model_of(variables, [(i,) for i in range(30)], np.full((20, 31), 0.125), range(20))
    sql = model.to_sql(dialect, table="loans")
    assert sql.count("0.125e0") == 20 * 31
    assert len(sql) < 60_000


def test_what_cannot_be_written_is_refused():
    for write, cause in [
        (lambda: small().to_sql("oracle"), "one of sqlite, duckdb, postgres"),
        (lambda: small("abc").to_sql("postgres"), "table='NAME'"),
        (lambda: small(["a/b", "a.b", "c"]).to_sql("bigquery", table="t"), "would name both"),
        (lambda: small().to_sql(reasons=2), "Reasons do not fit"),
        (lambda: small().to_sql(table="t", reasons=0), "from 1 to 100"),
        (lambda: small().to_sql(table=""), "schema.name"),
        (lambda: small().to_sql(table="bank."), "schema.name"),
        (lambda: small().to_sql(table="a\0"), "cannot spell"),
        (lambda: small(("a", "\0")).to_sql(table="loans"), "NUL"),
        (lambda: small().to_sql("spark", table="${x}"), "cannot spell"),
        (lambda: small().to_sql("tsql", table="a\\\nb"), "cannot spell"),
    ]:
        with pytest.raises(ValueError, match=cause):
            write()


def test_the_command_takes_a_dialect_and_a_table_only_for_sql(tmp_path, capsys):
    small().save(path := tmp_path / "model.json")
    assert main(["export", str(path), "--format=sql", "--dialect=mysql", "--table=a.b"]) == 0
    assert capsys.readouterr().out == small().to_sql("mysql", table="a.b") + "\n"
    small("abc").save(path)
    assert main(["export", str(path), "--format=sql"]) == 1
    assert "with --table NAME" in capsys.readouterr().err
    for option in ("--dialect=mysql", "--table=loans"):
        assert main(["export", str(path), "--format=python", option]) == 1
        assert "need --format sql" in capsys.readouterr().err
