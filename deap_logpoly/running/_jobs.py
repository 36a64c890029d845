"""Whole runs, spread through joblib."""

import multiprocessing
import os
import platform
import threading
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

from joblib import (
    Parallel,
    delayed,
    effective_n_jobs,
    parallel_config,
    wrap_non_picklable_objects,
)
from joblib.parallel import get_active_backend
from tqdm import tqdm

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
