"""Files that are replaced whole or not at all, and JSON formats that carry a version."""

import array
import json
import math
import os
import secrets
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Generic, TypeVar

import numpy as np
from pydantic import PlainSerializer, PlainValidator, TypeAdapter, ValidationError, WrapValidator

PathLike = str | os.PathLike[str]
T = TypeVar("T")
Migration = Callable[[Any, Any], Any]
"""Turns the content of one version into that of the next, given what the reader knows."""

_CONTAINERS = {"tuple": tuple, "set": set, "frozenset": frozenset, "dict": dict}
_NULL_IF_INFINITE = PlainSerializer(lambda number: number if math.isfinite(number) else None)


def _null_as(infinity: float) -> WrapValidator:
    return WrapValidator(lambda number, check: infinity if number is None else check(number))


Lower = Annotated[float, _null_as(-math.inf), _NULL_IF_INFINITE]
Upper = Annotated[float, _null_as(math.inf), _NULL_IF_INFINITE]
"""Bounds that may be infinite, for which JSON has only null."""


class _NotGiven(Exception):
    """Pydantic would take a `ValueError` for damage."""


def by_name(kind: str) -> tuple[PlainValidator, PlainSerializer]:
    """Annotate a field that is stored as its ``name``, and looked up in a `Format`'s `tables`."""

    def found(name: Any, info: Any) -> Any:
        if not isinstance(name, str):
            raise ValueError(f"there is no {kind} {name!r}")
        if name not in info.context[kind]:
            raise _NotGiven(f"the {kind} {name!r}, of which a file holds only the name")
        return info.context[kind][name]

    return PlainValidator(found), PlainSerializer(lambda value: value.name)


def write_atomically(path: PathLike, text: str) -> None:
    """Write UTF-8 text so that readers see the old file or the new one, never a part."""
    write_together({Path(path): text})


def write_together(texts: Mapping[Path, str]) -> None:
    """Write several files atomically, replacing none until all of them are on the disk."""
    for path in texts:
        if path.is_dir() or not path.parent.is_dir():
            raise OSError(f"Cannot write {path}: it is a folder, or its folder does not exist.")
    drafts = {path: path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp") for path in texts}
    try:
        for path, draft in drafts.items():
            with draft.open("w", encoding="utf-8", newline="") as file:
                file.write(texts[path])
                file.flush()
                os.fsync(file.fileno())
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        # A full disk gives no file's name, and other faults give that of the draft.
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


@dataclass(frozen=True)
class Format(Generic[T]):
    """A JSON file of the form ``{"format": ..., "version": ..., "content": ...}``.

    An older file goes through the `migrations`, one for each version from the first. Its content is
    then checked against the annotations of `schema`, like that of any other.
    """

    name: str
    schema: type[T]
    migrations: Sequence[Migration]
    max_megabytes: int

    @property
    def version(self) -> int:
        """The version that is written."""
        return 1 + len(self.migrations)

    @cached_property
    def _adapter(self) -> TypeAdapter[T]:
        return TypeAdapter(self.schema)

    def dumps(self, content: T, indent: int | None = None) -> str:
        """Return the text of a file that holds `content`."""
        document = {
            "format": f"deap_logpoly.{self.name}",
            "version": self.version,
            "content": self._adapter.dump_python(content),
        }
        return json.dumps(document, indent=indent, default=_plain) + "\n"

    def load(self, path: PathLike, known: Any = None, **tables: Mapping[str, Any]) -> T:
        """Read and validate a file; anything wrong with it is a `ValueError`.

        The migrations get what is `known`. The `tables` hold what the file gives only by name.
        """
        version, content = self.read(path)
        try:
            for migrate in self.migrations[version - 1 :]:
                content = migrate(content, known)
            return self._adapter.validate_json(json.dumps(content), strict=True, context=tables)
        except _NotGiven as missing:
            raise ValueError(
                f"{path} needs {missing}. Pass it in Python, as functions=[...]."
            ) from None
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            raise self._damaged(path, error) from None

    def read(self, path: PathLike) -> tuple[int, Any]:
        """Give a file's version and its content, unchecked."""
        path = Path(path)
        if path.stat().st_size > self.max_megabytes * 2**20:
            raise ValueError(f"{path} is over the {self.max_megabytes} MB limit of a {self.name}.")
        try:
            # Pydantic's parser refuses deep nesting, where the standard one would recurse.
            text = path.read_text(encoding="utf-8-sig")
            document = TypeAdapter(dict[str, Any]).validate_json(text)
        except (UnicodeDecodeError, ValidationError) as error:
            raise self._damaged(path, error) from None
        version = document.get("version")
        if document.get("format") != f"deap_logpoly.{self.name}":
            raise ValueError(f"{path} is not a deap_logpoly {self.name} file.")
        if type(version) is not int or version < 1:
            raise ValueError(f"{path} is damaged: it has no valid format version.")
        if version > self.version:
            raise ValueError(
                f"{path} has format version {version}, newer than the version {self.version} "
                "that this release reads. Upgrade deap_logpoly."
            )
        return version, document.get("content")

    def _damaged(self, path: PathLike, error: Exception) -> ValueError:
        problem = f"a field is missing or wrong: {error}"
        if isinstance(error, UnicodeDecodeError):
            problem = "it is not UTF-8 text"
        elif isinstance(error, ValidationError):
            fault = _telling_fault(error.errors())
            place = ".".join(str(part) for part in fault["loc"] if "[" not in str(part))
            problem = ": ".join(filter(None, [place, fault["msg"].removeprefix("Value error, ")]))
        return ValueError(f"{path} is damaged, or is not a {self.name} file ({problem}).")


def _telling_fault(faults: Sequence[Mapping[str, Any]]) -> Mapping[str, Any]:
    """Pick a fault of the union's member that was meant: it got furthest, with fewest faults."""
    counts = Counter(one["loc"][:-1] for one in faults)
    return max(
        faults,
        key=lambda one: (one["type"] == "value_error", len(one["loc"]), -counts[one["loc"][:-1]]),
    )


def to_tagged(value: Any, exact: bool = True) -> Any:
    """Keep numbers, texts and lists as they are, and label other containers with their type.

    Unless it must be `exact`, an instance of a container's subclass is stored as that container.
    """
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, int | float | str | None):
        return value
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return {"array": [value.tolist(), value.dtype.name]}
    if isinstance(value, list | array.array) and not (exact and hasattr(value, "fitness")):
        return [to_tagged(item, exact) for item in value]
    for label, kind in _CONTAINERS.items():
        if type(value) is kind or (isinstance(value, kind) and not exact):
            items = value.items() if isinstance(value, dict) else value
            return {label: [to_tagged(item, exact) for item in items]}
    raise TypeError(f"it holds a {type(value).__name__}, which is not plain data")


def from_tagged(data: Any) -> Any:
    """Undo `to_tagged`."""
    if isinstance(data, list):
        return list(map(from_tagged, data))
    if not isinstance(data, dict):
        return data
    try:
        ((label, items),) = data.items()
        return np.array(*items) if label == "array" else _CONTAINERS[label](from_tagged(items))
    except (KeyError, TypeError, ValueError):
        raise ValueError(f"A stored attribute is damaged: {str(data)[:60]}.") from None


def _plain(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise TypeError(f"A {type(value).__name__} cannot be stored as JSON.")
