"""The arguments that shape a search, and the estimator that follows from them."""

import argparse
import csv
import math
from pathlib import Path
from typing import Any


def add_formula_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the formula (options with a COLUMN may repeat)").add_argument
    repeated: dict = {"action": "append", "default": [], "metavar": "COLUMN"}
    add("--max-terms", type=int, metavar="N", help="(30)")
    add("--max-degree", type=int, metavar="N", help="(6)")
    add("--ignore", **repeated, help="never use this column")
    add("--categorical", **repeated, help="read this column as levels, even if they are numbers")
    add("--require", nargs="+", **repeated, help="a term of every model, such as 'debt/income'")
    add("--forbid-pair", nargs=2, **repeated, help="two columns that no term may join")
    add("--increasing", **repeated, help="the prediction never falls as this column grows")
    add("--decreasing", **repeated, help="the prediction never rises as this column grows")
    add(
        "--special",
        type=_codes,
        action="append",
        default=[],
        metavar="[COLUMN=]CODES",
        help="numbers that are codes, as in --special=-7,-8 or --special Months=-7,-8",
    )
    add(
        "--ordered",
        type=_order,
        action="append",
        default=[],
        metavar="COLUMN=LEVELS",
        help="levels from lowest to highest, as in --ordered stage=I,II,III",
    )
    add("--hierarchy", action="store_true", help="give each column of a product its own term too")
    add("--no-bends", action="store_true", help="use no factors such as max(Age - 40, 0)")
    add("--no-powers", action="store_true", help="use no divisors or roots, as in debt/income")
    add("--no-center", action="store_true", help="do not centre the columns")
    add("--no-clip", action="store_true", help="do not clip extreme values")
    add("--no-log", action="store_true", help="do not take logarithms of skewed columns")
    add(
        "--balanced",
        action="store_true",
        default=None,
        help="give each class the same total weight",
    )


def add_run_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the run (limits apply to each whole fit)").add_argument
    add("--generations", type=int, metavar="N", help="the length of a search")
    add("--max-time", type=float, metavar="SECONDS", help="stop after this time")
    add("--max-fits", type=int, metavar="N", help="stop after this many fits")
    add("--patience", type=int, metavar="N", help="stop after N generations without progress")
    add("--checkpoint", type=Path, metavar="FILE", help="save the main search, and resume it")
    add("--jobs", type=int, metavar="N", help="cores to use; -1 is all (1)")
    add("--quiet", action="store_true", help="show no progress")


def make_settings(arguments: argparse.Namespace) -> Any:
    from ..search import Settings

    limits = {name: getattr(arguments, name) for name in ("max_terms", "max_degree", "generations")}
    return Settings(
        required_terms=arguments.require,
        forbidden_inputs=arguments.ignore,
        forbidden_pairs=arguments.forbid_pair,
        monotone=_monotone(arguments.increasing, arguments.decreasing),
        special_values=_special_values(arguments.special),
        hierarchy=arguments.hierarchy,
        ordered=dict(arguments.ordered) or None,
        bends=False if arguments.no_bends else None,
        powers=False if arguments.no_powers else None,
        center=not arguments.no_center,
        clip=not arguments.no_clip,
        log=not arguments.no_log,
        missing_marks=arguments.missing,
        **{name: value for name, value in limits.items() if value is not None},
    )


def make_estimator(arguments: argparse.Namespace, settings: Any, task: Any) -> Any:
    from ..estimators import LogisticPolynomialClassifier, PolynomialRegressor
    from ..running import draw_seed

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
    if not task.has_classes:
        return PolynomialRegressor(family=task.family_name, **search)
    weight = "balanced" if arguments.balanced else None
    return LogisticPolynomialClassifier(positive=arguments.positive, class_weight=weight, **search)


def _codes(text: str) -> tuple[str | None, list[float]]:
    column, _, numbers = text.rpartition("=")
    try:
        codes = [float(code) for code in numbers.split(",")]
    except ValueError:
        codes = [math.nan]
    if not all(map(math.isfinite, codes)):
        raise argparse.ArgumentTypeError(f"{text!r} should be like -7,-8 or Months=-7,-8")
    return column or None, codes


def _order(text: str) -> tuple[str, list[str]]:
    column, _, levels = text.partition("=")
    if not column or "," not in levels:
        raise argparse.ArgumentTypeError(f"{text!r} should be like stage=I,II,III")
    return column, next(csv.reader([levels], skipinitialspace=True))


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
