"""The search without DEAP: its settings, which polynomials it admits, their fits and moves."""

from ._fitting import Candidate
from ._grammar import Grammar
from ._moves import Moves
from ._path import Path, floating_path
from ._problem import Problem, training_set
from ._settings import Settings

__all__ = [
    "Candidate",
    "Grammar",
    "Moves",
    "Path",
    "Problem",
    "Settings",
    "floating_path",
    "training_set",
]
