"""How a row's reasons are chosen. NumPy and SQL both follow this, so that they agree."""

import math
from dataclasses import dataclass

from ..formula import Formula

_RESOLUTION = 1e-9


@dataclass(frozen=True)
class Reasons:
    """A request for the `count` columns that raise a score the most.

    Attributes
    ----------
    reference
        The value of each of the formula's variables in the row that others are compared with.
    """

    count: int
    reference: tuple[float, ...]

    def __post_init__(self) -> None:
        if isinstance(self.count, bool) or self.count < 1:
            raise ValueError(f"reasons must be a number from 1 up, not {self.count}.")

    @property
    def names(self) -> list[str]:
        """The names of the columns that hold the reasons."""
        return [f"reason_{place}" for place in range(1, self.count + 1)]

    def resolution(self, formula: Formula) -> float:
        """Give the unit to which contributions are rounded before they are ranked.

        Engines differ in the last bits of a logarithm or a sum. Those bits must not break a tie,
        nor make a reason of a cell that has the typical value.
        """
        sizes = [
            abs(coefficient) * math.prod(abs(self.reference[index]) for index in term)
            for row in formula.coefficients
            for coefficient, term in zip(row, [(), *formula.terms], strict=True)
        ]
        return _RESOLUTION * (math.fsum(sizes) or 1.0)
