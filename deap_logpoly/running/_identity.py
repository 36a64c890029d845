"""Descriptions of operators that read the same in any process, for files that must not be mixed."""

import inspect
import zlib
from dataclasses import is_dataclass
from functools import partial
from operator import attrgetter
from typing import Any

_DEEPEST = 8
"""A wrapper can hold itself, and so nesting needs a limit."""


def name_of(operator: Any) -> str:
    """Name a registered function and its simple keywords. Stored files pin this wording."""
    function = getattr(operator, "func", operator)
    keywords = sorted(getattr(operator, "keywords", {}).items())
    plain = [
        f"{name}={value!r}"
        for name, value in keywords
        if isinstance(value, int | float | str) or is_dataclass(value)
    ]
    name = getattr(function, "__name__", type(function).__name__)
    return f"{name}({', '.join(plain)}){_source(function)}"


def parts_of(value: Any, depth: int = 0) -> str:
    """Describe what an operator is built from: arguments, inner operators and decorators.

    Lists and other objects that a run may change are left out.
    """

    def listed(*positional: Any, **named: Any) -> str:
        labelled = [*enumerate(positional), *sorted(named.items())]
        texts = [(label, parts_of(part, depth + 1)) for label, part in labelled]
        return f"({', '.join(f'{label}={text}' for label, text in texts if text)})"

    if depth > _DEEPEST or inspect.ismethod(value):
        return ""
    if isinstance(value, int | float | str | attrgetter):
        return repr(value)
    if isinstance(value, tuple):
        return listed(*value)
    if isinstance(value, partial):
        return listed(value.func, *value.args, **value.keywords)
    if inspect.isfunction(value) and hasattr(value, "__wrapped__"):
        return listed(**inspect.getclosurevars(value).nonlocals)
    return value.__name__ + _source(value) if inspect.isroutine(value) else ""


def _source(function: Any) -> str:
    """Fingerprint a user's own function, so that an edit to it is noticed."""
    if str(getattr(function, "__module__", "")).partition(".")[0] in ("deap", "deap_logpoly"):
        return ""
    try:
        return f" {zlib.crc32(inspect.getsource(function).encode()):08x}"
    except (OSError, TypeError):  # Typed at a prompt, built in, or a callable object.
        return ""
