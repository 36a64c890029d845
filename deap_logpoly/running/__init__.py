"""DEAP's loop for any toolbox, with seeds, folds, stopping, progress, checkpoints and workers."""

from ._checkpoint import Checkpoint, StoredIndividual, seed_to_resume, stored_identity
from ._folds import make_folds
from ._identity import data_of, function_of, held_by, name_of, parts_of, variables_of
from ._jobs import run_jobs
from ._loop import OutOfFits, Run, run
from ._plan import ALGORITHMS, Algorithm, Plan, WatchedSelector
from ._seeding import (
    RandomState,
    borrowed_generators,
    draw_seed,
    preserved_random_state,
    seed_generation,
)
from ._stopping import Stopping
from ._workers import DaskMap, thread_map

__all__ = [
    "ALGORITHMS",
    "Algorithm",
    "Checkpoint",
    "DaskMap",
    "OutOfFits",
    "Plan",
    "RandomState",
    "Run",
    "Stopping",
    "StoredIndividual",
    "WatchedSelector",
    "borrowed_generators",
    "data_of",
    "draw_seed",
    "function_of",
    "held_by",
    "make_folds",
    "name_of",
    "parts_of",
    "preserved_random_state",
    "run",
    "run_jobs",
    "seed_generation",
    "seed_to_resume",
    "stored_identity",
    "thread_map",
    "variables_of",
]
