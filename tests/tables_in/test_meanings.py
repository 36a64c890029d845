"""Whether a column is numbers, levels or no input is never guessed in silence."""

import re

import numpy as np
import pandas as pd
import pytest

import deap_logpoly as lp

ROWS = 120
Y = np.arange(ROWS) % 7 < 3


def learnt(values, name="x", rows=ROWS, **settings):
    """Give the variables and the notices of a column that repeats these values."""
    X = pd.DataFrame({name: np.resize(np.array(values, dtype=object), rows)}).infer_objects()
    X["Other"] = np.sin(np.arange(rows))
    toolbox = lp.make_toolbox(X, Y[:rows], lp.Settings(generations=0, max_terms=1, **settings))
    notices = lp.evolve(toolbox, random_state=0).front[0].notices
    return [n for n in toolbox.names if "Other" not in n], " ".join(notices)


@pytest.mark.parametrize(
    "values",
    [
        ["0", "1", "2", "3+"],
        ["2", "3", "4", "5more"],
        ["0", "1", "unknown"],
        ["1 kg", "2 kg", "3 kg"],
    ],
)
def test_a_few_values_that_recur_are_levels_with_a_notice(values):
    names, notices = learnt(values)
    assert [name.replace('"', "") for name in names] == [f"[x = {value}]" for value in values]
    assert "read as levels" in notices


@pytest.mark.parametrize("values", [["0_no", "1_yes"], ["1-low", "2-high"], ["1st", "2nd", "3rd"]])
def test_labels_that_begin_with_a_number_need_no_notice(values):
    names, notices = learnt(values)
    assert all("[x = " in name for name in names)
    assert "'x'" not in notices


@pytest.mark.parametrize(
    ("values", "fault"),
    [
        ([*"012" * 39, "1", "2x", "0"], "'2x' in row 118; in all, 1 cell"),
        ([*map(str, range(29)), "oops"], "'oops' in row 29; in all, 4 cells"),
        ([*map(str, range(20)), *["unknown"] * 40], "'unknown' in row 20; in all, 80 cells"),
        ([f"{age} years" for age in range(20, 50)], "'20 years' in row 0; in all, 120 cells"),
        (["1", "2", "3", *["4"] * 116, "f"], "'f' in row 119"),
        (["1", "inf"], "infinite"),
    ],
)
def test_a_stray_among_numbers_is_refused_with_its_row_and_count(values, fault):
    with pytest.raises(ValueError, match=fault):
        learnt(values)


@pytest.mark.parametrize("mark", [".", "-", "\\N", "#DIV/0!"])
@pytest.mark.parametrize("numbers", [["0", "1"], [*map(str, range(29))]])
def test_a_mark_for_a_missing_cell_is_refused_until_it_is_declared(mark, numbers):
    with pytest.raises(ValueError, match=rf"in row {len(numbers)}; .*missing_marks=\["):
        learnt([*numbers, mark])
    assert learnt([*numbers, mark], missing_marks=[mark]) == learnt([*numbers, None])


@pytest.mark.parametrize("form", ["USD {}", "₹{}", "{}%", "${}", "({})", "{} €", "-£{}.50"])
@pytest.mark.parametrize("count", [3, 10, ROWS])
def test_all_amounts_are_refused_with_advice_that_works(form, count):
    with pytest.raises(ValueError, match="Write plain numbers") as refusal:
        learnt([form.format(5 * i) for i in range(count)])
    assert ("the type category" in str(refusal.value)) == (count < ROWS)


@pytest.mark.parametrize(
    ("values", "notice"),
    [
        (["02134", "00501", "94110"], "'x' has leading zeros.*the type category"),
        ([20200115, 20211231, 19990704], "'x' may hold dates"),
        (["202001", "202002", "202112"], "'x' may hold dates"),
        (range(1000, 1000 + ROWS), "'x' may be a row number"),
    ],
)
def test_numbers_that_may_be_something_else_are_used_with_a_notice(values, notice):
    names, notices = learnt(list(values))
    assert re.fullmatch(r"\((x|(clip|max)\(x, .*\)) - [\d.e+]+\)", names[0])
    assert pd.Series([notices]).str.contains(notice).all()


@pytest.mark.parametrize(
    "values", [[20201301, 20200115], ["0.5", "0", "10"], ["Decile 10", "Market 12", "Junior 20"]]
)
def test_plain_columns_get_no_notice(values):
    names, notices = learnt(values)
    assert names
    assert not notices


def test_years_that_never_repeat_are_used():
    X = pd.DataFrame({"Year": range(1960, 2020), "Noise": np.sin(np.arange(60))})
    model = lp.LogisticPolynomialClassifier(generations=0).fit(X, X["Year"] > 1990).model_
    assert (model.columns, model.training_auc) == (("Year",), 1)


@pytest.mark.parametrize(
    ("name", "used"),
    [
        ("id", False),
        ("CustomerID", False),
        ("loan_no", False),
        ("index", False),
        ("Paid", True),
        ("Price index", True),
    ],
)
def test_the_name_makes_an_identifier(name, used):
    names, notices = learnt([i**2 for i in range(ROWS)], name)
    assert (bool(names), "looks like an identifier" in notices) == (used, not used)


@pytest.mark.parametrize("name", ["Unnamed: 0", "", "__index_level_0__"])
def test_a_saved_index_is_left_out_even_if_it_repeats(name):
    names, notices = learnt([*range(40), *range(80)], name)
    assert not names
    assert f"{name!r} has no name" in notices


def test_common_levels_among_many_rare_ones_are_no_identifier():
    assert "[x = none]" in learnt([*["none"] * 40, *(f"firm {i}" for i in range(80))])[0]


def test_every_column_with_faulty_numbers_is_named_at_once():
    values = np.linspace(0.1, 9, ROWS).round(2)
    X = pd.DataFrame({"price": [f"${v}" for v in values], "load": [f"{v}%" for v in values]})
    X["lead"] = ["<0.23", *map(str, values[1:])]
    with pytest.raises(ValueError, match=r"'price'.*Write plain numbers.*'load'.*'lead'"):
        lp.make_toolbox(X, Y)


def test_a_polars_enum_has_plain_levels():
    polars = pytest.importorskip("polars")
    colours = ["red", "green", "blue"]
    X = polars.DataFrame({"k": np.resize(colours, ROWS).tolist()}, {"k": polars.Enum(colours)})
    names = lp.make_toolbox(X, Y).names
    assert "[k = green]" in names
    assert not any(">" in name for name in names)
