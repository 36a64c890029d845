"""A table file as DataFrames: delimited text, a workbook or Parquet."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet

from .._cells import (
    NotNumbers,
    as_numbers,
    parse_numbers,
    raise_together,
    read_numbers,
    without_marks,
)
from .._frame import MAX_COLUMNS, find_column, from_arrow
from ._decimal_mark import DecimalMark, is_mostly_numbers
from ._delimited import SPACED, count_rows, detect_separator, read_delimited
from ._layout import Part, TableLayout
from ._workbook import SheetLayout, is_workbook, read_workbook

_BATCH_CELLS = 500_000
_MAX_MEGABYTES, _MAX_CELLS = 2048, 200_000_000


class Parquet:
    """A folder's files are read by name. A subfolder such as ``year=2020`` gives a column."""

    def __init__(self, path: Path) -> None:
        try:
            self._dataset = pyarrow.dataset.dataset(path, format="parquet", partitioning="hive")
            self.header, self.rows = self._dataset.schema.names, self._dataset.count_rows()
        except pa.ArrowException as error:
            raise ValueError(f"{path} is not a readable Parquet table: {error}") from None
        self.notices: list[str] = []

    def parts(self, columns: Collection[str]) -> Iterator[Part]:
        """Yield some columns in batches. Arrow's own scanner would read ahead without a bound."""
        row, size = 1, _BATCH_CELLS // len(self.header)
        for fragment in self._dataset.get_fragments():
            keys = pyarrow.dataset.get_partition_keys(fragment.partition_expression)
            file = pyarrow.parquet.ParquetFile(fragment.path, pre_buffer=False, buffer_size=2**16)
            if absent := {*columns} - {*keys, *file.schema_arrow.names}:
                raise ValueError(f"{fragment.path} has no column {min(absent)!r}.")
            for batch in file.iter_batches(size, columns=[*{*columns}.difference(keys)]):
                frame = from_arrow(batch).set_axis(range(row, row + len(batch))).assign(**keys)
                yield frame, frame.index[:0]
                row += len(batch)


@dataclass(frozen=True)
class FileOptions:
    """What is known of a file: `missing` lists its marks, and `likely` helps to find its header."""

    encoding: str = "utf-8-sig"
    separator: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    missing: tuple[str, ...] = ()
    likely: tuple[str, ...] = ()


