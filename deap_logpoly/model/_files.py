"""The model file: a list of one model, or of a front's.

An entry is flat. It holds the task, and every field of a `Record` and of its parts. Any change
makes a new version. One that does more than add fields translates the old ones, as `_as_version_2`
does, and what comes of that is checked like any other entry.
"""

import json
import operator
from collections.abc import Collection, Sequence
from dataclasses import field, fields, make_dataclass
from functools import reduce
from typing import Annotated, Any, get_type_hints

from pydantic import AfterValidator, ConfigDict, Field, TypeAdapter

from ..expression import Label
from ..formula import Formula
from ..storage import Format, PathLike
from ..tables import Schema, widen
from ..variables import KINDS
from ._record import Record, Statistics
from ._task import Task

_KINDS: Any = reduce(operator.or_, KINDS)
_Term = Annotated[tuple[int, ...], Field(min_length=1, max_length=20)]
_STRICTER_TYPES = {
    "variables": tuple[Annotated[_KINDS, Field(discriminator="kind")], ...],
    "terms": Annotated[tuple[_Term, ...], Field(max_length=500)],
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


def _as_version_2(old: dict[str, Any]) -> dict[str, Any]:
    """Flatten an entry of version 1, which knew two classes only."""
    try:
        entry = old | old["formula"] | old["formula"]["schema"] | old["statistics"]
        del entry["formula"], entry["schema"], entry["statistics"]
        for variable in entry["variables"]:
            if variable["kind"] == "level":
                spellings = TypeAdapter(list[str]).validate_python(variable["spellings"])
                known = entry["levels"].get(variable["column"], ())
                (variable["spellings"],) = widen([spellings], known)
            elif variable["kind"] == "numeric":
                variable |= {"signed": False, "codes": (), "filled": True, "clipped": True}
        classes, events = entry["classes"], entry.pop("events")
        translated = {
            "task": "binary",
            "target": classes["name"],
            "classes": (classes["other"], classes["event"]),
            "coefficients": ((entry.pop("intercept"), *entry["coefficients"]),),
            "standard_errors": (entry["standard_errors"],),
            "counts": (entry["rows"] - events, events),
            "measures": {"auc": entry.pop("auc")},
        }
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError(f"a field is missing or of the wrong type: {error}") from None
    return entry | translated | {"missing": (), "cautions": (), "monotone": {}}


def _from_version_1(entries: list[dict[str, Any]]) -> list[Any]:
    checked = TypeAdapter(list[_Version2]).validate_json(json.dumps(entries), strict=True)
    return _from_version_2(checked)


def _from_version_2(entries: list[Any]) -> list[Any]:
    """Since version 2, fields have only been added. They take their defaults."""
    return [_Entry(**vars(entry)) for entry in entries]


FORMAT = Format(
    "model",
    4,
    list[_Entry],
    max_megabytes=64,
    earlier={
        1: (list[Annotated[dict[str, Any], AfterValidator(_as_version_2)]], _from_version_1),
        2: (list[_Version2], _from_version_2),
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
