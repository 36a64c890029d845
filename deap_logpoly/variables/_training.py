"""From a raw table to the distinct, weighted rows and the variables that a search works on."""

import hashlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.util import hash_array

from ..tables import MAX_COLUMNS, Cells, Schema, as_frame
from ._levels import FEWEST_ROWS, known_spellings, learn_levels, merge_spellings
from ._screening import screen
from ._target import check_lengths, check_weights
from ._transforms import Transforms, learn_numeric
from ._variables import Missing, Variable

_MAX_VARIABLES = 2 * MAX_COLUMNS


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Distinct rows, in an order that looks random but depends only on their content.

    So the order of the user's rows changes nothing, whole weights equal repeated rows, and the
    first rows are a fair sample.

    Attributes
    ----------
    inert
        Variables of constant, empty or duplicate numeric columns. They keep their place, so that
        in a table of numbers variable i is column i, but no formula uses them.
    digest
        A fingerprint of the rows.
    """

    schema: Schema
    cells: dict[str, Cells]
    y: np.ndarray
    weights: np.ndarray
    variables: tuple[Variable, ...]
    inert: frozenset[int]
    notices: tuple[str, ...]
    digest: str

    def values(self, indices: Iterable[int], rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Compute some variables, as an array of shape (variables, rows)."""
        variables = [self.variables[index] for index in indices]
        values = np.empty((len(variables), len(self.y[rows])))
        for row, variable in zip(values, variables, strict=True):
            row[:] = variable.values(self.cells[variable.column][rows])
        return values

    @cached_property
    def levels(self) -> dict[str, tuple[str, ...]]:
        """The spellings that each text column is known to have."""
        texts = {name: c for name, c in self.cells.items() if isinstance(c, pd.Categorical)}
        return {name: known_spellings(cells) for name, cells in texts.items()}

    def sample(self, count: int) -> np.ndarray:
        """Index at most `count` rows, giving the rarer of two classes up to half of the places."""
        if not np.isin(self.y, (0, 1)).all():
            return np.arange(min(count, len(self.y)))
        rare, common = sorted((np.flatnonzero(self.y == label) for label in (0, 1)), key=len)
        rare = rare[: count // 2]
        return np.sort(np.r_[rare, common[: count - len(rare)]])


def prepare(
    X: Any,
    y: np.ndarray,
    sample_weight: Any,
    steps: Transforms,
    ignore: Collection[str],
    required: Collection[str],
) -> TrainingSet:
    """Learn variables from training rows. `y` is numeric, with NaN for rows to leave out."""
    frame, schema = as_frame(X), Schema.of(X)
    check_lengths(len(frame), y)
    weights = check_weights(sample_weight, len(y))
    notices = []
    if unknown := np.isnan(y).sum():
        notices.append(f"Rows without a class or response were left out: {unknown} of {len(y)}.")
    used = ~np.isnan(y) & (weights > 0)
    if len(np.unique(y[used])) < 2:
        raise ValueError("The rows that have a weight hold only one class or response.")

    if (weights != 1).any():
        notices.append(
            f"The {used.sum()} rows are weighted. Counts, probabilities and standard errors treat "
            "a weight as that many copies of its row."
        )

    frame = frame.drop(columns=list(ignore))[used]
    cells, left_out = screen(
        frame, required if schema.named and frame.shape[1] > 1 else frame.columns
    )
    redundant, row_hashes = _compare(cells, y[used])
    notices += [
        f"Column {n!r} {why} and was left out." for n, why in (left_out | redundant).items()
    ]
    if len(redundant) == len(cells):
        raise ValueError(" ".join(["The table has no usable input column.", *notices[:5]]))

    hashes, first, copy_of = np.unique(row_hashes, return_index=True, return_inverse=True)
    weights = np.bincount(copy_of, weights[used])
    weights = weights / min(1.0, weights.mean())  # Weights that sum to 1 do not mean a single row.
    y, cells = y[used][first], {name: column[first] for name, column in cells.items()}

    variables: list[Variable] = []
    flags: list[Variable] = []
    for name, column in cells.items():
        text = isinstance(column, pd.Categorical)
        if not text:
            variables.append(learn_numeric(name, column, y, weights, steps))
        if name in redundant:
            continue
        if text:
            levels, rare = learn_levels(name, column, weights)
            variables += levels
            if rare:
                notices.append(_rare_notice(name, rare))
        if missing := weights[pd.isna(column)].sum():
            notices.append(f"Column {name!r} is missing in {missing:g} of {weights.sum():g} rows.")
            if missing >= FEWEST_ROWS:
                flags.append(Missing(name, text))
    variables += flags
    inert = frozenset(i for i, variable in enumerate(variables) if variable.column in redundant)
    if len(inert) == len(variables):
        raise ValueError(f"The table has no usable input: no level has {FEWEST_ROWS} rows.")
    if len(variables) > _MAX_VARIABLES:
        raise ValueError(
            f"The table gives {len(variables):,} variables; the limit is {_MAX_VARIABLES:,}."
        )
    digest = hashlib.sha256(
        hashes.tobytes() + weights.tobytes() + repr(schema).encode()
    ).hexdigest()
    return TrainingSet(schema, cells, y, weights, tuple(variables), inert, tuple(notices), digest)


def _compare(cells: dict[str, Cells], y: np.ndarray) -> tuple[dict[str, str], np.ndarray]:
    """Find the columns that add nothing, and hash each row by its class and the other columns."""
    redundant: dict[str, str] = {}
    seen: dict[bytes, str] = {}
    row_hashes = hash_array(y + 1)
    for name, column in cells.items():
        missing = pd.isna(column)
        numbers = merge_spellings(column)[0] if isinstance(column, pd.Categorical) else column
        # Adding zero turns -0.0 into 0.0, and `where` gives every NaN the same bits.
        hashes = hash_array(np.where(missing, np.nan, numbers + 0.0))
        first = seen.setdefault(hashlib.sha256(hashes.tobytes()).digest(), name)
        if missing.all():
            redundant[name] = "is empty"
        elif (hashes == hashes[0]).all():
            redundant[name] = "is constant"
        elif first != name:
            redundant[name] = f"is a duplicate of {first!r}"
        else:
            row_hashes = hash_array(row_hashes + np.uint64(1)) ^ hashes
    return redundant, hash_array(row_hashes)


def _rare_notice(name: str, rare: list[str]) -> str:
    shown = ", ".join(repr(level[:80]) for level in rare[:5]) + (
        f" and {len(rare) - 5} more" if rare[5:] else ""
    )
    return f"Column {name!r} has levels with under {FEWEST_ROWS} rows, which get no term: {shown}."
