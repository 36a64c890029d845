import errno
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sympy
from hypothesis import example, given, settings
from hypothesis import strategies as st

import deap_logpoly as lp

from ..tables import loans, model_with

SAMPLES = Path(__file__).parent.parent / "samples"


texts = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=8)


@pytest.mark.slow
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
    assert re.search(r"z &= -1.09861\d{6,} \+ 0.219722\d{6,} \\cdot \(", latex)
    assert r"\cdot (\text{dose\_\%} - 100)" in latex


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
        ('"events": ', '"hits": ', "damaged.*events"),
        ('"searched": true', '"searched": "no"', "valid boolean"),
        ('"spellings": [', '"spellings": "own", "was": [', "valid tuple"),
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
        raise OSError(errno.ENOSPC, "No space left on device")

    loan_classifier.front_[0].save(tmp_path / "model.json")
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        loan_classifier.front_[1].save(tmp_path / "model.json")
    assert [
        lp.LogisticPolynomial.load(path) for path in tmp_path.iterdir()
    ] == loan_classifier.front_[:1]


@pytest.mark.parametrize(
    ("pattern", "new", "cause"),
    [
        (r'"coefficients": \[\s*\[', '"coefficients": [[1.0,', "one coefficient for each term"),
        (r'"fill": [^,]*', '"fill": "exit()"', "valid number"),
        (r'"fill": [^,]*', '"fill": NaN', "finite"),
        (r'"exponent": [\d.]+', '"exponent": 0.3', "by halves"),
        (r'"spellings": \[[^]]*\]', '"spellings": "own"', "terms.1.0.expression.IsLevel.spellings"),
        (r'"spellings": \[[^]]*\],', "", "IsLevel.spellings: Field required"),
        (r'"column": "Age"', '"column": "Wage"', "did not have"),
    ],
)
def test_a_damaged_file_of_the_current_version_is_refused(tmp_path, pattern, new, cause):
    lp.load(SAMPLES / "model-1.json").save(path := tmp_path / "model.json")
    text, count = re.subn(pattern, new, path.read_text())
    assert count
    path.write_text(text)
    with pytest.raises(ValueError, match=f"is damaged.*{cause}"):
        lp.load(path)


def test_a_file_cannot_name_a_function_of_pythons(tmp_path):
    lp.load(SAMPLES / "model-1.json").save(path := tmp_path / "model.json")
    path.write_text(re.sub(r'"function": "\w+"', '"function": "exit"', path.read_text()))
    with pytest.raises(ValueError, match="needs the function 'exit'"):
        lp.load(path)
