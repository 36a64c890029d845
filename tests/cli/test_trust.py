"""Intervals, ranges, exposures and groups on the command line."""

import io

import numpy as np
import pandas as pd
import pytest

import deap_logpoly as lp

from ..model.cases import regression, visits
from ..tables import changed, model_with


@pytest.fixture
def rows(command):
    X, counts, years = visits(300)
    changed(regression(X, counts / years, "poisson", years), exposure="years").save("model.json")
    rows = X.assign(visits=counts, years=years, ward=np.arange(300) // 10)
    rows.to_csv("t.csv", index=False)
    return rows


def test_predict_gives_the_expected_count_and_its_interval(command, rows):
    model = lp.load("model.json")
    scored = pd.read_csv(io.StringIO(command("predict", "model.json", "t.csv", "--interval=.8")[1]))
    assert list(scored) == ["prediction", "expected_count", "lower", "upper"]
    expected = model.predict_interval(rows, confidence=0.8, exposure=rows["years"])
    assert scored.to_numpy() == pytest.approx(np.column_stack([model.predict(rows), expected]))

    rows.rename(columns={"years": "time"}).to_csv("t.csv", index=False)
    code, out, err = command("predict", "model.json", "t.csv")
    assert (code, out.split()[0]) == (0, "prediction")
    assert "no column 'years'" in err
    out = command("predict", "model.json", "t.csv", "--exposure=time", "--interval=.8")[1]
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(out)), scored)


def test_a_row_without_a_usable_exposure_keeps_its_rate(command, rows):
    rows[:4].assign(years=[1, -1, None, 0]).to_csv("t.csv", index=False)
    _, out, err = command("predict", "model.json", "t.csv", "--interval=0.9")
    scored = pd.read_csv(io.StringIO(out))
    assert scored.notna().sum().tolist() == [4, 2, 2, 2]
    assert scored.iloc[3, 1:].tolist() == [0, 0, 0]
    assert "negative exposure: 2." in err


def test_predict_names_a_column_that_is_out_of_range(command, rows):
    rows[:4].assign(age=[30, 999, 71, 999]).to_csv("t.csv", index=False)
    _, out, err = command("predict", "model.json", "t.csv", "--details")
    assert "'age' is far outside its training range, 20 to 69, in 2 rows (the first is row 3" in err
    assert err.count("far outside") == 1
    assert pd.read_csv(io.StringIO(out))["out_of_range"].fillna("").tolist() == ["", "age"] * 2


def test_predict_refuses_what_has_no_meaning(command, rows):
    model_with(rows[["age"]], rows["visits"] > 6, ["age"]).save("classes.json")
    model_with(rows[["age"]], rows.index % 3, ["age"]).save("three.json")
    for arguments, cause in {
        "model.json t.csv --interval=90": "between 0 and 1",
        "three.json t.csv --interval=0.9": "not three or more classes",
        "classes.json t.csv --exposure=years": "poisson",
    }.items():
        code, out, err = command("predict", *arguments.split())
        assert (code, out) == (1, "")
        assert cause in err


def test_refit_takes_groups(command, rows):
    refit = ["refit", "model.json", "t.csv", "--target=visits", "--groups=ward", "--out=new.json"]
    assert command(*refit)[0] == 0
    rates, model = rows["visits"] / rows["years"], lp.load("model.json")
    expected = model.refit(rows, rates, rows["years"], groups=rows["ward"]).coefficient_table()
    pd.testing.assert_frame_equal(lp.load("new.json").coefficient_table(), expected)
    assert "neither --groups" in command(*refit, "--recalibrate")[2]
