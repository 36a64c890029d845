"""Borrowing the global generators that DEAP's operators draw from."""

import random
import secrets
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from numbers import Integral
from typing import Any

import numpy as np

RandomState = int | np.random.RandomState | np.random.Generator | None

_IN_USE = threading.RLock()
"""A process has one global generator, so runs in different threads must take turns."""


def draw_seed(random_state: RandomState) -> int:
    """Turn a ``random_state`` argument into a seed, without touching the global generators."""
    if random_state is None:
        return secrets.randbits(32)
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int.from_bytes(random_state.bytes(4), "little")
    if not isinstance(random_state, Integral) or random_state < 0:
        raise ValueError(
            f"random_state must be None, a whole number from 0 or a NumPy generator, "
            f"not {random_state!r}."
        )
    return int(random_state)


def seed_generation(seed: int, generation: int) -> None:
    """Give one generation its own stream.

    A checkpoint then needs only the seed, and a callback's draws cannot change the run.
    """
    random.seed(f"{seed}/{generation}")
    np.random.seed(random.getrandbits(32))


@contextmanager
def preserved_random_state() -> Iterator[None]:
    """Put the state of `random` and `numpy.random` back after the block."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)


@contextmanager
def borrowed_generators() -> Iterator[None]:
    """Keep other runs from the global generators, and return them as they were."""
    if "distributed" in sys.modules:
        _keep_dask_from_drawing()
    with _IN_USE, preserved_random_state():
        yield


def _keep_dask_from_drawing() -> None:
    """Register with Dask a way to size long lists that takes an even sample, not a random one.

    A worker sizes each of its heartbeats, in a thread of its own. By default that draws from the
    global `random`, and one such draw changes the rest of the generation in progress.
    """
    from dask.sizeof import sizeof

    @sizeof.register((list, tuple))
    def evenly_sampled(items: Sequence[Any]) -> int:
        sample = [items[i] for i in range(0, len(items), 1 + len(items) // 10)]
        return sys.getsizeof(items) + sum(map(sizeof, sample)) * len(items) // max(1, len(sample))
