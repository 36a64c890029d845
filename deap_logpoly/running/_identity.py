"""Descriptions of operators that read the same in any process, for files that must not be mixed.

An operator is its name, a checksum of its source, and the plain arguments that it was given.
"""

import dis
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
_KEYWORD = re.compile(r"([^\W\d]\w*)=")
_DEEPEST = 6
"""A wrapper can hold itself, and so nesting needs a limit."""


def function_of(operator: Any) -> Any:
    """Return the function that was registered, however many times."""
    while isinstance(operator, partial):
        operator = operator.func
    return operator


def describe_operators(operators: dict[str, Any]) -> dict[str, str]:
    """Describe each operator by its name and source, and by its arguments."""
    identity: dict[str, str] = {}
    for name, operator in operators.items():
        plain = (f"{key}={text}" for key, value in _arguments(operator) if (text := _plain(value)))
        identity |= {name: _name(function_of(operator)), f"{name}'s arguments": ", ".join(plain)}
    return identity


def describe_parameters(parameters: dict[str, Any], but: Collection[str]) -> dict[str, str]:
    """Describe an estimator's parameters, those of its inner estimators included."""
    identity: dict[str, str] = {}
    for name in sorted(parameters.keys() - set(but)):
        if hasattr(value := parameters[name], "get_params"):  # Its own are listed beside it.
            identity[name] = type(value).__name__
        elif inspect.isroutine(function_of(value)):
            identity |= describe_operators({name: value})
        else:
            identity[name] = re.sub(" at 0x[0-9A-Fa-f]+", "", repr(value))
    return identity


def differences(recorded: dict[str, str], identity: dict[str, str]) -> list[str]:
    """Name what has changed. Only what was recorded counts, so a release may add a setting."""
    changed = []
    for key, was in recorded.items():
        if (now := identity.get(key, "")) != was:
            entries = set(was.split(", ")) ^ set(now.split(", "))
            names = sorted({found[1] for entry in entries if (found := _KEYWORD.match(entry))})
            is_named = names and key.endswith("'s arguments")
            changed.append(f"{key} ({', '.join(names)})" if is_named else key)
    return changed


def describe_toolbox(toolbox: base.Toolbox) -> dict[str, str]:
    """Describe the data and operators of a toolbox, in its own words if it has them."""
    if hasattr(toolbox, "describe_for_run"):
        return toolbox.describe_for_run()
    operators = {name: part for name, part in vars(toolbox).items() if callable(part)}
    del operators["map"]
    checksum = 0
    for _, value in _arguments(toolbox.evaluate):
        if isinstance(value, pd.DataFrame | pd.Series):
            value = pd.util.hash_pandas_object(value, index=False).to_numpy()
        if isinstance(value, np.ndarray) and value.dtype != object:
            checksum = zlib.crc32(value.tobytes(), checksum)
    nodes = [list(pset.mapping) for pset in primitive_sets(toolbox)]
    return {"data": f"{checksum:08x}", "primitives": str(nodes)} | describe_operators(operators)


def primitive_sets(toolbox: base.Toolbox) -> list[gp.PrimitiveSetTyped]:
    """List ``toolbox.pset``, or else the primitive sets that the registered functions hold."""
    if isinstance(getattr(toolbox, "pset", None), gp.PrimitiveSetTyped):
        return [toolbox.pset]
    parts = [part for _, part in _arguments(tuple(vars(toolbox).values()))]
    return list({id(p): p for p in parts if isinstance(p, gp.PrimitiveSetTyped)}.values())


def _arguments(value: Any, depth: int = 0) -> Iterator[tuple[str, Any]]:
    """Yield by name what an operator was given, and what those parts were given in turn."""
    given: dict[Any, Any] = {}
    if isinstance(value, tuple):
        given = dict(enumerate(value))
    elif isinstance(value, partial):
        given = {"function": value.func, "args": value.args} | dict(sorted(value.keywords.items()))
    elif inspect.isfunction(value) and (_is_users(value) or hasattr(value, "__wrapped__")):
        given = _outer_variables(value) | {"defaults": value.__defaults__}
        given |= value.__kwdefaults__ or {}
    elif inspect.ismethod(value):
        given = {"self": value.__self__}
    elif hasattr(value, "__dict__") and _is_users(type(value)):
        # An object's other attributes are likely to be its state, which a run changes.
        names = inspect.signature(type(value).__init__).parameters
        given = {name: part for name, part in vars(value).items() if name in names}
    for name, part in given.items() if depth < _DEEPEST else ():
        yield name, part
        yield from _arguments(part, depth + 1)


def _outer_variables(function: Any) -> dict[str, Any]:
    """Give the variables that a function reads from outside, and never assigns."""
    codes = [function.__code__]
    for code in codes:  # Comprehensions and inner functions have code of their own.
        codes += filter(inspect.iscode, code.co_consts)
    steps = [step for code in codes for step in dis.get_instructions(code)]
    read = sorted({step.argval for step in steps if step.opname == "LOAD_GLOBAL"})
    assigned = {step.argval for step in steps if step.opname in ("STORE_GLOBAL", "STORE_DEREF")}
    variables = {name: function.__globals__.get(name) for name in read}
    variables |= inspect.getclosurevars(function).nonlocals
    return {name: value for name, value in variables.items() if name not in assigned}


def _plain(value: Any) -> str:
    """Spell a number, a text or a function. A run may change a list or other state."""
    value = value.item() if isinstance(value, np.generic) else value
    is_ours = is_dataclass(value) and not _is_users(value)
    if isinstance(value, int | float | str | attrgetter) or (is_ours and callable(value)):
        return repr(value)
    return _name(value) if inspect.isroutine(value) else ""


def _name(function: Any) -> str:
    """Name a function. A user's own has a checksum too, so that an edit to it is noticed."""
    name = getattr(function, "__name__", type(function).__name__)
    try:
        source = inspect.getsource(function) if _is_users(function) else ""
    except (OSError, TypeError):  # One that was typed at a prompt still has its constants.
        constants = getattr(getattr(function, "__code__", None), "co_consts", ())
        source = " ".join(map(_plain, constants)).strip()
    return f"{name} {zlib.crc32(source.encode()):08x}" if source else name


def _is_users(function: Any) -> bool:
    """Tell a user's own function or class from one of Python or of a library that we rely on."""
    package = str(getattr(function, "__module__", "")).partition(".")[0]
    return package not in _LIBRARIES and package not in sys.stdlib_module_names
