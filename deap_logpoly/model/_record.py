"""The plain data behind a model.

The model file holds every field of these classes, under its name. A new field needs a default,
which models from older files then have, and a type that JSON can hold.
"""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from ..formula import Formula
from ._profile import Profile
from ._resampling import Resampling
from ._task import Task


@dataclass(frozen=True)
class Statistics:
    """What the rows that gave the coefficients say about them.

    Attributes
    ----------
    counts
        The rows of each class.
    standard_errors
        Shaped like the coefficients. One that is unbounded, or held at 0, has None.
    searched
        Whether the same rows chose the terms.
    dispersion
        For counts and rates, how many times more they vary than Poisson counts would.
    """

    rows: Annotated[float, Field(gt=0)]
    counts: tuple[float, ...]
    deviance: float
    measures: dict[str, float]
    ridge: float
    standard_errors: tuple[tuple[float | None, ...], ...]
    searched: bool
    dispersion: float | None = None


@dataclass(frozen=True)
class Record:
    """All that a model consists of.

    Attributes
    ----------
    levels
        The known spellings of each text column in use, to tell when one is unseen.
    cautions
        What a reviewer should see first, such as leaks and near-copies.
    monotone
        The columns that the score must rise (1) or fall (-1) with, in a refit too.
    cutoff
        With two classes, the log-odds from which a row is an event.
    exposure
        The column that a command divided the target by.
    resampling
        What held-out rows said about the search, if it had folds.
    profile
        Aggregates of the training rows. Files before version 3 have none.
    """

    task: Task
    formula: Formula
    statistics: Statistics
    size: int
    criterion: float
    notices: tuple[str, ...]
    levels: dict[str, tuple[str, ...]]
    cautions: tuple[str, ...]
    monotone: dict[str, int]
    cutoff: float = 0.0
    cutoff_reason: str = "the default"
    exposure: str | None = None
    resampling: Resampling | None = None
    profile: Profile | None = None

    def __post_init__(self) -> None:
        errors, coefficients = self.statistics.standard_errors, self.formula.coefficients
        if len(coefficients) != len(self.task.score_names):
            raise ValueError("The coefficients do not go with the classes.")
        if list(map(len, errors)) != list(map(len, coefficients)):
            raise ValueError("There must be one standard error for each coefficient.")
        if self.profile and not self.profile.describes(self.formula):
            raise ValueError("The profile of the training rows does not go with the terms.")
