"""Comparing individuals: fitness, distance, niching, selection and the archive."""

from ._archive import Archive
from ._distances import DISTANCES
from ._fitness import (
    AUCFitness,
    ErrorFitness,
    Evaluation,
    ROCFitness,
    ThresholdFitness,
    evaluation_of,
    fit_of,
    further_objectives,
    is_dominated,
    keeps_values,
    roc_values,
    size_of,
)
from ._selection import NearestNeighbours, NicheCount, selNichedPareto, selROCLexicase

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
    "evaluation_of",
    "fit_of",
    "further_objectives",
    "is_dominated",
    "keeps_values",
    "roc_values",
    "selNichedPareto",
    "selROCLexicase",
    "size_of",
]
