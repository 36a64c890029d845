"""Keeping BLAS to one thread."""

import threading
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


class single_threaded:
    """Holds BLAS to one thread for as long as any thread is inside such a block.

    On matrices of this size more threads are slower, fight with other workers, and change the
    last digits of a result.
    """

    _lock = threading.Lock()
    _depth = 0
    _limits: Any = None

    def __enter__(self) -> None:
        cls = single_threaded
        with cls._lock:
            if cls._depth == 0:
                cls._limits = _blas().limit(limits=1)
            cls._depth += 1

    def __exit__(self, *exception: object) -> None:
        cls = single_threaded
        with cls._lock:
            cls._depth -= 1
            if cls._depth == 0:
                cls._limits.restore_original_limits()
