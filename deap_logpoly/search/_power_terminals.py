"""How a product of terminals spells one exponent for each positive column."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from ..expression import Number
from ..functions import LN
from ..polynomial import Monomial, product
from ..terminals import TrainingSet


class PowerTerminals:
    """The terminals x, 1/x, sqrt(x) and 1/sqrt(x) of each column that has them.

    A term repeats just one of the four: x^2 is x*x, and x^1.5 is three times sqrt(x).

    Attributes
    ----------
    columns
        For each such column, the index of the terminal that has each of the four exponents.
    plain
        For every numeric column, the index of its untransformed terminal.
    """

    def __init__(self, data: TrainingSet) -> None:
        self.columns: dict[str, dict[float, int]] = {}
        self.plain: dict[str, int] = {}
        self._logarithms: dict[str, int] = {}
        for index in data.offered:
            factor = data.terminals[index]
            if factor.is_divisor_or_root:
                self.columns.setdefault(factor.column, {})[factor.exponent] = index
            elif data.transforms.log_link and factor.expression == LN(factor.cell):
                self._logarithms[factor.column] = index
            elif isinstance(factor.cell, Number) and not factor.cost:
                self.plain.setdefault(factor.column, index)
        for column, terminals in self.columns.items():
            terminals[1.0] = self.plain[column]
        self._meanings = {
            index: (column, exponent)
            for column, terminals in self.columns.items()
            for exponent, index in terminals.items()
        }

    def logarithms(self, columns: Iterable[str]) -> list[Monomial]:
        """Under a log link, list the logarithms of some columns."""
        return [(self._logarithms[name],) for name in columns if name in self._logarithms]

    def occur_in(self, terms: Iterable[Monomial]) -> bool:
        """Tell whether any of some terms has a divisor or a root."""
        return any(self._meanings.get(i, ("", 1))[1] != 1 for term in terms for i in term)

    def split(self, term: Monomial) -> tuple[Monomial, dict[str, float]]:
        """Give the factors that are none of these terminals, and each column's exponent."""
        others, exponents = [], defaultdict[str, float](float)
        for index in term:
            if index in self._meanings:
                column, exponent = self._meanings[index]
                exponents[column] += exponent
            else:
                others.append(index)
        return tuple(others), dict(exponents)

    def join(
        self, others: Monomial, exponents: Mapping[str, float], never_negative: bool = False
    ) -> Monomial:
        """Undo `split`.

        A new row may hold a negative x, which would turn a monotone term round. So with
        `never_negative`, x is spelt as its square root squared, which stops at 0.
        """
        factors = list(others)
        for column, exponent in exponents.items():
            step = 0.5 if exponent % 1 or (never_negative and exponent > 0) else 1.0
            terminal = self.columns[column][step if exponent > 0 else -step]
            factors += [terminal] * round(abs(exponent) / step)
        return product(*factors)
