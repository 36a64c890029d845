"""Fitnesses that carry the fit behind their values."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable, Sequence
from operator import lt, mul
from typing import TYPE_CHECKING, Any

import numpy as np
from deap import base
from numpy.typing import ArrayLike

from ..roc import ROCCurve

if TYPE_CHECKING:
    from ..search import Candidate

_PAPER_TOLERANCE = 0.05


class Evaluation(tuple[float, ...]):
    """The tuple ``(performance, size, *more)``, with any ROC curve and polynomial's fit attached.

    DEAP assigns it to ``fitness.values``, perhaps after a trip from another process. Adding a
    tuple appends further objectives, and keeps what is attached.
    """

    roc: Any
    tolerance: float
    fit: Candidate | None

    def __new__(
        cls, objectives: Iterable[float], roc: Any, tolerance: float, fit: Candidate | None = None
    ) -> Evaluation:
        self = super().__new__(cls, objectives)
        self.roc, self.tolerance, self.fit = roc, tolerance, fit
        return self

    def __add__(self, more: tuple[Any, ...]) -> Evaluation:
        return Evaluation((*self, *more), self.roc, self.tolerance, self.fit)

    def __reduce__(self) -> tuple[Any, ...]:
        return Evaluation, (tuple(self), self.roc, self.tolerance, self.fit)


def roc_values(
    y: ArrayLike,
    scores: ArrayLike,
    size: float,
    *more: float,
    sample_weight: ArrayLike | None = None,
) -> tuple[float, ...]:
    """Return ``(auc, size, *more)`` with the ROC curve attached, for your own ``evaluate``.

    Assigned to a `ROCFitness`, it gives any classifier ROC dominance, with the paper's tolerance
    of 5% of the sensitivity levels.

    Parameters
    ----------
    y : array of shape (rows,)
        1 or True for a positive row, and 0 or False for a negative one.
    scores : array of shape (rows,)
        Higher means more likely positive. One number, as a constant tree gives, stands for all
        rows. An infinite score ranks first or last, and NaN is an error.
    size
        The complexity of the classifier, such as ``len(tree)``.
    *more
        Further objectives. They need a fitness with as many further weights, such as
        ``creator.create("Fitness3", ROCFitness, weights=(1, -1, -1))``.
    sample_weight
        A weight counts as that many copies of its row.

    Examples
    --------
    >>> values = lp.roc_values([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.9], 3)
    >>> values, values.roc
    ((0.75, 3), <ROCCurve auc=0.7500>)
    """
    finite = np.asarray(scores, dtype=float).clip(-sys.float_info.max, sys.float_info.max)
    roc = ROCCurve.from_scores(
        y, finite if finite.ndim else np.full(np.shape(y), finite), sample_weight
    )
    return Evaluation((roc.auc, size, *more), roc, _PAPER_TOLERANCE)


class _CarryingFitness(base.Fitness):
    """Keeps the `Evaluation` that was assigned to it, and so its curve and fit."""

    evaluation: Evaluation | None = None

    def setValues(self, values: Sequence[float]) -> None:
        """Take what ``toolbox.evaluate`` returned."""
        evaluation = values if isinstance(values, Evaluation) else None
        if evaluation and (evaluation.roc is not None) != (self.weights[0] > 0):
            raise ValueError(
                f"{type(self).__name__} does not suit these values: an AUC must be maximised, as "
                "by ROCFitness, and a regression's error minimised, as by ErrorFitness."
            )
        objectives = self._objectives(values)
        if len(objectives) != len(self.weights) or any(map(math.isnan, objectives)):
            raise ValueError(f"Expected {len(self.weights)} numbers and no NaN, not {values}.")
        self.wvalues, self.evaluation = tuple(map(mul, objectives, self.weights)), evaluation

    def delValues(self) -> None:
        """Forget the values, and all that they carried."""
        self.wvalues, self.evaluation = (), None

    values = property(base.Fitness.getValues, setValues, delValues, "The objectives.")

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
    lowers (size, -sum), so dominance has no cycles. In a subclass with more weights, each further
    objective counts as the size does.

    A plain tuple, such as ``tools.DeltaPenalty`` assigns, leaves the fitness without a curve. It
    is then compared on its values, dominates no fitness that has a curve, and stays out of
    the archive.
    """

    weights = (1.0, -1.0)

    @property
    def roc(self) -> ROCCurve | None:
        """The curve on the training rows, if the fitness has one."""
        return self.evaluation.roc if self.evaluation else None

    def dominates(self, other: ROCFitness, obj: slice = slice(None)) -> bool:
        """Tell whether this fitness dominates `other`, on the objectives that `obj` selects."""
        mine, theirs = self.evaluation, other.evaluation
        if mine is None or theirs is None or obj.start or obj.stop is not None:
            return (mine is not None or theirs is None) and super().dominates(other, obj)
        if self.wvalues[1] < other.wvalues[1]:  # Half of all calls end here, at little cost.
            return False
        if mine is theirs:  # A population holds many copies.
            return False
        rest, other_rest = self.wvalues[1:], other.wvalues[1:]
        if rest == other_rest:
            return mine.roc.dominates(theirs.roc, mine.tolerance)
        return not any(map(lt, rest, other_rest)) and mine.roc.covers(theirs.roc, mine.tolerance)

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
            if values.fit is None:
                raise ValueError("roc_values knows no threshold. Use ROCFitness or AUCFitness.")
            return (*values.fit.rates, *values[1:])
        # A tree over the caps gets the pair (0, size).
        return (values[0], *values) if len(values) == 2 else values


class ErrorFitness(_CarryingFitness):
    """Pareto dominance on a regression's ``(mean squared error, size)``."""

    weights = (-1.0, -1.0)


def keeps_values(fitness: base.Fitness | None) -> bool:
    """Tell whether a fitness is of a class that keeps the curve and fit behind its numbers."""
    return isinstance(fitness, _CarryingFitness)


def evaluation_of(individual: Any) -> Evaluation | None:
    """Return the `Evaluation` that an individual's fitness keeps, if it keeps any."""
    return getattr(individual.fitness, "evaluation", None)


def fit_of(individual: Any) -> Candidate | None:
    """Return the fit that an individual's fitness carries, if there is one."""
    evaluation = getattr(individual.fitness, "evaluation", None)
    return evaluation.fit if evaluation else None


def size_of(individual: Any) -> float:
    """Return the size. In a fitness that is not ours, the last of several objectives is taken."""
    fitness = individual.fitness
    if evaluation := getattr(fitness, "evaluation", None):
        return evaluation[1]
    return -fitness.wvalues[-1] / abs(fitness.weights[-1] or 1) if fitness.wvalues[1:] else 0


def further_objectives(individual: Any) -> tuple[float, ...]:
    """Return the weighted objectives that are neither the performance nor the size."""
    fitness = individual.fitness
    if isinstance(fitness, ThresholdFitness):
        return fitness.wvalues[3:]
    return fitness.wvalues[2:] if isinstance(fitness, _CarryingFitness) else fitness.wvalues[1:-1]


def is_dominated(fitness: base.Fitness, rivals: Iterable[base.Fitness]) -> bool:
    """Tell whether any of the rivals dominates `fitness`."""
    for rival in rivals:  # noqa: SIM110 (the hottest loop of a run, and any() is slower)
        if rival.dominates(fitness):
            return True
    return False
