"""The columns that weigh and group a table's rows, and the rows that follow from them."""

import argparse
from typing import Any


def add_design_arguments(group: Any) -> None:
    add = group.add_argument
    add("--weights", metavar="COLUMN", help="the weight of each row; it is no input")
    add("--groups", metavar="COLUMN", help="marks rows that belong together; it is no input")


def design_columns(arguments: argparse.Namespace) -> list[str]:
    """List the columns of the weights and the groups, as far as they are given."""
    from ..tables import essence

    names = [name for name in (arguments.weights, arguments.groups) if name is not None]
    if len({*map(essence, [arguments.target, *names])}) <= len(names):
        raise ValueError("--target, --weights and --groups must name different columns.")
    return names


def study_rows(arguments: argparse.Namespace, task: Any, X: Any, labels: Any, name: str) -> Any:
    """Join inputs with the `labels`, a table that holds the target and the `design_columns`."""
    from ..evidence import Rows
    from ..tables import read_numbers

    weights, groups = labels.get(arguments.weights), labels.get(arguments.groups)
    if weights is not None and (faulty := ~(read_numbers(weights) >= 0)).any():
        raise ValueError(
            f"Column {arguments.weights!r} of {name} has a missing or negative weight in row "
            f"{weights.index[faulty][0]}."
        )
    return Rows.read(task, X, labels.iloc[:, 0], weights, groups, name)
