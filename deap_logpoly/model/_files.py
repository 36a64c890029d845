"""The model file: a list of one model, or of a front's.

An entry is flat. It holds the task, and every field of a `Record` and of its parts. Any change
makes a new version. One that does more than add fields freezes the old ones, as `_version_1` has.
"""

import operator
from collections.abc import Collection, Iterable, Sequence
from dataclasses import field, fields, make_dataclass
from functools import reduce
from typing import Annotated, Any, get_type_hints

from pydantic import ConfigDict, Field, TypeAdapter

from ..expression import Label
from ..formula import Formula
from ..storage import Format, PathLike
from ..tables import Schema
from ..variables import KINDS
from ._record import Record, Statistics
from ._task import Task
from ._version_1 import Terms, Version1, as_version_2

_KINDS: Any = reduce(operator.or_, KINDS)
_STRICTER_TYPES = {
    "variables": tuple[Annotated[_KINDS, Field(discriminator="kind")], ...],
    "terms": Terms,
    "digits": Annotated[int, Field(ge=1, le=17)],
}


_VERSION_2 = """
    task target classes columns named missing variables terms coefficients digits cutoff
    cutoff_reason rows counts deviance measures ridge standard_errors searched size criterion
    notices levels cautions monotone
"""


def _entry_class(names: Collection[str] = ()) -> Any:
    """Make the dataclass of an entry. An earlier version has only the fields with some `names`."""
    found: list[Any] = [("task", str), ("target", str | None), ("classes", tuple[Label, ...])]
    parts = (Schema, Formula, Statistics, Record)
    for part in parts:
        types = get_type_hints(part, include_extras=True) | _STRICTER_TYPES
        for one in fields(part):
            if types[one.name] not in (Task, *parts):
                default: Any = {"default": one.default, "default_factory": one.default_factory}
                found.append((one.name, types[one.name], field(**default)))
    if names:
        found = [(name, kind) for name, kind, *_ in found if name in names]
    checks = {"__pydantic_config__": ConfigDict(allow_inf_nan=False, extra="forbid")}
    return make_dataclass("_Entry", found, namespace=checks, frozen=True, kw_only=True)


_Entry: Any = _entry_class()
_Version2: Any = _entry_class(_VERSION_2.split())


def _with_defaults(models: Iterable[dict[str, Any]]) -> list[Any]:
    """Since version 2, fields have only been added. They take their defaults."""
    return TypeAdapter(list[_Entry]).validate_python(list(models))


FORMAT = Format(
    "model",
    4,
    list[_Entry],
    max_megabytes=64,
    earlier={
        1: (list[Version1], lambda models: _with_defaults(map(as_version_2, models))),
        2: (list[_Version2], lambda models: _with_defaults(map(vars, models))),
        3: (list[_Entry], list),
    },
)


def file_text(records: Sequence[Record]) -> str:
    """Return the text of a model file."""
    return FORMAT.dumps([_entry(record) for record in records], indent=1)


def read_models(path: PathLike, tasks: Sequence[type[Task]]) -> list[Any]:
    """Read a file of models for one of these tasks."""
    content, kinds = FORMAT.load(path), {task.kind: task for task in tasks}
    if other := {entry.task for entry in content} - set(kinds):
        raise ValueError(
            f"{path} holds a {other.pop()!r} model, not {' or '.join(kinds)}; deap_logpoly.load "
            "reads any kind."
        )
    try:
        if not content:
            raise ValueError("It holds no model.")
        records = [_record(entry, kinds[entry.task]) for entry in content]
        return [record.task.model(record) for record in records]
    except ValueError as error:
        raise ValueError(f"{path} is damaged. {error}") from None


def read_model(path: PathLike, tasks: Sequence[type[Task]]) -> Any:
    """Read a file that holds one model."""
    first, *others = read_models(path, tasks)
    if others:
        raise ValueError(f"{path} holds a front of {1 + len(others)} models, not one model.")
    return first


def _entry(record: Record) -> _Entry:
    task, formula = record.task, record.formula
    parts = vars(record) | vars(formula) | vars(formula.schema) | vars(record.statistics)
    return _picked(_Entry, parts, task=task.kind, target=task.name, classes=task.labels)


def _record(entry: _Entry, task: type[Task]) -> Record:
    parts = vars(entry)
    return _picked(
        Record,
        parts,
        task=task(entry.target, entry.classes),
        formula=_picked(Formula, parts, schema=_picked(Schema, parts)),
        statistics=_picked(Statistics, parts),
    )


def _picked(kind: Any, parts: dict[str, Any], **more: Any) -> Any:
    """Make a dataclass from the parts that are named like its fields."""
    return kind(**{one.name: (parts | more)[one.name] for one in fields(kind)})
