"""The plain data behind a model.

The model file holds every field of these classes, under its name. So a new field needs a type that
JSON can hold, and a new version of the file.
"""

import json
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Annotated, Any

import numpy as np
from pydantic import ConfigDict, Field, PlainSerializer, PlainValidator, TypeAdapter

from ..export import Rule
from ..expression import Function
from ..formula import Formula
from ._resampling import Decision, Resampling
from ._task import Statistics, Task

Value = float | str | None
"""A number, a level, or None for a missing cell."""


@dataclass(frozen=True)
class Bins:
    """The `shares` of some numbers that lie under, between and over rising `edges`."""

    edges: tuple[float, ...]
    shares: tuple[float, ...]

    def __post_init__(self) -> None:
        if len(self.shares) != len(self.edges) + 1:
            raise ValueError("There must be one share for each bin.")


@dataclass(frozen=True)
class ColumnProfile:
    """One column of the training rows. A share is of all rows, by weight, or None if unknown.

    Attributes
    ----------
    typical
        The median, or the commonest level. It is None if there is none, or that level is rare.
    missing, clipped
        The shares of cells that are missing, and that some factor clips.
    levels
        The share of each of the commonest levels, from the largest. Rare ones are left out.
    singletons
        The share of cells whose level occurs only once. About as many new cells will have a level
        that training did not meet (Good, 1953).
    usual_range, below, above
        The 5th and 95th percentiles of a number, and the shares of cells beyond them.
    limits
        Its least and greatest value, rounded outwards.
    known_range
        The same without stray cells, for the rows that gave the formula its shape.
    deciles
        Those of its amounts.
    """

    typical: float | str | None
    missing: float | None
    clipped: float | None = 0.0
    levels: dict[str, float] = field(default_factory=dict)
    singletons: float | None = 0.0
    usual_range: tuple[float, float] | None = None
    below: float = 0.0
    above: float = 0.0
    limits: tuple[float, float] | None = None
    known_range: tuple[float, float] | None = None
    deciles: Bins | None = None

    @property
    def trusted(self) -> tuple[float, float] | None:
        """The range that new values are compared with. Older files have only the `limits`."""
        return self.known_range or self.limits


@dataclass(frozen=True)
class Profile:
    """The columns that a formula uses, and the number of rows in which each term is not zero.

    Attributes
    ----------
    sample_size
        The number of rows, whatever their weights.
    term_events
        The events in those rows, where `Statistics.events` counts any.
    scores
        The deciles of each score without its intercept, if they are known.
    """

    columns: dict[str, ColumnProfile]
    term_rows: tuple[int | None, ...]
    sample_size: Annotated[int, Field(gt=0)]
    term_events: tuple[int, ...] = ()
    scores: tuple[Bins, ...] = ()


@dataclass(frozen=True)
class Change:
    """A column moves from `start` to `end` in every row. `terms` has each term's mean change.

    Under a link without ratios, `of_mean` has the mean change of the prediction and its gradient.
    """

    column: str
    start: Value
    end: Value
    terms: tuple[float, ...]
    of_mean: tuple[float, ...] = ()


@dataclass(frozen=True)
class FittedFormula:
    """What one set of rows says about a formula.

    Attributes
    ----------
    profile, changes
        Aggregates of the rows, and what the effects in them follow from.
    cautions
        What a reviewer should see first, such as leaks and near-copies.
    lacks
        The parts that a stored model came without, as a message names them.
    """

    formula: Formula
    statistics: Statistics
    profile: Profile
    changes: tuple[Change, ...]
    criterion: float
    cautions: tuple[str, ...]
    lacks: tuple[str, ...]

    def __post_init__(self) -> None:
        formula, statistics, profile = self.formula, self.statistics, self.profile
        count, scores = len(formula.terms), len(formula.coefficients)
        pairs = count * (count + 1) // 2
        if list(map(len, statistics.standard_errors)) != [1 + count] * scores:
            raise ValueError("There must be one standard error for each coefficient.")
        if list(map(len, statistics.correlations)) != [pairs] * scores:
            raise ValueError("There must be one correlation for each pair of coefficients.")
        lengths = [len(statistics.term_sizes), len(statistics.freedom)]
        if posterior := statistics.posterior:
            lengths += [len(posterior.tries), *map(len, posterior.offsets)]
            lengths += [len(one.slopes) for one in posterior.linear_terms]
            rows = [row for one in posterior.linear_terms for row in (one.coefficients, one.errors)]
            if set(map(len, [posterior.offsets, *rows])) != {scores}:
                raise ValueError("The allowance for the search does not go with the scores.")
        if set(lengths) != {1 + count}:
            raise ValueError("There must be one size for each term, and one of each other figure.")
        counts = {len(profile.term_rows), len(profile.term_events) or count}
        if set(profile.columns) != set(formula.columns) or counts != {count}:
            raise ValueError("The profile of the training rows does not go with the terms.")
        if any(c.column not in formula.columns or len(c.terms) != count for c in self.changes):
            raise ValueError("The stored effects do not go with the terms.")


