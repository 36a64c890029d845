"""The cells of a file of delimited text."""

import csv
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

import clevercsv
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from .._arguments import argument

TEXT = pd.StringDtype("pyarrow")
SPACED = (
    "Spaces separate the cells, as from R's write.table. Save the table as CSV, with write.csv."
)

_BLOCK = _MAX_LINE = 4 * 2**20


def detect_separator(path: Path, encoding: str) -> str:
    """Let CleverCSV tell the separator from the first lines. One column has none to tell."""
    with _open(path, encoding) as file:
        sample = "".join(io.StringIO(_read(file, 200_000), newline="").readlines()[:60])
    if re.match(r'"[^",;\t|]*" "', sample):
        raise ValueError(SPACED)
    dialect = clevercsv.Detector().detect(sample, list(",;\t|")) if sample.strip() else None
    return dialect.delimiter if dialect and dialect.delimiter else ","


def read_delimited(path: Path, encoding: str, separator: str) -> Iterator[pd.DataFrame]:
    """Yield blocks of text cells, indexed by line. The cells that a short row lacks are null."""
    with _open(path, encoding) as file:
        line = 1
        while text := _read(file, _BLOCK):
            frame, lines = _regular(text, separator) or _irregular(file, text, separator, line)
            yield frame.set_axis(frame.index + line)
            line += lines


def count_rows(path: Path, encoding: str, separator: str, width: int) -> int:
    """Count the rows under a header by their line ends or their separators, whichever gives fewer.

    Quoted text may hold more of either.
    """
    lines = separators = 0
    with _open(path, encoding) as file:
        while text := _read(file, _BLOCK):
            lines += text.count("\n") or text.count("\r")
            separators += text.count(separator)
    return (min(lines, separators // (width - 1)) if width > 1 else lines) - 1


def _regular(text: str, separator: str) -> tuple[pd.DataFrame, int] | None:
    """Let Arrow parse a block that has one full row on each line, as nearly all blocks do."""
    widest = text.count(separator, 0, text.find("\n")) + 1
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(text.encode()),
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=8 * _MAX_LINE, autogenerate_column_names=True
            ),
            pyarrow.csv.ParseOptions(delimiter=separator),
            pyarrow.csv.ConvertOptions(column_types={f"f{i}": pa.string() for i in range(widest)}),
        )
    except pa.ArrowInvalid:
        return None
    # Arrow objects neither to an open quote nor to a space beside a quote, but misreads both.
    lines = text.count("\n") + (text.count("\r") - text.count("\r\n") if "\r" in text else 0)
    open_quote = len(table) != lines or table[-1][-1].as_py().endswith(("\r", "\n"))
    if open_quote or ('"' in text and (' "' in text or '" ' in text)):
        return None
    if max(pc.max(pc.binary_length(cells)).as_py() for cells in table) > csv.field_size_limit():
        return None
    columns = [pc.ascii_ltrim(cells, " ") for cells in table] if " " in text else table.columns
    return pd.DataFrame(dict(enumerate(map(pd.arrays.ArrowStringArray, columns)))), len(table)


def _irregular(file: TextIO, text: str, separator: str, line: int) -> tuple[pd.DataFrame, int]:
    """Let the csv module parse any other block, with the further lines that its last row takes."""
    block, rows, start = io.StringIO(text, newline=""), {}, 0
    lines = chain(block, iter(lambda: _read(file, 0), ""))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        while block.tell() < len(text):
            rows[start], start = next(reader), reader.line_num
    except csv.Error as error:
        raise ValueError(f"In line {line + start}: {error}. Is a quote misplaced?") from None
    width = max(1, *map(len, rows.values()))
    if len(rows) * width > 8 * _MAX_LINE:
        raise ValueError(f"From line {line}, the rows differ too much in length to be a table.")
    cells = [[*row, *[None] * (width - len(row))] for row in rows.values()]
    return pd.DataFrame(cells, list(rows), dtype=TEXT), start


def _open(path: Path, encoding: str) -> TextIO:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        return opener(path, "rt", encoding=encoding, newline="")
    except LookupError:
        raise ValueError(f"There is no text encoding named {encoding!r}.") from None


def _read(file: TextIO, size: int) -> str:
    """Read some characters, and on to the end of that line."""
    try:
        text = file.read(size) + (rest := file.readline(_MAX_LINE))
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"{file.name} is not a readable gzip file: {error}") from None
    except UnicodeError:
        text = "\0"
    if "\0" in text or len(rest) == _MAX_LINE:
        raise ValueError(
            f"{file.name} is not text in the encoding {file.encoding}, or has a NUL character or a "
            "line of over 4 MB. Save it as CSV in UTF-8, Excel or Parquet, or name its encoding, "
            f"as in {argument('encoding', 'cp1252')} or {argument('encoding', 'utf-16')}."
        )
    return text
