"""How a search or a model does on rows that it has not seen.

Each task has its `Measures` in a file of its own.
"""

from typing import TYPE_CHECKING

import lazy_loader

from ._comparison import CrossValidation
from ._multiclass import against_the_rest, confusion
from ._rows import Rows
from ._sample import Sample, quantile_groups
from ._tasks import measures_for
from ._validation import Validation, sample_of, validate, validate_rows
from ._verdict import model_cautions, verdicts
from ._wording import bullets, count_text, estimate_text, number_text

if TYPE_CHECKING:
    from ._baseline import Baseline
    from ._cross_validation import cross_validate_search, folds_of
else:  # These search, and so load DEAP and scikit-learn. Judging a finished model needs neither.
    __getattr__, _, _ = lazy_loader.attach(
        __name__,
        submod_attrs={
            "_baseline": ["Baseline"],
            "_cross_validation": ["cross_validate_search", "folds_of"],
        },
    )

__all__ = [
    "Baseline",
    "CrossValidation",
    "Rows",
    "Sample",
    "Validation",
    "against_the_rest",
    "bullets",
    "confusion",
    "count_text",
    "cross_validate_search",
    "estimate_text",
    "folds_of",
    "measures_for",
    "model_cautions",
    "number_text",
    "quantile_groups",
    "sample_of",
    "validate",
    "validate_rows",
    "verdicts",
]
