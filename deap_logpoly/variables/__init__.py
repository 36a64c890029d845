"""What a table's columns mean, and the variables of a formula that are made from them."""

from ._bends import Bend
from ._column import Transforms
from ._kinds import STAGES
from ._monotone import required_sign
from ._numeric import Numeric
from ._outcomes import Outcomes
from ._screening import is_key_name, read_column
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
from ._training import SampleValues, TrainingSet, prepare
from ._variables import Level, Missing, Variable, variable_values

__all__ = [
    "MAX_CLASSES",
    "STAGES",
    "Bend",
    "Level",
    "Missing",
    "Numeric",
    "Outcomes",
    "SampleValues",
    "Target",
    "TrainingSet",
    "Transforms",
    "Variable",
    "check_lengths",
    "check_weights",
    "distinct_values",
    "find_classes",
    "is_key_name",
    "prepare",
    "read_classes",
    "read_column",
    "read_response",
    "required_sign",
    "variable_values",
]
