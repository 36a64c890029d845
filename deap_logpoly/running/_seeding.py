"""Borrowing the global generators that DEAP's operators draw from."""

import random
import secrets
import sys
import threading
from collections.abc import Callable, Iterator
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
    """Give this thread sole use of the global generators, and return them as they were."""
    with _IN_USE, preserved_random_state(), _hidden_from_dask():
        yield


@contextmanager
def _hidden_from_dask() -> Iterator[None]:
    """Let other threads draw from a spare generator, in a process that has Dask loaded.

    Dask's workers and scheduler call `random` from their own threads at any moment, and one such
    draw would change the rest of a generation.
    """
    owner, spare = threading.get_ident(), random.Random()
    names = random.__all__ if "distributed" in sys.modules else []
    originals = {name: getattr(random, name) for name in names if hasattr(spare, name)}

    def by_thread(own: Callable[..., Any], other: Callable[..., Any]) -> Callable[..., Any]:
        return lambda *args, **kwargs: (own if threading.get_ident() == owner else other)(
            *args, **kwargs
        )

    try:
        vars(random).update(
            {name: by_thread(own, getattr(spare, name)) for name, own in originals.items()}
        )
        yield
    finally:
        vars(random).update(originals)
