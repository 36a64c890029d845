"""The ``deap-logpoly`` command: arguments and exit codes.

Each command has a module of its name, which is imported only when that command runs.
"""

from ._main import main
