"""The columns that a search could have chosen, beside which a formula's terms are judged."""

import math
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from ..expression import IsLevel, Number
from ..factors import Factor, Term
from ..formula import Formula
from ..glm import Design, TermColumns
from ..terminals import TerminalValues, TrainingSet

_MOST_COEFFICIENTS, _MOST_CELLS = 200, 2_000_000
_ROWS_FOR_EACH = 3
_KNOTS, _POWERS = 10, 3
"""How many hinges and steps, and how many powers, a column has beside its linear term."""


class Others(NamedTuple):
    """The `design` of the linear terms that a formula lacks, and how many more are `unseen`.

    The first are those of its `own` columns, which it has in other forms only.
    """

    design: Design
    own: list[Factor]
    unseen: int


class Candidates:
    """The linear term of each number, level and missing indicator, in the `rows` of a table.

    Attributes
    ----------
    count
        How many of them a fit could hold together.
    """

    def __init__(self, data: TrainingSet, rows: np.ndarray | slice, weights: np.ndarray) -> None:
        shapes: dict[Hashable, int] = {}
        for index in data.offered:
            factor = data.terminals[index]
            is_plain = not (factor.has_knot or factor.is_curve or factor.is_divisor_or_root)
            if is_plain and not factor.surcharge:
                shapes.setdefault(factor.shape, index)
        self._factors = {index: data.terminals[index] for index in shapes.values()}
        self._columns = TermColumns(TerminalValues(data, rows), weights)
        self._step = math.ceil(len(weights) * max(len(self._factors), 1) / _MOST_CELLS)
        few = TerminalValues(data, np.arange(len(data.rows.y))[rows][:: self._step])
        design = TermColumns(few, weights[:: self._step]).design([(i,) for i in self._factors])
        self._sample = dict(zip(self._factors, design.matrix[1:], strict=True))
        self._shares = dict(zip(self._factors, design.means[1:], strict=True))
        self._width, self.count = len(data.cells), len(self._beside(()))

    def others(self, formula: Formula, matrix: np.ndarray, scores: int) -> Others:
        """Take as many as the rows can bear: those most correlated with a formula's `matrix`."""
        indices, rows = self._beside(formula.terms), len(self._columns.weights)
        bearable = min(self._columns.weights.sum(), rows) // _ROWS_FOR_EACH - len(matrix)
        most = int(max(min(_MOST_COEFFICIENTS // scores, _MOST_CELLS // rows, bearable), 0))
        if (unseen := max(len(indices) - most, 0)) and len(matrix) > 1:
            products = np.array([self._sample[i] for i in indices]) @ matrix[1:, :: self._step].T
            order = np.argsort(-abs(products).max(axis=1).round(6), kind="stable")
            indices = [indices[place] for place in order]
        amounts = {factor.column for factor in formula.factors if isinstance(factor.cell, Number)}
        own = [
            index
            for index in indices[:most]
            if self._factors[index].column in amounts
            and isinstance(self._factors[index].cell, Number)
        ]
        terms = [(index,) for index in dict.fromkeys([*own, *indices[:most]])]
        return Others(self._columns.design(terms), [self._factors[i] for i in own], unseen)

    def tries(self, term: Term) -> float:
        """Count the terms of this kind that a search can try, for each linear one."""
        forms = (_KNOTS if f.has_knot else _POWERS if f.exponent != 1 else 1 for f in term)
        return float(math.prod(forms) * self._width ** (len(term) - 1))

    def _beside(self, terms: Sequence[Term]) -> list[int]:
        """Leave out those that some `terms` have, and of each text the commonest other level."""
        linear = {term[0].shape for term in terms if len(term) == 1 and term[0].is_linear}
        used = {f.shape for term in terms for f in term if not isinstance(f.cell, Number)} | linear
        found = [index for index, factor in self._factors.items() if factor.shape not in used]
        levels = Counter(f.column for f in self._factors.values() if isinstance(f.cell, IsLevel))
        references = {
            self._factors[index].column: index
            for index in sorted(found, key=self._shares.__getitem__)
            if isinstance(self._factors[index].cell, IsLevel)
        }
        left_out = {index for column, index in references.items() if levels[column] > 1}
        return [index for index in found if index not in left_out]
