"""One run of a study, and what is measured of it."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean
from typing import Any

import moocore
from deap import base, tools
from sklearn.model_selection import train_test_split

from ..evolution import evolve, front_members
from ..model import performance
from ._store import Key

Variant = Callable[[Any, Any], base.Toolbox]
Points = list[tuple[float, int]]
"""The performance and number of terms of some models, shortest first."""

_FEWEST_FITS_PER_GENERATION = 0.05
"""As a share of the population. A search that slows to this has run out of new polynomials."""
_MILESTONES = 10


@dataclass(frozen=True)
class Design:
    """What all runs of a study share. `compare` describes the fields."""

    max_fits: int
    budgets: list[int]
    train_size: float
    split_seed: int | None

    @property
    def milestones(self) -> list[int]:
        """The numbers of fits at which progress is measured."""
        steps = range(1, _MILESTONES + 1)
        return sorted({math.ceil(self.max_fits * step / _MILESTONES) for step in steps})

    def columns(self, measures: Sequence[str]) -> list[str]:
        """Name what is measured of a run, for tasks that are judged by these `measures`."""
        quality = ["hypervolume", *(f"{name}_at_{k}" for name in measures for k in self.budgets)]
        return [
            *("fits", "generations", "seconds", *quality, "diversity"),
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
    stratified: bool
    design: Design

    def run(self) -> tuple[Key, dict[str, Any]]:
        """Search the training rows, and return the key with the measures of the front."""
        design, seed = self.design, self.key[-1]
        X, X_test, y, y_test = design.split(*self.table, seed, self.stratified)
        started = time.thread_time()
        toolbox = self.variant(X, y)
        logbook = _search(toolbox, seed, design.max_fits)
        seconds = time.thread_time() - started

        fronts = _fronts_at(design.milestones, toolbox, logbook)
        leaders, task = _leaders(fronts[-1]), toolbox.task
        measures = {"fits": logbook[-1]["fits"], "generations": len(logbook) - 1}
        measures |= {"seconds": seconds, "diversity": _diversity(fronts[-1])}
        for prefix, rows in {"": (X_test, y_test), "train_": ()}.items():
            points = _points(leaders, *rows)
            measures[f"{prefix}hypervolume"] = _hypervolume(points, task.chance, design.budgets[-1])
            for k in design.budgets:
                # With no member inside a budget, all that is left is a constant.
                within = [task.chance] + [value for value, terms in points if terms <= k]
                measures[f"{prefix}{task.measure}_at_{k}"] = within[-1]
        for fits, front in zip(design.milestones, fronts, strict=True):
            volume = _hypervolume(_points(front), task.chance, design.budgets[-1])
            measures[f"progress_at_{fits}"] = volume
        return self.key, measures


def _search(toolbox: base.Toolbox, seed: int, max_fits: int) -> tools.Logbook:
    """Run to the budget of fits, and log who was ``best_so_far`` after each generation."""
    stats = tools.Statistics()
    stats.register("best_so_far", lambda population: list(toolbox.archive or population))
    generations = max_fits / (_FEWEST_FITS_PER_GENERATION * toolbox.settings.population_size)
    result = evolve(
        toolbox, random_state=seed, max_fits=max_fits, generations=int(generations) + 1, stats=stats
    )
    if result.stop_reason == "interrupted":
        raise KeyboardInterrupt
    return result.logbook


def _fronts_at(
    milestones: list[int], toolbox: base.Toolbox, logbook: tools.Logbook
) -> list[list[Any]]:
    """Make the models that the run would have ended with, under each of these budgets of fits."""
    records = [next((r for r in logbook if r["fits"] >= fits), logbook[-1]) for fits in milestones]
    fronts = [front_members(toolbox.evaluator, record["best_so_far"]) for record in records]
    members = {id(member): member for front in fronts for member in front}
    models = {key: toolbox.model(member) for key, member in members.items()}
    return [[models[id(member)] for member in front] for front in fronts]


def _leaders(front: list[Any]) -> list[Any]:
    """Keep the models that do better on the training rows than any with as few terms."""
    leaders: list[Any] = []
    for model in sorted(front, key=lambda model: (model.n_terms, -performance(model))):
        if not leaders or performance(model) > performance(leaders[-1]):
            leaders.append(model)
    return leaders


def _points(models: list[Any], *rows: Any) -> Points:
    return [(float(performance(model, *rows)), model.n_terms) for model in models]


def _hypervolume(points: Points, chance: float, most_terms: int) -> float:
    volume = moocore.hypervolume(points, ref=[chance, most_terms + 1], maximise=[True, False])
    return float(volume) / ((1 - chance) * most_terms)


def _diversity(front: list[Any]) -> float:
    pairs = combinations([set(model.terms) for model in front], 2)
    return fmean([len(a ^ b) / len(a | b) for a, b in pairs] or [0.0])
