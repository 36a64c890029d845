"""What is predicted, and all that follows from that. Other code asks the task."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from ..export import Rule
from ..expression import Expression, Highest, Label, evaluate
from ..formula import Formula
from ..glm import Family
from ..tables import argument
from ..variables import Outcomes, Target, check_lengths, check_weights
from ._intervals import AmountErrors, CountErrors, Errors, Unseen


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
    has_classes
        Whether the target is a class, and not a number.
    has_event
        Whether it is one of two classes, so that a model has one ROC curve and a threshold.
    score_per_class
        Whether each class has a polynomial of its own. Other tasks have one in all.
    measure, chance
        The one of `measures` that ranks models, higher being better, and its value for a guess.
    worst
        A first objective that is worse than that of any fit.
    ratio
        What the exponential of a coefficient is called, if it means anything.
    log_link
        Whether the prediction is the exponential of the score.
    variance_power
        A number's variance is taken to grow like this power of its mean.
    baseline, baseline_title
        The plain regression that a formula is compared with, as tables and as sentences name it.
    notes
        What a reader should know about the coefficients.
    """

    kind: ClassVar[str]
    has_classes: ClassVar[bool] = False
    has_event: ClassVar[bool] = False
    score_per_class: ClassVar[bool] = False
    measure: ClassVar[str] = "auc"
    chance: ClassVar[float] = 0.5
    worst: ClassVar[float] = 0.0
    ratio: ClassVar[str | None] = None
    log_link: ClassVar[bool] = False
    variance_power: ClassVar[float] = 0
    baseline: ClassVar[str] = "logistic"
    baseline_title: ClassVar[str] = "logistic regression"
    notes: ClassVar[tuple[str, ...]] = ()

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

    def outcomes(self, y: Any, sample_weight: Any, rows: int, groups: Any = None) -> Outcomes:
        """Read the target, the weights and any groups of so many rows. A missing target is NaN."""
        weights, encoded = check_weights(sample_weight, rows), self.encode(y)
        check_lengths(rows, encoded)
        if groups is not None:
            groups = one_for_each_row(groups, rows, "groups").to_numpy()
            if absent := np.sum(pd.isna(groups) & ~np.isnan(encoded) & (weights > 0)):
                raise ValueError(f"Every row needs a group, but {absent:,} have none.")
        return Outcomes(encoded, weights, len(self.labels), groups=groups)

    def check_event(self, what: str) -> None:
        """Raise `ValueError` unless there are two classes, which `what` needs."""
        if not self.has_event:
            raise ValueError(f"{what} needs two classes, not a {self.kind} task.")

    def check_exposure(self) -> None:
        """Raise `ValueError` unless rows can have an exposure."""
        if not self.weight_is_exposure:
            needed = argument("family", "poisson")
            raise ValueError(f"{argument('exposure')} needs {needed}, not a {self.kind} task.")

    def observations(self, rows: Outcomes) -> np.ndarray:
        """Count the observations that each row stands for."""
        if not self.weight_is_exposure:
            return rows.weights
        return np.ones(len(rows.y)) if rows.copies is None else rows.copies

    def exposures(self, rows: Outcomes) -> np.ndarray:
        """Give the exposure of each of a row's observations, which is 1 where there is none."""
        unit = rows.weight_unit if self.weight_is_exposure else 1.0
        return rows.weights * unit / self.observations(rows)

    def counts(self, rows: Outcomes) -> np.ndarray | None:
        """Multiply rates by their exposures, if there are such and that gives whole numbers."""
        return None

    def events(self, rows: Outcomes) -> np.ndarray | None:
        """Give the `counts` if they say more than the rows do: if rare, or with exposures."""
        if (counts := self.counts(rows)) is None:
            return None
        is_rare = counts.sum() < self.observations(rows).sum()
        return counts if is_rare or (self.exposures(rows) != 1).any() else None

    def advice(self, rows: Outcomes, design: np.ndarray) -> list[str]:
        """Name another task, if that suits these rows and the `design` of some terms better."""
        return []

    # Fitting and measuring

    @abstractmethod
    def family(self, rows: Outcomes, solver: str = "newton") -> Family:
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

    def degrees_of_freedom(self, rows: float, terms: int) -> float:
        """Give those of Student's intervals. With infinitely many, the intervals are Wald's."""
        return math.inf

    def errors(
        self, rows: Outcomes, held_out: np.ndarray, fitted: np.ndarray, distinct: int
    ) -> Errors:
        """Learn a regression's errors from the scores that rows get without and with being seen.

        A row may be among them several times, and `distinct` says how many differ. An amount is
        taken to the power under which the family's variance is constant.
        """
        means = (self.predict(held_out), self.predict(fitted))
        y, held_out, fitted = np.array([rows.y, *means]) * self.exposures(rows)
        unseen = Unseen(y, held_out, fitted, self.observations(rows), distinct)
        if self.counts(rows) is not None:
            return CountErrors.of(unseen)
        return AmountErrors.of(unseen, power=1 - self.variance_power / 2)

    # From scores to predictions

    @property
    @abstractmethod
    def inverse_link(self) -> tuple[Expression, ...]:
        """For each score, its probability or its mean. NumPy and every export follow these."""

    def decision(self, cutoff: float) -> Expression:
        """Say how the predicted label or number follows from the scores."""
        return self.inverse_link[0]

    def expected(self, scores: np.ndarray) -> np.ndarray:
        """Turn scores of shape (scores, rows) into probabilities or means of the same shape."""
        return np.array(evaluate(self.inverse_link, scores))

    def predict(self, scores: np.ndarray, cutoff: float = 0.0) -> np.ndarray:
        """Turn scores into predictions, which are encoded like the target."""
        decision = self.decision(cutoff)
        (values,) = evaluate([decision], scores)
        if isinstance(decision, Highest):
            return np.array([self.labels.index(label) for label in decision.labels])[values]
        return values

    # Wording

    @property
    def subject(self) -> str:
        """What the target is called in a formula."""
        return self.name or ("class" if self.has_classes else "y")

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
    def link_note(self) -> str | None:
        """How predictions follow from the `left_sides`, if those do not say it themselves."""
        return None

    @property
    def effect_names(self) -> list[str]:
        """The columns of `Model.effects` that people are shown: an effect and its interval."""
        if self.ratio:
            return [self.ratio, f"{self.ratio}_lower", f"{self.ratio}_upper"]
        return ["effect", "lower", "upper"]

    @abstractmethod
    def score_title(self, index: int) -> str:
        """Name a score for an axis."""

    def printing_tolerance(self, measures: dict[str, float], spread: float) -> float:
        """Give the error that rounding may cause in a score with this standard deviation.

        A probability moves by at most half as much as the scores, and so by less than 0.01.
        """
        return 0.018

    def score_index(self, label: Label | None) -> int:
        """Find the position of a class's score, or of the only score."""
        if self.score_per_class != (label is not None):
            raise ValueError("A label is needed with three or more classes, and only then.")
        return int(self.encode([label])[0]) if self.score_per_class else 0

    @property
    def scored_labels(self) -> tuple[Label | None, ...]:
        """The `label` that selects each score."""
        return self.labels if self.score_per_class else (None,)

    def rule(self, formula: Formula, cutoff: float) -> Rule:
        """Gather what an export prints."""
        labels = self.labels[1:] if self.has_event else self.labels
        probabilities = dict(zip(labels, self.inverse_link, strict=False))
        return Rule(formula, self.subject, self.score_names, probabilities, self.decision(cutoff))


def one_for_each_row(labels: Any, rows: int, name: str) -> pd.Series:
    """Read an argument that labels the rows, by position."""
    values = np.asarray(labels, dtype=object)
    if values.shape not in ((rows,), (rows, 1)):
        raise ValueError(f"{name} needs one label for each of {rows} rows, not {values.shape}.")
    return pd.Series(values.ravel()).infer_objects()
