"""What a run takes from any toolbox: its operators, archive, rates and sizes."""

import inspect
from collections.abc import Iterable
from typing import Any

from deap import base, tools

from ..pareto import Archive
from ..running import Algorithm, Plan
from ._toolbox import Toolbox

_WITHOUT_SETTINGS = {
    "population_size": 100,
    "generations": 40,
    "crossover_rate": 0.5,
    "mutation_rate": 0.2,
}


def _require(toolbox: Any, names: Iterable[str]) -> None:
    if not isinstance(toolbox, base.Toolbox):
        raise TypeError(f"A run needs a base.Toolbox, not a {type(toolbox).__name__}.")
    if missing := [name for name in names if not callable(getattr(toolbox, name, None))]:
        raise TypeError(f"The toolbox lacks {', '.join(missing)}, which a run needs.")


def plan_for(
    toolbox: base.Toolbox,
    algorithm: Algorithm | None = None,
    population: list[Any] | None = None,
    **given: Any,
) -> Plan:
    """Check a toolbox, and plan its run. What is not `given` comes from the toolbox."""
    if algorithm is None:
        algorithm = getattr(toolbox, "algorithm", None)
    needed = ["evaluate"]
    if population is None:
        needed.append("population")
    if not callable(algorithm):
        needed += ["select", "mate", "mutate"]
    _require(toolbox, needed)
    if isinstance(toolbox, Toolbox):
        toolbox.check_primitives()
        toolbox.check_subtree()

    settings, bound = _run_settings(toolbox), getattr(algorithm, "keywords", {})
    sources_by_precedence = [
        given,
        {"crossover_rate": bound.get("cxpb"), "mutation_rate": bound.get("mutpb")},
        settings,
        {"population_size": _own_size(toolbox, population)},
        _WITHOUT_SETTINGS,
    ]
    values = {
        name: next(s[name] for s in sources_by_precedence if s.get(name) is not None)
        for name in _WITHOUT_SETTINGS
    }
    select, usual = getattr(toolbox, "select", None), settings.get("algorithm") or "simple"
    return Plan(Plan.algorithm_for(select, algorithm, usual), **values)


def _run_settings(toolbox: base.Toolbox) -> dict[str, Any]:
    """Read ``toolbox.settings``, which may be any object or a dictionary."""
    settings, names = getattr(toolbox, "settings", None), [*_WITHOUT_SETTINGS, "algorithm"]
    if not isinstance(settings, dict):
        return {name: getattr(settings, name, None) for name in names}
    if unknown := [name for name in settings if name not in names]:
        raise ValueError(f"toolbox.settings may hold {names}, and not {unknown[0]!r}.")
    return settings


def _own_size(toolbox: base.Toolbox, population: list[Any] | None) -> int | None:
    """Give the size of a starting population, or the one that ``population`` is registered with."""
    if population is not None:
        return max(2, len(population))
    registered = toolbox.population
    if getattr(registered, "func", None) is tools.initRepeat and len(registered.args) == 3:
        return registered.args[2]
    return getattr(registered, "keywords", {}).get("n")


def new_population(toolbox: base.Toolbox, size: int) -> list[Any]:
    """Call ``toolbox.population``, with the size if it takes one."""
    signature = inspect.signature(toolbox.population)
    try:
        signature.bind(n=size)
    except TypeError:
        return list(toolbox.population(size) if signature.parameters else toolbox.population())
    return list(toolbox.population(n=size))


def archive_of(toolbox: base.Toolbox) -> Any:
    """Return ``toolbox.archive``, or the one that its selector draws on, or a new one."""
    keywords = getattr(getattr(toolbox, "select", None), "keywords", {})
    if isinstance(keywords.get("archive"), Archive) and not hasattr(toolbox, "archive"):
        return keywords["archive"]
    archive = getattr(toolbox, "archive", None)
    return Archive(None) if archive is None else archive
