"""The reader against Python's csv module, with blocks so small that their edges fall anywhere."""

import csv
import io
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from deap_logpoly.tables import read_numbers
from deap_logpoly.tables.files import FileOptions, TableFile
from experiments._predict_speed import predict

CELLS = st.one_of(st.text("ab1", max_size=3), st.text('a1 ,;"\n\ré', max_size=4))


@pytest.fixture
def opened(tmp_path):
    def open_table(text, wanted=("x",), **options):
        (tmp_path / "t.csv").write_bytes(text.encode())
        return TableFile(tmp_path / "t.csv", wanted, FileOptions(**options))

    return open_table


@settings(
    max_examples=60,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    rows=st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=12),
    block=st.integers(1, 60),
    separator=st.sampled_from(",;\t"),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    space=st.sampled_from(["", " "]),
)
def test_cells_and_line_numbers_are_those_of_the_csv_module(
    opened, rows, block, separator, end, space
):
    def field(cell):
        return cell if cell.isalnum() else '"' + cell.replace('"', '""') + '"'

    lines = [("x", "y", "z"), *((str(i), *row) for i, row in enumerate(rows))]
    text = "".join((separator + space).join(map(field, line)) + end for line in lines)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    ends, cells = zip(*((reader.line_num, row) for row in reader), strict=True)
    with mock.patch("deap_logpoly.tables.files._delimited._BLOCK", block):
        frame = opened(text, separator=separator).whole()
    assert [list(frame), *frame.to_numpy().tolist()] == list(cells)
    assert frame.index.tolist() == [line + 1 for line in ends[:-1]]


@pytest.mark.parametrize(
    "rows",
    [
        ["1,a", "2,b", "3,"],
        ["1,a", "2,b", ",c"],
        ["1,a", "2,b", "NA,c"],
        ["oops,a", "1,a", "2,b"],
        ["a,", "b,1", "c,2", "d,"],
        ["Total,1", "Total,2", "Total,3"],
    ],
)
def test_odd_rows_of_data_are_no_units_totals_or_notes(opened, rows):
    table = opened("\n".join(["x,y", *rows]))
    assert [",".join(row) for row in table.whole().to_numpy()] == rows
    assert not table.notices


@pytest.mark.parametrize("wanted", [["Class"], ["Age", "Home"], ["Class", "Home"]])
def test_two_header_rows_are_read_as_one(opened, wanted):
    frame = opened("Person,,Class\nAge,Home,\n30,rent,a\n40,own,b\n", wanted).whole()
    expected = {"Age": ["30", "40"], "Home": ["rent", "own"], "Class": ["a", "b"]}
    assert frame[wanted].to_dict("list") == {name: expected[name] for name in wanted}


def test_a_trailing_separator_may_be_there_or_not(opened):
    for text in ("x,y,\n1,a\n2,b,\n", "x,y\n1,a,\n2,b\n"):
        assert opened(text).whole()[["x", "y"]].to_dict("list") == {
            "x": ["1", "2"],
            "y": ["a", "b"],
        }


def test_faults_are_counted_over_the_whole_file(opened, monkeypatch):
    monkeypatch.setattr("deap_logpoly.tables.files._delimited._BLOCK", 200)
    table = opened("x,y\n" + "1,a\n2,b\n3,a\n.,a\n" * 100)
    with pytest.raises(ValueError, match=r"'\.' in row 5; in all, 100 cells"):
        list(table.chunks(["x"]))


@pytest.mark.slow
def test_the_speed_of_predict_can_be_measured():
    figures = predict(rows=200, repeats=1)
    assert (
        figures["ratio"] == figures["predict, seconds"] / figures["read_csv plus to_csv, seconds"]
    )
    assert 20 < figures["peak MB at 200 rows"] < 2000


def test_an_xls_workbook_is_read():
    frame = TableFile(
        Path(__file__).parents[1] / "samples/table.xls", ["Age"], FileOptions()
    ).whole()
    assert frame.to_dict("list") == {"Age": ["30", "41.5"], "Home": ["rent", "owner"]}


