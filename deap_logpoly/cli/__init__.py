"""The ``deap-logpoly`` command: arguments, table files and exit codes."""

from ._main import main

__all__ = ["main"]
