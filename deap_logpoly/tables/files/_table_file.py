"""A table file as DataFrames: delimited text, a workbook or Parquet."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from .._cells import parse_numbers, read_numbers, read_text, without_marks
from .._frame import MAX_COLUMNS, find_column, from_arrow
from ._decimal_mark import DecimalMark
from ._delimited import SPACED, detect_separator, read_delimited
from ._layout import Layout
from ._workbook import is_workbook, read_workbook

_MAX_MEGABYTES, _MAX_CELLS = 2048, 200_000_000
_BATCH_CELLS = 500_000


@dataclass(frozen=True)
class FileOptions:
    """What a user may say about a file. `missing` lists its own marks for a missing cell."""

    encoding: str = "utf-8-sig"
    separator: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    missing: tuple[str, ...] = ()


class TableFile:
    """An open table file. Its rows can be read once, and are indexed by their numbers in the file.

    Unless they are `streamed`, they must keep to the limits for a table in memory.

    Attributes
    ----------
    found
        The header's name for each of the `wanted` columns.
    notices
        What was skipped, once the rows have been read.
    """

    def __init__(
        self, path: Path, wanted: Collection[str], options: FileOptions, streamed: bool = False
    ) -> None:
        if not path.is_file():
            raise ValueError(f"{path} does not exist, or is not a regular file.")
        if not streamed and path.stat().st_size > _MAX_MEGABYTES * 2**20:
            raise ValueError(f"{path} is over the limit of {_MAX_MEGABYTES:,} MB.")
        self._path, self._streamed, self._missing = path, streamed, options.missing
        self._decimal_mark: DecimalMark | None = None
        self._second_pass: Iterable[pd.DataFrame] = ()
        self._source: _Parquet | Layout
        lay_out = partial(Layout, wanted=wanted, marks=options.missing)
        if path.suffix.lower() in (".parquet", ".pq"):
            self._source = _Parquet(path)
        elif is_workbook(path):
            self._source = read_workbook(path, options.sheet, lay_out)
        else:
            separator = options.separator or detect_separator(path, options.encoding)
            blocks = partial(read_delimited, path, options.encoding, separator)
            self._source = lay_out(blocks())
            self._decimal_mark = DecimalMark(options.decimal, separator, self._source.notices)
            self._second_pass = _lazily(lambda: lay_out(blocks()).data())
        self._header, self.notices = self._source.header, self._source.notices
        if len(self._header) > MAX_COLUMNS:
            raise ValueError(f"{path} is over the limit of {MAX_COLUMNS:,} columns.")
        if len(self._header) == 1 and {*wanted} & {*self._header[0].split()} - {*self._header}:
            raise ValueError(SPACED)
        self.found = {name: find_column(name, self._header) for name in wanted}

    def whole(self) -> pd.DataFrame:
        """Read every row and column as it stands, but for empty margins."""
        self._second_pass = ()  # Whatever can show the decimal mark is now in the caller's hands.
        frame = pd.concat(self._chunks({name: name for name in self._header}))
        margins = [name for name in frame.filter(regex="^Unnamed: ") if (frame[name] == "").all()]
        return frame.drop(columns=margins)

    def chunks(self, numbers: list[str]) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
        """Yield the wanted columns in parts: as they stand, and `cleaned` with `numbers` parsed."""
        parts = ((raw, self.cleaned(raw, numbers)) for raw in self._chunks(self.found))
        for raw, chunk in parts:
            for name in numbers:
                try:
                    chunk[name] = read_numbers(chunk[name])
                except ValueError:  # Fail again with the later faults, for the whole file's count.
                    later = (c[name][parse_numbers(c[name])[1]] for _, c in parts)
                    read_numbers(pd.concat([chunk[name], *later]))
                    raise
            yield raw, chunk

    def cleaned(self, frame: pd.DataFrame, numbers: list[str]) -> pd.DataFrame:
        """Empty the cells that are marked as missing, and give `numbers` a decimal point."""
        frame = without_marks(frame, self._missing)
        if self._decimal_mark is None:
            return frame.copy()
        frame = self._decimal_mark.rewrite(frame, numbers, self._second_pass)
        return without_marks(frame, self._missing)  # The mark -99 may have been written -99,0.

    def labels(self, column: pd.Series) -> pd.Series:
        """Type a target, or a column of weights or groups: as numbers if it holds nothing else."""
        cleaned = self.cleaned(column.to_frame(), [column.name]).squeeze("columns")
        # A mark, such as -1, is no mark where it is one of two classes.
        if not (self._missing and _count(cleaned) < 2 <= _count(column)):
            column = cleaned
        if not isinstance(column.dtype, pd.StringDtype):
            return column
        numbers, strays = parse_numbers(column)
        if strays.any() or (abs(numbers) > 2**53).any():
            return column.str.strip().replace("", None)
        return pd.Series(numbers, column.index, name=column.name).convert_dtypes()

    def _chunks(self, columns: dict[str, str]) -> Iterator[pd.DataFrame]:
        counts = Counter(self._header)
        if repeated := [name for name in columns.values() if counts[name] > 1]:
            raise ValueError(f"More than one column is named {repeated[0]!r}.")
        source, rows = self._source, 0
        for frame in source.data() if isinstance(source, Layout) else source.data(columns.values()):
            rows = rows + len(frame) if isinstance(source, Layout) else source.rows
            if not self._streamed and rows * len(columns) > _MAX_CELLS:
                raise ValueError(f"{self._path} is over the limit of {_MAX_CELLS:,} cells.")
            yield frame[[*columns.values()]].set_axis([*columns], axis="columns")
        if not (rows or self._streamed):
            raise ValueError(f"{self._path} has a header but no rows.")


def _count(column: pd.Series) -> int:
    return len(read_text(column).categories)


def _lazily(read: Callable[[], Iterator[pd.DataFrame]]) -> Iterator[pd.DataFrame]:
    yield from read()


class _Parquet:
    def __init__(self, path: Path) -> None:
        try:
            self._file = pyarrow.parquet.ParquetFile(path, pre_buffer=False, buffer_size=2**16)
        except pa.ArrowException as error:
            raise ValueError(f"{path} is not a readable Parquet file: {error}") from None
        self.header, self.rows = self._file.schema_arrow.names, self._file.metadata.num_rows
        self.notices: list[str] = []

    def data(self, columns: Iterable[str]) -> Iterator[pd.DataFrame]:
        row, size = 1, _BATCH_CELLS // len(self.header)
        for batch in self._file.iter_batches(size, columns=[*set(columns)]):
            yield from_arrow(batch).set_axis(range(row, row := row + len(batch)))
