"""Fair comparisons of toolbox variants, and their statistics."""

from ._compare import compare
from ._statistics import paired_intervals, summarise
