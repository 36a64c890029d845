"""The best individuals that a run evaluated, whatever its archive kept."""

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from deap import base
from sklearn.metrics import r2_score

from ..evolution import evaluator_of, genes_text
from ..roc import ROCCurve


@dataclass(frozen=True)
class Scale:
    """The name of a measure of models, and its value for a constant."""

    measure: str
    chance: float


AUC, R2 = Scale("auc", 0.5), Scale("r2", 0.0)


@dataclass(eq=False)
class Finding:
    """An individual, the fits spent when it was first evaluated, and a way to score it.

    Attributes
    ----------
    search_score
        Ranks the findings of one size; higher is better.
    performance
        Measures it on given rows, or on the training rows if it is given none.
    """

    fits: int
    size: int
    search_score: Callable[[], float]
    performance: Callable[..., float]
    terms: frozenset[Any] | None = None

    @cached_property
    def training(self) -> float:
        """The performance on all training rows."""
        return self.performance()


class Findings:
    """Watches the evaluations of a run, and keeps each different individual."""

    def __init__(self, toolbox: base.Toolbox, scale: Scale, X: Any, y: Any) -> None:
        self._toolbox, self._scale, self._rows = toolbox, scale, (X, y)
        self._evaluator = evaluator_of(toolbox) if hasattr(toolbox, "model") else None
        self._found: dict[Any, Finding] = {}

    @property
    def can_measure(self) -> bool:
        """Whether the toolbox has polynomial models or a ``predict``."""
        return self._evaluator is not None or hasattr(self._toolbox, "predict")

    def observe(self, individual: Any, values: Any, fits: int) -> None:
        """Note an evaluation. The measuring waits until the run's clock has stopped."""
        if self._evaluator:
            polynomial = self._evaluator.read(individual)
            if polynomial and polynomial not in self._found:
                self._found[polynomial] = self._of_polynomial(list(individual), polynomial, fits)
        elif self.can_measure and (key := genes_text(individual)) not in self._found:
            self._found[key] = self._of_predictor(self._toolbox.clone(individual), fits)

    def leaders_at(self, milestones: list[int]) -> list[list[Finding]]:
        """For each number of fits, list those that beat all of their size or less in training."""
        scores = {finding: finding.search_score() for finding in self._found.values()}
        fronts: list[list[Finding]] = [[]]
        for fits in milestones:
            # A first population can pass the limit, and the last milestone stands for the run.
            so_far = [one for one in scores if one.fits <= fits or fits == milestones[-1]]
            # The search may have seen only a sample of the rows, so all rows have the last word.
            candidates = fronts[-1] + _leaders(so_far, scores.__getitem__)
            fronts.append(_leaders(candidates, lambda finding: finding.training))
        return fronts[1:]

    def _of_polynomial(self, tree: list[Any], polynomial: Any, fits: int) -> Finding:
        assert self._evaluator is not None
        fitted = self._evaluator.cache.fitted([polynomial])[polynomial]
        # Without a curve, the performance is an error.
        score = -fitted.performance if fitted.roc is None else fitted.performance

        def performance(*rows: Any) -> float:
            return float(self._toolbox.model(tree).performance(*rows))

        return Finding(fits, len(polynomial), lambda: score, performance, polynomial)

    def _of_predictor(self, individual: Any, fits: int) -> Finding:
        def performance(*rows: Any) -> float:
            X, y = rows or self._rows
            return performance_of(self._toolbox.predict(individual, X), y, self._scale)

        return Finding(fits, len(individual), performance, performance)


def _leaders(findings: list[Finding], score: Callable[[Finding], float]) -> list[Finding]:
    leaders: list[Finding] = []
    for finding in sorted(findings, key=lambda one: (one.size, -score(one))):
        if not leaders or score(finding) > score(leaders[-1]):
            leaders.append(finding)
    return leaders


def performance_of(predictions: Any, y: Any, scale: Scale) -> float:
    """Measure what a user's ``predict`` gave. Predictions that hold NaN are as good as chance."""
    y, predictions = np.asarray(y).ravel(), np.asarray(predictions, dtype=float).squeeze()
    if predictions.ndim == 0:  # A constant tree gives one number for all rows.
        predictions = np.full(len(y), predictions)
    known = pd.notna(y)
    labels = np.unique(y[known]) if scale == AUC else np.empty(0)
    shapes = [(len(y), len(labels))] if len(labels) > 2 else [(len(y),), (len(y), len(labels))]
    if predictions.shape not in shapes:
        raise ValueError(
            f"toolbox.predict must give an array of shape {shapes[0]}, not {predictions.shape}."
        )
    y, predictions = y[known], predictions[known].clip(-sys.float_info.max, sys.float_info.max)
    if np.isnan(predictions).any():
        return scale.chance
    if scale != AUC:
        with np.errstate(over="ignore"):
            score = r2_score(y, predictions)
        return float(score) if math.isfinite(score) else -sys.float_info.max
    if predictions.ndim == 1:
        return ROCCurve.from_scores(y == labels[-1], predictions).auc
    curves = [ROCCurve.from_scores(y == label, predictions[:, i]) for i, label in enumerate(labels)]
    return float(np.mean([curve.auc for curve in curves]))
