"""A class whose name reads like a missing cell is never dropped without a word."""

import numpy as np
import pandas as pd
import pytest

import deap_logpoly as lp

FIT = ("fit", "t.csv", "--target=y", "--out=out", "--generations=1", "--folds=0", "--no-cv")


def rows_of(*labels):
    codes = np.arange(120) % len(labels)
    x = codes + np.random.default_rng(0).normal(0, 0.5, 120)
    return pd.DataFrame({"x": x, "y": np.array(labels, dtype=object)[codes]})


def fitted(*labels):
    rows = rows_of(*labels)
    search = lp.LogisticPolynomialClassifier(generations=1, folds=0, random_state=0)
    return search.fit(rows[["x"]], rows["y"])


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["NA", "EU", "APAC"], ["APAC", "EU", "NA"]),
        (["yes", "no", "n/a", None, "", " "], ["n/a", "no", "yes"]),
        (["null", "?", "NaN"], ["?", "NaN", "null"]),
        (["1", "NA"], ["1", "NA"]),
        (["0", "1", "NA"], ["0", "1"]),
        ([0, 1, 2, "?"], [0, 1, 2]),
        ([True, False, "NA"], [False, True]),
    ],
)
def test_in_python_a_marker_is_a_gap_only_among_numbers_and_booleans(labels, classes):
    assert fitted(*labels).classes_.tolist() == classes


def test_a_model_reads_a_marker_by_its_own_classes():
    rows = rows_of("NA", "EU", "APAC")
    model = fitted("NA", "EU", "APAC").model_
    assert model.performance(rows, rows["y"]) == pytest.approx(model.performance())
    with pytest.raises(ValueError, match=r"'NA' is not one of the classes.*empty those cells"):
        fitted("EU", "APAC").model_.refit(rows, rows["y"])
    rows, model = rows_of("0", "1", "NA"), fitted(0, 1).model_
    known = rows[rows["y"] != "NA"]
    assert model.performance(rows, rows["y"]) == model.performance(known, known["y"])


@pytest.mark.parametrize("others", [("APAC", "EU"), ("no", "yes")])
def test_a_file_asks_and_the_model_remembers_the_answer(command, others):
    rows_of("NA", *others).to_csv("t.csv", index=False)
    code, _, message = command(*FIT)
    assert code
    assert "--class=NA" in message
    assert "--missing=NA" in message
    for answer, classes in (("--class=NA", {"NA", *others}), ("--missing=NA", {*others})):
        assert command(*FIT, answer, "--test=t.csv")[0] == 0
        assert {*lp.load("out/model.json").classes} == classes
        assert command("validate", "out/model.json", "t.csv", "--target=y", "--out=v")[0] == 0
        assert command("refit", "out/model.json", "t.csv", "--target=y", "--out=m.json")[0] == 0


@pytest.mark.parametrize("others", [("0", "1"), ("FALSE", "TRUE")])
def test_a_marker_among_numbers_in_a_file_is_a_gap_with_a_notice(command, others):
    rows_of("NA", *others).to_csv("t.csv", index=False)
    assert command(*FIT)[0] == 0
    model = lp.load("out/model.json")
    assert len(model.classes) == 2
    assert any("40" in notice for notice in model.notices)
    assert "--class=NA is not among the classes" in command(*FIT, "--class=NA")[2]


def test_a_marker_that_is_one_of_two_classes_needs_no_answer(command):
    rows_of("NA", "EU", ".").to_csv("t.csv", index=False)
    assert command(*FIT, "--missing=.")[0] == 0
    assert {*lp.load("out/model.json").classes} == {"EU", "NA"}
