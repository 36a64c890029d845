"""The plain data behind a model, and the `Task` that gives it a meaning."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ..expression import Label
from ..formula import Formula
from ..glm import Family
from ..variables import Outcomes, Target


class Verdict(NamedTuple):
    """A fit's first objective, its ROC curve, and its two rates at a probability of one half."""

    performance: float
    roc: Any = None
    rates: tuple[float, float] = (0.0, 0.0)


@dataclass(frozen=True)
class Task(Target, ABC):
    """A target, with the way to fit, judge and present its models. It is chosen once for a table.

    Attributes
    ----------
    kind
        Its name in files and on the command line.
    measure, chance
        The one of `measures` that ranks models, higher being better, and its value for a guess.
    worst
        A first objective that is worse than that of any fit.
    """

    kind: ClassVar[str]
    measure: ClassVar[str] = "auc"
    chance: ClassVar[float] = 0.5
    worst: ClassVar[float] = 0.0

    @classmethod
    @abstractmethod
    def read(cls, y: Any, positive: Label | None = None) -> Task:
        """Read the target's name and classes, or raise `ValueError` if it is of another kind."""

    @abstractmethod
    def family(self, rows: Outcomes, solver: str = "newton") -> Family:
        """Make the likelihood of some encoded rows."""

    @abstractmethod
    def judge(self, family: Family) -> Callable[[np.ndarray], Verdict]:
        """Make the function that gives a search its verdict on the scores of a fit."""

    @abstractmethod
    def measures(self, y: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> dict[str, float]:
        """Measure a model's scores, of shape (scores, rows), against an encoded target."""

    @abstractmethod
    def model(self, record: Record) -> Any:
        """Wrap a record in this task's kind of `Model`."""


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
    """

    rows: float
    counts: tuple[float, ...]
    deviance: float
    measures: dict[str, float]
    ridge: float
    standard_errors: tuple[tuple[float | None, ...], ...]
    searched: bool


@dataclass(frozen=True)
class Record:
    """All that a model consists of.

    Attributes
    ----------
    levels
        The known spellings of each text column in use, to tell when one is unseen.
    cautions
        Notices of leaks and near-copies, which a reviewer should see first.
    monotone
        The columns that the score must rise (1) or fall (-1) with, in a refit too.
    cutoff
        With two classes, the log-odds from which a row is an event.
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

    def __post_init__(self) -> None:
        errors, coefficients = self.statistics.standard_errors, self.formula.coefficients
        if list(map(len, errors)) != list(map(len, coefficients)):
            raise ValueError("There must be one standard error for each coefficient.")
