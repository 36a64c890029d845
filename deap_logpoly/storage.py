"""Files that are replaced whole or not at all, and JSON formats that carry a version."""

import json
import os
import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
from pydantic import TypeAdapter, ValidationError

PathLike = str | os.PathLike[str]
T = TypeVar("T")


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

    The content is checked against the annotations of `schema` when it is read. `earlier` gives
    each older version's schema, and the function that turns its content into today's.
    """

    name: str
    version: int
    schema: type[T]
    max_megabytes: int
    earlier: Mapping[int, tuple[Any, Callable[[Any], T]]] = field(default_factory=dict)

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

    def load(self, path: PathLike) -> T:
        """Read and validate a file; anything wrong with it is a `ValueError`."""
        path = Path(path)
        if path.stat().st_size > self.max_megabytes * 2**20:
            raise ValueError(f"{path} is over the {self.max_megabytes} MB limit of a {self.name}.")
        try:
            # Pydantic's parser refuses deep nesting, where the standard one would recurse.
            document = TypeAdapter(dict[str, Any]).validate_json(
                path.read_text(encoding="utf-8-sig")
            )
            self._check_header(document, path)
            content = json.dumps(document.get("content"))
            if document["version"] == self.version:
                return self._adapter.validate_json(content, strict=True)
            schema, upgrade = self.earlier[document["version"]]
            return upgrade(TypeAdapter(schema).validate_json(content, strict=True))
        except UnicodeDecodeError:
            problem = "it is not UTF-8 text"
        except ValidationError as error:
            first = error.errors()[0]
            problem = ": ".join(filter(None, [".".join(map(str, first["loc"])), first["msg"]]))
        raise ValueError(f"{path} is damaged, or is not a {self.name} file ({problem}).")

    def _check_header(self, document: dict[str, Any], path: Path) -> None:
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


def _plain(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise TypeError(f"A {type(value).__name__} cannot be stored as JSON.")
