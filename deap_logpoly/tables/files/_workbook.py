"""The table in a workbook."""

import re
import zipfile
from collections.abc import Callable, Iterator
from io import BytesIO
from itertools import islice
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from .._arguments import argument
from ._delimited import TEXT
from ._layout import TableLayout

_MAX_MEGABYTES, _BLOCK_ROWS = 1024, 20_000


def is_workbook(path: Path) -> bool:
    """Go by the name, except that many a file named .xls is in truth delimited text."""
    with path.open("rb") as file:
        is_xls = file.read(4) == b"\xd0\xcf\x11\xe0"
    return is_xls or path.suffix.lower() in (".xlsx", ".xlsm", ".xlsb", ".ods")


def read_workbook(
    path: Path, sheet: str | None, lay_out: Callable[..., TableLayout]
) -> tuple[TableLayout, CalamineSheet]:
    """Find the table on the named sheet, or else on the visible one that has the wanted columns."""
    try:
        if zipfile.is_zipfile(path):
            _check_size(path)
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        if sheet not in (None, *book.sheet_names):
            raise ValueError(f"{path} has no such sheet, only {book.sheet_names}.")
        visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        sheets = {name: book.get_sheet_by_name(name) for name in ([sheet] if sheet else visible)}
    except (zipfile.BadZipFile, CalamineError) as error:
        raise ValueError(f"{path} is not a readable workbook: {error}") from None
    layouts = {name: lay_out(_blocks(cells), padded=True) for name, cells in sheets.items()}
    most = max(layout.matches(layout.header) for layout in layouts.values())
    fitting = [name for name, layout in layouts.items() if layout.matches(layout.header) == most]
    if most and len(fitting) > 1:
        raise ValueError(
            f"The sheets {fitting} all have the columns. Name one with {argument('sheet')}."
        )
    widest = max(fitting, key=lambda name: len(layouts[name].header))
    return layouts[widest], sheets[widest]


def stored_numbers(sheet: CalamineSheet) -> np.ndarray:
    """Flag the cells that a sheet stores as numbers, and not as text."""
    return np.array([[isinstance(cell, float) for cell in row] for row in sheet.iter_rows()])


def uncalculated(path: Path, sheet: CalamineSheet, header: list[str]) -> dict[str, pd.Series]:
    """Find each column's formulas without a value. By row, tell if they leave a table row empty."""
    try:
        cells = [*_uncalculated_cells(path, sheet.name)]
    except (ElementTree.ParseError, KeyError) as error:
        raise ValueError(f"{path} is not a readable workbook: {error}") from None
    if not (cells and sheet.start):
        return {}
    texts, found = pd.concat(_blocks(sheet)), {}
    filled = texts.index[(texts != "").any(axis="columns")]
    for column, rows in pd.DataFrame(cells).groupby(1)[0]:
        if 0 <= (place := column - 1 - sheet.start[1]) < len(header):
            heading = (texts[place].str.strip() == header[place]).idxmax()
            found[header[place]] = (~rows.isin(filled) & (rows > heading)).set_axis(rows)
    return found


def _uncalculated_cells(path: Path, sheet: str) -> Iterator[tuple[int, int]]:
    """Calamine reads a formula's stored value, and cannot tell whether it was ever worked out."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        entry = {one.get("name"): one for one in book.iterfind(".//{*}sheet")}[sheet]
        link = next(value for key, value in entry.items() if key.endswith("}id"))
        part = {one.get("Id"): one.get("Target", "") for one in links}[link]
        xml = archive.read("xl/" + part.removeprefix("/").removeprefix("xl/"))
    if not re.search(rb"<(\w+:)?f[\s>/]", xml):
        return
    # Some programs store 0 for every formula, and ask for a calculation when the file is opened.
    is_stale = any(one.get("fullCalcOnLoad") in ("1", "true") for one in book)
    row = 0
    for _, line in ElementTree.iterparse(BytesIO(xml)):
        if line.tag.rpartition("}")[2] != "row":
            continue
        row, column = int(line.get("r", row + 1)), 0
        for cell in line:
            column = _column(cell.attrib["r"]) if "r" in cell.attrib else column + 1
            if (formula := cell.find("{*}f")) is None:
                continue
            value = cell.findtext("{*}v")
            if is_stale or value is None or (not value and cell.get("t") != "str"):
                # An array formula fills several columns, and one row of them shows the fault.
                area = formula.get("ref") if formula.get("t") == "array" else None
                last = _column(area.split(":")[-1]) if area else column
                yield from ((row, place) for place in range(column, last + 1))
        line.clear()


def _column(cell: str) -> int:
    """Give the column, from 1, of a cell such as AB12."""
    letters = re.findall("[A-Z]", cell.upper())[::-1][:3]
    return sum((ord(letter) - 64) * 26**i for i, letter in enumerate(letters))


def _check_size(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > _MAX_MEGABYTES * 2**20:
            raise ValueError(f"{path} unpacks to over {_MAX_MEGABYTES:,} MB; use CSV.")


def _blocks(sheet: CalamineSheet) -> Iterator[pd.DataFrame]:
    rows = enumerate(sheet.iter_rows() if sheet.height else [], start=1)
    while block := {i: [*map(_spelt, row)] for i, row in islice(rows, _BLOCK_ROWS)}:
        yield pd.DataFrame([*block.values()], [*block], dtype=TEXT)


def _spelt(cell: object) -> str:
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
