"""Figures as people read them."""

import math
import textwrap
from collections.abc import Iterable


def number_text(value: float) -> str:
    """Give three decimals where that suits the size of the number, and a dash for NaN."""
    if math.isnan(value):
        return "-"
    if 0 < abs(value) < 0.001 or abs(value) >= 1e12:
        return f"{value:.2g}"
    return f"{value:,.{0 if abs(value) >= 1000 else 1 if abs(value) >= 100 else 3}f}"


def estimate_text(estimate: Iterable[float], between: str = " ") -> str:
    """Write a value with its interval, if it has one."""
    value, lower, upper = map(number_text, estimate)
    return value if lower == "-" else f"{value}{between}({lower} to {upper})"


def count_text(value: float) -> str:
    """Write a count or a total, with a decimal only where it is small and not whole."""
    if abs(value) >= 100 or value == round(value):
        return f"{value:,.0f}"
    return f"{value:.1f}" if abs(value) >= 1 else f"{value:.2g}"


def bullets(lines: Iterable[str]) -> str:
    """Write sentences as a list that fits a terminal."""
    return "\n".join(textwrap.fill(f"- {line}", 100, subsequent_indent="  ") for line in lines)
