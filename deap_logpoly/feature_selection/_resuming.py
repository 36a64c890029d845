"""What a checkpoint of a selection holds, and how it is read back."""

import hashlib
from typing import Any

import numpy as np

from ..running import Checkpoint, Codec, StoredIndividual, describe_parameters
from ..storage import PathLike
from ._genetics import Subset
from ._scoring import Folds

_FREE = {"generations", "max_time", "max_fits", "patience", "callback", "progress", "n_jobs"}
"""Parameters that may change between two parts of one search."""
_COMPARED_OTHERWISE = {"checkpoint", "cv", "random_state"}


def selection_checkpoint(
    path: PathLike, parameters: dict[str, Any], X: np.ndarray, events: np.ndarray, folds: Folds
) -> Checkpoint:
    """Give a checkpoint that is tied to the rows, the folds and the selector's `parameters`."""
    identity = {"data": _digest([X, events]), "folds": _digest([p for f in folds for p in f])}
    identity |= describe_parameters(parameters, but=_FREE | _COMPARED_OTHERWISE)
    return Checkpoint(path, identity, _BitsCodec(None))


class _BitsCodec(Codec):
    """Stores a subset as a text of 0 and 1, which is far shorter than a list."""

    def encode(self, individual: Subset) -> StoredIndividual:
        return StoredIndividual("".join(str(int(bit)) for bit in individual))

    def decode(self, stored: StoredIndividual, template: Subset) -> Subset:
        text = str(stored.genes)
        if len(text) != len(template) or text.strip("01"):
            raise ValueError("The checkpoint is damaged: it holds no subsets of these columns.")
        return Subset(map(int, text))


def _digest(arrays: list[np.ndarray]) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(repr(array.shape).encode() + array.astype("<f8").tobytes())
    return digest.hexdigest()
