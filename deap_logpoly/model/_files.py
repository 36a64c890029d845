"""The model file: a list of one model, or of a front's. A change to its fields is a new version."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import reduce
from typing import Annotated, Any, ClassVar

from pydantic import ConfigDict, Field

from ..expression import Label
from ..formula import Formula
from ..storage import Format, PathLike
from ..tables import Schema
from ..variables import STAGES
from . import _version_1
from ._record import Record, Statistics, Task

_KINDS: Any = reduce(operator.or_, [kind for stage in STAGES for kind in stage])


@dataclass(frozen=True)
class _Stored:
    __pydantic_config__: ClassVar[ConfigDict] = ConfigDict(allow_inf_nan=False, extra="forbid")

    task: str
    target: str | None
    classes: tuple[Label, ...]
    columns: tuple[str, ...]
    named: bool
    missing: tuple[str, ...]
    variables: tuple[Annotated[_KINDS, Field(discriminator="kind")], ...]
    terms: _version_1.Terms
    coefficients: tuple[tuple[float, ...], ...]
    digits: Annotated[int, Field(ge=1, le=17)]
    cutoff: float
    cutoff_reason: str
    rows: Annotated[float, Field(gt=0)]
    counts: tuple[float, ...]
    deviance: float
    measures: dict[str, float]
    ridge: float
    standard_errors: tuple[tuple[float | None, ...], ...]
    searched: bool
    size: int
    criterion: float
    notices: tuple[str, ...]
    levels: dict[str, tuple[str, ...]]
    cautions: tuple[str, ...]
    monotone: dict[str, int]


def _upgraded(models: list[_version_1.Model]) -> list[_Stored]:
    return [_Stored(**_version_1.as_version_2(model)) for model in models]


FORMAT = Format(
    "model", 2, list[_Stored], max_megabytes=64, earlier={1: (list[_version_1.Model], _upgraded)}
)


def file_text(records: Sequence[Record]) -> str:
    """Return the text of a model file."""
    return FORMAT.dumps([_stored(record) for record in records], indent=1)


def read_models(path: PathLike, tasks: Sequence[type[Task]]) -> list[Any]:
    """Read a file of models for one of these tasks."""
    content, kinds = FORMAT.load(path), {task.kind: task for task in tasks}
    if other := {stored.task for stored in content} - set(kinds):
        raise ValueError(
            f"{path} holds a {other.pop()!r} model, not {' or '.join(kinds)}; deap_logpoly.load "
            "reads any kind."
        )
    try:
        if not content:
            raise ValueError("It holds no model.")
        records = [_record(stored, kinds[stored.task]) for stored in content]
        return [record.task.model(record) for record in records]
    except ValueError as error:
        raise ValueError(f"{path} is damaged. {error}") from None


def read_model(path: PathLike, tasks: Sequence[type[Task]]) -> Any:
    """Read a file that holds one model."""
    first, *others = read_models(path, tasks)
    if others:
        raise ValueError(f"{path} holds a front of {1 + len(others)} models, not one model.")
    return first


def _stored(record: Record) -> _Stored:
    task, formula = record.task, record.formula
    parts = vars(record) | vars(formula) | vars(formula.schema) | vars(record.statistics)
    return _picked(_Stored, parts, task=task.kind, target=task.name, classes=task.labels)


def _record(stored: _Stored, task: type[Task]) -> Record:
    parts = vars(stored)
    return _picked(
        Record,
        parts,
        task=task(stored.target, stored.classes),
        formula=_picked(Formula, parts, schema=_picked(Schema, parts)),
        statistics=_picked(Statistics, parts),
    )


def _picked(kind: Any, parts: dict[str, Any], **more: Any) -> Any:
    """Make a dataclass from the parts that are named like its fields."""
    return kind(**{field.name: (parts | more)[field.name] for field in fields(kind)})
