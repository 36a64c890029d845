"""Which rows of a sheet or a text file are the header, which are data, and which are neither."""

import re
from collections.abc import Collection, Iterator
from itertools import chain

import pandas as pd

from .._arguments import argument
from .._cells import MISSING_MARKERS
from .._spellings import normalised

Part = tuple[pd.DataFrame, pd.Index]
"""Some rows of a table, and the numbers of those among them that do not look like data."""

_HEADER_ROWS, _FOOTER_ROWS = 100, 30
_NUMBER = re.compile(r"\W*\d[\d\W]*(e[-+]?\d+)?")
_TOTALS = ("total", "totals", "grand total")


class TableLayout:
    """The table in some blocks of text cells. Its header is the row with most of the `names`.

    In `padded` blocks, such as a sheet's, a note in one cell arrives as long as any other row.
    """

    def __init__(
        self,
        blocks: Iterator[pd.DataFrame],
        names: Collection[str],
        marks: Collection[str],
        padded: bool = False,
    ) -> None:
        self._names = {*map(normalised, names)}
        self._missing = {*MISSING_MARKERS, *map(normalised, marks)}
        self._padded, self._empty_rows = padded, 0
        self._remarks: list[int] = []
        self.notices: list[str] = []
        first = next(blocks, pd.DataFrame())
        while len(first) < _HEADER_ROWS + _FOOTER_ROWS and (more := next(blocks, None)) is not None:
            first = pd.concat([first, more])
        rows = _cells(first.head(_HEADER_ROWS + _FOOTER_ROWS)) or [[]]
        ranks = [(self.matches(row), sum(map(bool, row))) for row in rows[:_HEADER_ROWS]]
        best, fullest = max(ranks)
        # A title may name a column but is mostly empty; a data row may too, but comes later.
        at = next((i for i, (n, full) in enumerate(ranks) if n == best and 2 * full > fullest), 0)
        header = max(rows[at], _stacked(rows[max(at - 1, 0)], rows[at]), key=self.matches)
        below = rows[at + 2 :]
        if has_second := len(below) > 1 and self._are_units(below[0], below[1:]):
            below = below[1:]
        if below and self._new_columns(row := rows[at + 1], below):
            place = at + 2
            both = _stacked(header, row)
            if self.matches(both) > self.matches(header):
                header, at = both, at + 1
            elif both.count("") < header.count("") and self.matches(both) == self.matches(header):
                header = both
                self._set_aside(first.index[at + 1], row, "a second row of names")
            elif self._are_units(row, below):
                self._set_aside(first.index[at + 1], row, "a row of units")
            else:
                has_second = False
            if has_second:
                self._set_aside(first.index[place], rows[place], "a row of units")
        # Empty cells that only follow a trailing separator may be there or not.
        self._fewest = max((i for i, name in enumerate(header, 1) if name), default=0)
        width = max(self._fewest, first.iloc[at].count()) if fullest else 0
        self.header = [name or f"Unnamed: {i}" for i, name in enumerate(header[:width])]
        self._blocks = chain([first.iloc[at + 1 :]], blocks)
        self._header_line = first.index[at] if len(first) else 0

    def matches(self, row: list[str]) -> int:
        """Count the names that a row holds."""
        return len(self._names.intersection(map(normalised, row)))

    def parts(self, _columns: Collection[str]) -> Iterator[Part]:
        """Yield every row below the header, except the empty rows and notes that are too short."""
        held = pd.DataFrame()
        for block in self._blocks:
            held = pd.concat([held, block])
            empty = _empty(held)
            last = held.index.difference(empty)[-_FOOTER_ROWS:]
            settled = held.index.get_loc(last[0]) if len(last) else 0
            yield self._part(held.iloc[:settled], empty)
            held = held.iloc[settled:]
        *above, row = _cells(held.loc[last]) or [[]]
        while above and (_is_total(row) > _is_total(above[-1]) or self._is_remark(row, above)):
            previous, line = last[len(above) - 1], last[len(above)]
            self._set_aside(line, row, "a total or note")
            if self._padded and sum(map(bool, row)) == 1:
                held = held.drop(range(previous + 1, line + 1))
            row = above.pop()
        yield self._part(held.loc[: held[0].last_valid_index()], empty)
        if self._empty_rows:
            self.notices.append(f"Empty rows were skipped: {self._empty_rows:,}.")

    def _new_columns(self, row: list[str], others: list[list[str]]) -> list[list[str]]:
        """Give the rest of the columns under a row's words, unless one is a number or recurs."""
        columns = ([*map(normalised, column)] for column in zip(row, *others, strict=True))
        words = [(cell, rest) for cell, *rest in columns if cell not in self._missing]
        is_data = any(cell in rest or _NUMBER.fullmatch(cell) for cell, rest in words)
        return [] if is_data else [rest for _, rest in words]

    def _is_remark(self, row: list[str], others: list[list[str]]) -> bool:
        """Tell units or a note: a row with gaps, and a word among numbers or one like "Note:"."""
        if all(row) or not (columns := self._new_columns(row, others)):
            return False
        first = next(cell for cell in row if normalised(cell) not in self._missing)
        return ": " in f"{first} " or any(map(self._are_numbers, columns))

    def _are_units(self, row: list[str], others: list[list[str]]) -> bool:
        """Also take a full row for units, if it has words above two or more columns of numbers.

        One such word could be a mistake in a row of data.
        """
        columns = self._new_columns(row, others)
        return self._is_remark(row, others) or sum(map(self._are_numbers, columns)) > 1

    def _are_numbers(self, cells: list[str]) -> bool:
        numbers = [bool(_NUMBER.fullmatch(cell)) for cell in cells if cell not in self._missing]
        return 2 * sum(numbers) > len(numbers)

    def _set_aside(self, line: int, row: list[str], kind: str) -> None:
        self._remarks.append(line)
        start = next(filter(None, row))[:80]
        self.notices.append(f"Row {line}, {start!r}, was skipped as {kind}.")

    def _part(self, rows: pd.DataFrame, empty: pd.Index) -> Part:
        width = len(self.header)
        cells = rows.reindex(columns=range(width))
        short = rows.index[cells[self._fewest - 1].isna()]
        long = rows.index.difference(_empty(rows.iloc[:, width:]))
        # In a table of one column, a quoted nothing is a missing cell, and an empty line may be.
        empty = short if width == 1 else empty.intersection(rows.index)
        skipped = empty.union(rows.index.intersection(self._remarks))
        self._empty_rows += len(empty)
        for line in long.union(short).difference(skipped):
            raise ValueError(
                f"In line {line}: {rows.loc[line].count()} cells, but the header has {width}. If "
                f"the row is sound, name the {argument('separator')}. From R, avoid write.table."
            )
        if width > 1 and len(short):
            cells, skipped = cells.drop(short), skipped.difference(short)
        return cells.astype(rows[0].dtype).fillna("").set_axis(self.header, axis="columns"), skipped


def _cells(frame: pd.DataFrame) -> list[list[str]]:
    return [[cell.strip() for cell in row] for row in frame.fillna("").to_numpy()]


def _stacked(upper: list[str], lower: list[str]) -> list[str]:
    """Read two header rows as one, where a cell that is merged down has its name above."""
    return [low or up for up, low in zip(upper, lower, strict=True)]


def _is_total(row: list[str]) -> bool:
    return normalised(row[0]) in _TOTALS


def _empty(frame: pd.DataFrame) -> pd.Index:
    rows = frame.index
    for name in frame:
        cells = frame[name] if len(rows) == len(frame) else frame.loc[rows, name]
        rows = rows[cells.fillna("").str.strip() == ""]
        if rows.empty:
            break
    return rows
