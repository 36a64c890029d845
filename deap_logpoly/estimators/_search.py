"""The whole fit: the folds' searches, the search on all rows, and the choice."""

import time
from typing import Any, NamedTuple

import numpy as np
from deap import tools

from ..evolution import Toolbox
from ..glm import single_threaded
from ..running import Found, Result, evolve, seed_to_resume
from ..search import Problem
from ..trees import Individual
from ._choice import criterion_front, projected_front
from ._folds import Controls, FoldRunner, found_by
from ._reference import linear_terms
from ._sample import Fold, mixed_table


class Outcome(NamedTuple):
    """The front, the logbook and the end of the last search, and the fits of all searches."""

    front: list[Any]
    logbook: tools.Logbook
    stop_reason: str | None
    fits: int


def search_and_choose(problem: Problem, controls: Controls) -> Outcome:
    """Search the folds, start a search on all rows from their formulas, and choose the front."""
    toolbox = controls.make_toolbox(problem)
    seed = seed_to_resume(controls.random_state, controls.checkpoint)
    runner, is_interrupted = FoldRunner(toolbox, controls, seed), False
    try:
        runner.run()
    except KeyboardInterrupt:
        is_interrupted = True

    fits = sum(found.fits for found in runner.found)
    options: dict[str, Any] = {
        "population": _first_population(toolbox, runner.found) or None,
        "max_fits": controls.max_fits and max(1, controls.max_fits - fits),
        "random_state": seed,
    }
    if is_interrupted:
        # One population gives a front. It is not saved, so that a resume runs the other folds.
        result = evolve(toolbox, generations=0, **options)
    else:
        result = _search_all_rows(toolbox, controls, options)

    with single_threaded():
        if runner.found:
            table = mixed_table(problem, linear_terms(problem), seed)
            none = np.zeros(len(problem.rows), dtype=bool)
            whole = Fold(problem, table, found_by(toolbox, result), none, problem.data.terminals)
            front = projected_front(problem, runner.samples(table), whole, seed, runner.notices)
        else:
            front = [toolbox.model(member, runner.notices) for member in result.archive]
            front = criterion_front(problem, front, seed, runner.notices)
    return Outcome(
        front,
        result.logbook,
        "interrupted" if is_interrupted else result.stop_reason,
        fits + result.logbook[-1]["fits"],
    )


def _search_all_rows(toolbox: Toolbox, controls: Controls, options: dict[str, Any]) -> Result:
    """Run the last search, in the time that the folds have left."""
    max_time = controls.max_time
    if max_time is not None:
        max_time = max(controls.started + max_time - time.time(), max_time / 10)
    return evolve(
        toolbox,
        max_time=max_time,
        patience=controls.patience,
        callback=controls.callback,
        checkpoint=controls.checkpoint,
        n_jobs=controls.n_jobs,
        progress=controls.progress,
        **options,
    )


def _first_population(toolbox: Toolbox, found: list[Found]) -> list[Any]:
    """Fill a population with the folds' formulas, across the sizes.

    If the user has changed how individuals are made, that way makes the first population.
    """
    if not found or not toolbox.makes_own_individuals():
        return []
    grammar, longest = toolbox.guide.grammar, max(len(one.formulas) for one in found) - 1
    sizes = np.geomspace(1, max(longest, 1), toolbox.settings.population_size).round().astype(int)
    formulas = (found[place % len(found)].formula(size) for place, size in enumerate(sizes))
    polynomials = (grammar.completed(grammar.repaired(formula)) for formula in formulas)
    return [
        Individual(toolbox.guide.nodes(polynomial), toolbox.fitness())
        for polynomial in polynomials
        if grammar.can_write(polynomial)
    ]
