"""Numbers as people write them: decimal commas, and marks between thousands."""

from collections.abc import Iterable

import pandas as pd
import pyarrow as pa

from .._cells import MISSING_MARKERS

Frames = Iterable[pd.DataFrame]

_SPACES = " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}'"
_SIGNS = "-+\N{MINUS SIGN}"
_WRITTEN_WITH = {
    mark: rf"[{_SIGNS}]?(?:(?:\d+|[1-9]\d?\d?(?:[{thousands}{_SPACES}]\d\d\d)+)(?:[{mark}]\d*)?"
    rf"|[{mark}]\d+)(?:[eE][+-]?\d+)?"
    for mark, thousands in (".,", ",.")
}


class DecimalMark:
    """Rewrites numbers with a decimal point, and never guesses what 1,234 means.

    A number that reads in only one way, such as 1,5, is read so, and shows the file's habit.
    That habit, or the user's word, settles those that read in two ways.
    """

    def __init__(self, declared: str | None, separator: str, notices: list[str]) -> None:
        self._declared, self._separator, self._notices = declared, separator, notices
        self._seen: set[str] = set()

    def rewrite(self, frame: pd.DataFrame, columns: list[str], others: Frames) -> pd.DataFrame:
        """Rewrite those of `columns` that are mostly numbers. At need, `others` show the habit."""
        if not self._seen:
            self._read(frame[columns].head(1000))  # The habit mostly spares the other rows a look.
        readings, frame = self._read(frame[columns]), frame.copy()
        for name, (cells, point, comma) in readings.items():
            either = point & comma & cells.str.contains("[.,]")
            if either.any() and self._mark(cells[either], others) == ",":
                point = point & ~either
            digits = cells.str.replace(f"[{_SPACES}]", "", regex=True)
            as_comma = digits.str.replace(".", "").str.replace(",", ".")
            frame[name] = cells.mask(comma, as_comma).mask(point, digits.str.replace(",", ""))
        return frame

    def _read(self, frame: pd.DataFrame) -> dict[str, tuple[pd.Series, pd.Series, pd.Series]]:
        """In the number columns, flag the cells that fit a point, and those that fit a comma."""
        readings = {}
        for name, column in frame.items():
            plain = (self._declared or "".join(self._seen)) == "."
            if not _may_hold(column, "," + _SPACES + "." * (not plain)):
                continue
            cells = column.fillna("").str.strip()
            point, comma = (cells.str.fullmatch(_WRITTEN_WITH[mark]).astype(bool) for mark in ".,")
            if 2 * (point | comma).sum() >= (~cells.str.lower().isin(MISSING_MARKERS)).sum():
                readings[name] = cells, point, comma
                only = {".": point > comma, ",": comma > point}
                self._seen.update(mark for mark, flags in only.items() if flags.any())
        return readings

    def _mark(self, ambiguous: pd.Series, others: Frames) -> str:
        if not (self._declared or self._seen):
            for frame in others:
                if self._read(frame) and self._seen:
                    break
            if self._seen == {","}:
                self._notices.append(
                    f"Column {ambiguous.name!r} was read with a decimal comma, like other cells."
                )
        if self._declared or len(self._seen) == 1:
            return self._declared or "".join(self._seen)
        if not self._seen and self._separator != ";" and "," not in "".join(ambiguous):
            return "."
        raise ValueError(
            f"Column {ambiguous.name!r} holds {ambiguous.iloc[0]!r} in row {ambiguous.index[0]}, "
            "which could have decimals or thousands. Name the decimal mark with --decimal point or "
            "--decimal comma."
        )


def _may_hold(column: pd.Series, characters: str) -> bool:
    """Search the bytes behind a column, which is far quicker than a look at each cell."""
    texts = (bytes(cells.buffers()[-1] or b"") for cells in pa.table({"": column})[0].chunks)
    # One byte is found many times faster than two, and a false alarm only costs that look.
    return any(character.encode()[0] in text for text in texts for character in characters)
