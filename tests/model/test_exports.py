import math
import sqlite3
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sympy
from hypothesis import example, given, settings
from hypothesis import strategies as st

import deap_logpoly as lp

from ..tables import PLAIN, loans, model_with, numeric

SAMPLES = Path(__file__).parent.parent / "samples"


def by_sql(model, X):
    database = sqlite3.connect(":memory:")
    database.create_function("EXP", 1, math.exp)  # Like PostgreSQL's, these refuse to overflow.
    database.create_function("LN", 1, math.log)
    database.create_function("POWER", 2, math.pow)
    X.to_sql("rows", database, index=False)
    return [
        probability for (probability,) in database.execute(f"SELECT {model.to_sql()} FROM rows")
    ]


def by_python(model, X):
    module = {}
    exec(model.to_python(), module)
    assert [module["predict"](row) for row in X.to_dict("records")] == model.predict(X).tolist()
    return [module["predict_proba"](row) for row in X.to_dict("records")]


def assert_exports_agree(model, X):
    expected = model.predict_proba(X)[:, 1]
    assert by_sql(model, X) == pytest.approx(expected, abs=1e-9)
    assert by_python(model, X) == pytest.approx(expected, abs=1e-9)


def test_exports_match_on_raw_rows(loan_classifier):
    X, y = loans(rows=200, seed=1)
    X.loc[:4, "Home"] = ["RENT", " rent ", "castle", "", "n/a"]
    X.loc[:2, "Income"] = [-5, 1e9, 0]
    for model in loan_classifier.front_:
        assert_exports_agree(model.with_threshold(X, y, specificity=0.8), X)
    assert_exports_agree(loan_classifier.front_[-1], X.astype(object).fillna("").astype(str))


def test_exports_survive_huge_logits_and_integer_columns():
    X, y = numeric()
    model = model_with(X * [1, 1, 1, 1e-20], y, [0, (1, 1, 2), 3], **PLAIN)
    rows = pd.DataFrame({"x1": [9000, -9000, 1], "x2": [1, 1, 2**40], "x3": 3, "x4": 1e-20})
    assert_exports_agree(model, rows)


def test_letter_case_beyond_ascii_and_numeric_codes():
    X, y = loans()
    X["Home"] = X["Home"].replace({"rent": "École"})
    X["Code"] = (X["Age"] % 3).astype("category")
    model = model_with(X, y, ["Home=École", "Code=1"])
    rows = pd.DataFrame(
        {"Home": ["École", "école", "ÉCOLE", "E\u0301cole", "ecole"], "Code": [1, 1, 1, 1, np.nan]}
    )
    assert_exports_agree(model, rows)
    assert len(set(model.decision_function(rows[:4]))) == 1


texts = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=8)


@settings(max_examples=25)
@given(name=texts, level=texts)
@example(name='"; DROP TABLE rows; --', level="'); exit() #")
@example(name='"""\nexit()\\', level="{0} %s \\input{x} <b>$")
def test_any_name_or_level_stays_text(name, level):
    X, y = loans(rows=120)
    name, level = f"c{name}", f"l{level}."
    X = X.replace({"rent": level}).rename(columns={"Home": name, "Age": name + "2"})
    y = y.replace({"bad": level}).rename(name)
    model = model_with(X, y, [f"{name}={level}", name + "2"])
    assert_exports_agree(model, X)
    assert len(model.to_sympy().free_symbols) == 2
    assert "<b>" not in model._repr_html_()
    assert "\\input" not in model.to_latex()
    assert not any(line.startswith("exit") for line in model.summary().splitlines())


def test_sympy_gives_the_probability():
    X, y = loans()
    model = model_with(X, y, ["Income", ("Age", "Age", "Records")])
    row = X.dropna().iloc[[0]]
    values = {
        "Age": row["Age"].item(),
        "Income": row["Income"].item(),
        "[Records = True]": int(row["Records"].item()),
    }
    found = model.to_sympy().subs({sympy.Symbol(name): value for name, value in values.items()})
    assert float(found) == pytest.approx(model.predict_proba(row)[0, 1], abs=1e-12)


def test_latex():
    X = pd.DataFrame({"dose_%": np.repeat([100, 110], 40)})
    latex = model_with(X, np.repeat([1, 0, 1, 0], [10, 30, 30, 10]), ["dose_%"], ridge=0).to_latex()
    assert r"z &= -1.09861 + 0.219722 \cdot \text{dose\_\%}'" in latex
    assert r"\text{dose\_\%}' &= \text{dose\_\%} - 100" in latex


def test_every_member_is_saved_whole(tmp_path, loan_classifier):
    for model in loan_classifier.front_:
        model.save(tmp_path / "model.json")
        assert lp.LogisticPolynomial.load(tmp_path / "model.json") == model


def test_a_version_1_model_opens_whole(tmp_path):
    model = lp.LogisticPolynomial.load(SAMPLES / "model-1.json")
    rows = pd.read_csv(SAMPLES / "model-1-rows.csv")
    assert model.predict_proba(rows)[:, 1] == pytest.approx(rows["probability"], abs=1e-12)
    assert model.predict(rows).tolist() == rows["prediction"].tolist()
    model.save(tmp_path / "again.json")
    assert lp.load(tmp_path / "again.json") == model


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"version": 1', '"version": 99', "newer"),
        ("deap_logpoly.model", "other", "not a deap_logpoly model"),
        ('"content"', "", "damaged"),
        ('"content": [', '"content": ' + "[" * 100_000, "damaged"),
        ('"coefficients": [', '"coefficients": [1.0,', "one coefficient for each term"),
        ('"terms": [\n     [', '"terms": [[99,', "must use the variables"),
        ('"intercept": ', '"intercept": NaN, "was": ', "damaged"),
        ('"scale": 1.0', '"scale": "exit()"', "valid number"),
        ('"scale": 1.0', '"scale": NaN', "finite"),
        ('"column": "Age"', '"column": "Wage"', "did not have"),
    ],
    ids=lambda text: text[:20],
)
def test_a_damaged_or_newer_file_is_refused(tmp_path, old, new, cause):
    text = (SAMPLES / "model-1.json").read_text()
    assert old in text
    (tmp_path / "model.json").write_text(text.replace(old, new))
    with pytest.raises(ValueError, match=cause):
        lp.LogisticPolynomial.load(tmp_path / "model.json")


def test_a_failed_save_leaves_the_earlier_file(tmp_path, loan_classifier, monkeypatch):
    def full_disk(_):
        raise OSError("No space left on device")

    loan_classifier.front_[0].save(tmp_path / "model.json")
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        loan_classifier.front_[1].save(tmp_path / "model.json")
    assert [
        lp.LogisticPolynomial.load(path) for path in tmp_path.iterdir()
    ] == loan_classifier.front_[:1]
