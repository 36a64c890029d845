"""Comparing individuals: fitness, niching, the niched Pareto tournament and the archive."""

from ._archive import Archive
from ._fitness import (
    AUCFitness,
    ErrorFitness,
    Evaluation,
    ROCFitness,
    ThresholdFitness,
    fit_of,
)
from ._niching import DISTANCES, NearestNeighbours, NicheCount
from ._selection import selNichedPareto

__all__ = [
    "DISTANCES",
    "AUCFitness",
    "Archive",
    "ErrorFitness",
    "Evaluation",
    "NearestNeighbours",
    "NicheCount",
    "ROCFitness",
    "ThresholdFitness",
    "fit_of",
    "selNichedPareto",
]
