"""Fitted models of any task: prediction, statistics, the file format and choosing from a front."""

from ._choice import choose_model
from ._editing import column_of
from ._effects import figure_text, value_text
from ._explanation import OLD_REFERENCE
from ._files import read_model, read_models
from ._making import ModelMaker, SampleFit
from ._model import Model, models_json
from ._profile import ColumnProfile, Profile, is_clipped, numbers_of, profile_of, share
from ._record import Record, Statistics
from ._resampling import UNSTABLE, Resampling
from ._summary import information_criteria, table_text, with_headings
from ._task import Performance, Task

__all__ = [
    "OLD_REFERENCE",
    "UNSTABLE",
    "ColumnProfile",
    "Model",
    "ModelMaker",
    "Performance",
    "Profile",
    "Record",
    "Resampling",
    "SampleFit",
    "Statistics",
    "Task",
    "choose_model",
    "column_of",
    "figure_text",
    "information_criteria",
    "is_clipped",
    "models_json",
    "numbers_of",
    "profile_of",
    "read_model",
    "read_models",
    "share",
    "table_text",
    "value_text",
    "with_headings",
]
