"""Descriptions of operators that read the same in any process, for files that must not be mixed."""

import inspect
import re
import sys
import zlib
from collections.abc import Collection, Iterator
from dataclasses import is_dataclass
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd
from deap import base, gp

_LIBRARIES = ("deap", "deap_logpoly", "numpy", "pandas", "scipy", "sklearn")
_DEEPEST = 8
"""A wrapper can hold itself, and so nesting needs a limit."""


def function_of(operator: Any) -> Any:
    """Return the function that was registered, however many times."""
    while isinstance(operator, partial):
        operator = operator.func
    return operator


def describe_operators(operators: dict[str, Any]) -> dict[str, str]:
    """Describe each operator by its name and source, its arguments, and its outer variables."""
    identity = {}
    for name, operator in operators.items():
        identity[name] = name_of(operator)
        identity[f"{name}'s arguments"] = parts_of(operator)
        identity[f"{name}'s variables"] = variables_of(operator)
    return identity


def describe_parameters(parameters: dict[str, Any], but: Collection[str]) -> dict[str, str]:
    """Describe an estimator's parameters, those of its inner estimators included."""
    identity = {}
    for name, value in parameters.items():
        if name in but:
            continue
        if hasattr(value, "get_params"):  # Its own parameters are listed beside it.
            identity[name] = type(value).__name__
        else:
            identity[name] = re.sub(" at 0x[0-9A-Fa-f]+", "", repr(value)) + parts_of(value)
        if callable(value):
            identity[f"{name}'s variables"] = variables_of(value)
    return identity


def describe_toolbox(toolbox: base.Toolbox) -> dict[str, str]:
    """Describe the data and operators of a toolbox, in its own words if it has them."""
    if hasattr(toolbox, "describe_for_run"):
        return toolbox.describe_for_run()
    operators = {name: part for name, part in vars(toolbox).items() if callable(part)}
    del operators["map"]
    nodes = [list(pset.mapping) for pset in primitive_sets(toolbox)]
    identity = {"data": _data_of(toolbox.evaluate), "primitives": str(nodes)}
    return identity | describe_operators(operators)


def primitive_sets(toolbox: base.Toolbox) -> list[gp.PrimitiveSetTyped]:
    """List ``toolbox.pset``, or else the primitive sets that the registered functions hold."""
    if isinstance(getattr(toolbox, "pset", None), gp.PrimitiveSetTyped):
        return [toolbox.pset]
    parts = [part for _, part in _held_by(tuple(vars(toolbox).values()))]
    return list({id(p): p for p in parts if isinstance(p, gp.PrimitiveSetTyped)}.values())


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


def variables_of(operator: Any) -> str:
    """Describe the numbers, texts and functions that a user's own operator reads from outside."""
    texts = []
    for name, value in _held_by(operator):
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, int | float | str):
            texts.append(f"{name}={value!r}")
        elif inspect.isfunction(value) and _is_users(value):
            # A function that was typed at a prompt has no source, but it still has constants.
            texts.append(f"{name}={_source(value) or parts_of(value.__code__.co_consts)}")
        elif inspect.isroutine(value):
            texts.append(f"{name}={value.__name__}")
    return f"{zlib.crc32(', '.join(texts).encode()):08x}"


def _data_of(operator: Any) -> str:
    """Fingerprint the arrays and tables that an operator holds."""
    checksum = 0
    for _, value in _held_by(operator):
        if isinstance(value, pd.DataFrame | pd.Series):
            value = pd.util.hash_pandas_object(value, index=False).to_numpy()
        if isinstance(value, np.ndarray) and value.dtype != object:
            checksum = zlib.crc32(value.tobytes(), checksum)
    return f"{checksum:08x}"


def _held_by(operator: Any) -> Iterator[tuple[str, Any]]:
    """Yield an operator and, by name, all that it holds directly or through other functions."""
    waiting, seen = [("operator", operator)], {}
    while waiting:
        name, value = waiting.pop()
        yield name, value
        if id(value) not in seen:
            seen[id(value)] = value  # Keeping the value keeps its id from being used again.
            waiting += _contents(value).items()


def _contents(value: Any) -> dict[str, Any]:
    if isinstance(value, tuple):
        return {str(position): item for position, item in enumerate(value)}
    if isinstance(value, partial):
        return {"function": value.func, "arguments": value.args} | dict(
            sorted(value.keywords.items())
        )
    if inspect.ismethod(value):
        return {"function": value.__func__, "self": value.__self__} if _is_users(value) else {}
    if inspect.isfunction(value):
        return _outer_variables(value) if _is_users(value) or hasattr(value, "__wrapped__") else {}
    if hasattr(value, "__dict__") and _is_users(type(value)) and not inspect.isclass(value):
        # An object's other attributes are likely to be its state, which a run changes.
        arguments = inspect.signature(type(value).__init__).parameters
        return {name: part for name, part in vars(value).items() if name in arguments}
    return {}


def _outer_variables(function: Any) -> dict[str, Any]:
    """List a function's defaults, and the outer variables that it reads and never assigns."""
    source, codes = _source_text(function), [function.__code__]
    for code in codes:  # Comprehensions and inner functions have code of their own.
        codes += filter(inspect.iscode, code.co_consts)
    read = {name for code in codes for name in code.co_names}
    if source:  # The names above include those of attributes.
        read &= set(re.findall(r"(?<![.\w])\w+", source))
    assigned = re.findall(r"\w+", " ".join(re.findall(r"\b(?:global|nonlocal) (.+)", source)))
    variables = {name: function.__globals__.get(name) for name in sorted(read)}
    variables |= inspect.getclosurevars(function).nonlocals
    variables |= {"defaults": function.__defaults__} | (function.__kwdefaults__ or {})
    return {name: value for name, value in variables.items() if name not in assigned}


def _is_users(function: Any) -> bool:
    """Tell a user's own function or class from one of Python or of a library that we rely on."""
    package = str(getattr(function, "__module__", "")).partition(".")[0]
    return package not in _LIBRARIES and package not in sys.stdlib_module_names


def _source(function: Any) -> str:
    """Fingerprint a user's own function, so that an edit to it is noticed."""
    is_ours = str(getattr(function, "__module__", "")).partition(".")[0] in ("deap", "deap_logpoly")
    source = "" if is_ours else _source_text(function)
    return source and f" {zlib.crc32(source.encode()):08x}"


def _source_text(function: Any) -> str:
    try:
        return inspect.getsource(function)
    except (OSError, TypeError):  # Typed at a prompt, built in, or a callable object.
        return ""
