"""A validation's tables, laid out to be read in 100 characters."""

import pandas as pd

from ..model import Task
from ._measures import Measures
from ._wording import count_text, estimate_text, number_text

_CONFUSION = {
    "true_positives": "TP",
    "false_positives": "FP",
    "false_negatives": "FN",
    "true_negatives": "TN",
}


def counts_table(counts: pd.DataFrame, task: Task) -> dict[str, pd.DataFrame]:
    """Lay the counts out under a title that says what they count."""
    table, title = counts[["rows", "observed", "expected"]], "Totals of the target"
    if task.has_event:
        table = counts.rename(columns=_CONFUSION)
        title = "Events, and the true and false positives and negatives"
    elif task.has_classes:
        title = "Right predictions"
    return {title: table.map(count_text)}


def level_table(by: pd.DataFrame, measures: Measures, between: str) -> pd.DataFrame:
    """Give each level a line: the task's own measure with its interval, and a few others."""
    measure = measures.task.measure
    own = by.xs(measure, level=1)
    figures = own[["value", "lower", "upper"]].apply(estimate_text, axis=1, between=between)
    table = figures.to_frame(measure.upper())
    for name, heading in measures.by_level.items():
        table[heading] = by.xs(name, level=1)["value"].map(number_text)
    return table.join(own["caution"]) if own["caution"].any() else table


def shift_table(shift: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Lay out the shares that are above zero, each with its share in training."""
    table = {}
    for kind in ("missing", "clipped", "unseen"):
        shares = shift[kind][shift[kind] > 0]
        if len(shares):
            table[kind] = shares.map("{:.1%}".format)
        if len(shares) and kind != "unseen":
            before = shift.loc[shares.index, f"{kind}_in_training"]
            table[f"{kind} in training"] = before.map(_known_share)
    if not table:
        return {}
    return {"Cells that the model filled, clipped or did not know": pd.DataFrame(table).fillna("")}


def _known_share(share: float) -> str:
    return "unknown" if pd.isna(share) else f"{share:.1%}"
