"""Figures and sentences as people read them."""

import math
import textwrap
from collections.abc import Callable, Iterable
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


def figure_text(number: float) -> str:
    """Write an effect to three digits, trailing zeros too, so that a column of them reads alike."""
    if not number or 99.95 <= abs(number) < 1e9:
        return f"{number + 0.0:,.0f}"
    return f"{number:#.3g}"


def number_text(value: float) -> str:
    """Give three decimals where that suits the size of the number, and a dash for NaN."""
    if math.isnan(value):
        return "-"
    if 0 < abs(value) < 0.001 or abs(value) >= 1e12:
        return f"{value:.2g}"
    return f"{value:,.{0 if abs(value) >= 1000 else 1 if abs(value) >= 100 else 3}f}"


def estimate_text(
    estimate: Iterable[float], between: str = " ", write: Callable[[float], str] = number_text
) -> str:
    """Write a value with its interval, if it has one."""
    value, lower, upper = estimate
    interval = "" if math.isnan(lower) else f"{between}({write(lower)} to {write(upper)})"
    return write(value) + interval


def count_text(value: float) -> str:
    """Write a count or a total, with a decimal only where it is small and not whole."""
    if abs(value) >= 100 or value == round(value):
        return f"{value:,.0f}"
    return f"{value:.1f}" if abs(value) >= 1 else f"{value:.2g}"


def bullets(lines: Iterable[str]) -> str:
    """Write sentences as a list that fits a terminal."""
    return "\n".join(textwrap.fill(f"- {line}", WIDTH, subsequent_indent="  ") for line in lines)
