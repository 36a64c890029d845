"""Fair comparisons of toolbox variants, and their statistics."""

from ._compare import compare, paired_intervals

__all__ = ["compare", "paired_intervals"]
