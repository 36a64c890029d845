"""What a table's columns mean, and the variables of a formula that are made from them."""

from ._cells import MISSING_MARKERS, essence, fold, read_numbers, read_text
from ._frame import Schema, as_frame, find_column
from ._screening import MAX_COLUMNS
from ._target import Classes, Label, check_lengths, check_weights, read_classes, read_response
from ._training import TrainingSet, prepare
from ._transforms import Transforms
from ._variables import Level, Missing, Numeric, Variable, is_text, variable_values

__all__ = [
    "MAX_COLUMNS",
    "MISSING_MARKERS",
    "Classes",
    "Label",
    "Level",
    "Missing",
    "Numeric",
    "Schema",
    "TrainingSet",
    "Transforms",
    "Variable",
    "as_frame",
    "check_lengths",
    "check_weights",
    "essence",
    "find_column",
    "fold",
    "is_text",
    "prepare",
    "read_classes",
    "read_numbers",
    "read_response",
    "read_text",
    "variable_values",
]
