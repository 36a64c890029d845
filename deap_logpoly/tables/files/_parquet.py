"""The table in a Parquet file, or in a folder of them."""

from collections.abc import Collection, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet

from .._frame import from_arrow
from ._layout import Part

_BATCH_CELLS = 500_000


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
