"""Naming a model on the command line: a model file, or a member of a front file."""

import argparse
from typing import Any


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
