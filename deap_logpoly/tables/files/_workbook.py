"""The table in a workbook."""

import zipfile
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from ._delimited import TEXT
from ._layout import Layout

_MAX_MEGABYTES = 1024
_BLOCK_CELLS = 2_000_000


def is_workbook(path: Path) -> bool:
    """Go by the name, except that many a file named .xls is in truth delimited text."""
    with path.open("rb") as file:
        is_xls = file.read(4) == b"\xd0\xcf\x11\xe0"
    return is_xls or path.suffix.lower() in (".xlsx", ".xlsm", ".xlsb", ".ods")


def read_workbook(path: Path, sheet: str | None, lay_out: Callable[..., Layout]) -> Layout:
    """Find the table on the named sheet, or else on the one that has the wanted columns."""
    try:
        parts = zipfile.ZipFile(path).infolist() if zipfile.is_zipfile(path) else []
        if sum(part.file_size for part in parts) > _MAX_MEGABYTES * 2**20:
            raise ValueError(f"{path} unpacks to over {_MAX_MEGABYTES:,} MB; use CSV.")
        with path.open("rb") as file:
            workbook = CalamineWorkbook.from_filelike(file)
        sheets = {n: s for n in workbook.sheet_names if (s := workbook.get_sheet_by_name(n)).height}
    except (zipfile.BadZipFile, CalamineError) as error:
        raise ValueError(f"{path} is not a readable workbook: {error}") from None
    layouts = {name: lay_out(_blocks(s)) for name, s in sheets.items() if sheet in (None, name)}
    if not layouts:
        raise ValueError(f"{path} has no such sheet; those with cells are {list(sheets)}.")
    most = max(layout.named for layout in layouts.values())
    fitting = [name for name, layout in layouts.items() if layout.named == most]
    if most and len(fitting) > 1:
        raise ValueError(f"The sheets {fitting} all have the columns. Name one with --sheet.")
    return layouts[fitting[0]]


def _blocks(sheet: CalamineSheet) -> Iterator[pd.DataFrame]:
    rows = enumerate(([*map(_spelt, row)] for row in sheet.iter_rows()), start=1)
    while block := dict(islice(rows, _BLOCK_CELLS // sheet.width)):
        yield pd.DataFrame([*block.values()], [*block], dtype=TEXT)


def _spelt(cell: object) -> str:
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
