"""Writing scored rows as CSV, in which users' text stays text."""

import re
from collections.abc import Iterable
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_FORMULA_START = re.compile(r"\s*[=+\-@].|[\t\r]", re.DOTALL)
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?([eE][+-]?\d+)?")
_NEEDS_QUOTES = re.compile(r'[,"\r\n]')


def csv_rows(columns: Iterable[Any]) -> str:
    """Join columns into lines. Arrow's own writer would put quotes around every text."""
    lines = pc.binary_join_element_wise(*map(_fields, map(pd.Series, columns)), ",")
    # Most readers would skip an empty line, and the later rows would move up.
    lines = pc.if_else(pc.equal(lines, ""), '""', lines)
    return "\n".join([*lines.to_pylist(), ""])


def _fields(column: pd.Series) -> pa.Array:
    if column.dtype.kind == "f":
        # Arrow is six times as quick as `repr`.
        return pa.array(column.to_numpy(), from_pandas=True).cast(pa.string()).fill_null("")
    codes, values = pd.factorize(column)
    fields = [*map(_field, values.tolist()), ""]
    return pa.array(fields, pa.string()).take(codes % len(fields))


def _field(cell: object) -> str:
    """Quote a cell, with an apostrophe before text that a spreadsheet would run as a formula."""
    risky = isinstance(cell, str) and _FORMULA_START.match(cell) and not _NUMBER.fullmatch(cell)
    text = f"'{cell}" if risky else str(cell)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
