"""The commands and their arguments. This imports no library, so ``--help`` answers at once."""

import argparse
import csv
import math
from pathlib import Path
from typing import Any

from .. import __version__

MARKS = {"point": ".", "comma": ","}
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|"}
_FORMATS = ("text", "summary", "latex", "sql", "python", "json")
_REPEATED: dict[str, Any] = {"action": "append", "default": [], "metavar": "COLUMN"}
_PURPOSES = {
    "demo": "Find a short formula for a table of breast tumours, and judge it on unseen rows.",
    "fit": "Search a table for a formula, cross-validate the search, and write a model and report.",
    "validate": "Judge a stored model on other rows, and write a page about it.",
    "refit": "Drop or add terms of a stored model, or recalibrate it, on a table's rows.",
    "predict": "Score a table, and print CSV with the probabilities, if any, and the prediction.",
    "export": "Print a model as text, LaTeX, SQL, Python or a model file.",
}


def make_parser() -> argparse.ArgumentParser:
    """Make the parser. Its result has the name of the ``command``."""
    parser = argparse.ArgumentParser(
        prog="deap-logpoly", description="Find, defend and deploy a short formula."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND", dest="command")

    def command(name: str) -> argparse.ArgumentParser:
        purpose = _PURPOSES[name]
        return commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)

    _add_demo_arguments(command("demo"))
    _add_fit_arguments(command("fit"))
    _add_validate_arguments(command("validate"))
    _add_refit_arguments(command("refit"))
    _add_predict_arguments(command("predict"))
    _add_export_arguments(command("export"))
    return parser


def _add_demo_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=int, default=0, help="for the split and the search (0)")
    parser.add_argument("--quiet", action="store_true", help="show no progress bar")


def _add_fit_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    _add_outcome_arguments(parser)
    add(
        "--task",
        choices=["binary", "multiclass", "regression"],
        help="needed only if the target leaves it open",
    )
    add("--family", metavar="NAME", help="gaussian (the default), poisson or gamma")
    add(
        "--link",
        choices=["identity", "log", "inverse", "square", "inverse_square"],
        help="what the polynomial is of a number's prediction (by default the fit chooses)",
    )
    add("--positive", metavar="LABEL", help="of two classes, the event (the label that sorts last)")
    add(
        "--class",
        action="append",
        default=[],
        dest="classes",
        metavar="LABEL",
        help="a class that reads like a missing cell, as in --class=NA; may be repeated",
    )
    add("--seed", type=int, default=0, metavar="N", help="one seed gives one result (0)")
    _add_out_argument(parser)
    _add_table_arguments(parser)
    _add_formula_arguments(parser)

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
    _add_run_arguments(parser)


def _add_validate_arguments(parser: argparse.ArgumentParser) -> None:
    _add_model_arguments(parser)
    _add_table_arguments(parser)
    _add_outcome_arguments(parser, needs_target=False)
    parser.add_argument("--by", **_REPEATED, help="also judge each level of this; may be repeated")
    _add_out_argument(parser)


def _add_refit_arguments(parser: argparse.ArgumentParser) -> None:
    _add_model_arguments(parser)
    _add_table_arguments(parser)
    _add_outcome_arguments(parser)
    add = parser.add_argument
    names: dict[str, Any] = _REPEATED | {"metavar": "NAME"}
    add("--drop", **names, help="a column, or a term as the summary names it; may be repeated")
    add("--add", nargs="+", **names, help="a term, such as 'debt/income'; may be repeated")
    add("--recalibrate", action="store_true", help="estimate only the intercept and one slope")
    add("--keep-slope", action="store_true", help="with --recalibrate: move only the intercept")
    add("--out", type=Path, required=True, metavar="FILE", help="the new model's file")


def _add_predict_arguments(parser: argparse.ArgumentParser) -> None:
    _add_model_arguments(parser)
    _add_table_arguments(parser)
    parser.add_argument("--keep", **_REPEATED, help="copy a column, such as an ID")
    parser.add_argument(
        "--reasons", type=int, metavar="N", help="name the N columns that raise each score the most"
    )
    parser.add_argument(
        "--details",
        action="store_true",
        help="name each row's columns that are out of range, and give each reason's figures",
    )
    parser.add_argument(
        "--interval",
        type=float,
        nargs="?",
        const=0.9,
        metavar="LEVEL",
        help="add intervals of the outcome or the risk (at 0.9)",
    )
    parser.add_argument(
        "--exposure", metavar="COLUMN", help="for expected counts (the column used in the fit)"
    )


