"""The tables and splits that the benchmarks share."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd
from sklearn.model_selection import ShuffleSplit, StratifiedShuffleSplit

import deap_logpoly as lp

Table = tuple[pd.DataFrame, pd.Series]


def ionosphere10() -> Table:
    X, y = lp.datasets.load_ionosphere()
    return X.iloc[:, :10], y


def read_tables(
    folder: Path | None, skip: Sequence[str] = (), task: str = "binary"
) -> dict[str, Table]:
    """Read each CSV file; its last column is the target. Ionosphere also gives its first ten."""
    tables = {"ionosphere": lp.datasets.load_ionosphere()} if folder is None else {}
    for path in sorted(folder.glob("*.csv")) if folder else ():
        X = pd.read_csv(path)
        y = X.pop(X.columns[-1])
        if path.stem not in (*skip, "peers") and (y.nunique() == 2) == (task == "binary"):
            tables[path.stem] = (
                X,
                y if task == "regression" else y.rank(method="dense").astype(int) - 1,
            )
    if "ionosphere" in tables:
        tables["ionosphere10"] = ionosphere10()
    if not tables:
        raise SystemExit(f"There is no CSV table for the {task} task in {folder}.")
    return dict(sorted(tables.items()))


def splits(
    name: str, X: pd.DataFrame, y: pd.Series, count: int = 5, task: str = "binary"
) -> Iterator[tuple[Table, Table]]:
    """Yield training and test rows: 70% for training, or the paper's 200 rows of Ionosphere."""
    train_size = 200 if name.startswith("ionosphere") else 0.7
    splitter = ShuffleSplit if task == "regression" else StratifiedShuffleSplit
    for train, test in splitter(count, train_size=train_size, random_state=0).split(X, y):
        yield (X.iloc[train], y.iloc[train]), (X.iloc[test], y.iloc[test])
