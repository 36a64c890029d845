"""Search a table for a formula, cross-validate the search, and write the model and a report."""

import argparse
from pathlib import Path
from typing import Any

from ._output import INTERRUPTED, front_text, tell
from ._table_arguments import add_table_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--target", required=True, metavar="COLUMN", help="the column with the two classes")
    add("--positive", metavar="LABEL", help="the event (the label that sorts last)")
    add("--seed", type=int, default=0, metavar="N", help="one seed gives one result (0)")
    add("--out", type=Path, default=Path("logpoly-out"), metavar="DIR", help="(logpoly-out)")
    add_table_arguments(parser)

    add = parser.add_argument_group("the formula").add_argument
    repeated: dict = {"action": "append", "default": [], "metavar": "COLUMN"}
    add("--max-terms", type=int, metavar="N", help="(30)")
    add("--max-degree", type=int, metavar="N", help="(6)")
    add("--ignore", **repeated, help="never use this column; may be repeated, like the next three")
    add("--categorical", **repeated, help="read this column as levels, even if they are numbers")
    add("--require", nargs="+", **repeated, help="a term of every model, as its factors")
    add("--forbid-pair", nargs=2, **repeated, help="two columns that no term may join")
    add("--no-center", action="store_true", help="do not centre the columns")
    add("--no-clip", action="store_true", help="do not clip extreme values")
    add("--no-log", action="store_true", help="do not take logarithms of skewed columns")
    add("--balanced", action="store_true", help="give both classes the same total weight")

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

    add = parser.add_argument_group("the run (limits apply to each search)").add_argument
    add("--generations", type=int, metavar="N", help="the length of a search")
    add("--max-time", type=float, metavar="SECONDS", help="stop after this time")
    add("--max-fits", type=int, metavar="N", help="stop after this many fits")
    add("--patience", type=int, metavar="N", help="stop after N generations without progress")
    add("--checkpoint", type=Path, metavar="FILE", help="save the main search, and resume it")
    add("--jobs", type=int, metavar="N", help="cores to use; -1 is all (1)")
    add("--quiet", action="store_true", help="show no progress")


def run(arguments: argparse.Namespace) -> int:
    from ..analysis import analyse, check_writable
    from ..model import table_text
    from ..report import front_table
    from ..variables import read_classes
    from ._training_table import read_training_table

    goal, classifier = _goal(arguments), _classifier(arguments)
    check_writable(arguments.out)
    X, y, notices = read_training_table(arguments)
    other, event = read_classes(y, arguments.positive).labels
    if not arguments.quiet:
        tell(f"Read {len(X):,} rows. The event is {event!r}, not {other!r}.")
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

    names = ("sensitivity", "specificity", "costs", "rule", "confidence")
    goal = {name: value for name in names if (value := getattr(arguments, name)) is not None}
    if goal:
        check_goal(**goal)
    return goal


def _classifier(arguments: argparse.Namespace) -> Any:
    from ..estimators import LogisticPolynomialClassifier
    from ..running import draw_seed
    from ..search import Settings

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
