"""What is predicted, and all that follows from that. Other code asks the task."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field

from ..expression import Function, Label
from ..glm import Family, Fit
from ..tables import argument, as_frame
from ..terms import column_name
from ..training import (
    Rows,
    Target,
    WeightKind,
    check_lengths,
    check_weights,
    counts_or_sampling,
    one_for_each_row,
    with_units,
)
from ._intervals import Errors
from ._posterior import Posterior

_OPTIONS = {
    "event": "two classes",
    "class_weight": "classes",
    "monotone": "one prediction to follow, so not three or more classes",
    "interval": "one number to predict, so not three or more classes",
    "exposure": "the family 'poisson'",
}
"""What only some tasks take, with what each needs."""
EVENTS_PER_TERM = 10


@dataclass(frozen=True)
class Statistics:
    """The measures of a fit, and the errors of its coefficients.

    Attributes
    ----------
    counts
        The rows of each class.
    standard_errors
        Shaped like the coefficients. One that is unbounded, or held at 0, has None.
    freedom
        The degrees of freedom of each term's errors, with None for infinitely many.
    searched, posterior
        Whether the same rows chose the terms, and how the intervals allow for that.
    blanks
        The standard deviation that a blank cell of each column adds to a score.
    unexplained
        The variance that the columns without a term may add to a single score.
    dispersion
        Under a log link, a row's variance over the family's power of its mean.
    correlations
        For each score, those of its coefficients' estimates, below the diagonal and row by row.
        With the standard errors they are the covariance. One that is unknown is None.
    term_sizes
        A round bound on the size of the intercept's 1 and of each term in these rows, if known.
    strengths, spread
        The standard deviation of the sum of each column's terms, and that of the whole score.
    recalibrated
        Whether these rows gave only the intercept and a slope.
    out_of_range
        Notices about the values of those rows that were out of the earlier rows' range.
    groups, unit
        The number of units and what they are called, if each may have several rows.
    events
        The total of a target of counts, if that says more than the number of rows.
    errors
        How a new row's outcome differs from a regression's prediction.
    shrunk
        Whether the coefficients were fitted to a reference's predictions.
    """

    rows: Annotated[float, Field(gt=0)]
    counts: tuple[float, ...]
    deviance: float
    measures: dict[str, float]
    ridge: float
    standard_errors: tuple[tuple[float | None, ...], ...]
    freedom: tuple[float | None, ...]
    searched: bool
    correlations: tuple[tuple[float | None, ...], ...]
    term_sizes: tuple[float | None, ...]
    strengths: dict[str, float]
    spread: float = 0.0
    dispersion: float | None = None
    recalibrated: bool = False
    out_of_range: tuple[str, ...] = ()
    groups: Annotated[int, Field(ge=2)] | None = None
    events: float | None = None
    errors: Errors | None = None
    shrunk: bool = False
    unit: str = "groups"
    blanks: dict[str, float] = field(default_factory=dict)
    posterior: Posterior | None = None
    unexplained: Annotated[float, Field(ge=0)] = 0.0

    def correlation_matrix(self, score: int) -> np.ndarray:
        """Unfold the `correlations` of one score."""
        below = np.zeros((len(self.freedom),) * 2)
        below[np.tril_indices(len(below), -1)] = np.array(self.correlations[score], dtype=float)
        return below + below.T + np.eye(len(below))

    def criteria_text(self, deviance: float, parameters: int) -> str:
        """Add Akaike's and Schwarz's criteria to a list. They need a maximised likelihood."""
        if self.shrunk or self.ridge:
            return ""
        aic, bic = (deviance + price * parameters for price in (2, math.log(self.rows)))
        return f", AIC {aic:.2f}, BIC {bic:.2f}"


def check_confidence(confidence: float) -> None:
    """Raise `ValueError` unless this can be the level of an interval."""
    if not 0 < confidence < 1:
        raise ValueError(f"confidence must be between 0 and 1, not {confidence}.")


class Performance(NamedTuple):
    """A fit's first objective, its ROC curve, and its two rates at a probability of one half."""

    objective: float
    roc: Any = None
    rates: tuple[float, float] = (0.0, 0.0)


