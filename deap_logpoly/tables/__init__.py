"""Tables as users hand them over: their cells, their column names and their files."""

from ._arguments import argument, arguments_spelt_by
from ._cells import (
    MISSING_MARKERS,
    Cells,
    describe_strays,
    matches,
    numbers_in,
    parse_numbers,
    read_numbers,
    read_text,
    stored_forms,
    without_marks,
)
from ._frame import MAX_COLUMNS, Schema, as_frame, find_column, from_arrow
from ._spellings import BOOLEANS, essence, fold, values_of, widen

__all__ = [
    "BOOLEANS",
    "MAX_COLUMNS",
    "MISSING_MARKERS",
    "Cells",
    "Schema",
    "argument",
    "arguments_spelt_by",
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
    "stored_forms",
    "values_of",
    "widen",
    "without_marks",
]
