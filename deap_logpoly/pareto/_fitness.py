"""Fitnesses that carry the fit behind their values."""

from __future__ import annotations

import math
from collections.abc import Sequence
from operator import mul
from typing import Any, Protocol

import numpy as np
from deap import base

from ..polynomial import Polynomial
from ..roc import ROCCurve


class Fitted(Protocol):
    """What selection reads of a polynomial's fit. The search's `Candidate` describes the fields."""

    @property
    def polynomial(self) -> Polynomial: ...
    @property
    def performance(self) -> float: ...
    @property
    def criterion(self) -> float: ...
    @property
    def roc(self) -> Any: ...
    @property
    def rates(self) -> tuple[float, float]: ...


class Evaluation(tuple[float, float]):
    """The pair ``(performance, size)`` that ``toolbox.evaluate`` returns, with its fit attached.

    DEAP assigns it to ``fitness.values``, perhaps after a trip from another process.
    """

    fit: Fitted
    tolerance: float

    def __new__(cls, fit: Fitted, size: float, tolerance: float) -> Evaluation:
        self = super().__new__(cls, (fit.performance, size))
        self.fit, self.tolerance = fit, tolerance
        return self

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.fit, self[1], self.tolerance


class _CarryingFitness(base.Fitness):
    """Keeps the `Evaluation` that was assigned to `values`. The last objective is the size."""

    evaluation: Evaluation | None = None

    @property
    def values(self) -> tuple[float, ...]:
        """The objectives; assign what ``toolbox.evaluate`` returns."""
        return self.getValues()

    @values.setter
    def values(self, values: Sequence[float]) -> None:
        objectives = self._objectives(values)
        if len(objectives) != len(self.weights) or any(map(math.isnan, objectives)):
            raise ValueError(f"Expected {len(self.weights)} numbers and no NaN, not {values}.")
        self.wvalues = tuple(map(mul, objectives, self.weights))
        self.evaluation = values if isinstance(values, Evaluation) else None

    @values.deleter
    def values(self) -> None:
        self.wvalues, self.evaluation = (), None

    def _objectives(self, values: Sequence[float]) -> Sequence[float]:
        return values

    def __deepcopy__(self, memo: dict[int, Any]) -> _CarryingFitness:
        clone = object.__new__(type(self))
        clone.wvalues, clone.evaluation = self.wvalues, self.evaluation
        return clone


class ROCFitness(_CarryingFitness):
    """The whole ROC curve against size (Hunter, section 3.2). `values` is ``(auc, size)``.

    A dominates B when A is no larger, A's curve is worse at no sensitivity level or at under the
    tolerated share of them, and A is smaller or its table has the greater sum. Each such step
    lowers (size, -sum), so dominance has no cycles.

    A plain tuple, such as ``tools.DeltaPenalty`` assigns, leaves the fitness without a curve. It
    is then compared on its two values, dominates no fitness that has a curve, and stays out of
    the archive.
    """

    weights = (1.0, -1.0)

    @property
    def roc(self) -> ROCCurve | None:
        """The curve on the training rows, if the fitness has one."""
        return self.evaluation.fit.roc if self.evaluation else None

    def dominates(self, other: ROCFitness, obj: slice = slice(None)) -> bool:
        """Tell whether this fitness dominates `other`, on the objectives that `obj` selects."""
        mine, theirs = self.evaluation, other.evaluation
        if mine is None or theirs is None or obj.start or obj.stop is not None:
            return (mine is not None or theirs is None) and super().dominates(other, obj)
        if mine[1] > theirs[1]:
            return False
        curve, other_curve = mine.fit.roc, theirs.fit.roc
        assert curve is not None and other_curve is not None
        if mine[1] < theirs[1]:
            return curve.covers(other_curve, mine.tolerance)
        return curve.dominates(other_curve, mine.tolerance)

    def __eq__(self, other: object) -> bool:
        # sortNondominated merges equal fitnesses, and different curves can have one area.
        if not isinstance(other, ROCFitness) or self.wvalues != other.wvalues:
            return False
        curve, other_curve = self.roc, other.roc
        if curve is None or other_curve is None or curve is other_curve:
            return curve is other_curve
        return np.array_equal(curve.true_negatives, other_curve.true_negatives)

    def __hash__(self) -> int:
        return hash(self.wvalues)


class AUCFitness(_CarryingFitness):
    """Ordinary Pareto dominance on ``(auc, size)``, blind to the shape of the curve."""

    weights = (1.0, -1.0)


class ThresholdFitness(_CarryingFitness):
    """Pareto dominance on ``(sensitivity, specificity, size)`` at a probability of one half."""

    weights = (1.0, 1.0, -1.0)

    def _objectives(self, values: Sequence[float]) -> Sequence[float]:
        if isinstance(values, Evaluation):
            return (*values.fit.rates, values[1])
        # A tree over the caps gets the pair (0, size).
        return (values[0], *values) if len(values) == 2 else values


class ErrorFitness(_CarryingFitness):
    """Pareto dominance on a regression's ``(mean squared error, size)``."""

    weights = (-1.0, -1.0)


def fit_of(individual: Any) -> Fitted | None:
    """Return the fit that an individual's fitness carries, if there is one."""
    evaluation = getattr(individual.fitness, "evaluation", None)
    return evaluation.fit if evaluation else None
