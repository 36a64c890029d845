"""A bounded cache of a function's results, for objects that travel to workers."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any, Generic, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class Memo(Generic[K, V]):
    """`functools.lru_cache` round a function of one argument. It pickles, and arrives empty."""

    def __init__(self, function: Callable[[K], V], size: int) -> None:
        self._arguments = function, size
        self.get: Callable[[K], V] = lru_cache(size)(function)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments
