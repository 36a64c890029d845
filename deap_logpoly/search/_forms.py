"""Which terminals of a column resemble each other, so that a screen need not try them all."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..expression import IsLevel
from ..polynomial import Polynomial
from ..terminals import TerminalValues, TrainingSet
from ..training import FEWEST_ROWS

_ROWS = 500
"""The first rows are a fair sample, and this many show how terminals resemble each other."""
_ALIKE = 0.8
"""The correlation from which one hinge or step can stand for another in a screen."""
_NEIGHBOURS, _MANY_LEVELS = 10, 200


class Representative(NamedTuple):
    """What a screen tests in place of its `members`: a terminal, less a multiple of another.

    A hinge is mostly linear, which a model may hold already. Screened whole, it would look
    idle, so it is represented by what the column's linear term leaves of it.
    """

    members: list[int]
    linear: int = 0
    slope: float = 0.0


class Forms:
    """The terminals that a search may propose, sorted by their values on a few rows.

    Attributes
    ----------
    representatives
        Every terminal is a member of one. The first member is the one that is screened.
    neighbours
        For each terminal, the others of its column that are most like it.
    centred, plainest
        Of each shape without a knot, the centred form and the simplest form.
    plainest_of
        The `plainest` of each column.
    """

    def __init__(self, data: TrainingSet, searched: np.ndarray) -> None:
        self._values, self._terminals = TerminalValues(data, slice(_ROWS)), data.terminals
        self._by_column: dict[str, list[int]] = defaultdict(list)
        too_rare = _rare_levels(data, searched)
        for index in data.offered:
            # Powers enter a formula by the fit of exponents, and not one by one.
            if not (data.terminals[index].is_divisor_or_root or index in too_rare):
                self._by_column[data.terminals[index].column].append(index)
        self.representatives: list[Representative] = []
        self.neighbours: dict[int, list[int]] = defaultdict(list)
        self.centred: list[int] = []
        self.plainest_of: dict[str, list[int]] = defaultdict(list)
        for indices in self._by_column.values():
            knotted = [
                i for i in indices if data.terminals[i].has_knot or data.terminals[i].is_curve
            ]
            by_shape: dict[Hashable, list[int]] = defaultdict(list)
            for index in indices:
                if index not in knotted:
                    by_shape[data.terminals[index].shape].append(index)
            for forms in by_shape.values():
                self._add_equivalent(forms)
            if knotted:
                self._add_knotted(knotted, linear=indices[0])
        self.plainest = [index for own in self.plainest_of.values() for index in own]

    def linear_terms_of(self, polynomial: Polynomial) -> list[int]:
        """List the untransformed terminals of a polynomial's columns, in rising order."""
        columns = {self._terminals[index].column for term in polynomial for index in term}
        plainest = {i: self._terminals[i] for column in columns for i in self.plainest_of[column]}
        return sorted(i for i, factor in plainest.items() if not (factor.cost or factor.surcharge))

    def correlations(self, some: Sequence[str]) -> pd.DataFrame:
        """Give each column's greatest absolute correlation with each of `some` columns."""
        indices = [one.members[0] for one in self.representatives if not one.slope]
        columns = np.array([self._terminals[index].column for index in indices], dtype=object)
        values = _unit_length(np.array([self._values[index] for index in indices]))
        values = _unit_length(values - values.mean(axis=1, keepdims=True))
        greatest = {n: abs(values @ values[columns == n].T).max(axis=1, initial=0) for n in some}
        return pd.DataFrame(greatest, columns).groupby(level=0, sort=False).max()

    def _add_equivalent(self, forms: list[int]) -> None:
        """Take in the forms of one shape. The first is the plainest."""
        for index in forms:
            self.neighbours[index] = [other for other in forms if other != index]
        self.plainest_of[self._terminals[forms[0]].column].append(forms[0])
        curved = [index for index in forms[1:] if not self._terminals[index].is_linear]
        straight = [index for index in forms if index not in curved]
        # The last is the centred one, if there is any. Its products are the least like their parts.
        self.centred.append(straight[-1])
        self.representatives.append(Representative(straight[::-1]))
        self.representatives += [Representative([index]) for index in curved]

    def _add_knotted(self, knotted: Sequence[int], linear: int) -> None:
        values = np.array([self._values[index] for index in (linear, *knotted)])
        values -= values.mean(axis=1, keepdims=True)
        slopes = values[1:] @ values[0] / (values[0] @ values[0] or 1)
        remainders = _unit_length(values[1:] - slopes[:, None] * values[0])
        likeness = abs(remainders @ remainders.T).round(9)
        np.fill_diagonal(likeness, 2)
        by_likeness = np.argsort(-likeness, kind="stable")
        indices = np.array(knotted)
        for index, order in zip(knotted, by_likeness, strict=True):
            self.neighbours[index] = indices[order[1 : 1 + _NEIGHBOURS]].tolist()

        alike, left = likeness > _ALIKE, np.ones(len(knotted), dtype=bool)
        while left.any():
            leader = int(np.argmax(left * alike[:, left].sum(axis=1)))
            order = by_likeness[leader]
            members = order[(alike[leader] & left)[order]]
            self.representatives.append(
                Representative(indices[members].tolist(), linear, float(slopes[leader]))
            )
            left[members] = False


def _rare_levels(data: TrainingSet, searched: np.ndarray) -> set[int]:
    """Of a long table's many levels, find those that its `searched` rows hardly have."""
    levels = [index for index in data.offered if isinstance(data.terminals[index].cell, IsLevel)]
    if len(levels) <= _MANY_LEVELS or len(searched) == len(data.rows.y):
        return set()
    values, weights = TerminalValues(data, searched), data.rows.observations[searched]
    counts = {index: abs(values[index]) @ weights for index in levels}
    rarest = sorted(levels, key=counts.__getitem__)[:-_MANY_LEVELS]
    return {index for index in rarest if counts[index] < FEWEST_ROWS}


def _unit_length(values: np.ndarray) -> np.ndarray:
    values = values / (abs(values).max(axis=-1, keepdims=True) + 1e-300)
    return values / (np.linalg.norm(values, axis=-1, keepdims=True) + 1e-300)