def _stored_task(task: Task) -> dict[str, Any]:
    return {"kind": task.kind} | {one.name: getattr(task, one.name) for one in fields(task)}


def _read_task(stored: Any, info: Any) -> Task:
    if stored["kind"] not in info.context["task"]:
        raise ValueError(f"there is no task {stored['kind']!r}")
    return _adapter(info.context["task"][stored["kind"]]).validate_json(
        json.dumps(stored), strict=True
    )


@cache
def _adapter(kind: type[Task]) -> TypeAdapter[Task]:
    return TypeAdapter(kind)


@dataclass(frozen=True)
class Record(FittedFormula):
    """All that a model consists of.

    Attributes
    ----------
    levels
        Checksums of the spellings of each text column in use, to tell when one is unseen.
    monotone
        The columns that the score must rise (1) or fall (-1) with, in a refit too.
    cutoff
        With two classes, the log-odds from which a row is an event.
    exposure
        The column that a command divided the target by.
    decision, resampling
        What an estimator chose, and what held-out rows said about its search, if it had folds.
    candidates
        The columns that the search could choose from.
    class_weights
        The weight of each class, if any were given.
    required_terms
        The positions of the terms that an edit may not drop.
    text_columns, orders, special_values
        How training read its inputs, used or not, so that an edit reads them the same way.
    functions
        A user's own, which an edit may name. No file holds them.
    history, edited
        A sentence for each refit and recalibration, and whether any changed the terms.
    """

    __pydantic_config__ = ConfigDict(allow_inf_nan=False, extra="forbid")

    task: Annotated[Task, PlainValidator(_read_task), PlainSerializer(_stored_task)]
    size: int
    notices: tuple[str, ...]
    levels: dict[str, tuple[int, ...]]
    monotone: dict[str, int]
    cutoff: float = 0.0
    cutoff_reason: str = "the default"
    exposure: str | None = None
    decision: Decision | None = None
    resampling: Resampling | None = None
    candidates: tuple[str, ...] = ()
    class_weights: tuple[float, ...] = ()
    required_terms: tuple[int, ...] = ()
    text_columns: tuple[str, ...] = ()
    orders: dict[str, tuple[str, ...]] = field(default_factory=dict)
    special_values: dict[str, tuple[float, ...]] = field(default_factory=dict)
    functions: Annotated[Any, Field(exclude=True)] = field(default=(), compare=False)
    history: tuple[str, ...] = ()
    edited: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.formula.floor < self.task.least_score:
            raise ValueError("The link lacks the floor of its score.")
        # A file is never the source of a function.
        if not all(isinstance(function, Function) for function in self.functions):
            raise ValueError("A file cannot hold functions.")
        if len(self.formula.coefficients) != len(self.task.score_names):
            raise ValueError("The coefficients do not go with the classes.")
        if not set(self.required_terms) <= set(range(len(self.formula.terms))):
            raise ValueError("A required term is not among the terms.")

    @property
    def rule(self) -> Rule:
        """What an export prints."""
        task = self.task
        return Rule(
            self.formula, task.subject, task.score_names, task.link, task.labels, self.cutoff
        )

    @property
    def reference(self) -> str:
        """What to call the row from which contributions are measured."""
        return "reference" if "typical row" in self.lacks else "typical"

    def require(self, part: str) -> None:
        """Raise `ValueError` if the model was stored without a part."""
        if part in self.lacks:
            raise ValueError(f"This model was stored without its {part}. refit adds them.")

    def outputs(self, X: Any) -> dict[str, np.ndarray]:
        """Compute the columns that the predict command and the SQL export add to a table."""
        scores, task = self.formula.scores(X), self.task
        prediction = task.decode(task.predict(scores, self.cutoff))
        return dict(zip(self.rule.outputs[:-1], task.expected(scores), strict=False)) | {
            "prediction": prediction
        }
