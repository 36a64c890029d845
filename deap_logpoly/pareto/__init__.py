"""Comparing individuals: fitness, distance, niching, selection and the archive."""

from ._archive import Archive
from ._fitness import (
    AUCFitness,
    ErrorFitness,
    Evaluation,
    ROCFitness,
    ThresholdFitness,
    fit_of,
    further_objectives,
    is_dominated,
    keeps_values,
    roc_values,
    size_of,
)
from ._selection import NearestNeighbours, NicheCount, selNichedPareto, selROCLexicase
