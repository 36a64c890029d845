"""Tables as users hand them over: their cells, their column names and their files."""

from ._arguments import argument, arguments_spelt_by
from ._cells import (
    MISSING_MARKERS,
    Cells,
    NotNumbers,
    as_numbers,
    matches,
    not_numbers_error,
    numbers_in,
    parse_numbers,
    raise_together,
    read_numbers,
    read_text,
    stored_forms,
    without_marks,
)
from ._frame import MAX_COLUMNS, Schema, as_frame, find_column, from_arrow
from ._spellings import BOOLEANS, checksum, checksums, fold, normalised, values_of, widen
