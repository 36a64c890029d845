"""A front as a table."""

from collections.abc import Sequence

import pandas as pd

from ..model import Model, formula_line, performance, task_of


def front_table(front: Sequence[Model], chosen: Model) -> pd.DataFrame:
    """Tabulate the members. Each formula starts with a word, so a spreadsheet reads it as text."""
    return pd.DataFrame(
        {
            "terms": model.n_terms,
            "degree": model.degree,
            f"training_{task_of(model).measure}": performance(model),
            "criterion": model.criterion,
            "chosen": model == chosen,
            "formula": formula_line(model),
        }
        for model in front
    )
