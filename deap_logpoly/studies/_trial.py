"""One run of a study, and what is measured of it."""

import math
import sys
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations, count
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from deap import base, tools
from sklearn.base import clone
from sklearn.model_selection import train_test_split

from ..estimators import SearchEstimator
from ..model import choose_model, record_of
from ..running import Deadline, Result, borrowed_generators, evolve, plan_for, seed_generation
from ._findings import CHANCE, Finding, Findings, performance_of, training_leaders
from ._store import Key

Measure = Callable[[Any, Any, Any], float]

_FEWEST_FITS_PER_GENERATION = 0.05
"""As a share of the population. A search that slows to this has run out of new individuals."""
_MILESTONES = 10


class StudyTable(NamedTuple):
    """The rows of a study, and the columns of their law if that is known."""

    X: Any
    y: Any
    true_columns: frozenset[str] | None


@dataclass(frozen=True)
class StudyDesign:
    """What all runs of a study share. `compare` describes the fields."""

    max_fits: int | None
    max_time: float | None
    budgets: list[int]
    train_size: float
    split_seed: int | None
    measures: Mapping[str, Measure]
    stats: tools.Statistics | None

    @property
    def milestones(self) -> list[int]:
        """The numbers of fits at which progress is measured."""
        if self.max_fits is None:
            return []
        steps = range(1, _MILESTONES + 1)
        return sorted({math.ceil(self.max_fits * step / _MILESTONES) for step in steps})

    @property
    def statistics(self) -> dict[str, tuple[str | None, str]]:
        """The chapter and the field of each of the `stats`, by the name of its columns."""
        if isinstance(self.stats, tools.MultiStatistics):
            fields = [(name, field) for name, part in self.stats.items() for field in part.fields]
            return {f"{chapter}_{field}": (chapter, field) for chapter, field in fields}
        return {field: (None, field) for field in getattr(self.stats, "fields", ())}

    def deadline(self) -> Deadline:
        """Start the clock of a run. It counts only this thread's CPU time."""
        return Deadline(time.thread_time(), self.max_time or math.inf, time.thread_time)

    def columns(self, measures: Sequence[str], has_true_columns: bool) -> list[str]:
        """Name the standard columns, for tasks that are judged by these `measures`."""
        quality = ["hypervolume", *(f"{name}_at_{k}" for name in measures for k in self.budgets)]
        return [
            *("algorithm", "fits", "generations", "seconds", "score", "terms"),
            *(("false_columns", "missed_columns", "fits_to_find") if has_true_columns else ()),
            *(*quality, "diversity"),
            *(f"train_{name}" for name in quality),
            *(f"progress_at_{fits}" for fits in self.milestones),
        ]

    def split(self, table: StudyTable, seed: int, stratified: bool) -> list[Any]:
        """Return ``X, X_test, y, y_test`` for the run with this seed."""
        return train_test_split(
            table.X,
            table.y,
            train_size=self.train_size,
            stratify=table.y if stratified else None,
            random_state=seed if self.split_seed is None else self.split_seed,
        )


def is_estimator(variant: Any) -> bool:
    """Tell a scikit-learn estimator from a function that makes a toolbox."""
    return hasattr(variant, "fit") and hasattr(variant, "get_params")


