"""Terms as users write them, for ``required_terms`` and ``refit(add=...)``. None is evaluated."""

from ._reader import Factors, column_name, columns_in, is_arithmetic, read_term
from ._vocabulary import Vocabulary, shape_of

__all__ = [
    "Factors",
    "Vocabulary",
    "column_name",
    "columns_in",
    "is_arithmetic",
    "read_term",
    "shape_of",
]
