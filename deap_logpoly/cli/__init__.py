"""The ``deap-logpoly`` command: arguments and exit codes.

A command imports the library only when it runs, so that ``--help`` answers at once.
"""

from ._main import main

__all__ = ["main"]
