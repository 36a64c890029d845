"""From a raw table to its distinct, weighted rows."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ..tables import Cells, Schema
from ._levels import Levels
from ._rows import Rows
from ._screening import screen

_STEPS_IN_RANGE = 1e5 * np.pi
"""No round number lies on the edge of such a step, where rounding errors would decide its side."""


@dataclass(frozen=True)
class Declarations:
    """What the user has said about the columns.

    Attributes
    ----------
    ignored, required
        Columns that are no input, and columns that are one even if they look like identifiers.
    codes
        Each column's special values. Those under None are for all numeric columns.
    orders
        The levels of each ordered column, from lowest to highest.
    """

    ignored: Collection[str] = ()
    required: Collection[str] = ()
    codes: Mapping[str | None, tuple[float, ...]] = field(default_factory=dict)
    orders: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    def codes_of(self, column: str) -> tuple[float, ...]:
        """List the special values that apply to a column."""
        return tuple(sorted({*self.codes.get(None, ()), *self.codes.get(column, ())}))


@dataclass(frozen=True, eq=False)
class Table:
    """Distinct rows, in an order that looks random but depends only on their content.

    So neither the order of the user's rows nor a column's unit changes anything, whole weights
    equal repeated rows, and the first rows are a fair sample.

    Attributes
    ----------
    redundant
        The constant, empty and duplicate columns.
    given, copy_of
        The user's rows that have a target and a weight, and the place of each among these.
    hashes
        A fingerprint of each distinct row.
    """

    schema: Schema
    declarations: Declarations
    cells: dict[str, Cells]
    rows: Rows
    redundant: frozenset[str]
    given: Rows
    copy_of: np.ndarray
    hashes: np.ndarray
    notices: tuple[str, ...]

    @property
    def digest(self) -> str:
        """A fingerprint of the rows, with their weights as they were given."""
        order = np.argsort(self.hashes)
        hashes, weights = self.hashes[order], np.bincount(self.copy_of, self.given.weights)[order]
        header = f"Schema(columns={self.schema.columns!r}, named={self.schema.named})"
        parts = hashes.tobytes(), (weights / min(weights.mean(), 1)).tobytes(), header.encode()
        return hashlib.sha256(b"".join(parts)).hexdigest()

    def sample(self, count: int) -> np.ndarray:
        """Index at most `count` rows. Classes share the places equally, as far as they can."""
        strata, taken = sorted(self.rows.strata(), key=len), np.array([], dtype=int)
        for place, rows in enumerate(strata):
            share = (count - len(taken)) // (len(strata) - place)
            taken = np.concatenate([taken, rows[:share]])
        return np.sort(taken)

    def reweighted(self, rows: np.ndarray) -> Rows:
        """Take the rows of a `sample`, and give each class its whole weight back."""
        whole, sample = self.rows, self.rows[rows]
        for everyone, taken in zip(whole.strata(), sample.strata(), strict=True):
            sample.weights[taken] *= whole.weights[everyone].sum() / sample.weights[taken].sum()
        return sample

    def units(self, rows: np.ndarray, by_time: bool = True) -> np.ndarray:
        """Number the sets of rows that a unit or equal inputs link, and that must not be split.

        A checkpoint stores them without the links `by_time`, which the user did not declare.
        """
        patterns = self.input_patterns(rows)
        if self.given.groups is None and (self.given.times is None or not by_time):
            return patterns
        from scipy.sparse import coo_array, csgraph  # Slow to import, and scoring never needs it.

        is_taken = np.isin(self.copy_of, rows)
        own_patterns = patterns[np.searchsorted(rows, self.copy_of[is_taken])]
        own_groups = len(rows) + pd.factorize(self.given.units)[0][is_taken]
        nodes = own_groups.max() + 1
        links = coo_array((np.ones(len(own_groups)), (own_patterns, own_groups)), (nodes, nodes))
        _, components = csgraph.connected_components(links, directed=False)
        return np.unique(components[patterns], return_inverse=True)[1]

    def input_patterns(self, rows: np.ndarray) -> np.ndarray:
        """Number some rows so that those with equal inputs get equal numbers."""
        return pd.factorize(self.input_hashes(rows))[0]

    def input_hashes(self, rows: np.ndarray) -> np.ndarray:
        """Give a fingerprint of the inputs of each of some rows."""
        hashes = np.zeros(len(rows), dtype=np.uint64)
        for column in self.cells.values():
            hashes = _mixed(hashes + np.uint64(1)) ^ _cell_hashes(column[rows])
        return hashes


def read_table(
    frame: pd.DataFrame, schema: Schema, rows: Rows, declarations: Declarations
) -> Table:
    """Read the inputs of the rows that have a target and a weight, and merge equal rows."""
    given = replace(rows, X=None)[rows.counted]
    rows.target.check_variety(given.y, "the rows that have a weight")
    frame = frame.drop(columns=list(declarations.ignored)).take(rows.counted)
    for name in frame.columns.intersection(list(declarations.orders)):
        frame[name] = frame[name].astype("category")
    may_hold_identifiers = schema.named and frame.shape[1] > 1
    trusted = declarations.required if may_hold_identifiers else frame.columns
    cells, remarks = screen(frame, trusted, declarations.codes_of)
    redundant, row_hashes = _compare(cells, given.y)
    notices = [*rows.design_notices(), *remarks]
    if unknown := np.isnan(rows.y).sum():
        notices.insert(
            0, f"Rows without a class or response were left out: {unknown} of {len(rows.y)}."
        )
    notices += [f"Column {name!r} {why} and was left out." for name, why in redundant.items()]
    if len(redundant) == len(cells):
        raise ValueError(" ".join(["The table has no usable input column.", *notices[:5]]))
    _, first, copy_of = np.unique(row_hashes, return_index=True, return_inverse=True)
    order = _shuffled([given.y, *(cells[name] for name in cells if name not in redundant)], first)
    first, copy_of = first[order], np.argsort(order)[copy_of]
    weights, copies = np.bincount(copy_of, given.weights), np.bincount(copy_of)
    return Table(
        schema=schema,
        declarations=declarations,
        cells={name: column[first] for name, column in cells.items()},
        rows=replace(given[first], weights=weights, copies=copies, groups=None).rescaled(),
        redundant=frozenset(redundant),
        given=given,
        copy_of=copy_of,
        hashes=row_hashes[first],
        notices=tuple(notices),
    )


def _compare(cells: dict[str, Cells], y: np.ndarray) -> tuple[dict[str, str], np.ndarray]:
    """Find the columns that add nothing, and hash each row by its class and the other columns."""
    redundant: dict[str, str] = {}
    seen: dict[bytes, str] = {}
    row_hashes = _mixed(y + 1)
    for name, column in cells.items():
        hashes = _cell_hashes(column)
        first = seen.setdefault(hashlib.sha256(hashes.tobytes()).digest(), name)
        if pd.isna(column).all():
            redundant[name] = "is empty"
        elif (hashes == hashes[0]).all():
            redundant[name] = "is constant"
        elif first != name:
            redundant[name] = f"is a duplicate of {first!r}"
        else:
            row_hashes = _mixed(row_hashes + np.uint64(1)) ^ hashes
    return redundant, _mixed(row_hashes)


def _shuffled(columns: list[Cells], rows: np.ndarray) -> np.ndarray:
    """Order some rows by a hash of where their numbers lie in each column's range."""
    hashes = np.zeros(len(columns[0]), dtype=np.uint64)
    for column in columns:
        if isinstance(column, np.ndarray):
            above_least = column / 2 - np.nanmin(column) / 2
            column = np.floor(above_least / (np.nanmax(above_least) or 1) * _STEPS_IN_RANGE)
        hashes = _mixed(hashes + np.uint64(1)) ^ _cell_hashes(column)
    return np.argsort(_mixed(hashes)[rows], kind="stable")


def _cell_hashes(column: Cells) -> np.ndarray:
    numbers = Levels(column).codes if isinstance(column, pd.Categorical) else column
    # Adding zero turns -0.0 into 0.0, and `where` gives every NaN the same bits.
    return _mixed(np.where(pd.isna(column), np.nan, numbers + 0.0))


def _mixed(values: np.ndarray) -> np.ndarray:
    """Scramble 64-bit values with SplitMix64's last step. Stored fingerprints depend on this."""
    bits = values.view(np.uint64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return bits
