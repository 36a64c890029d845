"""How a search or a model does on rows that it has not seen.

Each task has its `Measures` in a file of its own.
"""

from typing import TYPE_CHECKING

import lazy_loader

from ._classes import against_the_rest, confusion
from ._comparison import CrossValidation
from ._measures import COVERAGE, ScoredRows, quantile_groups
from ._monitoring import Monitoring, monitor
from ._tasks import measures_for
from ._validation import Validation, validate, validate_rows
from ._verdict import model_cautions, verdicts

if TYPE_CHECKING:
    from ._cross_validation import Baseline, cross_validate_search
else:  # These search, and so load DEAP and scikit-learn. Judging a finished model needs neither.
    __getattr__, _, _ = lazy_loader.attach(
        __name__, submod_attrs={"_cross_validation": ["Baseline", "cross_validate_search"]}
    )
