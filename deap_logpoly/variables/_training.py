"""From a raw table to the distinct, weighted rows and the variables that a search works on."""

import hashlib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from types import MappingProxyType
from typing import Any

import numpy as np
import pandas as pd

from ..tables import MAX_COLUMNS, Cells, Schema
from ._column import Column, Transforms
from ._kinds import STAGES
from ._leaks import leak_notice
from ._levels import FEWEST_ROWS, known_spellings, merge_spellings
from ._numeric import learn_numeric
from ._outcomes import Outcomes
from ._screening import screen
from ._target import Target, check_lengths, check_weights
from ._variables import Variable

_MAX_VARIABLES = 2 * MAX_COLUMNS
_MOST_KNOTS = 1000
"""In all columns together. Among still more, a true bend could not be told from chance."""


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Distinct rows, in an order that looks random but depends only on their content.

    So the order of the user's rows changes nothing, whole weights equal repeated rows, and the
    first rows are a fair sample.

    Attributes
    ----------
    copy_of
        For each of the user's rows that is used, its place among the distinct rows.
    inert
        Variables of constant, empty or duplicate numeric columns. They keep their place, so that
        in a table of numbers variable i is column i, but no formula uses them.
    leaks
        Notices about columns that give the target away.
    digest
        A fingerprint of the rows.
    """

    schema: Schema
    cells: dict[str, Cells]
    outcomes: Outcomes
    copy_of: np.ndarray
    variables: tuple[Variable, ...]
    inert: frozenset[int]
    notices: tuple[str, ...]
    leaks: tuple[str, ...]
    digest: str

    def values(self, indices: Iterable[int]) -> np.ndarray:
        """Compute some variables, as an array of shape (variables, rows)."""
        variables = [self.variables[index] for index in indices]
        values = np.empty((len(variables), len(self.outcomes.y)))
        for row, variable in zip(values, variables, strict=True):
            row[:] = variable.values(self.cells[variable.column])
        return values

    @cached_property
    def levels(self) -> dict[str, tuple[str, ...]]:
        """The spellings that each text column is known to have."""
        texts = {name: c for name, c in self.cells.items() if isinstance(c, pd.Categorical)}
        return {name: known_spellings(cells) for name, cells in texts.items()}

    def sample(self, count: int) -> np.ndarray:
        """Index at most `count` rows. Classes share the places equally, as far as they can."""
        groups, taken = sorted(self.outcomes.strata(), key=len), np.array([], dtype=int)
        for place, rows in enumerate(groups):
            taken = np.r_[taken, rows[: (count - len(taken)) // (len(groups) - place)]]
        return np.sort(taken)


class SampleValues:
    """The variables on some rows, each computed when it is asked for: ``values[i]``."""

    def __init__(self, data: TrainingSet, rows: np.ndarray) -> None:
        self._variables = data.variables
        self._cells = {name: cells[rows] for name, cells in data.cells.items()}

    def __getitem__(self, index: int) -> np.ndarray:
        variable = self._variables[index]
        return variable.values(self._cells[variable.column])


def prepare(
    X: Any,
    schema: Schema,
    y: Any,
    target: Target,
    sample_weight: Any,
    steps: Transforms,
    ignore: Collection[str] = (),
    required: Collection[str] = (),
    codes: Mapping[str | None, tuple[float, ...]] = MappingProxyType({}),
) -> TrainingSet:
    """Learn variables from the training rows that have a target and a weight.

    `codes` gives each column's special values; those under None are for all numeric columns.
    """
    y = target.encode(y)
    frame = schema.select(X, schema.columns)
    check_lengths(len(frame), y)
    weights = check_weights(sample_weight, len(y))
    notices = []
    if unknown := np.isnan(y).sum():
        notices.append(f"Rows without a class or response were left out: {unknown} of {len(y)}.")
    used = ~np.isnan(y) & (weights > 0)
    target.check_variety(y[used], "the rows that have a weight")

    if (weights != 1).any():
        notices.append(
            f"The {used.sum()} rows are weighted. Counts, probabilities and standard errors treat "
            "a weight as that many copies of its row."
        )

    frame = frame.drop(columns=list(ignore))[used]
    cells, remarks = screen(
        frame, required if schema.named and frame.shape[1] > 1 else frame.columns
    )
    redundant, row_hashes = _compare(cells, y[used])
    notices += remarks + [f"Column {n!r} {why} and was left out." for n, why in redundant.items()]
    if len(redundant) == len(cells):
        raise ValueError(" ".join(["The table has no usable input column.", *notices[:5]]))

    hashes, first, copy_of = np.unique(row_hashes, return_index=True, return_inverse=True)
    weights, copies = np.bincount(copy_of, weights[used]), np.bincount(copy_of)
    outcomes = Outcomes(y[used][first], weights, len(target.labels), copies=copies).rescaled()
    cells = {name: column[first] for name, column in cells.items()}

    steps = replace(steps, knots=min(steps.knots, _MOST_KNOTS // len(cells)))
    columns = [
        Column(
            name,
            column,
            outcomes,
            steps,
            tuple(sorted({*codes.get(None, ()), *codes.get(name, ())})),
        )
        for name, column in cells.items()
    ]
    variables = [
        variable
        for stage in STAGES
        for column in columns
        for learn in stage.values()
        if column.name not in redundant or learn is learn_numeric
        for variable in learn(column)
    ]
    notices += [notice for column in columns for notice in column.notices]
    leaks = tuple(filter(None, (leak_notice(c) for c in columns if c.name not in redundant)))
    inert = frozenset(i for i, variable in enumerate(variables) if variable.column in redundant)
    if len(inert) == len(variables):
        raise ValueError(f"The table has no usable input: no level has {FEWEST_ROWS} rows.")
    if len(variables) > _MAX_VARIABLES:
        raise ValueError(
            f"The table gives {len(variables):,} variables; the limit is {_MAX_VARIABLES:,}."
        )
    header = f"Schema(columns={schema.columns!r}, named={schema.named})"
    digest = hashlib.sha256(
        hashes.tobytes() + outcomes.weights.tobytes() + header.encode()
    ).hexdigest()
    return TrainingSet(
        schema, cells, outcomes, copy_of, tuple(variables), inert, tuple(notices), leaks, digest
    )


def _compare(cells: dict[str, Cells], y: np.ndarray) -> tuple[dict[str, str], np.ndarray]:
    """Find the columns that add nothing, and hash each row by its class and the other columns."""
    redundant: dict[str, str] = {}
    seen: dict[bytes, str] = {}
    row_hashes = _mixed(y + 1)
    for name, column in cells.items():
        missing = pd.isna(column)
        numbers = merge_spellings(column)[0] if isinstance(column, pd.Categorical) else column
        # Adding zero turns -0.0 into 0.0, and `where` gives every NaN the same bits.
        hashes = _mixed(np.where(missing, np.nan, numbers + 0.0))
        first = seen.setdefault(hashlib.sha256(hashes.tobytes()).digest(), name)
        if missing.all():
            redundant[name] = "is empty"
        elif (hashes == hashes[0]).all():
            redundant[name] = "is constant"
        elif first != name:
            redundant[name] = f"is a duplicate of {first!r}"
        else:
            row_hashes = _mixed(row_hashes + np.uint64(1)) ^ hashes
    return redundant, _mixed(row_hashes)


def _mixed(values: np.ndarray) -> np.ndarray:
    """Scramble 64-bit values with SplitMix64's last step. Stored fingerprints depend on this."""
    bits = values.view(np.uint64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return bits
