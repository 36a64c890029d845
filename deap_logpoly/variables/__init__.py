"""What a table's columns mean, and the variables of a formula that are made from them."""

from ._bends import Bend
from ._codes import Code
from ._column import Transforms
from ._contrasts import Contrast
from ._indicators import Level, LevelIndicator, Missing, Rank, check_order
from ._kinds import KINDS
from ._levels import Levels
from ._logarithm import Logarithm
from ._numeric import Numeric
from ._outcomes import Outcomes, in_order, quantiles, standardised
from ._powers import Power, floor_under
from ._products import degree_of, required_sign
from ._screening import is_key_name, may_be_row_number, read_column
from ._steps import Step
from ._table import FEWEST_PATTERNS, Declarations, Table, read_table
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
from ._training import SampleValues, TrainingSet, learn_variables
from ._variables import Complexity, Variable, read_cells, variable_values

__all__ = [
    "FEWEST_PATTERNS",
    "KINDS",
    "MAX_CLASSES",
    "Bend",
    "Code",
    "Complexity",
    "Contrast",
    "Declarations",
    "Level",
    "LevelIndicator",
    "Levels",
    "Logarithm",
    "Missing",
    "Numeric",
    "Outcomes",
    "Power",
    "Rank",
    "SampleValues",
    "Step",
    "Table",
    "Target",
    "TrainingSet",
    "Transforms",
    "Variable",
    "check_lengths",
    "check_order",
    "check_weights",
    "degree_of",
    "distinct_values",
    "find_classes",
    "floor_under",
    "in_order",
    "is_key_name",
    "learn_variables",
    "may_be_row_number",
    "quantiles",
    "read_cells",
    "read_classes",
    "read_column",
    "read_response",
    "read_table",
    "required_sign",
    "standardised",
    "variable_values",
]
