"""DEAP's loop for any toolbox, with seeds, limits, progress, checkpoints and workers.

A toolbox may tell a run more about itself, as ours does. It may have an `Evaluator` as its
``evaluator``, and the methods ``check_for_run``, ``describe_for_run`` and ``has_settled``.
"""

from ._checkpoint import Checkpoint, Folds, Found, identity_of, seed_to_resume, stored_identity
from ._deadline import Deadline
from ._evaluator import Evaluator, Map, check_limits, evaluator_of
from ._evolve import Result, evolve
from ._identity import describe_operators, describe_parameters, differences, function_of
from ._plan import new_population, plan_for
from ._workers import (
    DaskMap,
    RandomState,
    borrowed_generators,
    draw_seed,
    run_jobs,
    seed_generation,
)