@dataclass(frozen=True)
class Task(Target, ABC):
    """A target, with the way to fit, measure and present its models. It is chosen once for a table.

    Attributes
    ----------
    kind
        Its name in files and in messages.
    measure, chance
        The one of `measures` that ranks models, higher being better, and its value for a guess.
    worst
        A first objective that is worse than that of any fit.
    ratio
        What the exponential of a coefficient is called, if it means anything.
    variance_power
        A number's variance is taken to grow like this power of its mean.
    baseline, baseline_title
        The plain regression that a formula is compared with, as tables and as sentences name it.
    notes, output_title
        What a reader should know about the coefficients, and what an `expected` value is called.
    options
        Those of the `_OPTIONS` that have a meaning for it.
    """

    kind: ClassVar[str]
    measure: ClassVar[str] = "auc"
    chance: ClassVar[float] = 0.5
    worst: ClassVar[float] = 0.0
    ratio: ClassVar[str | None] = None
    variance_power: ClassVar[float] = 0
    baseline: ClassVar[str] = "logistic"
    baseline_title: ClassVar[str] = "logistic regression"
    notes: ClassVar[tuple[str, ...]] = ()
    output_title: ClassVar[str] = "probability"
    options: ClassVar[tuple[str, ...]]

    @classmethod
    def kinds(cls) -> list[type[Task]]:
        """List this task and those that extend it."""
        extensions = [kind for task in cls.__subclasses__() for kind in task.kinds()]
        return [cls, *extensions] if "kind" in vars(cls) else extensions

    # Reading rows

    @classmethod
    @abstractmethod
    def read(cls, y: Any, positive: Label | None = None) -> Task:
        """Read the target's name and classes, or raise `ValueError` if it is of another kind."""

    def rows(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        weights_are: str | None = None,
        ignored: Sequence[Any] = (),
    ) -> Rows:
        """Read the `outcomes`, and decide once which rows are independent."""
        rows = self.outcomes(X, self.encode(y), sample_weight, groups, weights_are)
        return self.with_units(rows, weights_are, ignored)

    def with_units(self, rows: Rows, weights_are: str | None, ignored: Sequence[Any]) -> Rows:
        """Find the independent units of some rows, without a look at the `ignored` columns."""
        columns = list(as_frame(rows.X).columns) if ignored else []
        names = {column_name(column, columns) for column in ignored}
        return with_units(rows, names, are_cases=weights_are == "counts")

    def outcomes(
        self,
        X: Any,
        encoded: np.ndarray,
        sample_weight: Any = None,
        groups: Any = None,
        weights_are: Any = None,
    ) -> Rows:
        """Join a target with its weights and any groups, and decide what the weights mean."""
        index = (X if isinstance(X, pd.DataFrame) else as_frame(X)).index
        weights = check_weights(sample_weight, len(index))
        check_lengths(len(index), encoded)
        if weights_are == "exposures":
            self.check_option("exposure", argument("weights_are", weights_are))
        elif weights_are not in (None, "counts", "sampling", "copies"):
            raise ValueError(f"weights_are must be 'counts' or 'sampling', not {weights_are!r}.")
        if groups is not None:
            groups = one_for_each_row(groups, len(index), "groups").to_numpy()
            if absent := np.sum(pd.isna(groups) & ~np.isnan(encoded) & (weights > 0)):
                raise ValueError(f"Every row needs a group, but {absent:,} have none.")
        # An index of names could be people's, and a model would store it in a caution.
        numbers = index.to_numpy() if index.dtype.kind in "iu" else np.arange(len(index))
        rows = Rows(self, encoded, weights, X=X, groups=groups, numbers=numbers)
        kind: Any = "counts" if weights_are == "copies" else weights_are
        return replace(rows, weights_are=kind or self.weight_kind(rows))

    def weight_kind(self, rows: Rows) -> WeightKind:
        """Tell what the weights of some rows mean."""
        return counts_or_sampling(rows)

    def check_option(self, option: str, name: str) -> None:
        """Raise `ValueError` unless the task takes one of the `_OPTIONS`, given under a `name`."""
        if option not in self.options:
            raise ValueError(
                f"{name} has no meaning for {self}, which is a {self.kind} task. It needs "
                f"{_OPTIONS[option]}."
            )

    def events(self, rows: Rows) -> np.ndarray | None:
        """Give each row's count of events, if those say more than the number of rows does."""
        return None

    # Fitting and measuring

    @abstractmethod
    def family(self, rows: Rows, solver: str = "newton") -> Family:
        """Make the likelihood of some rows."""

    @abstractmethod
    def scorer(self, family: Family) -> Callable[[np.ndarray], Performance]:
        """Make the function that measures the scores of a fit for a search."""

    @abstractmethod
    def measures(self, y: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> dict[str, float]:
        """Measure a model's scores, of shape (scores, rows), against an encoded target."""

    @abstractmethod
    def model(self, record: Any) -> Any:
        """Wrap a `Record` in this task's kind of `Model`."""

    def errors(self, rows: Rows, scores: Callable[[], np.ndarray], distinct: int) -> Errors | None:
        """Learn a regression's errors from the `scores` that rows get without and with being seen.

        A row may be among them several times, and `distinct` says how many differ.
        """
        return None

    def dispersion(self, rows: Rows, family: Family, fit: Fit, parameters: int) -> float | None:
        """Give the dispersion that a model reports, if its family has one."""
        return None

    def effects(self, of_score: np.ndarray, of_mean: Callable[[], np.ndarray]) -> np.ndarray:
        """Choose the scale on which effects are given: the score's or the prediction's."""
        return of_score

    # From scores to predictions

    def expected(self, scores: np.ndarray) -> np.ndarray:
        """Turn scores of shape (scores, rows) into probabilities or means of the same shape."""
        return self.link.numpy(scores) if self.link else scores

    @abstractmethod
    def predict(self, scores: np.ndarray, cutoff: float = 0.0) -> np.ndarray:
        """Turn scores into predictions, which are encoded like the target."""

    def slopes(self, scores: np.ndarray) -> np.ndarray:
        """Give the change of a regression's `expected` values with their scores."""
        return np.ones_like(scores)

    def floor(self, rows: Rows, scores: np.ndarray) -> float:
        """Give the least score of a formula that has these scores in its training rows."""
        return -math.inf

    @property
    def link(self) -> Function | None:
        """Turns a single score into its probability or its mean, here and in every export."""
        return None

    @property
    def link_name(self) -> str:
        """What the score is of the prediction."""
        return "logit"

    @property
    def direction(self) -> int:
        """-1 if the prediction falls with the score, and else 1."""
        return 1

    @property
    def least_score(self) -> float:
        """The least score for which the `link` is defined."""
        return -math.inf

    def score_index(self, label: Label | None) -> int:
        """Find the position of a class's score, or of the only score."""
        if (label is None) != (None in self.scored_labels):
            raise ValueError("A label is needed with three or more classes, and only then.")
        return 0 if label is None else int(self.encode([label])[0])

    @property
    def scored_labels(self) -> tuple[Label | None, ...]:
        """The `label` that selects each score."""
        return (None,)

    def intercept_shifts(self, class_weights: np.ndarray) -> np.ndarray:
        """Give what weights for the classes add to the intercept of each score."""
        return np.diff(np.log(class_weights))

    # Wording

    @property
    def subject(self) -> str:
        """What the target is called in a formula."""
        return self.name or ("class" if self.labels else "y")

    @property
    @abstractmethod
    def description(self) -> str:
        """A sentence that tells how the target was understood."""

    @property
    @abstractmethod
    def score_names(self) -> tuple[str, ...]:
        """A short name for each score, which the link refers to."""

    @property
    def left_sides(self) -> tuple[str, ...]:
        """What each polynomial equals, in a formula that is printed without its link."""
        return self.score_names

    @property
    def wrapper(self) -> str:
        """The template in which a printed polynomial stands, on the right of its equation."""
        return "{}"

    @property
    def link_note(self) -> str | None:
        """How predictions follow from the `left_sides`, if those do not say it themselves."""
        return None

    @property
    def exponential(self) -> str | None:
        """What the exponential of the score is called, if a formula is also printed as that."""
        return None

    @abstractmethod
    def fit_text(self, found: Statistics, terms: int) -> str:
        """Give the counts of rows and the measures of a fit."""

    def decision_text(self, cutoff: float, reason: str, number: Callable[[float], str]) -> str:
        """Say how a label follows from the scores, if there is one to predict."""
        return ""

    def scarcity(self, found: Statistics, terms: int) -> list[str]:
        """Point out too few rows or events for the number of terms."""
        fewest, what = self._fewest(found)
        if fewest >= EVENTS_PER_TERM * terms:
            return []
        return [
            f"Too few {what}: {round(fewest, 1):,.10g} for {terms} terms, where about "
            f"{EVENTS_PER_TERM} for each term are advised. The coefficients are unstable, and "
            "training figures are optimistic."
        ]

    def crowding(self, found: Statistics, candidates: int) -> list[str]:
        """Point out too few rows or events for the number of columns that a search had."""
        fewest, what = self._fewest(found)
        caution = (
            f"Too few {what} for the search: {round(fewest, 1):,.10g} for {candidates:,} candidate "
            f"columns and levels, where about {EVENTS_PER_TERM} for each are advised. Other rows "
            "may give another formula."
        )
        return [caution] if fewest < EVENTS_PER_TERM * candidates / 2 else []

    def _fewest(self, found: Statistics) -> tuple[float, str]:
        return (found.rows, "rows") if found.events is None else (found.events, "events")

    @property
    def effect_names(self) -> list[str]:
        """The columns of `Model.effects` that people are shown: an effect and its interval."""
        if self.ratio:
            return [self.ratio, f"{self.ratio}_lower", f"{self.ratio}_upper"]
        return ["effect", "lower", "upper"]

    @abstractmethod
    def score_title(self, index: int) -> str:
        """Name a score for an axis."""

    def effect_title(self, index: int) -> str:
        """Name what an effect changes."""
        return self.score_title(index)

    def printing_tolerance(self, measures: dict[str, float], spread: float) -> float:
        """Give the error that rounding may cause in a score with this standard deviation.

        A probability moves by at most half as much as the scores, and so by less than 0.01.
        """
        return 0.018
