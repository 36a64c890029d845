"""Search a table for a formula, cross-validate the search, and write the model and a report."""

import argparse
from typing import Any

from ..analysis import analyse
from ..estimators import LogisticPolynomialClassifier, PolynomialRegressor, SearchEstimator
from ..model import Task
from ..roc import check_goal
from ..running import draw_seed
from ..search import Settings, training_set
from ..tables import normalised
from ..tasks import Regression, choose_task, regression_task
from ..training import Rows
from ._output import INTERRUPTED, check_writable, tell
from ._reading import design_columns, file_options, read_rows, read_training_table, study_rows

_GOAL = ("sensitivity", "specificity", "costs", "rule", "confidence")
_TASK_OPTIONS = {
    "event": ("positive", *_GOAL),
    "class_weight": ("balanced",),
    "monotone": ("increasing", "decreasing"),
}


def run(arguments: argparse.Namespace) -> int:
    design = design_columns(arguments)
    # These columns leave the inputs anyway, so the search could not find them to ignore them.
    arguments.ignore = [n for n in arguments.ignore if normalised(n) not in map(normalised, design)]
    settings = _settings(arguments)
    check_writable(arguments.out)
    X, labels, notices = read_training_table(arguments, design)
    task, goal = _task(arguments, labels.iloc[:, 0]), _goal(arguments)
    rows = study_rows(arguments, task, X, labels, arguments.table.name, arguments.ignore)
    test = _test_rows(arguments, task, rows, settings, notices) if arguments.test else None
    if arguments.checkpoint and arguments.checkpoint.resolve().is_relative_to(
        arguments.out.resolve()
    ):
        arguments.checkpoint.parent.mkdir(parents=True, exist_ok=True)
    if not arguments.quiet:
        tell(f"Read {len(X):,} rows. {task.description}")
    found = analyse(
        _estimator(arguments, settings, task),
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
        print(found.details() if arguments.verbose else found.screen())
        tell(*found.notices)
    tell(f"Wrote {', '.join(file.name for file in files)} to {files[0].parent}")
    return INTERRUPTED if found.interrupted else 0


def _goal(arguments: argparse.Namespace) -> dict[str, Any]:
    goal = {name: value for name in _GOAL if (value := getattr(arguments, name)) is not None}
    if goal:
        check_goal(**goal)
    return goal


def _task(arguments: argparse.Namespace, y: Any) -> Task:
    """Choose the task, and refuse the options that have no meaning for it."""
    if arguments.family is None:
        if arguments.exposure is not None:
            raise ValueError("--exposure needs --family poisson.")
        task = choose_task(y, kind=arguments.task or (arguments.link and "regression"))
    elif arguments.task in (None, "regression"):
        if arguments.exposure is not None:
            y = y.rename(f"{y.name} per {arguments.exposure}")
        task = regression_task(y, arguments.family)
    else:
        raise ValueError(f"--family has no meaning for a {arguments.task} task.")
    if arguments.link and task.labels:
        raise ValueError(f"--link has no meaning for a {task.kind} task.")
    for option, names in _TASK_OPTIONS.items():
        for name in names:
            if getattr(arguments, name) not in (None, []):
                task.check_option(option, f"--{name}")
    return task.read(y, arguments.positive)


def _test_rows(
    arguments: argparse.Namespace, task: Task, rows: Rows, settings: Settings, notices: list[str]
) -> Rows:
    """Read and check the table of ``--test``. It needs every column that the search could use."""
    data = training_set(rows, task, settings)
    usable = [data.terminals[index] for index in data.offered]
    path, name, options = arguments.test, arguments.test.name, file_options(arguments)
    try:
        X, labels, skipped = read_rows(arguments, path, options, usable, data.schema.columns)
        test = study_rows(arguments, task, X, labels, name)
        test.check_variety()
    except ValueError as error:
        raise ValueError(f"--test {name}: {error}") from None
    notices += [f"{name}: {notice}" for notice in skipped]
    return test


def _settings(arguments: argparse.Namespace) -> Settings:
    return Settings(
        required_terms=arguments.require,
        forbidden_inputs=arguments.ignore,
        forbidden_pairs=arguments.forbid_pair,
        monotone=_monotone(arguments.increasing, arguments.decreasing),
        special_values=_special_values(arguments.special),
        hierarchy=arguments.hierarchy,
        functions=[name for names in arguments.functions for name in names.split(",")],
        ordered=dict(arguments.ordered) or None,
        bends=False if arguments.no_bends else None,
        powers=False if arguments.no_powers else None,
        center=not arguments.no_center,
        clip=not arguments.no_clip,
        log=not arguments.no_log,
        missing_marks=arguments.missing,
        max_terms=Settings.max_terms if arguments.max_terms is None else arguments.max_terms,
        max_degree=arguments.max_degree,
        generations=arguments.generations,
    )


def _estimator(arguments: argparse.Namespace, settings: Settings, task: Task) -> SearchEstimator:
    search = {
        "settings": settings,
        "folds": arguments.folds,
        "max_time": arguments.max_time,
        "max_fits": arguments.max_fits,
        "patience": arguments.patience,
        "checkpoint": arguments.checkpoint,
        "progress": not arguments.quiet,
        "n_jobs": arguments.jobs,
        "random_state": draw_seed(arguments.seed),
    }
    if isinstance(task, Regression):
        return PolynomialRegressor(family=task.family_name, link=arguments.link, **search)
    weight = "balanced" if arguments.balanced else None
    return LogisticPolynomialClassifier(positive=arguments.positive, class_weight=weight, **search)


def _special_values(given: list[tuple[str | None, list[float]]]) -> Any:
    """Gather the codes of each column. Those under None are for all columns."""
    codes: dict[str | None, list[float]] = {}
    for column, more in given:
        codes.setdefault(column, []).extend(more)
    return codes if any(codes) else codes.get(None, ())


def _monotone(increasing: list[str], decreasing: list[str]) -> dict[str, int] | None:
    if both := [column for column in increasing if column in decreasing]:
        raise ValueError(f"Column {both[0]!r} cannot be both --increasing and --decreasing.")
    return dict.fromkeys(increasing, 1) | dict.fromkeys(decreasing, -1) or None
