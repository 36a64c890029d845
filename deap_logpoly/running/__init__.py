"""DEAP's loop for any toolbox, with seeds, folds, stopping, progress, checkpoints and workers."""

from ._checkpoint import Checkpoint, seed_to_resume
from ._folds import make_folds
from ._identity import name_of, parts_of
from ._loop import ALGORITHMS, Plan, Run, run
from ._seeding import RandomState, borrowed_generators, draw_seed, preserved_random_state
from ._stopping import Stopping
from ._workers import DaskMap, thread_map

__all__ = [
    "ALGORITHMS",
    "Checkpoint",
    "DaskMap",
    "Plan",
    "RandomState",
    "Run",
    "Stopping",
    "borrowed_generators",
    "draw_seed",
    "make_folds",
    "name_of",
    "parts_of",
    "preserved_random_state",
    "run",
    "seed_to_resume",
    "thread_map",
]
