"""The first population of an estimator's searches: a good formula of each size."""

from collections.abc import Sequence
from itertools import cycle, islice
from typing import Any

from ..polynomial import Polynomial
from ..trees import Individual
from ._guide import Guide
from ._operators import better_law, forward_selection
from ._toolbox import Toolbox, new_population


def stepwise_population(n: int, toolbox: Toolbox, starts: Sequence[Polynomial] = ()) -> list[Any]:
    """Take the best of each size among a stepwise selection and some other `starts`.

    If a user has changed how individuals are made, that way makes the population.
    """
    guide, is_guided = toolbox.guide, toolbox.settings.variation == "guided"
    if not (toolbox.makes_own_individuals() and (is_guided or starts)):
        return new_population(n, toolbox)
    found = forward_selection(guide) if is_guided else []
    found += [guide.fit(start).polynomial for start in starts if guide.can_fit(start)]
    others = []
    if is_guided:
        found += filter(None, [better_law(guide, found)])
        # Should a user's constraint rule out the strongest column, a formula without it is left.
        others = _without_the_strongest_column(guide)
    if len(found) > 1:
        found.sort(key=lambda one: guide.fit(one).criterion)
    by_size = {len(one): one for one in reversed(found)}
    chosen = dict.fromkeys([*found[:1], *others[:1], *sorted(by_size.values(), key=len)])
    population = islice(cycle(chosen or starts), n)
    return [Individual(guide.nodes(one), toolbox.fitness()) for one in population]


def _without_the_strongest_column(guide: Guide) -> list[Polynomial]:
    shortest = guide.shortest().polynomial
    additions = [move.polynomial for move in guide.moves(shortest).additions]
    columns = [set().union(*map(guide.columns, one - shortest)) for one in additions]
    return [one for one, own in zip(additions, columns, strict=True) if own.isdisjoint(columns[0])]
