"""Spreading work over cores or machines: whole runs through joblib, and evaluations by maps."""

import multiprocessing
import os
import platform
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from joblib import Parallel, delayed, effective_n_jobs, parallel_config, wrap_non_picklable_objects
from joblib.parallel import ThreadingBackend, get_active_backend
from tqdm import tqdm

from ._seeding import preserved_random_state

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")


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
