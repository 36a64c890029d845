"""What is predicted. Each task is one file, with its `Task` and the model that users hold."""

from ._binary import Binary, LogisticPolynomial
from ._linked import LINKS, Counted, Linked, Relative
from ._log_link import LogLink
from ._multiclass import Multiclass, MultinomialPolynomial
from ._regression import Regression, RegressionPolynomial
from ._tasks import TASKS, choose_task, classification_task, load, regression_task
