"""Running the islands of one fit: on workers, within its limits, and with its checkpoint."""

import hashlib
import math
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from numbers import Integral

import numpy as np
from tqdm import tqdm

from ..evolution import Result, Toolbox, checkpoint_of
from ..running import RandomState, Stopping, run_jobs
from ..storage import PathLike
from ._folds import Folds, NoFolds, make_folds, usual_count
from ._island import SCORING_FITS, Island, Select, make_toolbox
from ._records import IslandRecord, Section

_MOST_FOLDS = 100
_SHARE_OF_TIME = 0.75
"""The islands' share of ``max_time``. The search on all rows gets the rest."""
_FEWEST_FITS = 2 + SCORING_FITS
"""An island needs the fits of the constant and of one formula, and those for its scores."""


@dataclass(frozen=True)
class Controls:
    """How a fit is run. `LogisticPolynomialClassifier` describes the fields."""

    folds: int | None
    select: Select | None
    customise: Callable[[Toolbox], object] | None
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
        for name in ("callback", "customise"):
            if not (getattr(self, name) is None or callable(getattr(self, name))):
                raise TypeError(f"{name} must be a function of one argument.")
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
        self._is_closed = False
        self._resume()

    @property
    def records(self) -> list[IslandRecord]:
        """The finished islands, in their order."""
        return [self._finished[number] for number in sorted(self._finished)]

    def run(self) -> None:
        """Run the islands that have not finished. After Ctrl-C, `records` has those that have."""
        if self._folds is None:
            return
        planned, count = len(self._folds.held_out), self._affordable_count(self._folds)
        if not self._is_closed:
            try:
                self._run_islands(self._folds, count)
            except KeyboardInterrupt:
                self._note_missing_islands(planned, "the fit was interrupted")
                raise
        if len(self._finished) >= count:
            reason = f"max_fits={self._controls.max_fits} is too few"
        elif self._is_closed:
            reason = "a limit stopped the run that began the checkpoint"
        else:
            reason = "max_time ran out"
        self._note_missing_islands(planned, reason)

    def _run_islands(self, folds: Folds, count: int) -> None:
        controls, data = self._controls, self._problem.data[folds.rows]
        seconds = math.inf if controls.max_time is None else _SHARE_OF_TIME * controls.max_time
        max_fits = None
        if controls.max_fits is not None:
            # The search on all rows gets as much as an island, and whatever the islands leave.
            max_fits = int(controls.max_fits // (count + 1)) - SCORING_FITS
        numbers = [number for number in range(count) if number not in self._finished]
        islands = [
            Island(
                data,
                self._problem.forms,
                folds.held_out[number],
                self._problem.task,
                replace(self._problem.settings, search_rows=None),
                partial(make_toolbox, select=controls.select, customise=controls.customise),
                seed=int(np.random.SeedSequence([self._seed, number]).generate_state(1)[0]),
                max_fits=max_fits,
                deadline=controls.started + seconds,
            )
            for number in numbers
        ]
        done, is_hidden = count - len(numbers), not controls.progress
        bar = tqdm(total=count, initial=done, unit="fold", leave=False, disable=is_hidden)
        # Closing the jobs stops the workers, if Ctrl-C comes while a result is being stored.
        with bar, closing(run_jobs(Island.run, islands, controls.n_jobs)) as finished:
            for place, findings in finished:
                if findings is not None:
                    held = islands[place].held_out
                    self._finished[numbers[place]] = IslandRecord.of(
                        findings, folds.units[held], data.outcomes.weights[held]
                    )
                    self._save()
                bar.update()

    def _planned_folds(self, groups: np.ndarray | None) -> Folds | None:
        """Make the folds that the fit would have without limits."""
        problem, count = self._problem, self._controls.folds
        if count == 0 or (count is None and problem.settings.variation == "subtree"):
            return None
        if count is None:
            count = usual_count(len(problem.rows))
        try:
            return make_folds(problem.data, problem.rows, groups, count, self._seed)
        except NoFolds as reason:
            self._fall_back(str(reason))
            return None

    def _affordable_count(self, folds: Folds) -> int:
        """Give the number of islands that ``max_fits`` allows, beside the search on all rows."""
        controls, planned = self._controls, len(folds.held_out)
        if controls.max_fits is None:
            return planned
        fits_needed = _FEWEST_FITS
        if controls.folds is None:
            # A forward selection takes a fit for each term, and the evolution as many again.
            fits_needed = max(fits_needed, 2 * self._problem.settings.max_terms)
        return min(planned, max(0, int(controls.max_fits // fits_needed) - 1))

    def _note_missing_islands(self, planned: int, reason: str) -> None:
        if not self._finished:
            self._fall_back(reason)
        elif len(self._finished) < planned:
            self.notices.append(
                f"Only {len(self._finished)} of {planned} resampled searches ran, because {reason}."
            )

    def _fall_back(self, reason: str) -> None:
        self.notices.append(
            f"The criterion chose the size, and not held-out folds, because {reason}."
        )

    def _resume(self) -> None:
        saved = self._file.load(self._seed) if self._file else None
        if self._file is None or saved is None:
            return
        if saved.folds is None:
            has_room = self._folds is not None and self._affordable_count(self._folds) > 0
            if saved.logbook and has_room:
                self._folds = None
                self._fall_back("the checkpoint is of a search without them")
            return
        section = Section.from_json(saved.folds, len(self._problem.data.variables))
        if section is None:
            raise ValueError(f"The checkpoint {self._file.path} is damaged.")
        if section.folds != self._description:
            raise ValueError(
                f"The checkpoint {self._file.path} belongs to another run: it differs in folds or "
                "groups. The file is untouched; delete it or name another."
            )
        planned = 0 if self._folds is None else len(self._folds.held_out)
        if not section.finished.keys() <= set(range(planned)):
            raise ValueError(f"The checkpoint {self._file.path} is damaged.")
        self._finished = section.finished
        # Once the search on all rows has begun from the islands that there were, none can join.
        self._is_closed = bool(saved.logbook)

    def _save(self) -> None:
        if self._file:
            section = Section(self._description, self._finished)
            self._file.save_folds(self._seed, section.to_json())


def _describe(folds: Folds | None) -> str:
    """Fingerprint the folds, so that a checkpoint of others is refused."""
    return "" if folds is None else hashlib.sha256(np.array(folds.held_out).tobytes()).hexdigest()
