"""The arguments that several commands share: a table, its design, a model and a folder."""

import argparse
from pathlib import Path
from typing import Any

MARKS = {"point": ".", "comma": ","}
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|"}


def add_table_arguments(parser: argparse.ArgumentParser) -> None:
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


def add_design_arguments(group: Any) -> None:
    add = group.add_argument
    add("--weights", metavar="COLUMN", help="the weight of each row; it is no input")
    add("--exposure", metavar="COLUMN", help="for counts: the time or size that each row covers")
    add("--groups", metavar="COLUMN", help="marks rows that belong together; it is no input")


def design_columns(arguments: argparse.Namespace) -> list[str]:
    """List the columns of the weights, groups and exposure, as far as they are given."""
    from ..tables import normalised

    given = arguments.weights, arguments.groups, arguments.exposure
    names = [name for name in given if name is not None]
    if len({*map(normalised, [arguments.target, *names])}) <= len(names):
        raise ValueError(
            "--target, --exposure, --weights and --groups must name different columns."
        )
    return names


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="model.json, or front.json with --terms")
    parser.add_argument("--terms", type=int, metavar="N", help="the front's member with N terms")


def load_model(arguments: argparse.Namespace) -> Any:
    from ..model import read_models
    from ..tasks import TASKS

    models = read_models(arguments.model, TASKS)
    matching = [model for model in models if arguments.terms in (None, model.n_terms)]
    if len(matching) == 1:
        return matching[0]
    sizes = ", ".join(str(model.n_terms) for model in models)
    if len(models) == 1:
        raise ValueError(f"{arguments.model} holds one model, of {sizes} terms; see front.json.")
    raise ValueError(f"{arguments.model} holds a front. Pick a member with --terms: {sizes}.")


def add_out_argument(parser: argparse.ArgumentParser) -> None:
    default = Path("logpoly-out")
    parser.add_argument("--out", type=Path, default=default, metavar="DIR", help=f"({default})")
