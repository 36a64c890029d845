"""Figures and sentences as people read them."""

import math
import textwrap
from collections.abc import Iterable
from numbers import Real
from typing import Any

import pandas as pd

WIDTH = 100


def value_text(cell: Any, digits: int = 7) -> str:
    """Write a cell. Seven digits hide the noise of a 4-byte float."""
    if pd.isna(cell):
        return "missing"
    if not isinstance(cell, Real):
        return "".join(c if c.isprintable() else " " for c in str(cell))
    return f"{cell:.0f}" if 10**digits <= abs(float(cell)) < 1e15 else f"{cell:.{digits}g}"


def pair_text(start: Any, end: Any) -> tuple[str, str]:
    """Write two cells of a column, with enough digits to show two of their difference."""
    digits = 5
    if isinstance(start, float) and isinstance(end, float) and 0 < abs(end - start) < math.inf:
        digits = max(digits, 2 + math.ceil(math.log10(max(abs(start / (end - start)), 1))))
    return value_text(start, digits), value_text(end, digits)


def aligned_texts(numbers: Iterable[float], digits: int | None = None) -> list[str]:
    """Write an estimate and the ends of its interval with the same decimals, and a dash for NaN.

    The one of middle size gets so many `digits`, or else three decimals where that suits it. There
    are more if another would look like 0, unless that is a mere rounding error.
    """
    numbers = list(numbers)
    sizes = sorted(abs(number) for number in numbers if number and math.isfinite(number)) or [1]
    middle = sizes[len(sizes) // 2]
    if digits is None and 0.001 <= middle < 100:
        decimals = 3
    else:
        decimals = _decimals(middle, digits or (2 if middle < 1 else 4))
    least = next(size for size in sizes if size >= 1e-6 * middle)
    style = f"z,.{max(decimals, _decimals(least, 1))}f"
    if middle < 1e-4 or sizes[-1] >= 1e12:
        style = f".{(digits or 2) - 1}e"
    return ["-" if math.isnan(number) else format(number, style) for number in numbers]


def _decimals(size: float, digits: int) -> int:
    return max(digits - 1 - math.floor(math.log10(size)), 0)


def number_text(value: float) -> str:
    """Give three decimals where that suits the size of the number, and a dash for NaN."""
    return aligned_texts([value])[0]


def estimate_text(estimate: Iterable[float], digits: int | None = None) -> str:
    """Write a value with its interval, if it has one."""
    value, lower, upper = aligned_texts(estimate, digits)
    return value if lower == "-" else f"{value} ({lower} to {upper})"


def count_text(value: float) -> str:
    """Write a count or a total, with a decimal only where it is small and not whole."""
    if abs(value) >= 100 or value == round(value):
        return f"{value:,.0f}"
    return f"{value:.1f}" if abs(value) >= 1 else f"{value:.2g}"


def bullets(lines: Iterable[str], heading: str = "") -> str:
    """Write sentences as a list that fits a terminal. An empty list needs no `heading`."""
    items = [textwrap.fill(f"- {line}", WIDTH, subsequent_indent="  ") for line in lines]
    return "\n".join([heading, *items] if heading and items else items)


def paragraphs(texts: Iterable[str]) -> str:
    """Wrap each text to the page's width."""
    return "\n".join(textwrap.fill(text, WIDTH) for text in texts)


def sections(*texts: str) -> str:
    """Put a blank line between those texts that are not empty."""
    return "\n\n".join(filter(None, texts))
