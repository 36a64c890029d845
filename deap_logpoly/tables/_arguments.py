"""How a message names an argument: as in Python, unless a command has its own word for it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

Speller = Callable[[str, Any], str]


def _as_keyword(name: str, value: Any) -> str:
    return name if value is None else f"{name}={value!r}"


_speller: ContextVar[Speller] = ContextVar("speller", default=_as_keyword)


def argument(name: str, value: Any = None) -> str:
    """Name an argument in an error or a notice, with the value that the user should give it."""
    return _speller.get()(name, value)


@contextmanager
def arguments_spelt_by(speller: Speller) -> Iterator[None]:
    """Let a function of an argument's name and value spell it, within a block."""
    token = _speller.set(speller)
    try:
        yield
    finally:
        _speller.reset(token)