def test_a_mark_is_found_behind_a_decimal_comma(opened):
    ((_, inputs),) = opened("x;y\n-99,0;a\n0,5;b\n.;a\n", missing=("-99", ".")).chunks(["x"])
    assert inputs["x"].isna().tolist() == [True, False, True]


def test_a_slice_of_a_column_with_marks_keeps_its_numbers():
    """A file's parts are slices. Before Arrow 24, `if_else` read one past the end of its buffer."""
    part = pd.Series(["0", "NA", *["12"] * 511], dtype="string[pyarrow]")[1:]
    # The slice has 1,024 bytes, and whichever free block it gets is followed by digits.
    blocks = [pa.allocate_buffer(1024) for _ in range(2000)]
    for place in range(len(blocks)):
        np.frombuffer(blocks[place], np.uint8)[:] = ord("9")
    del blocks[::2]
    assert_array_equal(read_numbers(part), [np.nan, *[12] * 511])


@pytest.mark.parametrize(
    ("cells", "decimal", "expected"),
    [
        (["1,844.92", "12.5", "1,200"], None, [1844.92, 12.5, 1200]),
        (["1844,92", "12,5", "1,200"], None, [1844.92, 12.5, 1.2]),
        (["1.844,92", 1.234, 7], None, [1844.92, 1.234, 7]),
        (["1.234", 1.234, "2,5"], ",", [1234, 1.234, 2.5]),
        (["1,234", 2.5, 3], None, "could have decimals or thousands"),
    ],
)
@pytest.mark.parametrize("streamed", [False, True])
def test_text_in_a_workbook_is_read_as_in_a_csv_and_numbers_as_they_are(
    tmp_path, cells, decimal, expected, streamed
):
    path = tmp_path / "t.xlsx"
    pd.DataFrame({"y": "a", "X": cells}).to_excel(path, index=False, startrow=2, startcol=1)
    table = TableFile(path, ["x"], FileOptions(decimal=decimal))

    def read():
        if streamed:
            return pd.concat(data for _, data in table.chunks(["x"]))["x"].tolist()
        return read_numbers(table.cleaned(table.whole(), ["X"])["X"]).tolist()

    if isinstance(expected, str):
        with pytest.raises(ValueError, match=expected):
            read()
    else:
        assert read() == expected


@pytest.mark.parametrize("units", [["degC,kW/m2,degC"], ["dry bulb,global,inlet", "C,kW/m2,C"]])
def test_full_rows_of_units_are_skipped(opened, units):
    rows = [f"{20 + row},0.{row},{30 + row}" for row in range(8)]
    table = opened("\n".join(["air,sun,water", *units, *rows]), wanted=("water",))
    assert read_numbers(table.whole()["air"]).tolist() == list(range(20, 28))
    assert sum("units" in notice for notice in table.notices) == len(units)


def test_one_word_among_the_numbers_of_the_first_row_is_no_row_of_units(opened):
    assert len(opened("x,k\nten,a\n" + "1,b\n2,c\n" * 4).whole()) == 9


def test_too_many_cells_are_refused_before_they_are_parsed(opened, monkeypatch):
    table = opened("x,y\n" + "1,2\n" * 51)
    monkeypatch.setattr("deap_logpoly.tables.files._table_file._MAX_CELLS", 102)
    assert len(table.whole()) == 51
    monkeypatch.setattr("deap_logpoly.tables.files._table_file._MAX_CELLS", 100)
    monkeypatch.setattr(TableFile, "_parts", None)
    with pytest.raises(ValueError, match="over the limit of 100 cells"):
        table.whole()


def test_a_cell_has_the_stated_limit(opened):
    rows = "x,y\n" + "1,a\n" * 200
    assert len(opened(f"{rows}2,{'a' * 131_072}\n").whole()) == 201
    with pytest.raises(ValueError, match=r"131,?072"):
        opened(f"{rows}2,{'a' * 140_000}\n").whole()
