"""Column names: giving them to arrays, and finding them again at prediction."""

import difflib
import warnings
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ._cells import mark_spellings, without_marks
from ._spellings import normalised

MAX_COLUMNS = 20_000


def from_arrow(data: Any) -> Any:
    """Turn a table or column of Arrow, Polars or the like into pandas, and leave all else alone.

    Within pandas, Arrow's types other than numbers become the usual ones, such as ``category``.
    """
    if isinstance(data, pd.DataFrame):
        places = [place for place, dtype in enumerate(data.dtypes) if _needs_converting(dtype)]
        data = data.copy(deep=False) if places else data
        for place in places:
            data.isetitem(place, from_arrow(data.iloc[:, place]))
        return data
    if isinstance(data, pd.Series):
        if not _needs_converting(data.dtype):
            return data
        return from_arrow(pa.array(data)).set_axis(data.index).rename(data.name)
    if not (hasattr(data, "__arrow_c_stream__") or hasattr(data, "__arrow_c_array__")):
        if callable(getattr(type(data), "collect", None)):
            raise TypeError(f"A {type(data).__name__} holds no rows yet. Call its collect() first.")
        return data
    if not hasattr(data, "schema"):
        return from_arrow(pa.table({"": data}))[""].rename(getattr(data, "name", None) or None)
    table = pa.table(data)
    # As floats, long codes with a null among them would lose their last digits.
    frame = table.to_pandas(ignore_metadata=True, integer_object_nulls=True)
    for place, field in enumerate(table.schema):
        # Polars marks every Enum as ordered, though most are plain lists of levels.
        if any(key.startswith(b"_PL_ENUM") for key in field.metadata or ()):
            frame.isetitem(place, frame.iloc[:, place].cat.as_unordered())
    return frame


def _needs_converting(dtype: Any) -> bool:
    return isinstance(dtype, pd.ArrowDtype) and dtype.kind not in "iuf"


def as_frame(X: Any) -> pd.DataFrame:
    """View `X` as a DataFrame with text names. Numbered columns become x1, x2 and so on."""
    if hasattr(X, "toarray"):
        raise TypeError("Sparse input is not supported; pass X.toarray().")
    X = from_arrow(X)
    if not isinstance(X, pd.DataFrame):
        values = np.asarray(X, dtype=object if isinstance(X, list | tuple) else None)
        if values.ndim != 2:
            raise ValueError(
                f"X must be a table with rows and columns, but its shape is {values.shape}. "
                "Reshape your data."
            )
        X = pd.DataFrame(values, columns=getattr(X, "columns", None), copy=False).infer_objects()
    labels = X.columns.tolist()
    names = [str(label) for label in labels] if _has_names(X) else [f"x{i + 1}" for i in labels]
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if repeated:
        raise ValueError(f"More than one column is named {repeated[0]!r}.")
    return X.set_axis(names, axis="columns")


def find_column(name: str, columns: Collection[str]) -> str:
    """Find a column by its exact name or, failing that, regardless of case and spacing."""
    if name in columns:
        return name
    alike = [column for column in columns if normalised(column) == normalised(name)]
    if len(alike) > 1:
        raise ValueError(f"Column {name!r} could be {alike[0]!r} or {alike[1]!r}.")
    if not alike:
        close = difflib.get_close_matches(name, columns, n=1, cutoff=0.75)
        hint = f" The nearest name is {close[0]!r}." if close else ""
        raise ValueError(f"The table has no column {name!r}.{hint}")
    return alike[0]


@dataclass(frozen=True)
class Schema:
    """The training table's columns, whether it named them, and its marks for a missing cell."""

    columns: tuple[str, ...]
    named: bool
    missing: tuple[str, ...] = ()

    @classmethod
    def of(cls, X: Any, missing: Iterable[str] = ()) -> "Schema":
        """Describe a training table."""
        X = from_arrow(X)
        return cls(tuple(as_frame(X).columns), _has_names(X), tuple(missing))

    @property
    def missing_spellings(self) -> tuple[str, ...]:
        """What a cell that holds one of the `missing` marks may read, after `fold`."""
        return mark_spellings(self.missing)

    def select(self, X: Any, wanted: Iterable[str]) -> pd.DataFrame:
        """Take training columns from new rows, with the cells that are marked `missing` emptied.

        Columns are found by name if the rows have names, and else by position.
        """
        return without_marks(self._take(from_arrow(X), list(wanted)), self.missing)

    def _take(self, X: Any, wanted: list[str]) -> pd.DataFrame:
        frame = as_frame(X)
        present = list(frame.columns)
        if not (present or wanted):  # A constant model needs only the number of rows.
            return frame
        by_name = _has_names(X) if self.named else hasattr(X, "columns") and self._meets(present)
        if by_name:
            # A column that has its own training name never stands in for another.
            others = set(self.columns).difference(wanted)
            candidates = dict.fromkeys(column for column in present if column not in others)
            found = [find_column(name, candidates) for name in wanted]
            return frame[found].set_axis(wanted, axis="columns")
        if len(present) != len(self.columns):
            raise ValueError(
                f"X has {len(present)} columns, but the model was trained on {len(self.columns)}, "
                "and there are no names to match them by."
            )
        if _has_names(X):
            warnings.warn(
                "The model was trained without column names, so X is matched by position.",
                stacklevel=2,
            )
        return frame.set_axis(self.columns, axis="columns")[wanted]

    def _meets(self, names: Iterable[str]) -> bool:
        return not set(self.columns).isdisjoint(map(normalised, names))


def _has_names(X: Any) -> bool:
    """Tell names from the positions that pandas gives to unnamed columns, in any order."""
    labels = list(getattr(X, "columns", ()))
    return not all(isinstance(label, int) and 0 <= label < len(labels) for label in labels)
