"""What a checkpoint of a selection holds, and how it is read back."""

import hashlib
import re
from typing import Any

import numpy as np

from ..running import Checkpoint, Run, StoredIndividual, parts_of
from ..storage import PathLike
from ._genetics import Subset, SubsetEvaluator
from ._scoring import Folds

_FREE = {"generations", "max_time", "max_fits", "patience", "callback", "progress", "n_jobs"}
"""Parameters that may change between two parts of one search."""
_COMPARED_OTHERWISE = {"checkpoint", "cv", "random_state"}


class SelectionCheckpoint:
    """A checkpoint that is tied to the rows, the folds and the selector's `parameters`."""

    def __init__(
        self,
        path: PathLike,
        parameters: dict[str, Any],
        rows: tuple[np.ndarray, np.ndarray, Folds],
        evaluator: SubsetEvaluator,
    ) -> None:
        X, events, folds = rows
        identity = {"data": _digest([X, events]), "folds": _digest([p for f in folds for p in f])}
        for name in sorted(parameters.keys() - _FREE - _COMPARED_OTHERWISE):
            identity[name] = _describe(parameters[name])
        self._file, self._evaluator = Checkpoint(path, identity), evaluator
        self._columns = X.shape[1]

    def save(self, state: Run) -> None:
        """Replace the file with the state after a whole generation."""
        remembered = list(self._evaluator.remembered)
        self._file.save(state, _stored, remembered)

    def resume(self, state: Run) -> None:
        """Fill a fresh `state` from the file, if there is one."""
        remembered = self._file.restore(state, self._subsets)
        if state.logbook:
            if not state.halloffame:
                raise ValueError(f"The checkpoint {self._file.path} is damaged.")
            self._evaluator.remembered = dict.fromkeys(remembered)
            self._evaluator.fits = state.logbook[-1]["fits"]
            for record in state.logbook:
                record["subset"] = tuple(record.get("subset", ()))

    def _subsets(self, stored: list[StoredIndividual]) -> list[Subset]:
        texts = [str(one.genes) for one in stored]
        if any(len(text) != self._columns or text.strip("01") for text in texts):
            raise ValueError(f"The checkpoint {self._file.path} is damaged.")
        subsets = [Subset(map(int, text)) for text in texts]
        for subset, values in zip(subsets, self._evaluator.many(subsets), strict=True):
            subset.fitness.values = values
        return subsets


def _stored(bits: Subset) -> StoredIndividual:
    return StoredIndividual("".join(str(int(bit)) for bit in bits))


def _digest(arrays: list[np.ndarray]) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(repr(array.shape).encode() + array.astype("<f8").tobytes())
    return digest.hexdigest()


def _describe(value: Any) -> str:
    """Describe a parameter in words that are the same in any process."""
    if hasattr(value, "get_params"):  # Its own parameters are listed beside it.
        return type(value).__name__
    return re.sub(" at 0x[0-9A-Fa-f]+", "", repr(value)) + parts_of(value)
