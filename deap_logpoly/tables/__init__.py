"""Tables as users hand them over: their cells, their column names and their files."""

from ._cells import (
    MISSING_MARKERS,
    Cells,
    describe_strays,
    matches,
    numbers_in,
    parse_numbers,
    read_numbers,
    read_text,
)
from ._frame import MAX_COLUMNS, Schema, as_frame, find_column, from_arrow
from ._spellings import BOOLEANS, essence, fold, values_of, widen

__all__ = [
    "BOOLEANS",
    "MAX_COLUMNS",
    "MISSING_MARKERS",
    "Cells",
    "Schema",
    "as_frame",
    "describe_strays",
    "essence",
    "find_column",
    "fold",
    "from_arrow",
    "matches",
    "numbers_in",
    "parse_numbers",
    "read_numbers",
    "read_text",
    "values_of",
    "widen",
]
