"""How far some rows lie outside what a model was trained on."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..expression import Number, leaves
from ..model import Model
from ..tables import read_numbers, read_text
from ._rows import Rows

_USUAL = {"clipped": 0.05, "missing": 0.0, "unseen": 0.0}
"""The shares to expect where the training rows are not at hand."""
_NOTABLE = 0.1


def shift_table(model: Model, rows: Rows, training: Rows | None) -> pd.DataFrame:
    """Give each column's shares of cells that are missing, clipped or of an unseen level."""
    table = _shares(model, rows)
    if training is None:
        return table
    before = _shares(model, training).drop(columns="unseen").add_suffix("_in_training")
    return table.join(before).sort_index(axis="columns")


def shift_notes(table: pd.DataFrame) -> Iterator[str]:
    """Name the shares that are well above those of the training rows."""
    for column, shares in table.iterrows():
        for kind, usual in _USUAL.items():
            before = shares.get(f"{kind}_in_training")
            if shares[kind] > (usual if before is None else before) + _NOTABLE:
                then = "" if before is None else f", against {before:.0%} in training"
                state = "of an unseen level" if kind == "unseen" else kind
                yield f"In column {column!r}, {shares[kind]:.0%} of the cells are {state}{then}."


def _shares(model: Model, rows: Rows) -> pd.DataFrame:
    frame, counted = model.formula.inputs(rows.X), rows.counted
    unseen = model.unseen_levels(rows.X)
    table = pd.DataFrame(np.nan, pd.Index(model.columns, name="column"), list(_USUAL))
    for name, cells in frame.items():
        variables = [variable for variable in model.variables if variable.column == name]
        if variables[0].text:
            text = read_text(cells)
            flags = {"missing": text.isna(), "unseen": text.isin(list(unseen.get(name, ())))}
        else:
            x, nodes = read_numbers(cells), [n for v in variables for n in leaves(v.expression())]
            flags = {"missing": np.isnan(x), "clipped": np.zeros(len(x), dtype=bool)}
            for node in (node for node in nodes if isinstance(node, Number)):
                flags["clipped"] |= ((x < node.low) | (x > node.high)) & ~np.isin(x, node.codes)
        for kind, flagged in flags.items():
            table.loc[name, kind] = np.average(flagged[counted], weights=rows.weights[counted])
    return table
