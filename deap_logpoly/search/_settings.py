"""Every choice that shapes a search."""

import math
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator, Field, TypeAdapter, ValidationError

from ..functions import FUNCTIONS, checked_functions
from ..polynomial import HIGHEST_DEGREE, MOST_TERMS

USUAL_DEGREE = 6
"""The highest degree of a term without ``max_degree``, unless it is a product of powers."""


def _as_tuple(value: Any) -> tuple[Any, ...]:
    if value is None:
        return ()
    return tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)


def _as_python(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _number(kind: type, low: float, high: float | None = None) -> Any:
    return Annotated[kind, Field(ge=low, le=high, strict=True), BeforeValidator(_as_python)]


def _several(kind: Any, **lengths: Any) -> Any:
    """Take any number of values as a tuple, and a single one as a tuple of one."""
    return Annotated[tuple[kind, ...], Field(**lengths), BeforeValidator(_as_tuple)]


_Codes: Any = _several(Annotated[_number(float, -math.inf), Field(allow_inf_nan=False)])
_CHECKS: dict[str, Any] = {
    "population_size": _number(int, 2, 100_000),
    "generations": _number(int, 0) | None,
    "algorithm": Literal["simple", "mu_plus_lambda", "mu_comma_lambda"],
    "variation": Literal["guided", "terms", "subtree"],
    "size": Literal["terms", "nodes", "degree"],
    "max_terms": _number(int, 1, MOST_TERMS),
    "max_degree": _number(int, 1, HIGHEST_DEGREE) | None,
    "required_terms": _several(_several(Any, min_length=1)),
    "forbidden_inputs": _several(Any),
    "forbidden_pairs": _several(_several(Any, min_length=2, max_length=2)),
    "distance": Literal["degree", "share"],
    "tolerance": _number(float, 0, 0.5),
    "archive": Literal["best_per_size", "nondominated"],
    "solver": Literal["newton", "bfgs"],
    "ridge": _number(float, 0, 1e9),
    "monotone": Annotated[dict[Any, Literal[-1, 0, 1]], BeforeValidator(lambda ways: ways or {})],
    "special_values": dict[Any, _Codes] | _Codes,
    "search_rows": _number(int, 100) | None,
    "missing_marks": _several(Annotated[str, BeforeValidator(str)]),
    "functions": _several(Any),
    "ordered": dict[Any, _several(Any, min_length=2)] | None,  # type: ignore[misc]
    **dict.fromkeys(("crossover_rate", "mutation_rate"), _number(float, 0, 1)),
    **dict.fromkeys(("max_nodes", "archive_size"), _number(int, 1) | None),
    **dict.fromkeys(("tournament_size", "dominance_size", "neighbours"), _number(int, 1)),
    **dict.fromkeys(("center", "clip", "log", "hierarchy"), Literal[True, False]),
    **dict.fromkeys(("bends", "powers"), Literal[True, False, None]),
}
_ADAPTERS = {name: TypeAdapter(kind) for name, kind in _CHECKS.items()}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How to search. The defaults are the search to use; `Settings.paper` is Hunter's.

    Parameters
    ----------
    population_size, generations, crossover_rate, mutation_rate
        The arguments of DEAP's algorithm. Without `generations` there are 40, or in a guided
        search fewer if they stop gaining.
    algorithm
        The loop that `evolve` uses, unless the selector needs another.
    variation
        ``"guided"`` adds, drops and swaps terms by their forecast effect. ``"terms"`` starts at
        random and makes such changes blindly, to terms and to their factors. ``"subtree"`` is
        blind subtree crossover and mutation.
    size
        The second objective: ``"terms"``, ``"nodes"`` or summed ``"degree"``.
    max_terms, max_degree, max_nodes
        Caps on every model. The intercept is not a term. A term's degree is the sum of the sizes
        of its exponents. Without `max_degree` it is at most 6, and 20 in a product of `powers`.
    required_terms
        Terms of every model, each a column or a tuple of factors, such as ``("Age", "Income")``.
        A column is a name or a position from 0; a level is ``"Home=owner"``. A text column
        stands for each of its levels but the commonest. The search may centre or log these.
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
        Transforms of numeric columns. With all three off the formula is a plain polynomial. In the
        estimators, `clip` only offers a hinge that holds back outliers.
    bends
        Allow hinges and steps, such as ``max(Age - 40, 0)``. None means on in the estimators and
        commands if `clip` is on, and off in a bare toolbox.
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
    functions
        Further forms of a column: ``"exp"``, ``"sin"``, ``"cos"``, ``"abs"``, ``"tanh"`` or a
        `Function`. The first three also get fitted scales, as in ``exp(-0.07*t)``.

    Examples
    --------
    >>> lp.Settings(max_terms=10).max_terms, lp.Settings.paper(generations=20).size
    (10, 'nodes')
    """

    population_size: int = 24
    generations: int | None = None
    crossover_rate: float = 0.13
    mutation_rate: float = 0.87
    algorithm: str = "mu_plus_lambda"
    variation: str = "guided"
    size: str = "terms"
    max_terms: int = 30
    max_degree: int | None = None
    max_nodes: int | None = None
    required_terms: Sequence[Any] = ()
    forbidden_inputs: Sequence[str | int] = ()
    forbidden_pairs: Sequence[Sequence[str | int]] = ()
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
    functions: Sequence[Any] = ()

    @classmethod
    def paper(cls, **overrides: Any) -> "Settings":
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
        orders = self.ordered.values() if isinstance(self.ordered, Mapping) else ()
        if any(isinstance(levels, Set) for levels in orders):
            raise ValueError("ordered needs a list of each column's levels, as a set has no order.")
        for name, adapter in _ADAPTERS.items():
            try:
                object.__setattr__(
                    self, name, adapter.validate_python(value := getattr(self, name))
                )
            except ValidationError as error:
                problem = error.errors()[-1]["msg"].replace("Input", "it").replace("Tuple", "it")
                raise ValueError(f"{name} cannot be {value!r}: {problem}.") from None
        object.__setattr__(self, "functions", checked_functions(self.functions, FUNCTIONS))
        if len(self.required_terms) > self.max_terms:
            raise ValueError(f"There are more required_terms than max_terms={self.max_terms}.")
        if max(map(len, self.required_terms), default=0) > (
            degree := self.max_degree or USUAL_DEGREE
        ):
            raise ValueError(f"Each of required_terms needs 1 to max_degree={degree} factors.")
        if self.algorithm != "simple" and self.crossover_rate + self.mutation_rate > 1:
            raise ValueError(
                f"Under {self.algorithm}, crossover_rate + mutation_rate must be 1 at most."
            )
