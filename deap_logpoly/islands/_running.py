"""Running the islands of one fit: on workers, within its limits, and with its checkpoint."""

import hashlib
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from numbers import Integral

import numpy as np
from tqdm import tqdm

from ..evolution import Result, Toolbox, checkpoint_of
from ..running import RandomState, Stopping, run_jobs
from ..storage import PathLike
from ._folds import Folds, NoFolds, make_folds, usual_count
from ._island import Island, Select
from ._records import IslandRecord, Section

_MOST_FOLDS = 100
_SHARE_OF_TIME = 0.75
"""The islands' share of ``max_time``. The search on all rows gets the rest."""


@dataclass(frozen=True)
class Controls:
    """How a fit is run. `LogisticPolynomialClassifier` describes the fields."""

    folds: int | None
    select: Select | None
    max_time: float | None
    max_fits: int | None
    patience: int | None
    callback: Callable[[Result], object] | None
    checkpoint: PathLike | None
    progress: bool
    n_jobs: int | None
    random_state: RandomState
    started: float = field(default_factory=time.time)

    def __post_init__(self) -> None:
        Stopping(self.max_time, self.max_fits, self.patience)
        if self.callback is not None and not callable(self.callback):
            raise TypeError("callback must be a function of one argument.")
        is_whole = isinstance(self.folds, Integral) and not isinstance(self.folds, bool)
        if self.folds is not None and not (is_whole and 0 <= self.folds <= _MOST_FOLDS):
            raise ValueError(
                f"folds must be None or a whole number from 0 to {_MOST_FOLDS}, not {self.folds!r}."
            )


class Archipelago:
    """The islands of one fit.

    Attributes
    ----------
    notices
        Why there are no islands, or fewer than planned.
    """

    def __init__(
        self, toolbox: Toolbox, controls: Controls, groups: np.ndarray | None, seed: int
    ) -> None:
        self._problem, self._controls, self._seed = toolbox.problem, controls, seed
        self._finished: dict[int, IslandRecord] = {}
        self.notices: list[str] = []
        path = controls.checkpoint
        self._file = None if path is None else checkpoint_of(toolbox, path)
        self._folds = self._planned_folds(groups)
        self._description = _describe(self._folds)
        self._resume()

    @property
    def records(self) -> list[IslandRecord]:
        """The finished islands, in their order."""
        return [self._finished[number] for number in sorted(self._finished)]

    def run(self) -> None:
        """Run the islands that have not finished. After Ctrl-C, `records` has those that have."""
        folds, controls = self._folds, self._controls
        if folds is None:
            return
        data, count = self._problem.data[folds.rows], len(folds.held_out)
        seconds = math.inf if controls.max_time is None else _SHARE_OF_TIME * controls.max_time
        numbers = [number for number in range(count) if number not in self._finished]
        islands = [
            Island(
                data,
                folds.held_out[number],
                self._problem.task,
                replace(self._problem.settings, search_rows=None),
                controls.select,
                seed=int(np.random.SeedSequence([self._seed, number]).generate_state(1)[0]),
                max_fits=None if controls.max_fits is None else controls.max_fits // (count + 1),
                deadline=controls.started + seconds,
            )
            for number in numbers
        ]
        finished = run_jobs(Island.run, islands, controls.n_jobs)
        shown = {"unit": "fold", "leave": False, "disable": not controls.progress}
        for place, findings in tqdm(finished, total=count, initial=count - len(numbers), **shown):
            if findings is not None:
                held = islands[place].held_out
                self._finished[numbers[place]] = IslandRecord.of(
                    findings, self._problem, folds.units[held], data.outcomes.weights[held]
                )
                self._save()
        if not self._finished:
            self._fall_back("max_time left no time for them")
        elif len(self._finished) < count:
            self.notices.append(
                f"max_time left time for {len(self._finished)} of {count} resampled searches."
            )

    def _planned_folds(self, groups: np.ndarray | None) -> Folds | None:
        problem, controls = self._problem, self._controls
        count = controls.folds
        if count == 0 or (count is None and problem.settings.variation == "subtree"):
            return None
        try:
            fits_needed = 1
            if count is None:
                # A forward selection takes a fit for each term, and the evolution as many again.
                count, fits_needed = usual_count(len(problem.rows)), 2 * problem.settings.max_terms
            if controls.max_fits is not None:
                count = min(count, int(controls.max_fits // fits_needed) - 1)
            if count < 1:
                raise NoFolds(f"max_fits={controls.max_fits} is too few for them")
            return make_folds(problem.data, problem.rows, groups, count, self._seed)
        except NoFolds as reason:
            self._fall_back(str(reason))
            return None

    def _fall_back(self, reason: str) -> None:
        self.notices.append(
            f"The criterion chose the size, and not held-out folds, because {reason}."
        )

    def _resume(self) -> None:
        saved = self._file.load(self._seed) if self._file else None
        if self._file is None or saved is None:
            return
        if saved.islands is None:
            if saved.logbook and self._folds is not None:
                self._folds = None
                self._fall_back("the checkpoint is of a search without them")
            return
        section = Section.from_json(saved.islands, len(self._problem.data.variables))
        if section is None:
            raise ValueError(f"The checkpoint {self._file.path} is damaged.")
        if section.folds != self._description:
            raise ValueError(
                f"The checkpoint {self._file.path} belongs to another run: it differs in folds or "
                "groups. The file is untouched; delete it or name another."
            )
        self._finished = section.finished
        if saved.logbook:  # The search on all rows has begun, from the islands that there were.
            self._folds = None

    def _save(self) -> None:
        if self._file:
            section = Section(self._description, self._finished)
            self._file.save_islands(self._seed, section.to_json())


def _describe(folds: Folds | None) -> str:
    """Fingerprint the folds, so that a checkpoint of others is refused."""
    return "" if folds is None else hashlib.sha256(np.array(folds.held_out).tobytes()).hexdigest()
