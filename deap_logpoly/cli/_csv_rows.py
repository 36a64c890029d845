"""Writing scored rows as CSV, in which users' text stays text."""

import re
from collections.abc import Iterable
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ._output import as_text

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
    texts = [str(as_text(value)) for value in values.tolist()]
    quoted = ['"' + t.replace('"', '""') + '"' if _NEEDS_QUOTES.search(t) else t for t in texts]
    return pa.array([*quoted, ""], pa.string()).take(codes % (len(quoted) + 1))
