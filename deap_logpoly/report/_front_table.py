"""A front as a table."""

from collections.abc import Sequence

import pandas as pd

from ..model import formula_line
from ..tasks import LogisticPolynomial


def front_table(front: Sequence[LogisticPolynomial], chosen: LogisticPolynomial) -> pd.DataFrame:
    """Tabulate the members. Each formula starts with a word, so a spreadsheet reads it as text."""
    return pd.DataFrame(
        {
            "terms": model.n_terms,
            "degree": model.degree,
            "training_auc": model.training_auc,
            "criterion": model.criterion,
            "chosen": model == chosen,
            "formula": formula_line(model),
        }
        for model in front
    )
