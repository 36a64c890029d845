"""From a raw table to its distinct, weighted rows."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ..tables import Cells, Schema
from ._levels import Levels
from ._outcomes import Outcomes
from ._screening import screen
from ._target import Target

FEWEST_PATTERNS = 30
"""A table with fewer different rows of inputs is too short for folds."""
_SMALL_COUNT = 10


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

    So the order of the user's rows changes nothing, whole weights equal repeated rows, and the
    first rows are a fair sample.

    Attributes
    ----------
    redundant
        The constant, empty and duplicate columns.
    copy_of
        For each of the user's rows that has a target and a weight, its place among these.
    digest
        A fingerprint of the rows.
    grouped
        Those rows as they were given, if they have groups. Equal rows may be of several groups.
    """

    schema: Schema
    declarations: Declarations
    cells: dict[str, Cells]
    outcomes: Outcomes
    redundant: frozenset[str]
    copy_of: np.ndarray
    notices: tuple[str, ...]
    digest: str
    grouped: Outcomes | None

    def sample(self, count: int) -> np.ndarray:
        """Index at most `count` rows. Classes share the places equally, as far as they can."""
        strata, taken = sorted(self.outcomes.strata(), key=len), np.array([], dtype=int)
        for place, rows in enumerate(strata):
            share = (count - len(taken)) // (len(strata) - place)
            taken = np.concatenate([taken, rows[:share]])
        return np.sort(taken)

    def sample_outcomes(self, rows: np.ndarray) -> Outcomes:
        """Take the rows of a `sample`, and give each class its whole weight back."""
        whole, sample = self.outcomes, self.outcomes[rows]
        for everyone, taken in zip(whole.strata(), sample.strata(), strict=True):
            sample.weights[taken] *= whole.weights[everyone].sum() / sample.weights[taken].sum()
        return sample

    def evidence_of_a_weight(self) -> float:
        """Give the observations that a weight of 1 stands for when terms are chosen.

        Whole weights are counts if they are small, or if the table is aggregated: it then has few
        rows, or one for each outcome of the same inputs. Other weights only say what share of a
        population a row stands for.
        """
        weights, count = self.outcomes.weights, self.outcomes.count
        if weights.sum() <= count or (weights % 1).any():
            return min(count / weights.sum(), 1.0)
        patterns = self.input_patterns(np.arange(len(weights))).max() + 1
        has_few_inputs = patterns < max(FEWEST_PATTERNS, 0.75 * len(weights))
        is_aggregated = has_few_inputs and count < 2 * len(weights)
        return 1.0 if is_aggregated or weights.mean() <= _SMALL_COUNT else count / weights.sum()

    def input_patterns(self, rows: np.ndarray) -> np.ndarray:
        """Number some rows so that those with equal inputs get equal numbers."""
        hashes = np.zeros(len(rows), dtype=np.uint64)
        for column in self.cells.values():
            hashes = _mixed(hashes + np.uint64(1)) ^ _cell_hashes(column[rows])
        return np.unique(hashes, return_inverse=True)[1]


def read_table(
    frame: pd.DataFrame,
    schema: Schema,
    target: Target,
    outcomes: Outcomes,
    declarations: Declarations,
) -> Table:
    """Read the inputs of the rows that have a target and a weight, and merge equal rows."""
    used = outcomes.counted
    y = outcomes.y[used]
    target.check_variety(y, "the rows that have a weight")

    frame = frame.drop(columns=list(declarations.ignored)).take(used)
    for name in frame.columns.intersection(list(declarations.orders)):
        frame[name] = frame[name].astype("category")
    may_hold_identifiers = schema.named and frame.shape[1] > 1
    trusted = declarations.required if may_hold_identifiers else frame.columns
    cells, remarks = screen(frame, trusted, declarations.codes_of)
    redundant, row_hashes = _compare(cells, y)
    notices = [*_row_notices(outcomes, target), *remarks]
    notices += [f"Column {name!r} {why} and was left out." for name, why in redundant.items()]
    if len(redundant) == len(cells):
        raise ValueError(" ".join(["The table has no usable input column.", *notices[:5]]))

    hashes, first, copy_of = np.unique(row_hashes, return_index=True, return_inverse=True)
    weights = np.bincount(copy_of, outcomes.weights[used])
    copies = np.bincount(copy_of, outcomes[used].copies)
    distinct = Outcomes(y[first], weights, outcomes.classes, copies=copies).rescaled()
    header = f"Schema(columns={schema.columns!r}, named={schema.named})"
    # Stored fingerprints have the weights scaled by their mean over the distinct rows.
    stored_weights = weights / min(weights.mean(), 1)
    digest = hashlib.sha256(hashes.tobytes() + stored_weights.tobytes() + header.encode())
    return Table(
        schema=schema,
        declarations=declarations,
        cells={name: column[first] for name, column in cells.items()},
        outcomes=distinct,
        redundant=frozenset(redundant),
        copy_of=copy_of,
        notices=tuple(notices),
        digest=digest.hexdigest(),
        grouped=None if outcomes.groups is None else outcomes[used],
    )


def _row_notices(outcomes: Outcomes, target: Target) -> list[str]:
    notices = []
    if unknown := np.isnan(outcomes.y).sum():
        notices.append(
            f"Rows without a class or response were left out: {unknown} of {len(outcomes.y)}."
        )
    is_weighted = (outcomes.weights != 1).any()
    if is_weighted and target.weight_is_exposure and outcomes.copies is None:
        notices.append(
            f"The {len(outcomes.counted)} rows are weighted. A weight is the exposure that its row "
            "covers, the target is a rate for each unit of it, and each row is one observation."
        )
    elif is_weighted:
        notices.append(
            f"The {len(outcomes.counted)} rows are weighted. Counts, probabilities and standard "
            "errors treat a weight as that many copies of its row."
        )
    return notices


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
