"""Fitted models of any task: prediction, statistics, the file format and choosing from a front."""

from ._cautions import near_copies
from ._choice import choose_model
from ._estimation import estimate
from ._files import read_model, read_models
from ._model import (
    Model,
    cautions,
    formula_line,
    formula_of,
    missing_marks,
    models_json,
    output_names,
    performance,
    predictions,
    reasons,
    task_of,
)
from ._record import Record, Task, Verdict
from ._summary import coefficient_table, information_criteria, table_text, with_headings

__all__ = [
    "Model",
    "Record",
    "Task",
    "Verdict",
    "cautions",
    "choose_model",
    "coefficient_table",
    "estimate",
    "formula_line",
    "formula_of",
    "information_criteria",
    "missing_marks",
    "models_json",
    "near_copies",
    "output_names",
    "performance",
    "predictions",
    "read_model",
    "read_models",
    "reasons",
    "table_text",
    "task_of",
    "with_headings",
]
