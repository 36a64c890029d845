"""Which rows of a sheet or a text file are the header, which are data, and which are neither."""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import chain

import pandas as pd

from .._cells import MISSING_MARKERS
from .._spellings import essence

_HEADER_ROWS, _FOOTER_ROWS = 100, 30
_NUMBER = re.compile(r"\W*\d[\d\W]*(e[-+]?\d+)?")
_TOTALS = ("total", "totals", "grand total")


class Layout:
    """The table in some blocks of text cells. Its header is the row that names `wanted` columns.

    Attributes
    ----------
    named
        How many of the wanted columns the header has.
    """

    def __init__(
        self, blocks: Iterator[pd.DataFrame], wanted: Collection[str], marks: Collection[str]
    ) -> None:
        self._wanted = set(map(essence, wanted))
        self._blanks = {*MISSING_MARKERS, *map(essence, marks)}
        self.notices: list[str] = []
        first = next(blocks, pd.DataFrame())
        rows = _rows(first.head(_HEADER_ROWS + _FOOTER_ROWS))
        merits = [(self._named_in(row), sum(map(bool, row))) for row in rows[:_HEADER_ROWS]]
        self.named, most = max(merits, default=(0, 0))
        if not most:
            raise ValueError("The table is empty.")
        # A title may name a column but is mostly blank; a data row may too, but comes later.
        at = next(i for i, (n, full) in enumerate(merits) if n == self.named and 2 * full > most)
        names = max(rows[at], _stacked(rows[max(at - 1, 0)], rows[at]), key=self._named_in)
        if len(rows) > at + 2:
            both, (row, *below) = _stacked(names, rows[at + 1]), rows[at + 1 :]
            completes = both.count("") < names.count("") and self._named_in(both) >= self.named
            if completes and self._words(row, below) is not None:
                names, at = both, at + 1
            elif self._is_remark(row, below):
                at += 1
                self.notices.append(f"Row {first.index[at]} was skipped as a row of units.")
        # Empty cells that only follow a trailing separator may be there or not.
        self._least = max(i for i, name in enumerate(names, 1) if name)
        width = max(self._least, first.iloc[at].count())
        self.header = [name or f"Unnamed: {i}" for i, name in enumerate(names[:width])]
        self.named, self._blocks = self._named_in(names), chain([first.iloc[at + 1 :]], blocks)

    def data(self) -> Iterator[pd.DataFrame]:
        """Yield the rows below the header, less the empty ones and the footer."""
        held, empty = pd.DataFrame(), 0
        for block in self._blocks:
            yield from self._full(held.iloc[:-_FOOTER_ROWS])
            # In a table of one column, a quoted nothing is a missing cell.
            blank = block.index[block[0].isna()] if len(self.header) == 1 else _blank(block)
            held = pd.concat(
                [held.iloc[-_FOOTER_ROWS:], block.drop(blank) if len(blank) else block]
            )
            empty += len(blank)
        *above, last = _rows(held.tail(_FOOTER_ROWS)) or [[]]
        while above and (_is_total(last) > _is_total(above[-1]) or self._is_remark(last, above)):
            start = next(filter(None, last))[:80]
            self.notices.append(f"Row {held.index[-1]}, {start!r}, was skipped as a total or note.")
            held, last = held.iloc[:-1], above.pop()
        yield from self._full(held)
        if empty:
            self.notices.append(f"Empty rows were skipped: {empty}.")

    def _named_in(self, row: list[str]) -> int:
        return len(self._wanted.intersection(map(essence, row)))

    def _words(self, row: list[str], others: list[list[str]]) -> dict[str, list[str]] | None:
        """Map a row's words to the rest of their columns, unless one is a number or recurs."""
        columns = ([*map(essence, column)] for column in zip(row, *others, strict=True))
        words = [(cell, rest) for cell, *rest in columns if cell not in self._blanks]
        is_data = any(cell in rest or _NUMBER.fullmatch(cell) for cell, rest in words)
        return None if is_data else dict(words)

    def _is_remark(self, row: list[str], others: list[list[str]]) -> bool:
        """Tell units or a note: a row with gaps, that has a word among numbers or a lead-in."""
        if "" not in row or not (words := self._words(row, others)):
            return False
        return ": " in f"{next(iter(words))} " or any(map(self._are_numbers, words.values()))

    def _are_numbers(self, cells: Iterable[str]) -> bool:
        numbers = [bool(_NUMBER.fullmatch(cell)) for cell in cells if cell not in self._blanks]
        return 2 * sum(numbers) > len(numbers)

    def _full(self, rows: pd.DataFrame) -> Iterator[pd.DataFrame]:
        width = len(self.header)
        cells = rows.reindex(columns=range(width))
        long = rows.index.difference(_blank(rows.iloc[:, width:]))
        for line in long.union(rows.index[cells[self._least - 1].isna()]):
            raise ValueError(
                f"In line {line}: {rows.loc[line].count()} cells, but the header has {width}. If "
                "the row is sound, name the --separator. From R, use write.csv, not write.table."
            )
        if len(rows):
            yield cells.astype(rows[0].dtype).fillna("").set_axis(self.header, axis="columns")


def _rows(frame: pd.DataFrame) -> list[list[str]]:
    return [[cell.strip() for cell in row] for row in frame.fillna("").to_numpy()]


def _stacked(upper: list[str], lower: list[str]) -> list[str]:
    """Read two header rows as one, where a cell that is merged down has its name above."""
    return [low or up for up, low in zip(upper, lower, strict=True)]


def _is_total(row: list[str]) -> bool:
    return essence(row[0]) in _TOTALS


def _blank(frame: pd.DataFrame) -> pd.Index:
    rows = frame.index
    for _, column in frame.items():
        if not len(rows):
            break
        cells = column if len(rows) == len(column) else column[rows]
        rows = rows[cells.fillna("").str.strip() == ""]
    return rows
