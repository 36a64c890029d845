"""Fitted models of any task: prediction, statistics, the file format and choosing from a front."""

from ._intervals import AmountErrors, CountErrors, Errors, Unseen
from ._making import ModelMaker, SampleFit, Shrinkage
from ._messages import fit_notes, messages
from ._model import Model, choose_model, models_json, read_models, record_of, with_exposure
from ._profile import (
    counted_cells,
    is_clipped,
    level_weights,
    numbers_of,
    out_of_range,
    range_notice,
    range_notices,
    share,
    unseen_levels,
)
from ._record import ColumnProfile, FittedFormula, Profile, Record
from ._resampling import UNSTABLE, Resampling
from ._summary import readable, summary
from ._task import (
    EVENTS_PER_TERM,
    Performance,
    Statistics,
    Task,
    check_confidence,
    information_criteria,
)
from ._wording import bullets, count_text, estimate_text, number_text, pair_text, value_text

__all__ = [
    "EVENTS_PER_TERM",
    "UNSTABLE",
    "AmountErrors",
    "ColumnProfile",
    "CountErrors",
    "Errors",
    "FittedFormula",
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
    "Unseen",
    "bullets",
    "check_confidence",
    "choose_model",
    "count_text",
    "counted_cells",
    "estimate_text",
    "fit_notes",
    "information_criteria",
    "is_clipped",
    "level_weights",
    "messages",
    "models_json",
    "number_text",
    "numbers_of",
    "out_of_range",
    "pair_text",
    "range_notice",
    "range_notices",
    "read_models",
    "readable",
    "record_of",
    "share",
    "summary",
    "unseen_levels",
    "value_text",
    "with_exposure",
]