@dataclass(eq=False)
class Trial:
    """One variant on one table with one seed. Its models are judged by `measure`."""

    key: Key
    variant: Any
    table: StudyTable
    measure: str
    design: StudyDesign

    def run(self) -> tuple[dict[str, Any], list[tuple[type[Warning], str]]]:
        """Return the run's row, and its warnings, which a worker could not show."""
        seed = self.key[-1]
        X, X_test, y, y_test = self.design.split(self.table, seed, self.measure == "auc")
        run = self._run_estimator if is_estimator(self.variant) else self._run_toolbox
        with borrowed_generators(), warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("default", UserWarning)
            seed_generation(seed, -1)  # A variant or a measure may draw random numbers too.
            row, result = run(seed, (X, y), (X_test, y_test))
            for name, measure in self.design.measures.items():
                try:
                    row[name] = float(measure(result, X_test, y_test))
                except AttributeError as problem:
                    if isinstance(result, Result):
                        raise
                    warnings.warn(f"The measure {name!r} is NaN, as {problem}.", stacklevel=1)
        return {"score": math.nan} | row, [(one.category, str(one.message)) for one in caught]

    def _run_toolbox(self, seed: int, training: Any, test: Any) -> tuple[dict[str, Any], Any]:
        design, deadline = self.design, self.design.deadline()
        toolbox = self.variant(*training)
        plan = plan_for(toolbox)
        fewest_fits = _FEWEST_FITS_PER_GENERATION * plan.population_size
        findings = Findings(toolbox, training, self.measure, count(1))
        result = evolve(
            toolbox,
            random_state=seed,
            generations=int(design.max_fits / fewest_fits) + 1 if design.max_fits else sys.maxsize,
            max_fits=design.max_fits,
            max_time=deadline,
            stats=design.stats,
        )
        logbook = result.logbook
        row = {"algorithm": plan.name, "fits": logbook[-1]["fits"]}
        row |= _effort(result.stop_reason, logbook, deadline.start) | self._statistics(logbook)
        if findings.can_measure:
            fronts = findings.leaders_at(design.milestones or [row["fits"]])
            row |= self._of_front(fronts[-1], test)
            for fits, front in zip(design.milestones, fronts, strict=False):
                row[f"progress_at_{fits}"] = self._hypervolume(
                    [(f.size, f.training) for f in front]
                )
            if findings.has_models and result.front:
                row |= self._of_model(choose_model(result.front), test, [findings])
            elif fronts[-1]:
                row |= {"score": fronts[-1][-1].performance(*test), "terms": fronts[-1][-1].size}
        return row, result

    def _run_estimator(self, seed: int, training: Any, test: Any) -> tuple[dict[str, Any], Any]:
        estimator, searches, fit_numbers = clone(self.variant), list[Findings](), count(1)
        deadline, is_ours = self.design.deadline(), isinstance(estimator, SearchEstimator)
        given: dict[str, Any] = {"random_state": seed}
        if self.design.max_fits:
            given["max_fits"] = self.design.max_fits
        if self.design.max_time:
            given["max_time"] = deadline if is_ours else self.design.max_time
        for name in estimator.get_params():  # The steps of a pipeline have theirs too.
            if (own_name := name.rpartition("__")[2]) in given:
                estimator.set_params(**{name: given[own_name]})

        def watch(toolbox: base.Toolbox) -> None:
            if self.variant.customise is not None:
                self.variant.customise(toolbox)
            searches.append(Findings(toolbox, training, self.measure, fit_numbers))

        if is_ours:
            # Only searches in this process can be watched and timed.
            estimator.set_params(customise=watch, n_jobs=1)
        started = deadline.start
        estimator.fit(*training)
        row = {"algorithm": type(estimator).__name__, "seconds": time.thread_time() - started}
        if not is_ours:
            methods = ("predict_proba", "decision_function") if self.measure == "auc" else ()
            method = next((name for name in methods if hasattr(estimator, name)), "predict")
            predictions = getattr(estimator, method)(test[0])
            return row | {"score": performance_of(predictions, test[1], self.measure)}, estimator
        row |= _effort(estimator.stop_reason_, estimator.logbook_, started)

        def performance(model: Any, *rows: Any) -> float:
            return self._performance(model, *(rows or training))

        members = [
            Finding(model.n_terms, partial(performance, model), terms=frozenset(model.terms))
            for model in estimator.front_
        ]
        row |= self._of_front(training_leaders(members, self.measure), test)
        row |= self._of_model(estimator.model_, test, searches)
        return row | {"fits": estimator.n_fits_}, estimator

    def _performance(self, model: Any, X: Any, y: Any) -> float:
        """Measure one of our models. A family of counts has its own measure, which others lack."""
        if self.measure == "auc":
            return float(model.performance(X, y))
        (predictions,) = record_of(model).outputs(X).values()
        return performance_of(predictions, y, self.measure)

    def _of_model(self, model: Any, test: Any, searches: list[Findings]) -> dict[str, float]:
        """Measure the model that a user would get, and how soon a search came upon the law."""
        row = {"score": self._performance(model, *test), "terms": model.n_terms}
        if (true := self.table.true_columns) is not None:
            used = set(model.columns)
            row |= {"false_columns": len(used - true), "missed_columns": len(true - used)}
            row["fits_to_find"] = float(np.fmin.reduce([s.fits_to_find(true) for s in searches]))
        return row

    def _of_front(self, front: list[Finding], test: Any) -> dict[str, float]:
        row = {"diversity": _diversity(front)}
        for prefix, rows in {"": test, "train_": ()}.items():
            points = [(one.size, one.performance(*rows)) for one in front]
            row[f"{prefix}hypervolume"] = self._hypervolume(points)
            for k in self.design.budgets:
                row[f"{prefix}{self.measure}_at_{k}"] = self._within(points, k)
        return row

    def _within(self, points: list[tuple[int, float]], k: int) -> float:
        """Give the performance of the last leader of at most k terms, or else a constant's."""
        return [CHANCE[self.measure], *(value for size, value in points if size <= k)][-1]

    def _hypervolume(self, points: list[tuple[int, float]]) -> float:
        """Average over the sizes. Taking the best so far would let held-out rows choose."""
        chance, sizes = CHANCE[self.measure], range(1, self.design.budgets[-1] + 1)
        # R squared has no lower bound, and one unbounded formula would swamp a study.
        return fmean(max(-1, (self._within(points, k) - chance) / (1 - chance)) for k in sizes)

    def _statistics(self, logbook: tools.Logbook) -> dict[str, float]:
        """Read the last generation within each milestone. An array gives a column for each cell."""
        row, spent = {}, logbook.select("fits")
        for name, (chapter, field) in self.design.statistics.items():
            values = (logbook.chapters[chapter] if chapter else logbook).select(field)
            for fits in self.design.milestones:
                value = values[max(0, np.searchsorted(spent, fits, side="right") - 1)]
                for place, number in enumerate(np.ravel(value)):
                    cell = f"_{place}" if np.size(value) > 1 else ""
                    row[f"{name}{cell}_at_{fits}"] = float(number)
        return row


def _effort(stop_reason: str | None, logbook: tools.Logbook, started: float) -> dict[str, Any]:
    if stop_reason == "interrupted":
        raise KeyboardInterrupt
    return {"generations": len(logbook) - 1, "seconds": time.thread_time() - started}


def _diversity(front: list[Finding]) -> float:
    polynomials = [one.terms for one in front if one.terms is not None]
    if len(polynomials) < len(front):
        return math.nan
    return fmean([len(a ^ b) / len(a | b) for a, b in combinations(polynomials, 2)] or [0.0])
