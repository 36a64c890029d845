"""Search a table for a formula, cross-validate the search, and write the model and a report."""

import argparse
from pathlib import Path
from typing import Any

from ._output import INTERRUPTED, front_text, tell
from ._search_arguments import (
    add_formula_arguments,
    add_run_arguments,
    make_estimator,
    make_settings,
)
from ._table_arguments import add_table_arguments

_GOAL = ("sensitivity", "specificity", "costs", "rule", "confidence")
_REFUSED = {
    "binary": (),
    "multiclass": ("positive", *_GOAL, "increasing", "decreasing"),
    "regression": ("positive", *_GOAL, "balanced"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--target", required=True, metavar="COLUMN", help="the column to predict")
    add("--task", choices=list(_REFUSED), help="needed only if the target leaves it open")
    add("--positive", metavar="LABEL", help="of two classes, the event (the label that sorts last)")
    add("--seed", type=int, default=0, metavar="N", help="one seed gives one result (0)")
    add("--out", type=Path, default=Path("logpoly-out"), metavar="DIR", help="(logpoly-out)")
    add_table_arguments(parser)
    add_formula_arguments(parser)

    add = parser.add_argument_group(
        "the threshold (one half, unless one goal is given)"
    ).add_argument
    add("--sensitivity", type=float, metavar="RATE", help="reach this sensitivity")
    add("--specificity", type=float, metavar="RATE", help="reach this specificity")
    add("--confidence", type=float, metavar="LEVEL", help="reach it with a margin, such as 0.95")
    add("--costs", type=float, nargs=2, metavar=("FP", "FN"), help="of a false alarm and a miss")
    add("--rule", choices=["equal_error", "least_error"], help="equal rates, or fewest errors")

    add = parser.add_argument_group("the evidence").add_argument
    add("--folds", type=int, default=5, metavar="N", help="for cross-validating the search (5)")
    add("--no-cv", action="store_true", help="skip the cross-validation")
    add("--refit-share", type=float, metavar="SHARE", help="set rows aside for valid intervals")
    add_run_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    from ..analysis import analyse, check_writable
    from ..model import table_text
    from ..report import front_table
    from ._training_table import read_training_table

    settings = make_settings(arguments)
    check_writable(arguments.out)
    X, y, notices = read_training_table(arguments)
    task = _task(arguments, y)
    goal, classifier = _goal(arguments), make_estimator(arguments, settings, task)
    if not arguments.quiet:
        tell(f"Read {len(X):,} rows. The task is {task.kind}.")
    folds, share = None if arguments.no_cv else arguments.folds, arguments.refit_share
    found = analyse(
        classifier, X, y, goal=goal, folds=folds, refit_share=share, seed=arguments.seed
    )
    found.notices[:0] = notices
    files = found.write(arguments.out)
    print(f"{front_text(front_table(found.front, found.model))}\n\n{found.model.summary()}")
    if found.refit:
        table = table_text(found.refit.coefficient_table())
        print(f"\nThe same terms, refitted on untouched rows\n{table}")
    if found.validation:
        print(f"\nCross-validation of the whole search\n{found.validation}")
    for notice in found.notices:
        tell(notice)
    tell(f"Wrote {', '.join(file.name for file in files)} to {files[0].parent}")
    return INTERRUPTED if found.interrupted else 0


def _goal(arguments: argparse.Namespace) -> dict[str, Any]:
    from ..roc import check_goal

    goal = {name: value for name in _GOAL if (value := getattr(arguments, name)) is not None}
    if goal:
        check_goal(**goal)
    return goal


def _task(arguments: argparse.Namespace, y: Any) -> Any:
    """Choose the task, and refuse the options that have no meaning for it."""
    from ..tasks import choose_task

    task = choose_task(y, kind=arguments.task)
    for name in _REFUSED[task.kind]:
        if getattr(arguments, name) not in (None, []):
            raise ValueError(f"--{name} has no meaning for {task}, which is a {task.kind} task.")
    return task.read(y, arguments.positive)
