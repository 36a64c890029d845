"""The class or response to be predicted, and the weights of the rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from ..expression import Label
from ..tables import (
    BOOLEANS,
    MISSING_MARKERS,
    argument,
    from_arrow,
    normalised,
    numbers_in,
    read_numbers,
)

MAX_CLASSES = 20


@dataclass(frozen=True)
class Target:
    """The name of the target column, if it had one, and its classes. A number has none.

    Of two classes, the second is the event.
    """

    name: str | None
    labels: tuple[Label, ...]

    def __post_init__(self) -> None:
        if len(set(self.labels)) < len(self.labels):
            raise ValueError("The classes must differ.")

    def __str__(self) -> str:
        return f"column {self.name!r}" if self.name else "y"

    @property
    def continuous(self) -> bool:
        """Whether some label is a number with a fraction."""
        return any(isinstance(label, float) and label % 1 for label in self.labels)

    @property
    def markers(self) -> list[Label]:
        """The labels, such as "NA", that a file could also use for a missing class."""
        return list(filter(_is_marker, self.labels))

    def examples(self) -> str:
        """List the first few labels, for a message."""
        return ", ".join(map(repr, self.labels[:6])) + (" and more" if self.labels[6:] else "")

    def decode(self, codes: np.ndarray) -> np.ndarray:
        """Turn the numbers of classes back into labels."""
        mixed = len(set(map(type, self.labels))) > 1
        return np.array(self.labels, dtype=object if mixed else None)[codes]

    def encode(self, y: Any) -> np.ndarray:
        """Return each row's response or the number of its class, and NaN where it is missing."""
        series = _as_series(y)
        if not self.labels:
            return read_numbers(series.rename(series.name or "y"))
        codes, labels = _factorize(series, self.labels)
        return np.array([*(_position(label, self.labels) for label in labels), np.nan])[codes]

    def check_variety(self, y: np.ndarray, rows: str) -> None:
        """Raise `ValueError` unless an encoded target varies, and has each of the classes."""
        if len(np.unique(y)) < 2:
            raise ValueError(f"There is only one class or response value in {rows}.")
        if absent := [label for code, label in enumerate(self.labels) if code not in y]:
            raise ValueError(f"The class {absent[0]!r} does not occur in {rows}.")


def read_classes(y: Any, positive: Label | None = None) -> Target:
    """Find two classes. The event is `positive`, or the one that sorts last in any letter case."""
    target = distinct_values(y)
    if len(target.labels) > 2:
        raise ValueError(
            f"Only binary classification is supported. But {target} has {len(target.labels)} "
            f"{'continuous values' if target.continuous else 'classes'}: {target.examples()}."
        )
    labels = sorted(
        target.labels, key=lambda x: (1, normalised(x)) if isinstance(x, str) else (0, x)
    )
    event = 1 if positive is None else _position(positive, labels)
    return Target(target.name, (labels[1 - event], labels[event]))


def find_classes(y: Any) -> Target:
    """Find any number of classes, up to the limit."""
    target = distinct_values(y)
    count, regression = len(target.labels), f"use {argument('PolynomialRegressor')}"
    if count > 2 and target.continuous:
        raise ValueError(
            f"Unknown label type: {target} has {count} continuous values, not classes. To predict "
            f"a number, {regression}."
        )
    if count > MAX_CLASSES:
        unique = " Most occur once, as in an identifier." if 2 * count > len(y) else ""
        raise ValueError(
            f"There are {count:,} classes in {target}, and the limit is {MAX_CLASSES}: "
            f"{target.examples()}.{unique} Name another target, merge classes or, for a number, "
            f"{regression}."
        )
    return target


def distinct_values(y: Any) -> Target:
    """List the target's values in order, each in its commonest spelling. There must be two."""
    series = _as_series(y)
    codes, labels = _factorize(series)
    if any(isinstance(label, float) and np.isinf(label) for label in labels):
        raise ValueError("Input y contains infinity.")
    if not labels:
        raise ValueError("Input y contains NaN or nothing: no row has a class.")
    distinct: dict[object, Label] = {}
    for i in np.argsort(-np.bincount(codes[codes >= 0]), kind="stable"):
        distinct.setdefault(_key(labels[i]) if len(labels) > 2 else labels[i], labels[i])
    found = sorted(distinct.values(), key=lambda label: (isinstance(label, str), label))
    target = Target(series.name if isinstance(series.name, str) else None, tuple(found))
    if len(found) == 1:
        raise ValueError(f"Two classes are needed, but {target} has only one class: {found[0]!r}.")
    return target


