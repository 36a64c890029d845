"""How a row's reasons are chosen. NumPy and SQL both follow this, so that they agree."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral

import numpy as np

from ..formula import Formula
from ..tables import argument

_MOST_REASONS = 100
_RESOLUTION = 1e-11


@dataclass(frozen=True)
class Reasons:
    """A request for the `count` columns that raise a score the most.

    Engines differ in the last bits of a logarithm or a sum. Those bits must not break a tie, nor
    make a reason of a typical cell. So contributions are rounded before they are ranked, to a unit
    that is a tiny share of the size of the row's terms.

    Attributes
    ----------
    reference
        The value of each of the formula's factors in the row that others are compared with.
    """

    count: int
    reference: tuple[float, ...]

    smallest_unit = 1e-200
    """Keeps the unit above zero in a row whose terms are all zero."""

    def __post_init__(self) -> None:
        if not (isinstance(self.count, Integral) and 1 <= self.count <= _MOST_REASONS):
            raise ValueError(
                f"{argument('reasons')} must be from 1 to {_MOST_REASONS}, not {self.count}."
            )

    @property
    def names(self) -> list[str]:
        """The names of the columns that hold the reasons."""
        return [f"reason_{place}" for place in range(1, self.count + 1)]

    @staticmethod
    def unit_coefficients(formula: Formula) -> list[float]:
        """Give the coefficients of the unit, a polynomial in ``|factor| + |reference|``."""
        return (_RESOLUTION * np.abs(formula.coefficients).max(axis=0)[1:]).tolist()

    @staticmethod
    def factors(formula: Formula) -> Iterator[dict[int, list[int]]]:
        """For each term, sort the positions of its factors by the position of their column."""
        for term in formula.positions:
            by_column = defaultdict(list)
            for place in term:
                by_column[formula.columns.index(formula.factors[place].column)].append(place)
            yield by_column

    @staticmethod
    def quadrature(columns: int) -> list[tuple[float, float]]:
        """List the steps and weights that average a product of the other columns along a path."""
        nodes, weights = np.polynomial.legendre.leggauss((columns + 1) // 2)
        return list(zip(((nodes + 1) / 2).tolist(), (weights / 2).tolist(), strict=True))
