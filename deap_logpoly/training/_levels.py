"""A text column's levels, and their spellings."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..tables import Cells, fold, matches, normalised, values_of, widen

FEWEST_ROWS = 5
"""A level, a code or missingness needs this many training rows to get an indicator."""
MAX_LEVELS = 5_000


class Levels:
    """The levels of some cells, in alphabetical order.

    2 and 2.0 are one level, as are t and True. 02 and 2, or 1.1 and 1.10, may be different codes.

    Attributes
    ----------
    codes
        The number of each cell's level, or -1 if it is missing.
    spellings, names, counts
        Each level's spellings, the commonest of them, and the weight of its cells.
    """

    def __init__(self, cells: pd.Categorical, weights: Any = None, sampled: Any = None) -> None:
        categories = cells.categories.tolist()
        keys = {category: normalised(category) for category in categories}
        values, merged = values_of(set(keys.values())), defaultdict(list)
        for category in sorted(keys, key=keys.__getitem__):
            key = keys[category]
            value = values.get(key, key)
            merged[value if key.isalpha() or key.startswith(f"{value}.") else key].append(category)
        self.spellings = [sorted(level) for level in merged.values()]
        numbers = {text: number for number, level in enumerate(self.spellings) for text in level}
        self.codes = np.array([*map(numbers.get, categories), -1])[cells.codes]
        uses = dict(zip(categories, _totals(cells.codes, weights, len(categories)), strict=True))
        self.names = [max(level, key=uses.__getitem__) for level in self.spellings]
        self.counts = _totals(self.codes, weights, len(self.names))
        if sampled is not None:  # A heavy weight must not make one person's cell a common level.
            rows = _totals(self.codes, sampled, len(self.names))
            self.counts = np.where(rows < FEWEST_ROWS, np.minimum(rows, self.counts), self.counts)

    def by_frequency(self, tie_breaker: np.ndarray | None = None) -> list[int]:
        """List the levels that occur, from the commonest.

        Equals are sorted by their totals of a `tie_breaker` for each cell, and then by name.
        """
        shares = (self.counts / (self.counts.sum() or 1)).round(9)
        ties = [] if tie_breaker is None else [_totals(self.codes, tie_breaker, len(self.names))]
        return [number for number in np.lexsort([*ties, -shares]).tolist() if self.counts[number]]

    @property
    def known_spellings(self) -> tuple[str, ...]:
        """The spellings of all levels, rare ones too, after `fold`."""
        return tuple(spelling for level in self.spellings for spelling in _cased(level))

    @property
    def left_out(self) -> int | None:
        """The common level that needs no indicator. The search picks among them, so mostly none.

        Only of two levels, where one indicator says it all, is it the commoner, or False.
        """
        if len(self.names) != 2 or self.counts.min() < FEWEST_ROWS:
            return None
        is_boolean = [*map(normalised, self.names)] == ["false", "true"]
        return int(not is_boolean and self.counts[1] > self.counts[0])

    @property
    def fill(self) -> int | None:
        """The level that a missing cell counts as: the commonest.

        If all the others are rare and together outweigh it, the cell counts as one of them.
        """
        commonest, common = self.by_frequency()[0], (self.counts >= FEWEST_ROWS).sum()
        return commonest if common > 1 or 2 * self.counts[commonest] > self.counts.sum() else None

    def common_spellings(self) -> dict[int, tuple[str, ...]]:
        """List the spellings that each common level may have in a cell, after `fold`."""
        common = np.flatnonzero(self.counts >= FEWEST_ROWS).tolist()
        cased = [_cased(self.spellings[number]) for number in common]
        return dict(zip(common, widen(cased, self.known_spellings), strict=True))


def spellings_of(levels: Sequence[str]) -> list[tuple[str, ...]]:
    """List the spellings that each of these levels may have in a cell, after `fold`."""
    cased = [_cased([level.strip(" ")]) for level in levels]
    return list(widen(cased, [spelling for level in cased for spelling in level]))


def check_order(name: str, order: Sequence[str], cells: Cells) -> None:
    """Raise `ValueError` unless each cell of a column has one place in its order."""
    places = sum(matches(cells, level) for level in spellings_of(order))
    listed = ", ".join(map(repr, order))
    if len(unknown := cells[(places == 0) & ~pd.isna(cells)]):
        raise ValueError(
            f"Column {name!r} has the level {unknown[0]!r}, which its order lacks: {listed}."
        )
    if len(repeated := cells[places > 1]):
        raise ValueError(f"The order of column {name!r} has {repeated[0]!r} twice: {listed}.")


def _totals(codes: np.ndarray, weights: np.ndarray | None, count: int) -> np.ndarray:
    return np.bincount(codes.astype(int) + 1, weights, count + 1)[1:]


def _cased(seen: list[str]) -> list[str]:
    """Add the letter cases and Unicode forms that are likely, beyond what `fold` evens out."""
    cased = {
        case(text) for text in seen for case in (str.lower, str.upper, str.title, str.capitalize)
    }
    spellings = {unicodedata.normalize(form, text) for text in cased for form in ("NFC", "NFD")}
    return sorted(set(map(fold, spellings.union(seen))))
