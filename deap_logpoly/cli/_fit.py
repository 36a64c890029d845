"""Search a table for a formula, cross-validate the search, and write the model and a report."""

import argparse
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from ..estimators import LogisticPolynomialClassifier
from ..evidence import Validation, cross_validate_search
from ..model import LogisticPolynomial, models_json
from ..report import front_table, html_report
from ..roc import ROCCurve, check_goal
from ..running import draw_seed, make_folds
from ..search import Settings
from ..storage import write_together
from ..tables import read_numbers
from ..variables import read_classes
from ._fit_arguments import add_arguments
from ._output import INTERRUPTED, front_text, tell
from ._tables import Table

__all__ = ["add_arguments", "run"]


def run(arguments: argparse.Namespace) -> int:
    goal, classifier = _goal(arguments), _classifier(arguments)
    _check_writable(arguments.out)
    X, y, notices = _read(arguments)
    classes = read_classes(y, arguments.positive)
    events = classes.encode(y)
    untouched = _untouched_rows(events, arguments.refit_share, arguments.seed)
    X_refit, y_refit = X[untouched], y[untouched]
    X, y, events = X[~untouched], y[~untouched], events[~untouched]
    _check_enough_rows(events[~np.isnan(events)], goal, arguments)

    if not arguments.quiet:
        tell(f"Searching {len(X):,} rows. The event is {classes.event!r}, not {classes.other!r}.")
    classifier.fit(X, y)
    interrupted = classifier.stop_reason_ == "interrupted"
    validation = refit = None
    if not (interrupted or arguments.no_cv):
        try:
            validation = _validate(classifier, X, y, goal, arguments)
        except KeyboardInterrupt:
            interrupted = True
        except ValueError as error:
            notices.append(f"There is no cross-validation, because one fold failed: {error}")
    front = [model.with_threshold(X, y, **goal) if goal else model for model in classifier.front_]
    model = front[classifier.front_.index(classifier.model_)]
    if untouched.any():
        try:
            refit = model.refit(X_refit, y_refit)
        except ValueError as error:
            notices.append(f"There is no refit on the untouched rows. {error}")

    out = arguments.out
    if interrupted:
        notices.append("The run was interrupted: this is the front so far, not cross-validated.")
        out = out / "interrupted" if (out / "model.json").exists() else out
    table = front_table(front, model)
    files = {
        "model.json": models_json([model]),
        "front.json": models_json(front),
        "front.csv": table.to_csv(index=False, lineterminator="\n"),
        "report.html": html_report(
            front, model, X, y, validation=validation, refit=refit, notices=notices
        ),
    }
    out.mkdir(parents=True, exist_ok=True)
    write_together({out / name: text for name, text in files.items()})
    _print(table, model, validation, refit)
    for notice in notices:
        tell(notice)
    tell(f"Wrote {', '.join(files)} to {out}")
    return INTERRUPTED if interrupted else 0


def _goal(arguments: argparse.Namespace) -> dict[str, Any]:
    names = ("sensitivity", "specificity", "costs", "rule", "confidence")
    goal = {name: value for name in names if (value := getattr(arguments, name)) is not None}
    if goal:
        check_goal(**goal)
    return goal


def _classifier(arguments: argparse.Namespace) -> LogisticPolynomialClassifier:
    limits = {name: getattr(arguments, name) for name in ("max_terms", "max_degree", "generations")}
    settings = Settings(
        required_terms=arguments.require,
        forbidden_inputs=arguments.ignore,
        forbidden_pairs=arguments.forbid_pair,
        center=not arguments.no_center,
        clip=not arguments.no_clip,
        log=not arguments.no_log,
        **{name: value for name, value in limits.items() if value is not None},
    )
    return LogisticPolynomialClassifier(
        settings=settings,
        positive=arguments.positive,
        class_weight="balanced" if arguments.balanced else None,
        max_time=arguments.max_time,
        max_fits=arguments.max_fits,
        patience=arguments.patience,
        checkpoint=arguments.checkpoint,
        progress=not arguments.quiet,
        n_jobs=arguments.jobs,
        random_state=draw_seed(arguments.seed),
    )


