"""The plain data behind a model.

The model file holds every field of these classes, under its name. A new field needs a default,
which models from older files then have, and a type that JSON can hold.
"""

from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field

from ..formula import Formula
from ._intervals import Errors
from ._resampling import Resampling
from ._task import Task

Value = float | str | None
"""A number, a level, or None for a missing cell."""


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
        Under a log link, a row's variance over the family's power of its mean.
    correlations
        For each score, those of its coefficients' estimates, below the diagonal and row by row.
        With the standard errors they are the covariance. Files before version 3 have none.
    term_sizes
        A round bound on the size of the intercept's 1 and of each term, in these rows.
    strengths, spread
        The standard deviation of the sum of each column's terms, and that of the whole score.
    recalibrated
        Whether these rows gave only the intercept and a slope. The standard errors are then
        those of the earlier rows, times that slope.
    wild
        Notices about the values of those rows that were out of the earlier rows' range.
    groups
        The number of groups, if the standard errors are cluster-robust.
    events
        The total of a target of counts, if that says more than the number of rows.
    errors
        How a new row's outcome differs from a regression's prediction. It came with version 4.
    shrunk
        Whether the coefficients were fitted to a reference's predictions.
    """

    rows: Annotated[float, Field(gt=0)]
    counts: tuple[float, ...]
    deviance: float
    measures: dict[str, float]
    ridge: float
    standard_errors: tuple[tuple[float | None, ...], ...]
    searched: bool
    dispersion: float | None = None
    correlations: tuple[tuple[float, ...], ...] | None = None
    term_sizes: tuple[float, ...] = ()
    strengths: dict[str, float] = field(default_factory=dict)
    spread: float = 0.0
    recalibrated: bool = False
    wild: tuple[str, ...] = ()
    groups: Annotated[int, Field(ge=2)] | None = None
    events: float | None = None
    errors: Errors | None = None
    shrunk: bool = False


@dataclass(frozen=True)
class ColumnProfile:
    """One column of the training rows. Every share is of all rows, by weight.

    Attributes
    ----------
    typical
        The median, or the commonest level. It is None if no cell had a value.
    missing, clipped
        The shares of cells that are missing, and that some variable clips.
    levels
        The share of each of the commonest levels, from the largest. Rare ones are left out.
    singletons
        The share of cells whose level occurs only once. About as many new cells will have a level
        that training did not meet (Good, 1953).
    usual_range, below, above
        The 5th and 95th percentiles of a number, and the shares of cells beyond them.
    limits
        Its least and greatest value, rounded outwards. Files before version 4 have none.
    """

    typical: float | str | None
    missing: float
    clipped: float = 0.0
    levels: dict[str, float] = field(default_factory=dict)
    singletons: float = 0.0
    usual_range: tuple[float, float] | None = None
    below: float = 0.0
    above: float = 0.0
    limits: tuple[float, float] | None = None


@dataclass(frozen=True)
class Profile:
    """The columns that a formula uses, and the number of rows in which each term is not zero.

    Attributes
    ----------
    sample_size
        The number of rows, whatever their weights.
    term_events
        The events in those rows, where `Statistics.events` counts any.
    """

    columns: dict[str, ColumnProfile]
    term_rows: tuple[int, ...]
    sample_size: Annotated[int, Field(gt=0)]
    term_events: tuple[int, ...] = ()

    def describes(self, formula: Formula) -> bool:
        """Tell whether this has an entry for each of a formula's columns and terms."""
        same_columns = set(self.columns) == set(formula.columns)
        terms = len(formula.terms)
        return same_columns and len(self.term_rows) == terms and len(self.term_events) in (0, terms)


@dataclass(frozen=True)
class Change:
    """A column moves from `start` to `end` in every row. `terms` has each term's mean change."""

    column: str
    start: Value
    end: Value
    terms: tuple[float, ...]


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
    changes
        What the effects in the training rows follow from. Files before version 3 have none.
    required_terms
        The positions of the terms that an edit may not drop.
    text_columns, orders, special_values
        How training read its inputs, used or not, so that an edit reads them the same way.
    history, edited
        A sentence for each refit and recalibration, and whether any changed the terms.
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
    changes: tuple[Change, ...] | None = None
    required_terms: tuple[int, ...] = ()
    text_columns: tuple[str, ...] = ()
    orders: dict[str, tuple[str, ...]] = field(default_factory=dict)
    special_values: dict[str, tuple[float, ...]] = field(default_factory=dict)
    history: tuple[str, ...] = ()
    edited: bool = False

    def __post_init__(self) -> None:
        errors, coefficients = self.statistics.standard_errors, self.formula.coefficients
        if len(coefficients) != len(self.task.score_names):
            raise ValueError("The coefficients do not go with the classes.")
        if list(map(len, errors)) != list(map(len, coefficients)):
            raise ValueError("There must be one standard error for each coefficient.")
        if self.profile and not self.profile.describes(self.formula):
            raise ValueError("The profile of the training rows does not go with the terms.")
        count, correlations = len(self.formula.terms), self.statistics.correlations
        pairs = [count * (count + 1) // 2] * len(coefficients)
        if correlations is not None and list(map(len, correlations)) != pairs:
            raise ValueError("There must be one correlation for each pair of coefficients.")
        if len(self.statistics.term_sizes) not in (0, 1 + count):
            raise ValueError("There must be one size for each term.")
        if not set(self.required_terms) <= set(range(count)):
            raise ValueError("A required term is not among the terms.")
        for change in self.changes or ():
            if change.column not in self.formula.columns or len(change.terms) != count:
                raise ValueError("The stored effects do not go with the terms.")
