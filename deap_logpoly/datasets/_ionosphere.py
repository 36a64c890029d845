"""The table of Hunter's experiments."""

from importlib import resources

import pandas as pd


def load_ionosphere() -> tuple[pd.DataFrame, pd.Series]:
    """Load 351 radar returns from the ionosphere.

    The data come from the Space Physics Group of Johns Hopkins APL (V. Sigillito), by way of the
    UCI Machine Learning Repository.

    Returns
    -------
    X : DataFrame of shape (351, 34)
        Columns ``x1`` to ``x34``. ``x1`` is binary and ``x2`` is zero throughout.
    y : Series named ``good``
        1 for a good return and 0 for a bad one.
    """
    with resources.files(__package__).joinpath("ionosphere.csv").open("rb") as file:
        table = pd.read_csv(file)
    good = table.pop("class").eq("good").astype(int).rename("good")
    return table, good
