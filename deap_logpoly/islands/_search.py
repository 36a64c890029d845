"""The whole fit: the islands, then the search on all rows, and the front with its evidence."""

import time
from typing import Any, NamedTuple

import numpy as np
from deap import tools

from ..evolution import Result, Toolbox, evolve
from ..model import Resampling
from ..running import seed_to_resume
from ..search import Problem
from ..trees import Individual
from ._choice import HeldOut, without_idle_terms
from ._island import make_toolbox
from ._records import IslandRecord, seeds
from ._running import Archipelago, Controls
from ._stability import columns_used, stability, stand_ins

_ROWS_FOR_A_CONSTANT = 30
"""With fewer rows, not even a perfect formula need earn its price."""


class SearchResult(NamedTuple):
    """The front, and the logbook and the end of the search on all rows."""

    front: list[Any]
    logbook: tools.Logbook
    stop_reason: str | None
    fits: int


def search_with_islands(
    problem: Problem, controls: Controls, groups: np.ndarray | None
) -> SearchResult:
    """Let islands choose the size and seed a search on all rows. `groups` numbers each row's."""
    toolbox = make_toolbox(problem, controls.select, controls.customise)
    seed = seed_to_resume(controls.random_state, controls.checkpoint)
    islands = Archipelago(toolbox, controls, groups, seed)
    shortest = problem.grammar.completed([])
    is_interrupted = False
    try:
        islands.run()
    except KeyboardInterrupt:
        is_interrupted = True

    records, population = islands.records, None
    held_out = HeldOut(records, len(shortest), problem.searched_rows) if records else None
    if held_out:
        polynomials = seeds(records, held_out.chosen_size(), problem)
        population = [Individual(toolbox.guide.nodes(p), toolbox.fitness()) for p in polynomials]
    if is_interrupted:
        # One population gives a front. It is not saved, so that a resume runs the other islands.
        result = evolve(
            toolbox,
            population=population or None,
            generations=0,
            max_fits=_fits_left(controls, records),
            random_state=seed,
        )
    else:
        result = _search_all_rows(toolbox, controls, population or None, records, seed)

    # The evolution has no tree for the constant, and may have passed over the required terms.
    front, resampling = result.front, None
    lacks_shortest = min(model.n_terms for model in front) > len(shortest)
    if held_out:
        fits = [toolbox.guide.shortest(), *toolbox.guide.fits_of(result.archive)]
        size = without_idle_terms(fits, held_out.chosen_size(), problem.searched_rows)
        if lacks_shortest and all(model.n_terms > size for model in front):
            front = [problem.model(shortest, len(shortest)), *front]
        resampling = _resampling(problem, records, held_out, front, size)
    elif lacks_shortest and (shortest or problem.data.outcomes.count >= _ROWS_FOR_A_CONSTANT):
        simplest = problem.model(shortest, len(shortest))
        if simplest.criterion <= min(model.criterion for model in front):
            front = [simplest, *front]
    front = [model.after_search(resampling, islands.notices) for model in front]
    fits = sum(record.fits for record in records) + result.logbook[-1]["fits"]
    reason = "interrupted" if is_interrupted else result.stop_reason
    return SearchResult(front, result.logbook, reason, fits)


def _search_all_rows(
    toolbox: Toolbox,
    controls: Controls,
    population: list[Any] | None,
    records: list[IslandRecord],
    seed: int,
) -> Result:
    """Run the final search, with the fits and the time that the islands have left."""
    max_time = controls.max_time
    if max_time is not None:
        max_time = max(controls.started + max_time - time.time(), max_time / 10)
    return evolve(
        toolbox,
        population=population,
        random_state=seed,
        max_time=max_time,
        max_fits=_fits_left(controls, records),
        patience=controls.patience,
        callback=controls.callback,
        checkpoint=controls.checkpoint,
        n_jobs=controls.n_jobs,
        progress=controls.progress,
    )


def _fits_left(controls: Controls, records: list[IslandRecord]) -> int | None:
    if controls.max_fits is None:
        return None
    return max(1, controls.max_fits - sum(record.fits for record in records))


def _resampling(
    problem: Problem, records: list[IslandRecord], held_out: HeldOut, front: list[Any], size: int
) -> Resampling:
    """Sum up the islands for the member that has the chosen size, or else the next below."""
    within = [model for model in front if model.n_terms <= size]
    chosen = min(within, key=lambda model: (-model.n_terms, model.criterion))
    used = columns_used(records, size, problem)
    longest = max(held_out.longest, *(model.n_terms for model in front))
    sizes = np.arange(longest + 1).clip(max=held_out.longest)
    return Resampling(
        folds=len(records),
        chosen_terms=chosen.n_terms,
        has_signal=size > len(problem.grammar.completed([])),
        losses=tuple(held_out.losses[sizes].tolist()),
        shrunk_losses=tuple(held_out.shrunk_losses[sizes].tolist()),
        scores=tuple(held_out.scores[sizes].tolist()),
        linear_score=float(held_out.scores[held_out.linear]),
        beats_linear=held_out.beats_linear(size),
        stability=stability(used, problem),
        stand_ins=stand_ins(chosen.columns, used, problem),
    )
