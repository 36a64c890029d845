"""DEAP's loop for any toolbox, with seeds, folds, stopping, progress, checkpoints and workers."""

from ._checkpoint import Checkpoint
from ._folds import make_folds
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
    "preserved_random_state",
    "run",
    "thread_map",
]
