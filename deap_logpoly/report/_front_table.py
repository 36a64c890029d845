"""A front as a table."""

from collections.abc import Sequence

import pandas as pd

from ..model import Model


def front_table(front: Sequence[Model], chosen: Model) -> pd.DataFrame:
    """Tabulate the members. Each formula starts with a word, so a spreadsheet reads it as text."""
    return pd.DataFrame(
        {
            "terms": model.n_terms,
            "degree": model.degree,
            f"training_{model.task.measure}": model.performance(),
            **_held_out(model),
            "criterion": model.criterion,
            "chosen": model == chosen,
            "formula": model.to_line(),
        }
        for model in front
    )


def _held_out(model: Model) -> dict[str, float]:
    if model.resampling is None:
        return {}
    return {f"held_out_{model.task.measure}": model.resampling.score(model.n_terms)}
