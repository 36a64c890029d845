"""The table in a workbook."""

import re
import zipfile
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from io import BytesIO
from itertools import islice
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from .._arguments import argument
from ._delimited import TEXT
from ._layout import Part, TableLayout

_MAX_MEGABYTES, _BLOCK_ROWS = 1024, 20_000


class SheetLayout(TableLayout):
    """The table on one sheet of the workbook at `path`."""

    def __init__(
        self, path: Path, sheet: CalamineSheet, names: Collection[str], marks: Collection[str]
    ) -> None:
        super().__init__(_blocks(sheet), names, marks, padded=True)
        self._path, self._sheet = path, sheet

    @cached_property
    def stored_numbers(self) -> np.ndarray:
        """Flags for the cells that the sheet stores as numbers, and not as text."""
        rows = self._sheet.iter_rows()
        return np.array([[isinstance(cell, float) for cell in row] for row in rows])

    def calculated_parts(self, needed: Collection[str]) -> Iterable[Part]:
        """Give the `parts`, unless a `needed` column has a formula without a value."""
        try:
            cells = [*_uncalculated_cells(self._path, self._sheet.name)]
        except (ElementTree.ParseError, KeyError) as error:
            raise ValueError(f"{self._path} is not a readable workbook: {error}") from None
        # A formula in a title or a total does no harm, and the totals are known only at the end.
        parts = list(self.parts(needed)) if cells else self.parts(needed)
        _, blank_columns = self._sheet.start or (0, 0)
        names = dict(enumerate(self.header, blank_columns + 1))
        for row, column in cells:
            if names.get(column) in needed and row > self._header_line and row not in self._remarks:
                raise ValueError(
                    f"Column {names[column]!r} of {self._path} has formulas whose values were "
                    f"never calculated, as in row {row}. Open the file in a spreadsheet program, "
                    "and save it again."
                )
        return parts


def is_workbook(path: Path) -> bool:
    """Go by the name, except that many a file named .xls is in truth delimited text."""
    with path.open("rb") as file:
        is_xls = file.read(4) == b"\xd0\xcf\x11\xe0"
    return is_xls or path.suffix.lower() in (".xlsx", ".xlsm", ".xlsb", ".ods")


def read_workbook(
    path: Path, sheet: str | None, names: Collection[str], marks: Collection[str]
) -> SheetLayout:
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
    layouts = {name: SheetLayout(path, cells, names, marks) for name, cells in sheets.items()}
    most = max(layout.matches(layout.header) for layout in layouts.values())
    fitting = [name for name, layout in layouts.items() if layout.matches(layout.header) == most]
    if most and len(fitting) > 1:
        raise ValueError(
            f"The sheets {fitting} all have the columns. Name one with {argument('sheet')}."
        )
    return layouts[max(fitting, key=lambda name: len(layouts[name].header))]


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
