"""The report's tables, as they are read."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..evidence import CrossValidation, Rows, estimate_text, number_text
from ..model import Model, with_headings

_SENSITIVITIES = (0.5, 0.8, 0.9, 0.95)
_EXPLAINED_ROWS = 20_000


def model_names(folds: CrossValidation) -> dict[str, str]:
    """Give the two cross-validated models their titles."""
    return {
        "polynomial": "This search",
        folds.task.baseline: folds.task.baseline_title.capitalize(),
    }


def fold_table(folds: CrossValidation) -> pd.DataFrame:
    """Set the search beside its baseline, measure by measure."""
    means = folds.summary().T.rename(columns=model_names(folds))
    table = means.loc[folds.difference.index].map(number_text)
    table["Difference (95% interval)"] = folds.difference.apply(estimate_text, axis="columns")
    table.loc["Terms"] = [*means.loc["terms"].map("{:.1f}".format), ""]
    return table.rename(folds.measures.titles)


def coefficient_table(model: Model, folds: CrossValidation | None = None) -> pd.DataFrame:
    """Tabulate the coefficients, and how often the folds chose each term."""
    numbers = model.coefficient_table()
    table = with_headings(numbers).map(lambda value: "-" if np.isnan(value) else f"{value:.5g}")
    if folds:
        shares = _percentages(folds.recurrence, model.terms)
        table["in folds"] = [shares.get(t, "") for t in numbers.index.get_level_values("term")]
    return table


def importances(model: Model, rows: Rows) -> pd.Series:
    """Rank the columns by their mean absolute contribution, over all classes if there are many."""
    rows = rows[rows.counted[:: math.ceil(len(rows.y) / _EXPLAINED_ROWS)]]
    explained = (model.explain(rows.X, label) for label in model.task.scored_labels)
    sizes = np.mean([abs(table.iloc[:, 1:]) for table in explained], axis=0)
    means = pd.Series(np.average(sizes, axis=0, weights=rows.weights), model.columns)
    return means.sort_values(ascending=False, kind="stable")


def importance_table(ranked: pd.Series, folds: CrossValidation | None) -> pd.DataFrame:
    """Tabulate `importances`, and how often the folds used each column."""
    table = pd.DataFrame({"mean absolute contribution": ranked.map(number_text)})
    if folds:
        table["in folds"] = _percentages(folds.column_recurrence, list(ranked.index))
    return table


def leader_table(front: Sequence[Model], model: Model, rows: Rows) -> pd.DataFrame | None:
    """For two classes, set the model's specificity beside that of the best member."""
    if not model.task.has_event:
        return None
    table_of_rows = rows.X, rows.target, rows.weights
    curves = [member.roc(*table_of_rows) for member in (model, *front)]  # type: ignore[attr-defined]
    table = {}
    for sensitivity in _SENSITIVITIES:
        own, *others = (curve.specificity_at(sensitivity) for curve in curves)
        table[f"At sensitivity {sensitivity}"] = {
            "specificity": number_text(own),
            "of the best member": number_text(max(others)),
            "its terms": front[others.index(max(others))].n_terms,
        }
    return pd.DataFrame(table).T


def _percentages(recurrence: pd.Series, names: list[str]) -> pd.Series:
    return recurrence.reindex(names, fill_value=0).map("{:.0%}".format)
