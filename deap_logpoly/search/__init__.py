"""The search problem."""

from ._settings import Settings

__all__ = ["Settings"]
