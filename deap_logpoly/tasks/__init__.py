"""What is predicted. Each task is one file, with its `Task` and the model that users hold."""

from ._binary import Binary, LogisticPolynomial
from ._regression import Regression, RegressionPolynomial
from ._tasks import TASKS, load

__all__ = ["TASKS", "Binary", "LogisticPolynomial", "Regression", "RegressionPolynomial", "load"]
