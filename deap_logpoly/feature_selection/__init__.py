"""Feature selection by a genetic algorithm with desirability functions (the 2013 post)."""

from ._selector import GeneticFeatureSelector

__all__ = ["GeneticFeatureSelector"]
