"""A table file as DataFrames with the right header, and without rows that are not data."""

import argparse
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import pandas as pd

from ..tables import MAX_COLUMNS, essence, find_column
from . import _files
from ._numbers import DecimalMark
from ._table_arguments import MARKS, SEPARATORS

Rows = Iterator[tuple[int, list[str]]]

_MAX_MEGABYTES = 2048
_MAX_CELLS = 200_000_000
_CHUNK_CELLS = 500_000
_HEADER_ROWS = 100
_TOTALS = ("total", "totals", "grand total")


class Table:
    """An open table file. Its header is the row that names the `wanted` columns.

    Attributes
    ----------
    notices
        What was skipped, once the rows have been read.
    """

    def __init__(self, arguments: argparse.Namespace, wanted: Sequence[str]) -> None:
        self.path: Path = arguments.table
        self.notices: list[str] = []
        self._wanted = list(dict.fromkeys(wanted))
        self._parquet: _files.Parquet | None = None
        self._decimal: DecimalMark | None = None
        if not self.path.is_file():
            raise ValueError(f"{self.path} does not exist, or is not a regular file.")
        if self.path.suffix.lower() in (".parquet", ".pq"):
            self._parquet = _files.Parquet(self.path)
            self._header = self._parquet.header
        elif self.path.suffix.lower() in (".xlsx", ".xlsm"):
            self._header, self._rows = self._sheet(arguments.sheet)
        else:
            separator = SEPARATORS.get(arguments.separator) or _files.separator_of(
                self.path, arguments.encoding
            )
            self._decimal = DecimalMark(MARKS.get(arguments.decimal), separator)
            rows = _files.text_rows(self.path, arguments.encoding, separator)
            self._header, self._rows = self._split_header(rows)
        if len(self._header) > MAX_COLUMNS:
            raise ValueError(
                f"{self.path} has {len(self._header):,} columns; the limit is {MAX_COLUMNS:,}."
            )
        self.found = {name: find_column(name, self._header) for name in self._wanted}

    def whole(self) -> pd.DataFrame:
        """Read every row and column into memory, under the limits for that."""
        if self.path.stat().st_size > _MAX_MEGABYTES * 2**20:
            raise ValueError(
                f"{self.path} is over the limit of {_MAX_MEGABYTES:,} MB for training."
            )
        chunks, rows = [], 0
        for chunk in self.chunks():
            chunks.append(chunk)
            rows = self._parquet.rows if self._parquet else rows + len(chunk)
            if rows * len(self._header) > _MAX_CELLS:
                raise ValueError(
                    f"{self.path} is over the limit of {_MAX_CELLS:,} cells for training."
                )
        if not chunks:
            raise ValueError(f"{self.path} has a header but no rows.")
        frame = pd.concat(chunks, ignore_index=True)
        margins = [name for name in frame.filter(regex="^Unnamed: ") if (frame[name] == "").all()]
        return frame.drop(columns=margins)

    def chunks(self, only_wanted: bool = False) -> Iterator[pd.DataFrame]:
        """Yield the rows in order, a bounded number at a time."""
        found = self.found if only_wanted else {name: name for name in self._header}
        positions = {name: position for position, name in enumerate(self._header)}
        for position, name in enumerate(self._header):
            if positions[name] != position and name in found.values():
                raise ValueError(f"More than one column is named {name!r}.")
        size = _CHUNK_CELLS // len(self._header)
        if self._parquet:
            for batch in self._parquet.batches(list(dict.fromkeys(found.values())), size):
                yield pd.DataFrame({name: batch[column] for name, column in found.items()})
            return
        rows = self._data_rows()
        while block := list(islice(rows, size)):
            cells = list(zip(*block, strict=True))
            columns = {name: cells[positions[column]] for name, column in found.items()}
            yield pd.DataFrame(columns, dtype="string[pyarrow]")

    def with_plain_numbers(self, frame: pd.DataFrame, columns: Collection[str]) -> pd.DataFrame:
        """Give the numbers in some columns of a text file a decimal point."""
        names = [name for name in frame.columns if name in columns]
        return self._decimal.rewrite(frame, names) if self._decimal else frame

    def _sheet(self, name: str | None) -> tuple[list[str], Rows]:
        sheets = _files.sheets(self.path)
        if not sheets or (name is not None and name not in sheets):
            raise ValueError(f"{self.path} has no such sheet; those with cells are {list(sheets)}.")
        tables = {
            key: self._split_header(rows) for key, rows in sheets.items() if name in (None, key)
        }
        most = max(self._named_in(header) for header, _ in tables.values())
        fitting = [key for key, (header, _) in tables.items() if self._named_in(header) == most]
        if most and len(fitting) > 1:
            raise ValueError(f"The sheets {fitting} all have the columns. Name one with --sheet.")
        return tables[fitting[0]]

    def _named_in(self, row: list[str]) -> int:
        return len(set(map(essence, self._wanted)).intersection(map(essence, row)))

    def _split_header(self, rows: Rows) -> tuple[list[str], Rows]:
        top = list(islice(rows, _HEADER_ROWS))
        merits = [(self._named_in(row), sum(bool(cell.strip()) for cell in row)) for _, row in top]
        named, fullest = max(merits, default=(0, 0))
        if not fullest:
            raise ValueError(f"{self.path} is empty.")
        # A title may name a column but is mostly blank; a data row may too, but comes later.
        position = next(
            i for i, (n, filled) in enumerate(merits) if n == named and 2 * filled > fullest
        )
        header = [cell.strip() or f"Unnamed: {i}" for i, cell in enumerate(top[position][1])]
        return header, chain(top[position + 1 :], rows)

    def _data_rows(self) -> Iterator[list[str]]:
        width, empty = len(self._header), 0
        # Empty cells that only follow a trailing separator may be there or not.
        least = max(i for i, name in enumerate(self._header, 1) if not name.startswith("Unnamed: "))
        earlier = last = None
        for number, row in self._rows:
            # In a table of one column, a quoted nothing is a missing cell.
            if not "".join(row).strip() and not len(row) == width == 1:
                empty += 1
                continue
            if len(row) != width:
                if len(row) < least or "".join(row[width:]).strip():
                    raise ValueError(
                        f"{self.path}, line {number}: {len(row)} cells, but the header has "
                        f"{width}. If the row is sound, name the --separator."
                    )
                row = (row + [""] * width)[:width]
            if last:
                yield last
            earlier, last = last, row
        if last and earlier and essence(last[0]) in _TOTALS and essence(earlier[0]) not in _TOTALS:
            self.notices.append(
                f"The last row starts with {last[0]!r}, and was skipped as a total."
            )
        elif last:
            yield last
        if empty:
            self.notices.append(f"Empty rows were skipped: {empty}.")
