"""Maps that spread evaluations over cores or machines."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from joblib.parallel import ThreadingBackend

from ._seeding import preserved_random_state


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
                self._sent[:] = [(function, self._client.submit(_Batch, function, pure=False))]
            # Dask spends about a millisecond on each task, so items travel in batches.
            size = -(-len(items) // (2 * max(1, sum(self._client.nthreads().values()))))
            futures = [
                self._client.submit(
                    _Batch.apply, self._sent[0][1], _Items(items[i : i + size]), pure=False
                )
                for i in range(0, len(items), size)
            ]
            return [result for batch in self._client.gather(futures) for result in batch]

    def _has_sent(self, function: Callable[[Any], Any]) -> bool:
        """Tell whether the cluster still holds the function. A restart cancels its task."""
        return any(sent == function and not task.cancelled() for sent, task in self._sent)


class _Items:
    """Hides lists and sets from Dask, which would search them for tasks and rebuild them."""

    def __init__(self, items: list[Any]) -> None:
        self.items = items


class _Batch:
    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.function = function

    def apply(self, batch: _Items) -> list[Any]:
        return [self.function(item) for item in batch.items]