def _add_export_arguments(parser: argparse.ArgumentParser) -> None:
    _add_model_arguments(parser)
    parser.add_argument("--format", choices=_FORMATS, default="text", help="default: text")
    sql = parser.add_argument_group("with --format sql")
    sql.add_argument(
        "--dialect",
        metavar="NAME",
        help="sqlite, duckdb, postgres, mysql, spark, bigquery, snowflake or tsql "
        "(default: standard SQL)",
    )
    sql.add_argument(
        "--table",
        metavar="NAME",
        help="write a whole SELECT over this table or schema.table (default: one expression)",
    )
    sql.add_argument(
        "--reasons",
        type=int,
        metavar="N",
        help="with --table, name the N columns that raise each score the most",
    )
    sql.add_argument(
        "--typed",
        action="store_true",
        help="trust that numbers are stored as numbers and missing cells as NULL: far shorter SQL",
    )


def _add_formula_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the formula (options with a COLUMN may repeat)").add_argument
    add("--max-terms", type=int, metavar="N", help="(30)")
    add("--max-degree", type=int, metavar="N", help="(6)")
    add("--ignore", **_REPEATED, help="never use this column")
    add("--categorical", **_REPEATED, help="read this column as levels, even if they are numbers")
    add("--require", nargs="+", **_REPEATED, help="a term of every model, such as 'debt/income'")
    add("--forbid-pair", nargs=2, **_REPEATED, help="two columns that no term may join")
    add("--increasing", **_REPEATED, help="the prediction never falls as this column grows")
    add("--decreasing", **_REPEATED, help="the prediction never rises as this column grows")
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
    add(
        "--functions",
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME",
        help="further forms of a column: exp, sin, cos, abs or tanh",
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


def _add_run_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the run (limits apply to each whole fit)").add_argument
    add("--generations", type=int, metavar="N", help="the length of a search")
    add("--max-time", type=float, metavar="SECONDS", help="stop after this time")
    add("--max-fits", type=int, metavar="N", help="stop after this many fits")
    add("--patience", type=int, metavar="N", help="stop after N generations without progress")
    add("--checkpoint", type=Path, metavar="FILE", help="save the main search, and resume it")
    add("--jobs", type=int, metavar="N", help="cores to use; -1 is all (1)")
    add("--quiet", action="store_true", help="show no progress")
    add("--verbose", action="store_true", help="also print the front, coefficients and all notices")


def _add_table_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "table",
        metavar="TABLE",
        type=Path,
        help="a CSV, .csv.gz, TSV, Excel or Parquet file, or a Parquet folder",
    )
    group = parser.add_argument_group("reading the table")
    group.add_argument("--encoding", default="utf-8-sig", help="of a text file (UTF-8)")
    group.add_argument("--separator", choices=list(SEPARATORS), help="of a text file (detected)")
    group.add_argument("--decimal", choices=list(MARKS), help="the mark, where 1,234 is ambiguous")
    group.add_argument("--sheet", metavar="NAME", help="of a workbook (the one with the columns)")
    group.add_argument(
        "--missing",
        action="append",
        default=[],
        metavar="MARK",
        help="a mark for a missing cell, as in --missing=. or --missing=-999; may be repeated",
    )


def _add_outcome_arguments(parser: argparse.ArgumentParser, needs_target: bool = True) -> None:
    add = parser.add_argument
    without = "" if needs_target else "; without it, the rows are compared with those of training"
    add("--target", required=needs_target, metavar="COLUMN", help=f"the column to predict{without}")
    add("--weights", metavar="COLUMN", help="the weight of each row; it is no input")
    add(
        "--weights-are",
        choices=["counts", "sampling"],
        help="counts of independent cases, or sampling weights (by default the table decides)",
    )
    add("--exposure", metavar="COLUMN", help="for counts: the time or size that each row covers")
    add("--groups", metavar="COLUMN", help="marks rows that belong together; it is no input")


def _add_model_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="model.json, or front.json with --terms")
    parser.add_argument("--terms", type=int, metavar="N", help="the front's member with N terms")


def _add_out_argument(parser: argparse.ArgumentParser) -> None:
    default = Path("logpoly-out")
    parser.add_argument("--out", type=Path, default=default, metavar="DIR", help=f"({default})")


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
