"""A validation's tables, laid out to be read in 100 characters."""

import pandas as pd

from ..model import estimate_text, number_text
from ._measures import Measures

_USUAL_SHARES = {"missing": 0.0, "clipped": 0.05, "unseen": 0.0}


def level_table(by: pd.DataFrame, measures: Measures, between: str) -> pd.DataFrame:
    """Give each level a line. The task's own measure and the slope come with their intervals."""
    table = pd.DataFrame()
    measure = measures.task.measure
    for name, heading in {measure: measure.upper(), **measures.by_level}.items():
        estimates = by.xs(name, level=1)[["value", "lower", "upper"]]
        if name in (measure, "calibration_slope"):
            # Without an interval, such as an AUC of 1 from one event, the figure would mislead.
            estimates = estimates.mask(estimates["lower"].isna(), axis="index")
            table[heading] = estimates.apply(estimate_text, axis=1, between=between)
        else:
            table[heading] = estimates["value"].map(number_text)
    own = by.xs(measure, level=1)
    return table.join(own["caution"]) if own["caution"].any() else table


def shift_table(shift: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Lay out the shares that are worth reading, each with its share in training."""
    table = {}
    for kind, usual in _USUAL_SHARES.items():
        shares = shift[kind][shift[kind] > usual]
        if len(shares):
            table[kind] = shares.map("{:.1%}".format)
        if len(shares) and kind != "unseen":
            before = shift.loc[shares.index, f"{kind}_in_training"]
            table[f"{kind} in training"] = before.map(_known_share)
    if not table:
        return {}
    return {"Cells that are missing, clipped or of an unseen level": pd.DataFrame(table).fillna("")}


def _known_share(share: float) -> str:
    return "unknown" if pd.isna(share) else f"{share:.1%}"
