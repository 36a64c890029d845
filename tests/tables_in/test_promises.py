"""A number means one thing, scores never slip against rows, and the container does not matter."""

import csv
import io
from contextlib import redirect_stderr, redirect_stdout
from decimal import Decimal
from unittest import mock

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import deap_logpoly as lp
from deap_logpoly.cli import main
from deap_logpoly.expression import IsCode, IsLevel, Number
from deap_logpoly.tables import Schema, read_numbers
from deap_logpoly.tables.files import FileOptions, TableFile

from ..export.models import model_of

seeded = settings(max_examples=30, derandomize=True, deadline=None)

READINGS = {
    "3": {3},
    "1.5": {1.5},
    "1,5": {1.5},
    "0.125": {0.125},
    "1.234": {1.234, 1234},
    "2,500": {2.5, 2500},
    "1.234,5": {1234.5},
    "1,234.5": {1234.5},
    "1.234.567": {1234567},
    "1 234": {1234},
    "1'234": {1234},
}
"""What each cell could mean."""
COLUMNS = st.lists(st.sampled_from(list(READINGS)), min_size=1, max_size=3)


def blocks_of(size):
    return mock.patch("deap_logpoly.tables.files._delimited._BLOCK", size)


def written(path, rows, separator=","):
    with path.open("w", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(rows)
    return path


def meanings(path, separator, used, streamed=False):
    """Map each spelling in column x to its numbers, or give None if the file is refused."""
    table = TableFile(path, used, FileOptions(separator=separator))
    try:
        if streamed:
            text, numbers = map(pd.concat, zip(*table.chunks(used), strict=True))
        else:
            text = table.whole(table.found)
            numbers = table.cleaned(text, used)
    except ValueError as error:
        assert "could have decimals or thousands" in str(error)
        return None
    return set(zip(text["x"], read_numbers(numbers["x"]), strict=True))


@pytest.mark.slow
@seeded
@given(x=COLUMNS, other=COLUMNS, separator=st.sampled_from(",;\t"), block=st.integers(600, 1200))
@example(x=["1,5", "1.234", "1.5"], other=["3"], separator=",", block=600)
@example(x=["1.234"], other=["1,5"], separator=",", block=600)
def test_a_number_means_one_thing(tmp_path_factory, x, other, separator, block):
    folder = tmp_path_factory.mktemp("numbers")
    short = written(folder / "short.csv", [["x"], *([cell] for cell in x)], separator)
    rows = zip(np.repeat(x, 140), np.resize(other, 140 * len(x)), strict=True)
    long = written(folder / "long.csv", [("x", "other"), *rows], separator)
    alone = meanings(short, separator, ["x"])
    with blocks_of(block):
        assert meanings(long, separator, ["x"], streamed=True) == alone
        together = meanings(long, separator, ["x", "other"], streamed=True)
    assert meanings(long, separator, ["x", "other"]) == together
    # A column that training used and scoring does not may bring a refusal, but no other number.
    assert None in (alone, together) or alone == together
    assert all(number in READINGS[cell] for cell, number in alone or together or ())


@pytest.mark.parametrize(
    ("separator", "cells", "numbers"),
    [
        (",", ["1.234", "3"], [1.234, 3]),
        (",", ["2,500", "1.5"], [2500, 1.5]),
        ("\t", ["2,500", "1,5"], [2.5, 1.5]),
        (";", ["1.234", "1,5"], [1234, 1.5]),
        (";", ["1.234", "1.5"], [1.234, 1.5]),
        (";", ["1.234", "3"], None),
        (",", ["2,500", "3"], None),
        (",", ["1.234", "1,5"], None),
        (",", ["1.234", "2,500"], None),
        (";", ["1.234", "1,5", "1.5"], None),
    ],
)
def test_which_files_leave_the_decimal_mark_open(tmp_path, separator, cells, numbers):
    path = written(tmp_path / "t.csv", [["x"], *([cell] for cell in cells)], separator)
    assert meanings(path, separator, ["x"]) == (numbers and set(zip(cells, numbers, strict=True)))


ODD_ROWS = ["A4,rent,1O,", "Total,rent,3,4", "B4,castle,,", ",,,", "Note: late,,,", "id,home,,"]


@pytest.mark.slow
@seeded
@given(
    odd=st.dictionaries(st.sampled_from([0, 1, 2, 150, -2, -1]), st.sampled_from(ODD_ROWS)),
    count=st.sampled_from([3, 200]),
    title=st.sampled_from(["", "Loans\n\n"]),
    note=st.sampled_from(["", "\nSource: bank\n"]),
    constant=st.booleans(),
)
def test_each_row_gets_one_line_or_an_error(tmp_path_factory, odd, count, title, note, constant):
    folder = tmp_path_factory.mktemp("rows")
    model = model_of([Number("x", -1.0), Number("z", 0.0)], [(0,), (1,)], [[0, 1, 0]], ())
    (model_of([], [], [[7]], ()) if constant else model).save(folder / "model.json")
    lines = [f"{i},own,{i},1" for i in range(count)]
    for place, line in odd.items():
        lines[place % count] = line
    (folder / "t.csv").write_text(title + "\n".join(["id,home,x,z", *lines, note]))
    with (
        blocks_of(300),
        redirect_stdout(io.StringIO()) as out,
        redirect_stderr(io.StringIO()) as err,
    ):
        code = main(["predict", str(folder / "model.json"), str(folder / "t.csv")])
    if code:
        first = 2 + title.count("\n")
        faulty = [f"'1O' in row {first + i};" for i, line in enumerate(lines) if "1O" in line]
        assert any(fault in err.getvalue() for fault in faulty)
        assert not out.getvalue()
        return
    scores = pd.read_csv(io.StringIO(out.getvalue()))["prediction"]
    for line, score in zip(lines, scores, strict=True):
        if not (line in ODD_ROWS and np.isnan(score)):
            assert score == (7 if constant else float(line.split(",")[2] or -1))


def containers(table):
    """Hold an Arrow table's values in each library, and in each type that can hold them."""
    yield from (table, pl.from_arrow(table), table.to_pandas().convert_dtypes())
    yield table.to_pandas(types_mapper=pd.ArrowDtype)
    for number in (pa.float16(), pa.float32(), pa.decimal128(12, 2)):
        types = {"amount": number, "home": pa.binary(), "y": number}
        other = table.cast(pa.schema((f.name, types.get(f.name, f.type)) for f in table.schema))
        yield from (other, other.to_pandas(types_mapper=pd.ArrowDtype))


@settings(seeded, max_examples=1)
@given(seed=st.integers(0, 100))
def test_the_container_changes_neither_the_model_nor_its_scores(seed):
    rng = np.random.default_rng(seed)
    amount, shop = rng.integers(0, 400, 80) / 4, rng.integers(101, 105, 80)
    home = rng.choice(["own", "rent"], 80)
    table = pa.table(
        {
            "amount": pa.array(amount, mask=rng.random(80) < 0.1),
            "shop": pa.array(shop.astype(str)).dictionary_encode(),
            "home": pa.array(home, mask=rng.random(80) < 0.1),
            "y": amount + 40 * (shop == 102) + 30 * (home == "rent") + rng.integers(0, 8, 80) / 4,
        }
    )
    terms = ["amount", "shop=102", ["amount", "amount"]]
    only = lp.Settings(required_terms=terms, max_terms=4, generations=0, forbidden_inputs=["y"])

    def fitted(data):
        toolbox = lp.make_regression_toolbox(data, data["y"], only)
        return lp.evolve(toolbox, random_state=0).front[-1]

    expected = fitted(plain := table.to_pandas())
    assert "home" in expected.columns
    for data in containers(table):
        assert fitted(data).coefficient_table().equals(expected.coefficient_table())
        assert expected.predict(data).tolist() == expected.predict(plain).tolist()


@pytest.mark.parametrize("marks", [(), ("?", "-9")])
def test_ordered_levels_keep_their_order(marks):
    stages = pd.DataFrame({"x": pd.Categorical(["I", "IX", "V", "?"], ["?", "I", "V", "IX"], True)})
    table = pa.table(stages)
    for data in (stages, table, table.to_pandas(types_mapper=pd.ArrowDtype)):
        assert Schema.of(data, marks).select(data, ["x"])["x"].dtype == stages["x"].dtype


@pytest.mark.parametrize("code", [-99.9, 999999999.0, 123456789.0])
@pytest.mark.parametrize("dtype", ["float32", "Float32", "float[pyarrow]"])
def test_a_code_or_mark_is_found_in_a_narrow_float(code, dtype):
    variables = [Number("m", 2.0, codes=(code,)), IsCode("m", code)]
    model = model_of(variables, [(0,), (1,)], [[0, 1, -10]], ())
    X = pd.DataFrame({"m": np.array([code, 3], dtype=np.float32)}).astype(dtype)
    assert model.predict(X).tolist() == [-8, 3]
    exec(model.to_python(), module := {})
    assert [module["predict"]({"m": cell}) for cell in np.float32([code, 3])] == [-8, 3]
    assert Schema.of(X, [f"{code:.10g}"]).select(X, ["m"])["m"].isna().tolist() == [True, False]


def test_a_round_amount_in_a_wide_type_is_no_code_and_merged_codes_are_refused():
    model = model_of([Number("m", 2.0, codes=(999999998.0, 999999999.0))], [(0,)], [[0, 1]], ())
    X = pd.DataFrame({"m": [1e9, 999999999]})
    assert model.predict(X).tolist() == [1e9, 2]
    with pytest.raises(ValueError, match="row 0, which could be the code 999999998 or 999999999"):
        model.predict(X.astype("float32"))


def test_classes_may_be_decimals_or_bytes():
    model = model_of([IsLevel("x", "a", ("a",))], [(0,)], [[-1, 2]], (0, 1))
    X = pd.DataFrame({"x": [b"a", b"b"]})
    assert model.roc(X, [Decimal("1.00"), Decimal("0.00")]).auc == 1
    assert model.roc(X, [b"1", b"0"]).auc == 1


@pytest.mark.filterwarnings("ignore::polars.exceptions.PerformanceWarning")
def test_a_lazy_frame_is_to_be_collected():
    X, y = pl.LazyFrame({"x": range(40)}), np.arange(40) % 2
    for use in (
        lambda: lp.LogisticPolynomialClassifier().fit(X, y),
        lambda: lp.make_toolbox(X, y),
        lambda: model_of([Number("x", 0.0)], [(0,)], [[0, 1]]).predict(X),
    ):
        with pytest.raises(TypeError, match=r"LazyFrame holds no rows yet. Call its collect\(\)"):
            use()
