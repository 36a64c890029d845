"""Fitted models of any task: prediction, statistics, the file format and choosing from a front."""

from ._choice import choose_model
from ._effects import check_confidence
from ._estimation import Shrinkage
from ._files import read_model, read_models
from ._intervals import Errors
from ._making import ModelMaker, SampleFit
from ._model import Model, models_json
from ._profile import (
    counted_cells,
    is_clipped,
    level_weights,
    numbers_of,
    range_notice,
    share,
)
from ._record import ColumnProfile, Profile, Record, Statistics
from ._resampling import UNSTABLE, Resampling
from ._summary import information_criteria, readable
from ._task import Performance, Task, one_for_each_row
from ._wording import (
    bullets,
    count_text,
    estimate_text,
    number_text,
    pair_text,
    value_text,
)

__all__ = [
    "UNSTABLE",
    "ColumnProfile",
    "Errors",
    "Model",
    "ModelMaker",
    "Performance",
    "Profile",
    "Record",
    "Resampling",
    "SampleFit",
    "Shrinkage",
    "Statistics",
    "Task",
    "bullets",
    "check_confidence",
    "choose_model",
    "count_text",
    "counted_cells",
    "estimate_text",
    "information_criteria",
    "is_clipped",
    "level_weights",
    "models_json",
    "number_text",
    "numbers_of",
    "one_for_each_row",
    "pair_text",
    "range_notice",
    "read_model",
    "read_models",
    "readable",
    "share",
    "value_text",
]
