"""The cells of CSV, Excel and Parquet files, as libraries read them."""

import csv
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import clevercsv
import pandas as pd
import pyarrow
import pyarrow.parquet
from python_calamine import CalamineError, CalamineWorkbook

_SEPARATORS = [",", ";", "\t", "|"]
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 60, 200_000
_MAX_LINE = 4 * 2**20
_MAX_UNPACKED_MEGABYTES = 1024


def separator_of(path: Path, encoding: str) -> str:
    """Let CleverCSV tell the separator from the first lines. One column has none to tell."""
    sample = ""
    for line in islice(_lines(path, encoding), _SAMPLE_LINES):
        sample += line
        if len(sample) > _SAMPLE_CHARACTERS:
            break
    dialect = clevercsv.Detector().detect(sample, _SEPARATORS) if sample.strip() else None
    return dialect.delimiter if dialect and dialect.delimiter else ","


def text_rows(path: Path, encoding: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Yield each row of a delimited file, with its line number."""
    lines = _lines(path, encoding)
    reader, start = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True), 1
    try:
        for row in reader:
            yield start, row
            start = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(
            f"{path}, line {start}: {error}. Is a quote unclosed or misplaced?"
        ) from None


def _lines(path: Path, encoding: str) -> Iterator[str]:
    try:
        with path.open(encoding=encoding, newline="") as file:
            while line := file.readline(_MAX_LINE):
                if len(line) == _MAX_LINE or "\0" in line:
                    raise ValueError(
                        f"{path} has a NUL character or a line of over 4 MB, so it is not a text "
                        f"table in the encoding {encoding}."
                    )
                yield line
    except UnicodeError:
        raise ValueError(
            f"{path} is not text in the encoding {encoding}. Save it as UTF-8, or name its "
            "encoding, as in --encoding cp1252 or --encoding utf-16."
        ) from None
    except LookupError:
        raise ValueError(f"There is no text encoding named {encoding!r}.") from None


def sheets(path: Path) -> dict[str, Iterator[tuple[int, list[str]]]]:
    """Map the name of each sheet of a workbook to its numbered rows."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > _MAX_UNPACKED_MEGABYTES * 2**20:
                raise ValueError(f"{path} unpacks to over {_MAX_UNPACKED_MEGABYTES:,} MB; use CSV.")
        workbook = CalamineWorkbook.from_filelike(path.open("rb"))
        found = {name: workbook.get_sheet_by_name(name) for name in workbook.sheet_names}
    except (zipfile.BadZipFile, CalamineError) as error:
        raise ValueError(f"{path} is not a readable workbook: {error}") from None
    return {
        name: enumerate(([_spelt(cell) for cell in row] for row in sheet.iter_rows()), start=1)
        for name, sheet in found.items()
        if sheet.height
    }


def _spelt(cell: object) -> str:
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


class Parquet:
    """A Parquet file, read in batches."""

    def __init__(self, path: Path) -> None:
        try:
            self._file = pyarrow.parquet.ParquetFile(path)
        except pyarrow.ArrowException as error:
            raise ValueError(f"{path} is not a readable Parquet file: {error}") from None
        self.header: list[str] = self._file.schema_arrow.names
        self.rows: int = self._file.metadata.num_rows

    def batches(self, columns: list[str], rows: int) -> Iterator[pd.DataFrame]:
        """Yield some columns, at most `rows` at a time."""
        for batch in self._file.iter_batches(rows, columns=columns):
            yield batch.to_pandas(ignore_metadata=True, integer_object_nulls=True)[columns]
