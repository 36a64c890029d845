"""The training table: its target, its rows, and what each of its columns means."""

from ._column import Column, Transforms, column_notices, leak_notice
from ._levels import FEWEST_ROWS, MAX_LEVELS, Levels, check_order, spellings_of
from ._rows import (
    FEWEST_PATTERNS,
    Rows,
    WeightKind,
    counts_or_sampling,
    in_order,
    one_for_each_row,
    quantiles,
    standardised,
)
from ._screening import is_key_name, may_be_row_number, read_column
from ._table import Declarations, Table, read_table
from ._target import (
    MAX_CLASSES,
    Target,
    check_lengths,
    check_weights,
    distinct_values,
    find_classes,
    read_classes,
    read_response,
)
from ._units import autocorrelations, with_units
