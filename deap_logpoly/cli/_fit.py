"""Search a table for a formula, cross-validate the search, and write the model and a report."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ._arguments import add_design_arguments, add_out_argument, add_table_arguments, design_columns
from ._output import INTERRUPTED, check_writable, front_text, tell
from ._search_arguments import (
    add_formula_arguments,
    add_run_arguments,
    make_estimator,
    make_settings,
)

_GOAL = ("sensitivity", "specificity", "costs", "rule", "confidence")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--target", required=True, metavar="COLUMN", help="the column to predict")
    add(
        "--task",
        choices=["binary", "multiclass", "regression"],
        help="needed only if the target leaves it open",
    )
    add("--family", metavar="NAME", help="gaussian (the default), poisson or gamma")
    add("--positive", metavar="LABEL", help="of two classes, the event (the label that sorts last)")
    add("--seed", type=int, default=0, metavar="N", help="one seed gives one result (0)")
    add_design_arguments(parser)
    add_out_argument(parser)
    add_table_arguments(parser)
    add_formula_arguments(parser)

    add = parser.add_argument_group(
        "the threshold of two classes (one half by default)"
    ).add_argument
    add("--sensitivity", type=float, metavar="RATE", help="reach this sensitivity")
    add("--specificity", type=float, metavar="RATE", help="reach this specificity")
    add("--confidence", type=float, metavar="LEVEL", help="reach it with a margin, such as 0.95")
    add("--costs", type=float, nargs=2, metavar=("FP", "FN"), help="of a false alarm and a miss")
    add("--rule", choices=["equal_error", "least_error"], help="equal rates, or fewest errors")

    add = parser.add_argument_group("the evidence").add_argument
    add(
        "--folds",
        type=int,
        metavar="N",
        help="of the resampled searches behind the choice (4 or 5), and of the "
        "cross-validation (5); 0 turns off only the first, and a criterion chooses the size",
    )
    add("--no-cv", action="store_true", help="skip the cross-validation")
    add("--refit-share", type=float, metavar="SHARE", help="hold out rows to validate and refit")
    add("--test", type=Path, metavar="TABLE", help="validate the model on this other table")
    add_run_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    from ..analysis import analyse
    from ..tables import normalised
    from ._reading import read_training_table, study_rows

    design = design_columns(arguments)
    # These columns leave the inputs anyway, so the search could not find them to ignore them.
    arguments.ignore = [n for n in arguments.ignore if normalised(n) not in map(normalised, design)]
    settings = make_settings(arguments)
    check_writable(arguments.out)
    X, labels, notices = read_training_table(arguments, design)
    task, goal = _task(arguments, labels.iloc[:, 0]), _goal(arguments)
    rows = study_rows(arguments, task, X, labels, arguments.table.name)
    test = _test_rows(arguments, rows, settings, notices) if arguments.test else None
    if arguments.checkpoint and arguments.checkpoint.resolve().is_relative_to(
        arguments.out.resolve()
    ):
        arguments.checkpoint.parent.mkdir(parents=True, exist_ok=True)
    if not arguments.quiet:
        tell(f"Read {len(X):,} rows. {task.description}")
    found = analyse(
        make_estimator(arguments, settings, task),
        rows,
        goal=goal,
        cross_validate=not arguments.no_cv,
        # A cross-validation needs two folds, so a lower number is for the resampled searches alone.
        folds=arguments.folds if (arguments.folds or 0) >= 2 else None,
        refit_share=arguments.refit_share,
        test=test,
        seed=arguments.seed,
    )
    found.notices[:0] = notices
    try:
        files = found.write(arguments.out)
    finally:  # A full disk must not cost the results, nor a closed pipe the files.
        print(*_findings(found), sep="\n\n")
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
    from ..tasks import choose_task, regression_task

    if arguments.family is None:
        if arguments.exposure is not None:
            raise ValueError("--exposure needs --family poisson.")
        task = choose_task(y, kind=arguments.task)
    elif arguments.task in (None, "regression"):
        if arguments.exposure is not None:
            y = y.rename(f"{y.name} per {arguments.exposure}")
        task = regression_task(y, arguments.family)
    else:
        raise ValueError(f"--family has no meaning for a {arguments.task} task.")
    refused = []
    if not task.has_event:
        refused += ["positive", *_GOAL]
    if not task.has_classes:
        refused.append("balanced")
    if task.score_per_class:
        refused += ["increasing", "decreasing"]
    for name in refused:
        if getattr(arguments, name) not in (None, []):
            raise ValueError(f"--{name} has no meaning for {task}, which is a {task.kind} task.")
    return task.read(y, arguments.positive)


def _test_rows(arguments: argparse.Namespace, rows: Any, settings: Any, notices: list[str]) -> Any:
    """Read and check the table of ``--test``. It needs every column that the search could use."""
    from ..search import training_set
    from ._reading import file_options, read_rows, study_rows

    data = training_set(rows.X, rows.target, rows.task, rows.weights, settings)
    usable = [data.variables[index] for index in data.offered]
    extras, name = [arguments.target, *design_columns(arguments)], arguments.test.name
    try:
        X, labels, skipped = read_rows(usable, file_options(arguments), arguments.test, extras)
        test = study_rows(arguments, rows.task, X, labels, name)
        test.check_variety()
    except ValueError as error:
        raise ValueError(f"--test {name}: {error}") from None
    notices += [f"{name}: {notice}" for notice in skipped]
    return test


def _findings(found: Any) -> Iterator[str]:
    from ..evidence import model_cautions, verdicts
    from ..model import bullets, table_text
    from ..report import front_table

    model = found.model
    opening = verdicts(model, found.folds, found.validations)
    if not set(model.verdict) <= set(opening):
        model = model.without_linear_verdict()
    opening += model_cautions(model, found.rows)
    opening += [f"On {v.name}: {caution}" for v in found.validations for caution in v.cautions]
    if opening:
        yield bullets(opening)
    yield front_text(front_table(found.front, found.model))
    yield model.summary()
    if found.refit:
        table = table_text(found.refit.coefficient_table())
        yield f"The same terms, refitted on untouched rows\n{table}"
    if found.folds:
        yield f"Cross-validation of the whole search\n{found.folds}"
    yield from (validation.summary() for validation in found.validations)
