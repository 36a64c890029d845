"""The whole fit: the folds' searches, the reference, and the search against it."""

from typing import Any, NamedTuple

from deap import tools

from ..evolution import Toolbox
from ..glm import single_threaded
from ..polynomial import Polynomial
from ..running import Result, evolve, seed_to_resume
from ..search import Problem
from ._choice import Choice, criterion_front
from ._folds import Controls, FoldRunner

_SEARCH_SHARE = 0.75
"""The searches' share of ``max_time``. Making the front's models takes the rest."""


class Outcome(NamedTuple):
    """The front, the logbook and the end of the last search, and the fits of all searches."""

    front: list[Any]
    logbook: tools.Logbook
    stop_reason: str | None
    fits: int


def search_and_choose(problem: Problem, controls: Controls, law: Polynomial | None) -> Outcome:
    """Search the folds, and then evolve formulas on all rows against what the folds predict.

    A `law` from a quick search of all rows joins only the last one, and no fold's.
    """
    seed = seed_to_resume(controls.random_state, controls.checkpoint)
    runner, is_interrupted = FoldRunner(problem, controls, seed), False
    try:
        runner.run()
    except KeyboardInterrupt:
        is_interrupted = True

    with single_threaded():
        choice = Choice(problem, runner.samples(), seed, law) if runner.found else None
    if choice:
        toolbox = controls.make_toolbox(choice.problem, choice.starts)
    else:
        toolbox = controls.make_toolbox(problem, [law] if law else [])
    fits = sum(found.fits for found in runner.found)
    options: dict[str, Any] = {
        "max_fits": controls.max_fits and max(1, controls.max_fits - fits),
        "random_state": seed,
    }
    if is_interrupted:
        # One population gives a front. It is not saved, so that a resume runs the other folds.
        result = evolve(toolbox, generations=0, **options)
    else:
        result = _search_all_rows(toolbox, controls, options)

    if not toolbox.archive:
        raise ValueError("The search's archive took no formula: evaluate penalised every one.")
    with single_threaded():
        members = _members(toolbox, result)
        if choice:
            front = choice.front(members, runner.notices, controls.deadline)
        else:
            front = criterion_front(problem, members, seed, runner.notices, controls.deadline)
    return Outcome(
        front,
        result.logbook,
        "interrupted" if is_interrupted else result.stop_reason,
        fits + result.logbook[-1]["fits"],
    )


def _search_all_rows(toolbox: Toolbox, controls: Controls, options: dict[str, Any]) -> Result:
    """Run the last search, in the time that the folds have left."""
    deadline = controls.deadline.share(_SEARCH_SHARE)
    if deadline.has_passed:  # A first population needs a little time.
        deadline = controls.deadline.share(0.1, from_now=True)
    return evolve(
        toolbox,
        max_time=deadline,
        patience=controls.patience,
        callback=controls.callback,
        checkpoint=controls.checkpoint,
        n_jobs=controls.n_jobs,
        progress=controls.progress,
        **options,
    )


def _members(toolbox: Toolbox, result: Result) -> list[tuple[Polynomial, int]]:
    """List the polynomials and sizes of the archive, less those that a smaller one beats outright.

    The least criterion stays, unless the classes are separated. It may rank the rows as a smaller
    member does, but with truer probabilities.
    """
    guide, trees = toolbox.guide, list(result.archive)
    fits = guide.fits_of(toolbox.archive)
    if fits and not any(fit.roc and fit.performance > 1 - 1e-12 for fit in fits):
        best = min(fits, key=lambda fit: fit.criterion).polynomial
        trees += [tree for tree in toolbox.archive if guide.polynomial(tree) == best]
    sizes = {guide.polynomial(tree): int(toolbox.evaluator.size(tree)) for tree in trees}
    return sorted(sizes.items(), key=lambda member: member[1])
