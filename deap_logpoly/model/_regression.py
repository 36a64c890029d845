"""The fitted model of a least-squares search."""

from typing import Any

import numpy as np

from ._record import Formula
from ._text import formula_text, term_names


class RegressionPolynomial:
    """A polynomial with least-squares coefficients (eq. 1), with its preprocessing.

    Attributes
    ----------
    n_terms, terms, size, criterion
        As in `LogisticPolynomial`.
    training_error
        The mean squared error on the training rows.
    """

    def __init__(
        self, formula: Formula, size: int, criterion: float, training_error: float
    ) -> None:
        self._formula = formula
        self.n_terms, self.terms = len(formula.terms), term_names(formula)
        self.size, self.criterion, self.training_error = size, criterion, training_error

    def predict(self, X: Any) -> np.ndarray:
        """Predict the response of raw rows."""
        return self._formula.evaluate(X)

    def __str__(self) -> str:
        return formula_text("y", self._formula)

    def __repr__(self) -> str:
        return f"<RegressionPolynomial: {self.n_terms} terms, error {self.training_error:.4g}>"
