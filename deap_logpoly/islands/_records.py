"""An island's findings in sum, as a checkpoint stores them."""

import math
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError

from ..polynomial import Polynomial, Term
from ..search import Problem
from ._island import SHRINKAGES, Findings


@dataclass(frozen=True)
class IslandRecord:
    """Entry k is about the island's best formula of at most k terms.

    Except in `formulas`, one more entry is about a linear model of all inputs.

    Attributes
    ----------
    weight
        The total weight of the held-out rows.
    losses
        The weighted sum over the held-out rows, for each of the `SHRINKAGES`.
    variances_from_shortest, variances_from_linear
        The variance of that sum's difference from the shortest formula's, and of the unshrunk
        sum's difference from the linear model's. Their unit is the constant's squared loss.
    """

    formulas: list[list[Term]]
    weight: float
    losses: list[list[float]]
    variances_from_shortest: list[list[float]]
    variances_from_linear: list[float]
    scores: list[float | None]
    fits: int

    @classmethod
    def of(cls, findings: Findings, units: np.ndarray, weights: np.ndarray) -> "IslandRecord":
        """Sum up an island, given the unit and the weight of each row that it held out."""
        totals = findings.losses.sum(axis=2)
        deviations = findings.losses - totals[..., None] * (weights / weights.sum())
        deviations /= max(totals[0, 0], 1e-300)
        units = np.unique(units, return_inverse=True)[1]
        by_unit = np.array([[np.bincount(units, row) for row in rows] for rows in deviations])
        from_shortest = by_unit - by_unit[findings.shortest, 0]
        from_linear = by_unit[:, 0] - by_unit[-1, 0]
        return cls(
            formulas=findings.formulas,
            weight=float(weights.sum()),
            losses=totals.tolist(),
            variances_from_shortest=(from_shortest**2).sum(axis=2).tolist(),
            variances_from_linear=(from_linear**2).sum(axis=1).tolist(),
            scores=[None if math.isnan(score) else score for score in findings.scores],
            fits=findings.fits,
        )

    def formula(self, size: int) -> list[Term]:
        """Return the best formula of at most so many terms."""
        return self.formulas[min(size, len(self.formulas) - 1)]

    def positions(self, longest: int) -> list[int]:
        """Index the entry of each size up to `longest`, and then that of the linear model."""
        last = len(self.formulas) - 1
        return [min(size, last) for size in range(longest + 1)] + [last + 1]

    def is_sound(self, variables: int) -> bool:
        """Tell whether a stored record could be an island's, in a table of so many variables."""
        tables = self.losses, self.variances_from_shortest
        lengths = {len(part) for part in (*tables, self.variances_from_linear, self.scores)}
        terms = [term for formula in self.formulas for term in formula]
        return (
            len(self.formulas) > 0
            and lengths == {len(self.formulas) + 1}
            and all(len(row) == len(SHRINKAGES) for table in tables for row in table)
            and all(len(formula) <= size for size, formula in enumerate(self.formulas))
            and all(term and min(term) >= 0 and max(term) < variables for term in terms)
            and self.weight > 0
            and self.fits >= 0
        )


@dataclass(frozen=True)
class Section:
    """A checkpoint's section on islands: which folds they have, and the finished ones by number."""

    folds: str
    finished: dict[int, IslandRecord]

    def to_json(self) -> dict[str, Any]:
        """Give the section as plain data."""
        return asdict(self)

    @classmethod
    def from_json(cls, stored: dict[str, Any], variables: int) -> "Section | None":
        """Read the section of a table with so many variables, or give None if it is damaged."""
        try:
            section = TypeAdapter(cls).validate_python(stored)
        except ValidationError:
            return None
        is_sound = all(record.is_sound(variables) for record in section.finished.values())
        return section if is_sound else None


def seeds(records: list[IslandRecord], chosen: int, problem: Problem) -> list[Polynomial]:
    """Fill a population with the islands' formulas: of the chosen size, and across the front."""
    places, grammar = problem.settings.population_size, problem.grammar
    longest = max(len(record.formulas) for record in records) - 1
    formulas = [record.formula(max(chosen, 1)) for record in records][: places // 2]
    sizes = np.linspace(1, longest, places - len(formulas)).round().astype(int).tolist()
    formulas += [records[i % len(records)].formula(size) for i, size in enumerate(sizes)]
    polynomials = (grammar.completed(grammar.repaired(formula)) for formula in formulas)
    return [polynomial for polynomial in polynomials if grammar.can_write(polynomial)]