def _check_writable(out: Path) -> None:
    existing = next(folder for folder in (out, *out.absolute().parents) if folder.exists())
    try:
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        raise ValueError(f"Cannot write to the folder {out}: {error.strerror}.") from None


def _read(arguments: argparse.Namespace) -> tuple[pd.DataFrame, pd.Series, list[str]]:
    table = Table(arguments, [arguments.target, *arguments.categorical, *arguments.ignore])
    X, target = table.whole(), table.found[arguments.target]
    if target in map(table.found.get, arguments.categorical + arguments.ignore):
        raise ValueError(f"{target!r} is the target; --ignore and --categorical are for inputs.")
    y = X.pop(target)
    categorical = {table.found[name] for name in arguments.categorical}
    ignored = {table.found[name] for name in arguments.ignore}
    X = table.with_plain_numbers(X, set(X.columns) - categorical - ignored)
    for name, column in X.items():
        if name in categorical:
            X[name] = column.astype("category")
        elif isinstance(column.dtype, pd.StringDtype):
            # Parsed once here, and not again in each fold. The search judges what is left.
            with suppress(ValueError):
                X[name] = read_numbers(column)
    if isinstance(y.dtype, pd.StringDtype):
        y = y.str.strip()
        with suppress(ValueError):
            y = pd.Series(read_numbers(y), name=y.name).convert_dtypes()
    notices = table.notices
    if repeats := pd.concat([X.drop(columns=list(ignored)), y], axis="columns").duplicated().sum():
        notices.append(
            f"Rows that equal an earlier row: {repeats:,}. If they are copies of one case, "
            "cross-validation flatters the model."
        )
    return X, y, notices


def _untouched_rows(events: np.ndarray, share: float | None, seed: int) -> np.ndarray:
    untouched = np.zeros(len(events), dtype=bool)
    if share is not None:
        if not 0 < share < 1:
            raise ValueError(f"--refit-share must be between 0 and 1, not {share}.")
        known = np.flatnonzero(~np.isnan(events))
        _, rows = train_test_split(
            known, test_size=share, stratify=events[known], random_state=seed
        )
        untouched[rows] = True
    return untouched


def _check_enough_rows(
    events: np.ndarray, goal: dict[str, Any], arguments: argparse.Namespace
) -> None:
    """Meet now the refusals that the folds and the threshold would give after the search."""
    samples = [events]
    if not arguments.no_cv:
        try:
            samples += [
                events[train] for train, _ in make_folds(arguments.folds, events, arguments.seed)
            ]
        except ValueError as error:
            raise ValueError(f"{error} Use another --folds, or --no-cv.") from None
    for sample in samples if goal else ():
        ROCCurve.from_scores(sample, sample).threshold_for(**goal)


def _validate(
    classifier: LogisticPolynomialClassifier,
    X: pd.DataFrame,
    y: pd.Series,
    goal: dict[str, Any],
    arguments: argparse.Namespace,
) -> Validation:
    return cross_validate_search(
        classifier,
        X,
        y,
        cv=arguments.folds,
        threshold=goal,
        random_state=arguments.seed,
        n_jobs=arguments.jobs,
        progress=not arguments.quiet,
    )


def _print(
    table: pd.DataFrame,
    model: LogisticPolynomial,
    validation: Validation | None,
    refit: LogisticPolynomial | None,
) -> None:
    print(f"{front_text(table)}\n\n{model.summary()}")
    if refit:
        coefficients = refit.coefficient_table().to_string(float_format="{:.5g}".format, na_rep="-")
        print(f"\nThe same terms, refitted on untouched rows\n{coefficients}")
    if validation:
        print(f"\nCross-validation of the whole search\n{validation}")
