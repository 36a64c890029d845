"""How a search or a model does on rows that it has not seen."""

from ._cross_validation import Validation, cross_validate_search

__all__ = ["Validation", "cross_validate_search"]
