"""Fitted models of any task: prediction, statistics, the file format and choosing from a front."""

from ._choice import choose_model
from ._files import read_model, read_models
from ._functions import missing_marks, output_names, performance, predictions, reasons, task_of
from ._making import ModelMaker, SampleFit
from ._model import Model, models_json
from ._record import Record
from ._resampling import UNSTABLE, Resampling
from ._summary import information_criteria, table_text, with_headings
from ._task import Task, Verdict

__all__ = [
    "UNSTABLE",
    "Model",
    "ModelMaker",
    "Record",
    "Resampling",
    "SampleFit",
    "Task",
    "Verdict",
    "choose_model",
    "information_criteria",
    "missing_marks",
    "models_json",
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