def read_response(y: Any) -> Target:
    """Take `y` as a number to be predicted."""
    name = _as_series(y).name
    return Target(name if isinstance(name, str) else None, ())


def check_lengths(rows: int, y: np.ndarray) -> None:
    """Raise `ValueError` unless `y` has one entry for each row."""
    if len(y) != rows:
        raise ValueError(f"X has {rows} rows but y has {len(y)}; the lengths must match.")


def check_weights(sample_weight: Any, rows: int) -> np.ndarray:
    """Return one finite weight, zero or more, for each row."""
    if sample_weight is None:
        return np.ones(rows)
    weights = np.array(np.asarray(sample_weight), dtype=float)
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but there are {rows} rows.")
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError("sample_weight must be finite and not negative.")
    if not weights.any():
        raise ValueError("Every sample_weight is zero.")
    return weights


def _as_series(y: Any) -> pd.Series:
    y = from_arrow(y)
    if isinstance(y, pd.DataFrame) and y.shape[1] == 1:
        y = y.iloc[:, 0]
    if isinstance(y, pd.Series):
        return y
    values = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
    if values.ndim == 0 or values.size != len(values):
        raise ValueError(f"y should be a 1d array, but its shape is {values.shape}.")
    return pd.Series(values.ravel()).infer_objects()


def _factorize(series: pd.Series, classes: Sequence[Label] = ()) -> tuple[np.ndarray, list[Label]]:
    """Number the rows by their labels, with -1 for none. The `classes` may be known already."""
    codes, values = pd.factorize(series)
    labels = [*map(_as_label, np.asarray(values, object))]
    if not all(isinstance(label, Label) for label in labels):
        raise ValueError(f"Unknown label type: {infer_dtype(labels)}. Use text or numbers.")
    missing = np.array([not str(label).strip() for label in labels], dtype=bool)
    markers = np.array([*map(_is_marker, labels)], dtype=bool)
    others = classes or [labels[i] for i in np.flatnonzero(~markers)]
    # Among words, "NA" may be North America. Among numbers or booleans it can only be missing.
    if markers.any() and len(others) > 1 and all(map(_is_number_or_boolean, others)):
        missing |= markers
    renumbered = np.where(missing, -1, np.cumsum(~missing) - 1)
    kept = [label for label, gone in zip(labels, missing, strict=True) if not gone]
    return np.append(renumbered, -1)[codes], kept


def _is_marker(label: Label) -> bool:
    return isinstance(label, str) and label.strip().lower() in MISSING_MARKERS


def _is_number_or_boolean(label: Label) -> bool:
    return not isinstance(key := _key(label), str) or key in BOOLEANS


def _as_label(value: Any) -> Any:
    """Give a database's decimals and bytes the types that they would have in a text file."""
    if isinstance(value, Decimal):
        return int(value) if value.is_finite() and value == int(value) else float(value)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return value.item() if isinstance(value, np.generic) else value


def _key(label: Label) -> float | str:
    """What stays the same between 1, 1.0 and "1", or between "Bad " and "bad"."""
    if type(label) in (int, float):
        return label
    (number,) = numbers_in(pd.Categorical([str(label)]))
    return normalised(str(label)) if np.isnan(number) else number


def _position(label: Label, classes: Sequence[Label]) -> int:
    if label in classes:
        return classes.index(label)
    key, *keys = map(_key, (label, *classes))
    if key not in keys and {BOOLEANS.get(str(k), k) for k in keys} == {0, 1}:
        key, *keys = (BOOLEANS.get(str(k), k) for k in (key, *keys))
    if keys.count(key) != 1:
        remedy = f" If it means missing, empty those cells or, for a file, pass --missing={label}."
        raise ValueError(
            f"{label!r} is not one of the classes: {', '.join(map(repr, classes))}."
            + remedy * _is_marker(label)
        )
    return keys.index(key)
