"""The search without DEAP: its settings, which polynomials it admits, their fits and moves."""

from ._fitting import Candidate
from ._grammar import Grammar
from ._moves import Move, Moves
from ._problem import Problem
from ._settings import Settings
from ._training import training_set

__all__ = ["Candidate", "Grammar", "Move", "Moves", "Problem", "Settings", "training_set"]
