"""How often prediction intervals hold test rows, and how often ordinary rows are out of range.

Each table is split into three shuffled folds. Its last column is the target.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold
from threadpoolctl import threadpool_limits

import deap_logpoly as lp

from ._results import parser_for, save_table, show
from ._tables import Table, read_tables

CONFIDENCE = 0.9


def judge(model: lp.RegressionPolynomial, X: pd.DataFrame, y: pd.Series) -> dict[str, float]:
    """Measure the intervals of some test rows. The width is relative to their residuals' range."""
    table = model.predict_interval(X, confidence=CONFIDENCE)
    covered = y.between(table["lower"], table["upper"])
    low, high = (y - table["prediction"]).quantile([(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    thirds = pd.qcut(table["prediction"].rank(method="first"), 3, ["low", "middle", "high"])
    return {
        "coverage": covered.mean(),
        "width": (table["upper"] - table["lower"]).mean() / (high - low),
        **covered.groupby(thirds, observed=True).mean(),
        "out_of_range": model.out_of_range(X).any(axis="columns").mean(),
    }


def trials(name: str, table: Table, folds: int | None) -> list[dict]:
    """Search two folds of a table, and judge the third, in turn."""
    (X, y), rows = table, []
    for fold, (train, test) in enumerate(KFold(3, shuffle=True, random_state=0).split(X)):
        search = lp.PolynomialRegressor(folds=folds, random_state=0).fit(
            X.iloc[train], y.iloc[train]
        )
        figures = judge(search.model_, X.iloc[test], y.iloc[test])
        rows.append({"table": name, "fold": fold, "terms": search.model_.n_terms} | figures)
    return rows


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="of CSV tables with a numeric target")
    parser.add_argument("--folds", type=int, help="of each search; 0 uses no held-out rows")
    arguments = parser.parse_args()
    path = arguments.results / (
        "intervals_no_folds.csv" if arguments.folds == 0 else "intervals.csv"
    )
    if not arguments.redraw:
        tables = [read_tables(folder, task="regression") for folder in arguments.folders]
        with threadpool_limits(1):
            rows = [
                row
                for some in tables
                for name, table in some.items()
                for row in trials(name, table, arguments.folds)
            ]
        save_table(pd.DataFrame(rows), path)
    means = pd.read_csv(path).drop(columns="fold").groupby("table", sort=False).mean()
    means.loc["mean"] = np.mean(means, axis=0)
    show(f"Intervals for {CONFIDENCE:.0%} of the test rows, and by third of the prediction", means)


if __name__ == "__main__":
    main()
