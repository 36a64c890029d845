"""Numbers as people write them: decimal commas, and marks between thousands."""

from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .._arguments import argument
from .._cells import MISSING_MARKERS, plain_numbers

_SPACES = " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}"
_SIGNS = "-+\N{MINUS SIGN}"
_OTHER = {".": ",", ",": "."}
_WRITTEN_WITH = {
    mark: rf"^[\s{_SPACES}]*[{_SIGNS}]?"
    rf"(?:(?:\d+|[1-9]\d?\d?(?:[{other}{_SPACES}']\d\d\d)+)(?:[{mark}]\d*)?|[{mark}]\d+)"
    rf"(?:[eE][+-]?\d+)?[\s{_SPACES}]*$"
    for mark, other in _OTHER.items()
}


class DecimalMark:
    """Rewrites numbers with a decimal point. One such as 1,5 can be read in only one way.

    For one such as 1,234, the mark is `declared` or else shown by `columns`: every cell of the
    columns of numbers that are in use, in any parts. They are read only if a cell is not plain.
    `is_text` flags a column's cells that someone wrote. A workbook's true numbers have no mark.
    """

    def __init__(
        self,
        declared: str | None,
        separator: str,
        columns: Iterable[pd.Series],
        is_text: Callable[[pd.Series], np.ndarray],
    ) -> None:
        self._declared, self._is_text = declared, is_text
        self._columns = (column[is_text(column)] for column in columns)
        self._usual = declared or (None if separator == ";" else ".")

    def plain(self, column: pd.Series) -> np.ndarray | None:
        """Parse a column if it needs no rewriting."""
        if self._usual != "." and column.str.contains(".", regex=False).any():
            return None
        return plain_numbers(column)

    def rewrite(self, column: pd.Series) -> pd.Series:
        """Give the numbers a decimal point and no other mark, and leave other cells as they are."""
        if self.plain(column) is not None:
            return column
        mark, other = self._mark, _OTHER[self._mark]
        fits = _fits(column, mark)
        rewritten = _with_point(column, mark)
        if not fits.all():
            rest = column[~fits]
            rewritten[~fits] = rest.mask(_fits(rest, other), _with_point(rest, other))
        return rewritten.where(self._is_text(column), column)

    @cached_property
    def _mark(self) -> str:
        if self._declared:
            return self._declared
        shown: set[str] = set()
        ambiguous: dict[str, pd.Series] = {}
        for column in self._columns:
            point, comma = _fits(column, "."), _fits(column, ",")
            shown.update(
                m for m, only in ((".", point > comma), (",", comma > point)) if only.any()
            )
            either = column[point & comma]
            for mark in {".", ","}.difference(ambiguous):
                if len(cells := either[either.str.contains(mark, regex=False)]):
                    ambiguous[mark] = cells
        # Alone in a file, 1.234 has decimals. So other cells may cast doubt on that, but not
        # overturn it: a part of the file would then be read otherwise than the whole.
        if self._usual and "." in ambiguous and ("," in shown or "," not in ambiguous):
            shown.add(".")
        if len(shown) == 1 or not ambiguous:
            return min(shown, default=".")
        cells = ambiguous[min(ambiguous)]
        raise ValueError(
            f"Column {cells.name!r} holds {cells.iloc[0]!r} in row {cells.index[0]}, which could "
            "have decimals or thousands. Name the decimal mark with "
            f"{argument('decimal', 'point')} or {argument('decimal', 'comma')}."
        )


def is_mostly_numbers(column: pd.Series) -> bool:
    """Tell whether at least half of the cells that are not missing are numbers, with any marks."""
    if plain_numbers(column) is not None:
        return True
    cells = column[~column.fillna("").str.strip().str.lower().isin(MISSING_MARKERS)]
    return 2 * (_fits(cells, ".") | _fits(cells, ",")).sum() >= len(cells)


def _fits(column: pd.Series, mark: str) -> np.ndarray:
    return np.asarray(pc.match_substring_regex(pa.array(column.fillna("")), _WRITTEN_WITH[mark]))


def _with_point(column: pd.Series, mark: str) -> pd.Series:
    # The search is far quicker than the replacement, and mostly finds nothing.
    if column.str.contains(thousands := f"[{_OTHER[mark]}{_SPACES}']").any():
        column = column.str.replace(thousands, "", regex=True)
    return column.str.replace(",", ".")
