"""The search without DEAP: its settings, which polynomials it admits, their fits and moves."""

from ._fitting import Candidate
from ._forms import Forms
from ._grammar import Grammar
from ._moves import Move, Moves
from ._problem import Problem
from ._settings import Settings
from ._training import training_set

__all__ = ["Forms", "Candidate", "Grammar", "Move", "Moves", "Problem", "Settings", "training_set"]