class TableFile:
    """An open table file. Its rows can be read once, and are indexed by their numbers in the file.

    `found` gives the header's name for each `wanted` column, and `notices` what was skipped.
    """

    def __init__(
        self, path: Path, wanted: Collection[str], options: FileOptions, streamed: bool = False
    ) -> None:
        if not (path.is_file() or path.is_dir()):
            raise ValueError(f"{path} does not exist, or is not a regular file.")
        if not streamed and path.stat().st_size > _MAX_MEGABYTES * 2**20:
            raise ValueError(f"{path} is over the limit of {_MAX_MEGABYTES:,} MB.")
        self._path, self._options, self._separator = path, options, ""
        self._source: Parquet | TableLayout
        names = [*wanted, *options.likely]
        if path.is_dir() or path.suffix.lower() in (".parquet", ".pq"):
            self._source = Parquet(path)
        elif is_workbook(path):
            self._source = read_workbook(path, options.sheet, names, options.missing)
        else:
            self._separator = options.separator or detect_separator(path, options.encoding)
            blocks = read_delimited(path, options.encoding, self._separator)
            self._source = TableLayout(blocks, names, options.missing)
        self.header, self.notices = self._source.header, self._source.notices
        if not self.header:
            raise ValueError("The table is empty.")
        if len(self.header) > MAX_COLUMNS:
            raise ValueError(f"{path} is over the limit of {MAX_COLUMNS:,} columns.")
        if len(self.header) == 1 and {*wanted} & {*self.header[0].split()} - {*self.header}:
            raise ValueError(SPACED)
        self.found = {name: find_column(name, self.header) for name in wanted}

    def whole(
        self, columns: dict[str, str] | None = None, unused: Collection[str] = ()
    ) -> pd.DataFrame:
        """Read the rows of data as they stand. `columns` picks some, as `found` does.

        The values of `unused` columns do not matter, so their formulas need none.
        """
        columns = {name: name for name in self.header} if columns is None else columns
        if self._expected_rows() * len(columns) > _MAX_CELLS:
            raise ValueError(f"{self._path} is over the limit of {_MAX_CELLS:,} cells.")
        frames = [data for _, data in self._parts(columns, unused)]
        if not sum(map(len, frames)):
            raise ValueError(f"{self._path} has a header but no rows.")
        return pd.concat(frames)

    def cleaned(self, frame: pd.DataFrame, candidates: Collection[str]) -> pd.DataFrame:
        """Empty the marked cells of whole columns, and give numbers among `candidates` a point."""
        frame = without_marks(frame, self._options.missing).copy()
        if isinstance(self._source, TableLayout):
            numbers = [frame[name] for name in candidates if is_mostly_numbers(frame[name])]
            mark = self._decimal_mark(numbers)
            for column in numbers:
                frame[column.name] = mark.rewrite(column)
        return without_marks(frame, self._options.missing)  # -99 may have been written -99,0.

    def chunks(self, numbers: list[str]) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
        """Yield the wanted columns in parts: all rows, and the data with its `numbers` parsed."""
        mark = self._decimal_mark(self._read_again(numbers))

        def clean(frame: pd.DataFrame) -> pd.DataFrame:
            frame = without_marks(frame, self._options.missing).copy(deep=False)
            for name in numbers if isinstance(self._source, TableLayout) else ():
                plain = mark.plain(frame[name])
                frame[name] = mark.rewrite(frame[name]) if plain is None else plain
            return without_marks(frame, self._options.missing)

        parts = ((frame, clean(data)) for frame, data in self._parts(self.found))
        for frame, data in parts:
            errors = []
            for name in numbers:
                try:
                    data[name] = as_numbers(data[name])
                except NotNumbers as error:
                    errors.append((name, error))
            if errors:
                name = errors[0][0]
                later = (more[name][parse_numbers(more[name])[1]] for _, more in parts)
                try:  # Fail again with the later faults, for the whole file's count.
                    read_numbers(pd.concat([data[name], *later]))
                except NotNumbers as error:
                    errors[0] = name, error
                raise_together([error for _, error in errors])
            yield frame, data

    def _expected_rows(self) -> int:
        """Count the rows without parsing them. A workbook has been limited by its size."""
        if isinstance(self._source, Parquet):
            return self._source.rows
        if not self._separator:
            return 0
        return count_rows(self._path, self._options.encoding, self._separator, len(self.header))

    def _decimal_mark(self, columns: Iterable[pd.Series]) -> DecimalMark:
        return DecimalMark(self._options.decimal, self._separator, columns, self._is_text)

    def _is_text(self, column: pd.Series) -> np.ndarray:
        if not isinstance(self._source, SheetLayout):
            return np.ones(len(column), dtype=bool)
        place = self.header.index(self.found.get(column.name, column.name))
        return ~self._source.stored_numbers[column.index - 1, place]

    def _read_again(self, names: list[str]) -> Iterator[pd.Series]:
        table = TableFile(self._path, self.found, self._options, streamed=True)
        for _, data in table._parts(self.found):
            yield from (
                cells for _, cells in without_marks(data[names], self._options.missing).items()
            )

    def _parts(
        self, columns: dict[str, str], unused: Collection[str] = ()
    ) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
        """Yield some columns in parts: all rows, and those that hold data."""
        names, counts = [*columns.values()], Counter(self.header)
        if repeated := [name for name in names if counts[name] > 1]:
            raise ValueError(f"More than one column is named {repeated[0]!r}.")
        if isinstance(self._source, SheetLayout):
            parts = self._source.calculated_parts({*names}.difference(unused))
        else:
            parts = self._source.parts(names)
        for rows, skipped in parts:
            if len(rows):
                frame = rows[names].set_axis([*columns], axis="columns")
                yield frame, frame.drop(skipped) if len(skipped) else frame
