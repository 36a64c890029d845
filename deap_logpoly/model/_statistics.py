"""What the rows that gave a model's coefficients say about them."""

import math
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from ._intervals import Errors


@dataclass(frozen=True)
class Statistics:
    """The measures of a fit, and the errors of its coefficients.

    Attributes
    ----------
    counts
        The rows of each class.
    standard_errors
        Shaped like the coefficients. One that is unbounded, or held at 0, has None.
    searched
        Whether the same rows chose the terms.
    dispersion
        Under a log link, a row's variance over the family's power of its mean.
    correlations
        For each score, those of its coefficients' estimates, below the diagonal and row by row.
        With the standard errors they are the covariance. One that is unknown is None.
    term_sizes
        A round bound on the size of the intercept's 1 and of each term in these rows, if known.
    strengths, spread
        The standard deviation of the sum of each column's terms, and that of the whole score.
    recalibrated
        Whether these rows gave only the intercept and a slope. The standard errors are then
        those of the earlier rows, times that slope.
    out_of_range
        Notices about the values of those rows that were out of the earlier rows' range.
    groups
        The number of groups, if the standard errors are cluster-robust.
    events
        The total of a target of counts, if that says more than the number of rows.
    errors
        How a new row's outcome differs from a regression's prediction.
    shrunk
        Whether the coefficients were fitted to a reference's predictions.
    """

    rows: Annotated[float, Field(gt=0)]
    counts: tuple[float, ...]
    deviance: float
    measures: dict[str, float]
    ridge: float
    standard_errors: tuple[tuple[float | None, ...], ...]
    searched: bool
    correlations: tuple[tuple[float | None, ...], ...]
    term_sizes: tuple[float | None, ...]
    strengths: dict[str, float]
    spread: float = 0.0
    dispersion: float | None = None
    recalibrated: bool = False
    out_of_range: tuple[str, ...] = ()
    groups: Annotated[int, Field(ge=2)] | None = None
    events: float | None = None
    errors: Errors | None = None
    shrunk: bool = False


def check_confidence(confidence: float) -> None:
    """Raise `ValueError` unless this can be the level of an interval."""
    if not 0 < confidence < 1:
        raise ValueError(f"confidence must be between 0 and 1, not {confidence}.")


def information_criteria(deviance: float, parameters: int, rows: float) -> str:
    """State Akaike's and Schwarz's criteria."""
    return f"AIC {deviance + 2 * parameters:.2f}, BIC {deviance + math.log(rows) * parameters:.2f}"
