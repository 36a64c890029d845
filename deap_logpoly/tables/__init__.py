"""Tables as users hand them over: their cells, their column names and their files."""

from ._cells import MISSING_MARKERS, Cells, essence, fold, numbers_in, read_numbers, read_text
from ._frame import MAX_COLUMNS, Schema, as_frame, find_column

__all__ = [
    "MAX_COLUMNS",
    "MISSING_MARKERS",
    "Cells",
    "Schema",
    "as_frame",
    "essence",
    "find_column",
    "fold",
    "numbers_in",
    "read_numbers",
    "read_text",
]
