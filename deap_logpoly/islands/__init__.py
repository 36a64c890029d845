"""The estimators' search: resampled islands choose the size, and one search on all rows follows.

An island is an ordinary population that evolves on four fifths of the rows. Its front is scored on
the other fifth. Nothing passes between islands, so those scores are honest.
"""

from ._search import Controls, SearchResult, search_with_islands

__all__ = ["Controls", "SearchResult", "search_with_islands"]
