"""Print a model as text, LaTeX, SQL, Python or a model file."""

import argparse

from ._arguments import add_model_arguments, load_model
from ._output import tell_about_reference

_FORMATS = ("text", "summary", "latex", "sql", "python", "json")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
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
        help="trust that numbers are stored as numbers and gaps as NULL, for a far shorter query",
    )


def run(arguments: argparse.Namespace) -> int:
    from ..model import models_json

    for_sql = arguments.dialect, arguments.table, arguments.reasons, arguments.typed or None
    if arguments.format != "sql" and any(value is not None for value in for_sql):
        raise ValueError("--dialect, --table, --reasons and --typed need --format sql.")
    model = load_model(arguments)
    others = {
        "summary": model.summary,
        "json": lambda: models_json([model]),
        "sql": lambda: model.to_sql(
            arguments.dialect,
            table=arguments.table,
            reasons=arguments.reasons,
            typed=arguments.typed,
        ),
    }
    write = others.get(arguments.format) or getattr(model, f"to_{arguments.format}")
    print(write().rstrip("\n"))
    if arguments.reasons:
        tell_about_reference(model)
    return 0
