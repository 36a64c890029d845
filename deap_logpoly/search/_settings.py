"""Every choice that shapes a search."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

from ..glm import SOLVERS
from ..polynomial import HIGHEST_DEGREE

Column = str | int

_CHOICES = {
    "algorithm": ("simple", "mu_plus_lambda", "mu_comma_lambda"),
    "variation": ("guided", "subtree"),
    "size": ("terms", "nodes", "degree"),
    "archive": ("best_per_size", "nondominated"),
    "distance": ("degree", "share"),
    "solver": tuple(SOLVERS),
    "center": (True, False),
    "clip": (True, False),
    "log": (True, False),
    "bends": (True, False, None),
    "powers": (True, False, None),
    "hierarchy": (True, False),
}
_WHOLE_RANGES = {
    "population_size": (2, 100_000),
    "generations": (0, math.inf),
    "max_terms": (1, 500),
    "max_degree": (1, HIGHEST_DEGREE),
    "max_nodes": (1, math.inf),
    "archive_size": (1, math.inf),
    "tournament_size": (1, math.inf),
    "dominance_size": (1, math.inf),
    "neighbours": (1, math.inf),
    "search_rows": (100, math.inf),
}
_REAL_RANGES = {
    "crossover_rate": (0, 1),
    "mutation_rate": (0, 1),
    "tolerance": (0, 0.5),
    "ridge": (0, 1e9),
}
_OPTIONAL = {"max_nodes", "archive_size", "search_rows"}


class DefaultDegree(int):
    """The ``max_degree`` that no user has set. A product of powers may go beyond it."""


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How to search. The defaults are the search to use; `Settings.paper` is Hunter's.

    Parameters
    ----------
    population_size, generations, crossover_rate, mutation_rate
        The arguments of DEAP's algorithm.
    algorithm
        The loop that `evolve` uses, unless the selector needs another.
    variation
        ``"guided"`` adds, drops and swaps terms by their forecast effect. ``"subtree"`` is blind
        subtree crossover and mutation.
    size
        The second objective: ``"terms"``, ``"nodes"`` or summed ``"degree"``.
    max_terms, max_degree, max_nodes
        Caps on every model. The intercept is not a term. A term's degree is the sum of the sizes
        of its exponents. Unless you set `max_degree`, a product of `powers` may reach 20.
    required_terms
        Terms of every model, each a column or a tuple of factors, such as ``("Age", "Income")``.
        A column is a name or a position from 0; a level is ``"Home=owner"``. A text column
        stands for each of its levels but the commonest. The search may clip, centre or log these.
        A term that is written as a formula prints it, such as ``"max(Age - 47, 0)"`` or
        ``"debt/income"``, stays exactly so.
    forbidden_inputs, forbidden_pairs
        Columns that no term may use, and pairs of columns that no term may join.
    tournament_size, dominance_size, neighbours, distance
        The arguments of `selNichedPareto`.
    tolerance
        The share of sensitivity levels at which a dominating curve may be worse.
    archive, archive_size
        Keep the ``"best_per_size"`` or the ``"nondominated"`` set, and at most this many.
    solver, ridge
        ``"newton"`` or ``"bfgs"``, and the penalty on squared standardised coefficients.
    center, clip, log
        Transforms of numeric columns. With all three off the formula is a plain polynomial.
    bends
        Allow factors such as ``max(Age - 40, 0)``. None means on in the estimators and commands
        if `clip` is on, and off in a bare toolbox.
    powers
        Let terms divide by a positive column or take its root, as in ``weight/height^2``. None
        means the same as for `bends`.
    monotone
        Columns that the prediction must never fall with (1) or rise with (-1), whatever the other
        columns hold, as in ``{"Income": -1}``. For two classes it is the event's probability.
    special_values
        Numbers that are codes and not amounts, as in ``{"Months": [-7, -8]}``. A plain list, or
        the key None, is for all numeric columns. Each code gets an indicator of its own.
    search_rows
        A longer table is searched on a sample of this many rows, and the front refitted on all.
    missing_marks
        Further texts that mean a missing cell, such as ``"."``. Models remember them.
    hierarchy
        Give each column that is in a product or a power a term of its own too.
    ordered
        The levels of ordered columns from lowest to highest, as in
        ``{"stage": ["I", "II", "III"]}``. Their terms are steps, such as ``[stage >= II]``.

    Examples
    --------
    >>> lp.Settings(max_terms=10).max_degree, lp.Settings.paper(generations=20).size
    (6, 'nodes')
    """

    population_size: int = 24
    generations: int = 40
    crossover_rate: float = 0.13
    mutation_rate: float = 0.87
    algorithm: str = "mu_plus_lambda"
    variation: str = "guided"
    size: str = "terms"
    max_terms: int = 30
    max_degree: int = DefaultDegree(6)
    max_nodes: int | None = None
    required_terms: Sequence[Any] = ()
    forbidden_inputs: Sequence[Column] = ()
    forbidden_pairs: Sequence[Sequence[Column]] = ()
    tournament_size: int = 2
    dominance_size: int = 10
    neighbours: int = 3
    distance: str = "share"
    tolerance: float = 0.05
    archive: str = "best_per_size"
    archive_size: int | None = None
    solver: str = "newton"
    ridge: float = 3.0
    center: bool = True
    clip: bool = True
    log: bool = True
    bends: bool | None = None
    powers: bool | None = None
    monotone: Mapping[Any, int] | None = field(default_factory=dict, hash=False)
    special_values: Mapping[Any, Sequence[float]] | Sequence[float] = field(default=(), hash=False)
    search_rows: int | None = 6000
    missing_marks: Sequence[str] = ()
    hierarchy: bool = False
    ordered: Mapping[Any, Sequence[Any]] | None = field(default=None, hash=False)

    @classmethod
    def paper(cls, **overrides: Any) -> Settings:
        """Return the paper's Table 1, with BFGS, node count and raw inputs."""
        table_1: dict[str, Any] = {
            "population_size": 100,
            "archive_size": 25,
            "tournament_size": 2,
            "dominance_size": 10,
            "generations": 100,
            "crossover_rate": 0.3,
            "mutation_rate": 0.3,
        }
        method: dict[str, Any] = {
            "algorithm": "simple",
            "variation": "subtree",
            "size": "nodes",
            "max_terms": 40,
            "max_degree": 20,
            "max_nodes": 39,
            "distance": "degree",
            "archive": "nondominated",
            "solver": "bfgs",
            "ridge": 1e-3,
            "center": False,
            "clip": False,
            "log": False,
            "search_rows": None,
        }
        return cls(**(table_1 | method | overrides))

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                raise ValueError(f"{name} must be one of {choices}, not {getattr(self, name)!r}.")
        for name, (low, high) in _WHOLE_RANGES.items():
            self._check_number(name, int, low, high)
        for name, (low, high) in _REAL_RANGES.items():
            self._check_number(name, float, low, high)
        self._freeze_constraints()
        self._freeze_knowledge()
        self._freeze_orders()
        if self.algorithm != "simple" and self.crossover_rate + self.mutation_rate > 1:
            raise ValueError(
                f"Under {self.algorithm}, crossover_rate + mutation_rate must be 1 at most."
            )

    def _check_number(self, name: str, kind: type, low: float, high: float) -> None:
        value = getattr(self, name)
        if (value is None and name in _OPTIONAL) or isinstance(value, DefaultDegree):
            return
        numeric = isinstance(value, Integral if kind is int else Real) and type(value) is not bool
        if not (numeric and low <= value <= high):
            bounds = f"of at least {low}" if high == math.inf else f"from {low} to {high:g}"
            noun = "a whole number" if kind is int else "a number"
            raise ValueError(f"{name} must be {noun} {bounds}, not {value!r}.")
        object.__setattr__(self, name, kind(value))

    def _freeze_constraints(self) -> None:
        terms = tuple(map(_as_tuple, _as_tuple(self.required_terms)))
        pairs = tuple(map(_as_tuple, _as_tuple(self.forbidden_pairs)))
        if len(terms) > self.max_terms:
            raise ValueError(f"There are more required_terms than max_terms={self.max_terms}.")
        if not all(1 <= len(term) <= self.max_degree for term in terms):
            raise ValueError(
                f"Each of required_terms needs 1 to max_degree={self.max_degree} factors."
            )
        if any(len(pair) != 2 for pair in pairs):
            raise ValueError(
                "forbidden_pairs must be a list of pairs, such as [('Age', 'Income')]."
            )
        object.__setattr__(self, "required_terms", terms)
        object.__setattr__(self, "forbidden_inputs", _as_tuple(self.forbidden_inputs))
        object.__setattr__(self, "forbidden_pairs", pairs)
        object.__setattr__(self, "missing_marks", tuple(map(str, _as_tuple(self.missing_marks))))

    def _freeze_knowledge(self) -> None:
        monotone, special = self.monotone or {}, self.special_values
        if not isinstance(monotone, Mapping) or any(w not in (-1, 0, 1) for w in monotone.values()):
            raise ValueError(f"monotone must map columns to 1 or -1, not be {monotone!r}.")
        object.__setattr__(self, "monotone", {name: int(way) for name, way in monotone.items()})
        if isinstance(special, Mapping):
            special = {name: _codes(codes) for name, codes in special.items()}
        object.__setattr__(
            self, "special_values", special if type(special) is dict else _codes(special)
        )

    def _freeze_orders(self) -> None:
        if self.ordered is None:
            return
        if not isinstance(self.ordered, Mapping):
            raise ValueError(f"ordered must map columns to their levels, not be {self.ordered!r}.")
        orders = {column: _as_tuple(levels) for column, levels in self.ordered.items()}
        for column, levels in orders.items():
            if len(levels) < 2 or isinstance(self.ordered[column], Set):
                raise ValueError(
                    f"The order of column {column!r} must be a list of at least two levels, not "
                    f"{self.ordered[column]!r}."
                )
        object.__setattr__(self, "ordered", orders)


def _codes(values: Any) -> tuple[float, ...]:
    codes = () if values is None else _as_tuple(values)
    if not all(isinstance(code, Real) and math.isfinite(code) for code in codes):
        raise ValueError(f"special_values must be finite numbers, not {values!r}.")
    return tuple(map(float, codes))


def _as_tuple(value: Any) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)
