"""Numbers as people write them: decimal commas, and marks between thousands."""

import pandas as pd

from ..tables import MISSING_MARKERS

_SPACES = " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}'"
_MINUS = "\N{MINUS SIGN}"


def _number_pattern(mark: str, thousands: str) -> str:
    whole = rf"(?:\d+|[1-9]\d?\d?(?:[{thousands}{_SPACES}]\d\d\d)+)"
    return rf"[-+{_MINUS}]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?"


_WRITTEN_WITH = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}


class DecimalMark:
    """Rewrites numbers with a decimal point, and never guesses what 1,234 means.

    A number that reads in only one way, such as 1,5, is read so, and shows the file's habit.
    That habit, or the user's word, settles those that read in two ways.
    """

    def __init__(self, declared: str | None, separator: str) -> None:
        self._declared, self._separator = declared, separator
        self._seen: set[str] = set()

    def rewrite(self, frame: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
        """Rewrite those of `columns` that are mostly numbers."""
        readings = {name: _readings(frame[name]) for name in columns}
        numeric = {name: found for name, found in readings.items() if found is not None}
        for _, point, comma in numeric.values():
            self._seen.update("." * int((point & ~comma).any()), "," * int((comma & ~point).any()))
        frame = frame.copy()
        for name, (cells, point, comma) in numeric.items():
            either = point & comma & cells.str.contains("[.,]")
            if either.any() and self._mark(name, cells[either]) == ",":
                point = point & ~either
            if (comma & ~point).any() or cells.str.contains(f"[,{_SPACES}]").any():
                digits = cells.str.replace(f"[{_SPACES}]", "", regex=True)
                as_comma = digits.str.replace(".", "").str.replace(",", ".")
                frame[name] = cells.mask(comma, as_comma).mask(point, digits.str.replace(",", ""))
        return frame

    def _mark(self, column: str, ambiguous: pd.Series) -> str:
        if self._declared or len(self._seen) == 1:
            return self._declared or next(iter(self._seen))
        if (
            "," not in self._seen
            and self._separator != ";"
            and not ambiguous.str.contains(",").any()
        ):
            return "."
        raise ValueError(
            f"Column {column!r} holds {ambiguous.iloc[0]!r}, which could have decimals or "
            "thousands. Name the decimal mark with --decimal point or --decimal comma."
        )


def _readings(column: pd.Series) -> tuple[pd.Series, pd.Series, pd.Series] | None:
    """Flag the cells that are numbers with a decimal point, and those with a decimal comma."""
    cells = column.str.strip()
    point, comma = (cells.str.fullmatch(_WRITTEN_WITH[mark]).astype(bool) for mark in ".,")
    present = ~cells.str.lower().isin(MISSING_MARKERS)
    return (cells, point, comma) if 2 * (point | comma).sum() >= present.sum() else None
