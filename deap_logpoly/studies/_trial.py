"""One run of a study, and what is measured of it."""

import math
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean
from typing import Any

import moocore
from deap import base
from sklearn.model_selection import train_test_split

from ..evolution import Evolution, Result, plan_for
from ..running import Stopping, borrowed_generators, seed_generation
from ._findings import AUC, Finding, Findings, Scale
from ._store import Key

Variant = Callable[[Any, Any], base.Toolbox]
Measure = Callable[[Result, Any, Any], float]
Points = list[tuple[float, int]]
"""The performance and size of some models, smallest first."""

_FEWEST_FITS_PER_GENERATION = 0.05
"""As a share of the population. A search that slows to this has run out of new individuals."""
_MILESTONES = 10


@dataclass(frozen=True)
class StudyPlan:
    """What all runs of a study share. `compare` describes the fields."""

    max_fits: int
    budgets: list[int]
    train_size: float
    split_seed: int | None
    measures: Mapping[str, Measure]

    @property
    def milestones(self) -> list[int]:
        """The numbers of fits at which progress is measured."""
        steps = range(1, _MILESTONES + 1)
        return sorted({math.ceil(self.max_fits * step / _MILESTONES) for step in steps})

    def columns(self, measures: Sequence[str]) -> list[str]:
        """Name what is measured of a run, for tasks that are judged by these `measures`."""
        quality = ["hypervolume", *(f"{name}_at_{k}" for name in measures for k in self.budgets)]
        return [
            *("algorithm", "fits", "generations", "seconds", *quality, "diversity"),
            *(f"train_{name}" for name in quality),
            *(f"progress_at_{fits}" for fits in self.milestones),
        ]

    def split(self, X: Any, y: Any, seed: int, stratified: bool) -> list[Any]:
        """Return ``X, X_test, y, y_test`` for the run with this seed."""
        return train_test_split(
            X,
            y,
            train_size=self.train_size,
            stratify=y if stratified else None,
            random_state=seed if self.split_seed is None else self.split_seed,
        )


@dataclass(eq=False)
class Trial:
    """One variant on one table with one seed."""

    key: Key
    variant: Variant
    table: tuple[Any, Any]
    scale: Scale
    design: StudyPlan

    def run(self) -> tuple[dict[str, Any], list[tuple[type[Warning], str]]]:
        """Return the run's measures, and its warnings, which a worker could not show."""
        with borrowed_generators(), warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("default", UserWarning)
            measures = self._measure()
        return measures, [(one.category, str(one.message)) for one in caught]

    def _measure(self) -> dict[str, Any]:
        design, seed = self.design, self.key[-1]
        X, X_test, y, y_test = design.split(*self.table, seed, stratified=self.scale == AUC)
        seed_generation(seed, -1)  # A variant or a measure may draw random numbers too.
        started = time.thread_time()
        toolbox = self.variant(X, y)
        population_size = plan_for(toolbox).population_size
        generations = design.max_fits / (_FEWEST_FITS_PER_GENERATION * population_size)
        plan = plan_for(toolbox, generations=int(generations) + 1)
        findings, stopping = Findings(toolbox, self.scale, X, y), Stopping(max_fits=design.max_fits)
        result = Evolution(toolbox, plan, seed, stopping, observer=findings.observe).run()
        if result.stop_reason == "interrupted":
            raise KeyboardInterrupt
        measures = {
            "algorithm": plan.name,
            "fits": result.logbook[-1]["fits"],
            "generations": result.generation,
            "seconds": time.thread_time() - started,
        }
        if findings.can_measure:
            measures |= self._quality(findings.leaders_at(design.milestones), X_test, y_test)
        for name, measure in design.measures.items():
            measures[name] = float(measure(result, X_test, y_test))
        return measures

    def _quality(self, fronts: list[list[Finding]], X_test: Any, y_test: Any) -> dict[str, float]:
        """Measure the leaders at each milestone, of which the last is the end of the run."""
        progress = [[(one.training, one.size) for one in front] for front in fronts]
        held_out = [(one.performance(X_test, y_test), one.size) for one in fronts[-1]]
        measures = {"diversity": _diversity(fronts[-1])}
        for prefix, points in {"": held_out, "train_": progress[-1]}.items():
            measures[f"{prefix}hypervolume"] = self._hypervolume(points)
            for k in self.design.budgets:
                # With no member inside a budget, all that is left is a constant.
                within = [self.scale.chance] + [value for value, size in points if size <= k]
                measures[f"{prefix}{self.scale.measure}_at_{k}"] = within[-1]
        for fits, points in zip(self.design.milestones, progress, strict=True):
            measures[f"progress_at_{fits}"] = self._hypervolume(points)
        return measures

    def _hypervolume(self, points: Points) -> float:
        chance, largest = self.scale.chance, self.design.budgets[-1]
        inside = [(value, max(size, 1)) for value, size in points if value > chance]
        if not inside:
            return 0.0
        volume = moocore.hypervolume(inside, ref=[chance, largest + 1], maximise=[True, False])
        return float(volume) / ((1 - chance) * largest)


def _diversity(front: list[Finding]) -> float:
    polynomials = [one.terms for one in front if one.terms is not None]
    if len(polynomials) < len(front):
        return math.nan
    return fmean([len(a ^ b) / len(a | b) for a, b in combinations(polynomials, 2)] or [0.0])
