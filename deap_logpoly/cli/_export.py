"""Print a model as text, LaTeX, SQL, Python or a model file."""

import argparse

from ._model_argument import add_model_arguments, load_model

_FORMATS = ("text", "summary", "latex", "sql", "python", "json")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument("--format", choices=_FORMATS, default="text", help="default: text")


def run(arguments: argparse.Namespace) -> int:
    from ..model import models_json

    model = load_model(arguments)
    others = {"summary": model.summary, "json": lambda: models_json([model])}
    write = others.get(arguments.format) or getattr(model, f"to_{arguments.format}")
    print(write().rstrip("\n"))
    return 0
