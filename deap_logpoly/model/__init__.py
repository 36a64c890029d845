"""Fitted models: prediction, statistics, exports, the file format and choosing from a front."""

from ._choice import choose_model
from ._estimation import estimate_formula, estimate_statistics
from ._logistic import DEFAULT_CUTOFF, LogisticPolynomial, load_models, models_json
from ._record import Record
from ._regression import RegressionPolynomial
from ._text import variable_name

__all__ = [
    "DEFAULT_CUTOFF",
    "LogisticPolynomial",
    "Record",
    "RegressionPolynomial",
    "choose_model",
    "estimate_formula",
    "estimate_statistics",
    "load_models",
    "models_json",
    "variable_name",
]
