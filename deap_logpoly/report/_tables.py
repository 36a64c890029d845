"""The report's tables, as they are read."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..evidence import CrossValidation
from ..export import one_line, symbol_count
from ..model import Model, Task, estimate_text, number_text, readable, record_of, value_text
from ..training import Rows, quantiles

_EXPLAINED_ROWS = 20_000


def front_table(front: Sequence[Model], chosen: Model) -> pd.DataFrame:
    """Tabulate the members. Each formula starts with a word, so a spreadsheet reads it as text."""
    members = []
    for model in front:
        record = record_of(model)
        measure, symbols = record.task.measure, symbol_count(record.formula)
        member = {"terms": model.n_terms, "symbols": symbols, "degree": model.degree}
        scores = {f"training_{measure}": model.performance()}
        if record.resampling:
            scores[f"held_out_{measure}"] = record.resampling.score(model.n_terms)
        formula = one_line(record.formula, record.task.left_sides, record.task.wrapper)
        rest = {"criterion": model.criterion, "chosen": model == chosen, "formula": formula}
        members.append(member | scores | rest)
    return pd.DataFrame(members)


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
    table = readable(numbers)
    if folds and not record_of(model).resampling:
        shares = _percentages(folds.recurrence, model.terms)
        table["in folds"] = [shares.get(t, "") for t in numbers.index.get_level_values("term")]
    return table


def typical_inputs(rows: Rows) -> pd.DataFrame:
    """Draw rows at even steps through their weights, so that plain means over them are weighted."""
    weights = rows.used().observations
    if not np.ptp(weights):
        return rows.X.iloc[rows.counted[:: math.ceil(len(weights) / _EXPLAINED_ROWS)]]
    shares = (np.arange(_EXPLAINED_ROWS) + 0.5) / _EXPLAINED_ROWS
    return rows.X.iloc[quantiles(rows.counted, weights, shares)]


def importances(model: Model, X: pd.DataFrame) -> pd.Series:
    """Rank the columns by their mean absolute contribution, over all classes if there are many."""
    explained = (model.explain(X, label) for label in record_of(model).task.scored_labels)
    sizes = np.mean([abs(table.iloc[:, 1:]) for table in explained], axis=(0, 1))
    means = pd.Series(sizes, model.columns)
    return means.sort_values(ascending=False, kind="stable")


def importance_table(
    model: Model, ranked: pd.Series, folds: CrossValidation | None
) -> pd.DataFrame:
    """Tabulate `importances`, with each column's typical value, stability and stand-ins."""
    table = pd.DataFrame({"mean absolute contribution": ranked.map(number_text)})
    record = record_of(model)
    typical = (record.profile.columns[name].typical for name in ranked.index)
    table[f"{record.reference} value"] = list(map(value_text, typical))
    if record.resampling:
        table["stability"] = _percentages(
            pd.Series(record.resampling.stability), list(ranked.index)
        )
        others = ["\n".join(record.resampling.stand_ins.get(name, ())[:3]) for name in ranked.index]
        if any(others):
            table["stand-ins"] = others
    elif folds:
        table["in folds"] = _percentages(folds.column_recurrence, list(ranked.index))
    return table


def _percentages(recurrence: pd.Series, names: list[str]) -> pd.Series:
    return recurrence.astype(float).reindex(names, fill_value=0).map("{:.0%}".format)


def choice_table(front: Sequence[Model], chosen: Model) -> pd.DataFrame:
    """Write those figures of a `front_table` that explain the choice, and mark the chosen row."""
    table = front_table(front, chosen)
    score = table.filter(regex="^(training|held_out)_").columns[-1]  # Held-out, if there is one.
    rows, _, measure = score.rpartition("_")
    shown = table[["terms", "symbols"]].copy()
    shown[f"{rows.replace('_', '-')} {measure.upper()}"] = table[score].map(number_text)
    # A member may have been picked by hand, or by an earlier release's rule.
    if chosen.criterion == table["criterion"].min():
        shown["criterion (least wins)"] = table["criterion"].map("{:.1f}".format)
    return shown.assign(**{"": np.where(table["chosen"], "<- chosen", "")})
