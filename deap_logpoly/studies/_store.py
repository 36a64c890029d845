"""The file that keeps a study's finished runs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..migrations import STUDY_MIGRATIONS
from ..running import differences
from ..storage import Format, PathLike, write_atomically

Key = tuple[str, str, int]
KEY = ("variant", "table", "seed")
DESIGN = "the design"


@dataclass(frozen=True)
class _Content:
    identities: dict[str, dict[str, str]]
    runs: list[dict[str, str | int | float | None]]
    caution: str | None


_FORMAT = Format("study", _Content, STUDY_MIGRATIONS, max_megabytes=256)


class Store:
    """The finished runs by their `KEY`, kept in a file if there is a `path`.

    A `caution` says why they should not be mixed with new ones.

    Parameters
    ----------
    identities
        What describes the design, each table, and each variant on each table. A file is refused
        if it records anything else for one of these parts.
    """

    def __init__(self, path: PathLike | None, identities: dict[str, dict[str, str]]) -> None:
        self._path, self._identities = path, identities
        self.runs: dict[tuple[Any, ...], dict[str, Any]] = {}
        self.caution: str | None = None
        if path is not None and Path(path).exists():
            self._read(_FORMAT.load(path, identities))
        else:
            self._write()  # A bad path should fail before the first run.

    def add(self, key: Key, measures: dict[str, Any]) -> None:
        """Keep one more run."""
        self.runs[key] = dict(zip(KEY, key, strict=True)) | measures
        self._write()

    def _read(self, content: _Content) -> None:
        if not all({*KEY} <= {*run} for run in content.runs):
            raise ValueError(f"{self._path} is damaged.")
        recorded = content.identities
        for part, identity in self._identities.items():
            if changed := differences(recorded.get(part, {}), identity):
                raise ValueError(
                    f"{self._path} holds another study: {part} differs in {', '.join(changed)}. "
                    "The file is untouched; delete it or name another."
                )
        self._identities = recorded | self._identities
        self.caution = content.caution
        self.runs = {tuple(run[name] for name in KEY): run for run in content.runs}

    def _write(self) -> None:
        if self._path is not None:
            content = _Content(self._identities, list(self.runs.values()), self.caution)
            write_atomically(self._path, _FORMAT.dumps(content))
