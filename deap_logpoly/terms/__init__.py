"""Terms as users write them, for ``required_terms`` and ``refit(add=...)``. None is evaluated."""

from ._parser import column_name, columns_in, is_arithmetic, read_term
from ._vocabulary import Vocabulary
