"""The best individuals that a run evaluated, whatever its archive kept."""

import math
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from deap import base
from sklearn.metrics import r2_score

from ..evolution import TreeEvaluator
from ..roc import ROCCurve
from ..running import evaluator_of

CHANCE = {"auc": 0.5, "r2": 0.0}
"""The measures of models, each with its value for a constant."""


@dataclass(eq=False)
class Finding:
    """An individual, and a way to score it.

    Attributes
    ----------
    performance
        Measures it on given rows, or on the training rows if it is given none.
    fits
        The fits spent when it was first evaluated.
    fit_score, criterion
        A polynomial's performance on the searched rows, higher being better, and its criterion.
    """

    size: int
    performance: Callable[..., float]
    fits: int = 0
    terms: frozenset[Any] | None = None
    fit_score: float | None = None
    criterion: float = math.inf

    @cached_property
    def training(self) -> float:
        """The performance on all training rows."""
        return self.performance()

    def search_score(self) -> float:
        """Rank the findings of one size, without making a model where that can be avoided."""
        return self.training if self.fit_score is None else self.fit_score


class Findings:
    """Watches the evaluations of a toolbox, and keeps each different individual.

    Parameters
    ----------
    rows, measure
        The training rows ``(X, y)``, and the name of the measure, for a toolbox's ``predict``.
    fit_numbers
        Counts the fits from 1. The searches of one estimator share it.
    """

    def __init__(
        self, toolbox: base.Toolbox, rows: tuple[Any, Any], measure: str, fit_numbers: Iterator[int]
    ) -> None:
        self._toolbox, self._rows, self._measure = toolbox, rows, measure
        self._fit_numbers, self._found = fit_numbers, dict[Any, Finding]()
        self._evaluator: Any = evaluator_of(toolbox)
        self.has_models = isinstance(self._evaluator, TreeEvaluator) and hasattr(toolbox, "model")
        self.can_measure = self.has_models or hasattr(toolbox, "predict")
        if self.can_measure:
            toolbox.evaluator, self._evaluator.observer = self._evaluator, self._observe

    def leaders_at(self, milestones: list[int]) -> list[list[Finding]]:
        """For each number of fits, list those that beat all of their size or less in training."""
        found = [finding for finding in self._found.values() if finding.size]
        fronts: list[list[Finding]] = [[]]
        for fits in milestones:
            # A first population can pass the limit, and the last milestone stands for the run.
            so_far = [one for one in found if one.fits <= fits or fits == milestones[-1]]
            # The search may have seen only a sample of the rows, so all rows have the last word.
            candidates = fronts[-1] + _leaders(so_far, Finding.search_score, -math.inf)
            fronts.append(training_leaders(candidates, self._measure))
        return fronts[1:]

    def fits_to_find(self, true_columns: frozenset[str]) -> float:
        """Give the fits until the formula with the least criterion first had just these columns."""
        columns, least = getattr(self._toolbox, "columns", None), math.inf
        for one in self._found.values():
            if columns and one.terms is not None and one.criterion < least:
                least = one.criterion
                if {columns[index] for term in one.terms for index in term} == true_columns:
                    return one.fits
        return math.nan

    def _observe(self, key: Any, individual: Any) -> None:
        """Note an evaluation. The measuring waits until the run's clock has stopped."""
        if key in self._found:
            return
        toolbox, fits = self._toolbox, next(self._fit_numbers)
        if self.has_models:
            fit = self._evaluator.cache.fitted([key])[key]
            # Without a curve, the performance is an error.
            score = -fit.performance if fit.roc is None else fit.performance
            model = cache(partial(toolbox.model, key))

            def of_model(*rows: Any) -> float:
                return float(model().performance(*rows))

            self._found[key] = Finding(len(key), of_model, fits, key, score, fit.criterion)
        elif individual is not None:
            kept = toolbox.clone(individual)

            def of_predictions(*rows: Any) -> float:
                X, y = rows or self._rows
                return performance_of(toolbox.predict(kept, X), y, self._measure)

            self._found[key] = Finding(len(kept), of_predictions, fits)


def training_leaders(findings: list[Finding], measure: str) -> list[Finding]:
    """List those that beat a constant, and all of their size or less, on the training rows."""
    return _leaders(findings, lambda finding: finding.training, CHANCE[measure])


def _leaders(
    findings: list[Finding], score: Callable[[Finding], float], to_beat: float
) -> list[Finding]:
    leaders = []
    for finding in sorted(findings, key=lambda one: (one.size, -score(one))):
        if score(finding) > to_beat:
            leaders.append(finding)
            to_beat = score(finding)
    return leaders


def performance_of(predictions: Any, y: Any, measure: str) -> float:
    """Measure what a user's ``predict`` gave. Predictions that hold NaN are as good as chance."""
    y, predictions = np.asarray(y).ravel(), np.asarray(predictions, dtype=float).squeeze()
    if predictions.ndim == 0:  # A constant tree gives one number for all rows.
        predictions = np.full(len(y), predictions)
    known = pd.notna(y)
    labels = np.unique(y[known]) if measure == "auc" else np.empty(0)
    shapes = [(len(y), len(labels))] if len(labels) > 2 else [(len(y),), (len(y), len(labels))]
    if predictions.shape not in shapes:
        raise ValueError(
            f"toolbox.predict must give an array of shape {shapes[0]}, not {predictions.shape}."
        )
    y, predictions = y[known], predictions[known].clip(-sys.float_info.max, sys.float_info.max)
    if np.isnan(predictions).any():
        return CHANCE[measure]
    if measure != "auc":
        with np.errstate(over="ignore"):
            score = r2_score(y, predictions)
        return float(score) if math.isfinite(score) else -sys.float_info.max
    if predictions.ndim == 1:
        return ROCCurve.from_scores(y == labels[-1], predictions).auc
    curves = [ROCCurve.from_scores(y == label, predictions[:, i]) for i, label in enumerate(labels)]
    return float(np.mean([curve.auc for curve in curves]))
