"""Spreading work over cores or machines, without disturbing the global random generators."""

import multiprocessing
import os
import platform
import random
import secrets
import sys
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from numbers import Integral
from typing import Any, TypeVar

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs, parallel_config, wrap_non_picklable_objects
from joblib.parallel import ThreadingBackend, get_active_backend
from tqdm import tqdm

RandomState = int | np.random.RandomState | np.random.Generator | None

_IN_USE = threading.RLock()
"""A process has one global generator, so runs in different threads must take turns."""
Job = TypeVar("Job")
Outcome = TypeVar("Outcome")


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


def run_jobs(
    function: Callable[[Job], Outcome], jobs: Iterable[Job], n_jobs: int | None
) -> Generator[tuple[int, Outcome], None, None]:
    """Yield each job's index with ``function(job)``, as the jobs finish.

    The active joblib backend does the work, and on any of them the results are the serial ones.
    Jobs that a worker's job starts in turn stay on that worker.
    """
    tasks = [_Task(function, index, job) for index, job in enumerate(jobs)]
    backend, _ = get_active_backend()
    if not tasks or n_jobs == 1 or effective_n_jobs(n_jobs) == 1 or _is_a_dask_worker(backend):
        for task in tasks:
            yield task.index, function(task.job)
    elif backend.supports_return_generator:
        # Runs differ in length, so each worker takes one at a time, and none waits for its turn.
        parallel = Parallel(n_jobs, batch_size=1, return_as="generator_unordered")
        try:
            yield from parallel(delayed(task)() for task in tasks)
        except BrokenExecutor as error:
            raise ChildProcessError("A worker process died, perhaps for lack of memory.") from error
    else:
        # The multiprocessing backend returns whole lists, and cannot pickle a lambda by itself.
        workers = effective_n_jobs(n_jobs)
        calls = [delayed(wrap_non_picklable_objects(task))() for task in tasks]
        with Parallel(n_jobs, batch_size=1) as parallel:
            for start in range(0, len(calls), workers):
                yield from parallel(calls[start : start + workers])


@dataclass(eq=False)
class _Task:
    """A call without arguments.

    Under Dask, joblib scatters large arguments, and those are lost with the worker that holds
    them. What is part of the function stays with the scheduler, which can run it again.
    """

    function: Callable[[Any], Any]
    index: int
    job: Any

    def __call__(self) -> tuple[int, Any]:
        if multiprocessing.parent_process():
            # Even a hidden bar takes a semaphore, which Python reports if the worker is stopped.
            tqdm.set_lock(threading.RLock())
        with parallel_config(backend="sequential"):
            return self.index, self.function(self.job)


def _is_a_dask_worker(backend: Any) -> bool:
    """Tell whether this process holds a worker of the backend's cluster.

    With ``processes=False`` it holds the scheduler too, which draws from the global `random` as it
    hands out tasks. Runs in one process take turns anyway, so the cluster is then left out.
    """
    client = getattr(backend, "client", None)
    if client is None:
        return False
    ids = client.run(os.getpid, on_error="ignore")
    alike = [worker for worker, pid in ids.items() if pid == os.getpid()]
    return bool(alike) and platform.node() in client.run(platform.node, workers=alike).values()


@contextmanager
def thread_map(n_jobs: int | None) -> Iterator[Callable[..., Iterable[Any]]]:
    """Yield a ``map`` on `n_jobs` threads, counted as in joblib.

    A large fit spends its time in NumPy, outside the interpreter lock. Threads share the data and
    the caches, and take no time to start.
    """
    # The active backend is not asked, as Dask's would answer with the size of the whole cluster.
    workers = 1 if n_jobs is None else ThreadingBackend().effective_n_jobs(n_jobs)
    if workers == 1:
        yield map
        return
    pool = ThreadPoolExecutor(workers)
    try:
        yield pool.map
    finally:
        pool.shutdown(cancel_futures=True)


class DaskMap:
    """A ``map`` on a Dask cluster: ``toolbox.register("map", DaskMap(client))``.

    The function, and with it the data, goes to each worker once. It is sent as a task, so the
    scheduler can replace it and the unfinished evaluations when a worker dies.
    """

    def __init__(self, client: Any) -> None:
        self._client = client
        # Toolbox.register copies this object's attributes, so what changes lives in a list.
        self._sent: list[tuple[Callable[[Any], Any], Any]] = []

    def __call__(self, function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        items = list(items)
        if not items:
            return []
        with preserved_random_state():  # Dask's client draws from `random`.
            if not self._has_sent(function):
                self._sent[:] = [(function, self._client.submit(_Sealed, function, pure=False))]
            # Dask spends about a millisecond on each task, so items travel in batches.
            size = -(-len(items) // (2 * max(1, sum(self._client.nthreads().values()))))
            batches = [_Sealed(items[i : i + size]) for i in range(0, len(items), size)]
            ((_, sent),) = self._sent
            futures = [self._client.submit(_apply, sent, batch, pure=False) for batch in batches]
            return [result for batch in self._client.gather(futures) for result in batch]

    def _has_sent(self, function: Callable[[Any], Any]) -> bool:
        """Tell whether the cluster still holds the function. A restart cancels its task."""
        return any(sent == function and not task.cancelled() for sent, task in self._sent)


class _Sealed:
    """Hides its content from Dask, which would search lists and sets for tasks and rebuild them."""

    def __init__(self, content: Any) -> None:
        self.content = content


def _apply(function: _Sealed, items: _Sealed) -> list[Any]:
    return [function.content(item) for item in items.content]
