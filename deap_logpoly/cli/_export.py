"""Print a model as text, LaTeX, SQL, Python or a model file."""

import argparse

from ..model import messages, models_json, record_of
from ._output import tell
from ._reading import load_model


def run(arguments: argparse.Namespace) -> int:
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
    for message in messages(record_of(model), "reference") if arguments.reasons else ():
        tell(message)
    return 0
