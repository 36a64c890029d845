"""Print a model as text, LaTeX, SQL, Python or a model file."""

import argparse

from ..model import LogisticPolynomial, models_json
from ._model_argument import add_model_arguments, load_model

_FORMATS = {
    "text": LogisticPolynomial.to_text,
    "summary": LogisticPolynomial.summary,
    "latex": LogisticPolynomial.to_latex,
    "sql": LogisticPolynomial.to_sql,
    "python": LogisticPolynomial.to_python,
    "json": lambda model: models_json([model]),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument("--format", choices=list(_FORMATS), default="text", help="default: text")


def run(arguments: argparse.Namespace) -> int:
    print(_FORMATS[arguments.format](load_model(arguments)).rstrip("\n"))
    return 0
