"""Figures as people read them."""

import math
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
