"""Fitted models of any task: prediction, statistics, the file format and choosing from a front."""

from ._confidence import ends, interval_table, row_intervals, with_linear_terms
from ._estimation import Shrinkage
from ._intervals import AmountErrors, CountErrors, Errors, Unseen
from ._layout import short_text
from ._making import ModelMaker, SampleFit
from ._messages import fit_notes, messages
from ._model import (
    Model,
    check_front,
    choose_model,
    models_json,
    read_models,
    record_of,
    with_exposure,
)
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
from ._record import Bins, ColumnProfile, FittedFormula, Profile, Record
from ._refitting import are_training_rows
from ._resampling import UNSTABLE, Decision, Resampling
from ._summary import EFFECTS_LEGEND, leading_effects, readable, statistics_text
from ._task import EVENTS_PER_TERM, Performance, Statistics, Task, check_confidence
from ._wording import (
    bullets,
    count_text,
    estimate_text,
    number_text,
    pair_text,
    sections,
    value_text,
)
