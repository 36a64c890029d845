"""The report's tables, as they are read."""

import math

import numpy as np
import pandas as pd

from ..evidence import CrossValidation, Rows, estimate_text, number_text
from ..model import Model, Task, with_headings

_EXPLAINED_ROWS = 20_000


def model_names(folds: CrossValidation) -> dict[str, str]:
    """Give the two cross-validated models their titles."""
    return {
        "polynomial": "This search",
        folds.task.baseline: baseline_name(folds.task),
    }


def baseline_name(task: Task) -> str:
    """Give the baseline a title that fits a legend."""
    return f"Tuned {task.baseline_title}"


def fold_table(folds: CrossValidation) -> pd.DataFrame:
    """Set the search beside its baseline, measure by measure."""
    means = folds.summary().T.rename(columns=model_names(folds))
    table = means.loc[folds.difference.index].map(number_text)
    table["Difference (95% interval)"] = folds.difference.apply(estimate_text, axis="columns")
    table.loc["Terms"] = [*means.loc["terms"].map("{:.1f}".format), ""]
    return table.rename(folds.measures.titles)


def coefficient_table(model: Model, folds: CrossValidation | None = None) -> pd.DataFrame:
    """Tabulate the coefficients. Without a stability, say how often the folds chose each term."""
    numbers = model.coefficient_table().dropna(axis="columns", how="all")
    table = numbers.map(lambda value: "-" if np.isnan(value) else f"{value:.5g}")
    table["rows"] = numbers["rows"].map("{:,.0f}".format) if model.profile else "unknown"
    if folds and not model.resampling:
        shares = _percentages(folds.recurrence, model.terms)
        table["in folds"] = [shares.get(t, "") for t in numbers.index.get_level_values("term")]
    return with_headings(table)


def thinned(rows: Rows) -> Rows:
    """Take the rows that count, and of a long table only evenly spaced ones."""
    return rows[rows.counted[:: math.ceil(len(rows.y) / _EXPLAINED_ROWS)]]


def importances(model: Model, rows: Rows) -> pd.Series:
    """Rank the columns by their mean absolute contribution, over all classes if there are many."""
    rows = thinned(rows)
    explained = (model.explain(rows.X, label) for label in model.task.scored_labels)
    sizes = np.mean([abs(table.iloc[:, 1:]) for table in explained], axis=0)
    means = pd.Series(np.average(sizes, axis=0, weights=rows.weights), model.columns)
    return means.sort_values(ascending=False, kind="stable")


def importance_table(
    model: Model, ranked: pd.Series, folds: CrossValidation | None
) -> pd.DataFrame:
    """Tabulate `importances`, with each column's typical value, stability and stand-ins."""
    table = pd.DataFrame({"mean absolute contribution": ranked.map(number_text)})
    if model.profile:
        typical = (model.profile.columns[name].typical for name in ranked.index)
        table["typical value"] = [f"{v:.7g}" if isinstance(v, float) else v or "-" for v in typical]
    if model.resampling:
        table["stability"] = _percentages(pd.Series(model.resampling.stability), list(ranked.index))
        others = ["\n".join(model.resampling.stand_ins.get(name, ())[:3]) for name in ranked.index]
        if any(others):
            table["stand-ins"] = others
    elif folds:
        table["in folds"] = _percentages(folds.column_recurrence, list(ranked.index))
    return table


def _percentages(recurrence: pd.Series, names: list[str]) -> pd.Series:
    return recurrence.astype(float).reindex(names, fill_value=0).map("{:.0%}".format)
