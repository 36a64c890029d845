"""The table in a workbook."""

import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from .._arguments import argument
from ._delimited import TEXT
from ._layout import Layout

_MAX_MEGABYTES, _BLOCK_ROWS = 1024, 20_000
_FORMULA = rb"<f[ >][^<]*</f>"
_WITHOUT_VALUE = rb'<c (?![^>]*t="str")[^>]*>' + _FORMULA + rb"(?:<v ?/>|<v></v>)?</c>"


def is_workbook(path: Path) -> bool:
    """Go by the name, except that many a file named .xls is in truth delimited text."""
    with path.open("rb") as file:
        is_xls = file.read(4) == b"\xd0\xcf\x11\xe0"
    return is_xls or path.suffix.lower() in (".xlsx", ".xlsm", ".xlsb", ".ods")


def read_workbook(
    path: Path, sheet: str | None, lay_out: Callable[..., Layout]
) -> tuple[Layout, CalamineSheet]:
    """Find the table on the named sheet, or else on the visible one that has the wanted columns."""
    try:
        if zipfile.is_zipfile(path):
            _check_archive(path)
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


def _check_archive(path: Path) -> None:
    """Calamine reads a formula's stored value, and cannot tell whether it was ever worked out."""
    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > _MAX_MEGABYTES * 2**20:
            raise ValueError(f"{path} unpacks to over {_MAX_MEGABYTES:,} MB; use CSV.")
        xml = b"".join(map(archive.read, filter(re.compile("xl/work").match, archive.namelist())))
    # Some programs store 0 for every formula, and ask for a calculation when the file is opened.
    if re.search(_FORMULA, xml) and re.search(rb'fullCalcOnLoad="(1|true)"|' + _WITHOUT_VALUE, xml):
        warnings.warn(
            f"{path} has formulas whose values were never calculated, so they are read as missing "
            "or as 0. Open it in a spreadsheet program, and save it again.",
            stacklevel=2,
        )


def _blocks(sheet: CalamineSheet) -> Iterator[pd.DataFrame]:
    rows = enumerate(sheet.iter_rows() if sheet.height else [], start=1)
    while block := {i: [*map(_spelt, row)] for i, row in islice(rows, _BLOCK_ROWS)}:
        yield pd.DataFrame([*block.values()], [*block], dtype=TEXT)


def _spelt(cell: object) -> str:
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
