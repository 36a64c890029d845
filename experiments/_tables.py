"""The tables and splits that the benchmarks share."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from sklearn.model_selection import StratifiedShuffleSplit

import deap_logpoly as lp

Table = tuple[pd.DataFrame, pd.Series]


def ionosphere10() -> Table:
    X, y = lp.datasets.load_ionosphere()
    return X.iloc[:, :10], y


def read_tables(folder: Path | None, skip: list[str] | tuple[str, ...] = ()) -> dict[str, Table]:
    """Read each CSV file whose last column has two classes. Ionosphere also gives its first ten."""
    tables = {"ionosphere": lp.datasets.load_ionosphere()} if folder is None else {}
    for path in sorted(folder.glob("*.csv")) if folder else ():
        X = pd.read_csv(path)
        y = X.pop(X.columns[-1])
        if y.nunique() == 2 and path.stem not in skip:
            tables[path.stem] = X, (y == y.max()).astype(int)
    if "ionosphere" in tables:
        tables["ionosphere10"] = ionosphere10()
    if not tables:
        raise SystemExit(f"There is no two-class CSV table in {folder}.")
    return dict(sorted(tables.items()))


def splits(
    name: str, X: pd.DataFrame, y: pd.Series, count: int = 5
) -> Iterator[tuple[Table, Table]]:
    """Yield training and test rows: 70% for training, or the paper's 200 rows of Ionosphere."""
    train_size = 200 if name.startswith("ionosphere") else 0.7
    splitter = StratifiedShuffleSplit(count, train_size=train_size, random_state=0)
    for train, test in splitter.split(X, y):
        yield (X.iloc[train], y.iloc[train]), (X.iloc[test], y.iloc[test])
