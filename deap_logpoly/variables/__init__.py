"""What a table's columns mean, and the variables of a formula that are made from them."""

from ._target import Classes, Label, check_lengths, check_weights, read_classes, read_response
from ._training import TrainingSet, prepare
from ._transforms import Transforms
from ._variables import Level, Missing, Numeric, Variable, is_text, variable_values

__all__ = [
    "Classes",
    "Label",
    "Level",
    "Missing",
    "Numeric",
    "TrainingSet",
    "Transforms",
    "Variable",
    "check_lengths",
    "check_weights",
    "is_text",
    "prepare",
    "read_classes",
    "read_response",
    "variable_values",
]
