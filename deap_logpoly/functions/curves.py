"""The functions that a search uses only if ``functions`` names them, and a user's own."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from ..expression import Function, minus, times
from ..factors import Factor
from ..training import Column

_LIMIT = 200
"""The bound on the argument of exp, which leaves room for the other factors of a term."""
_WITHOUT_A_SCALE = 20
"""Up to this size, a column's own exponential is worth a try."""


def _bounded_exp(x: np.ndarray) -> np.ndarray:
    return np.exp(np.clip(x, -_LIMIT, _LIMIT))


def _wave(name: str, numpy: np.ufunc) -> Function:
    sql, python = f"{name.upper()}({{}})", f"math.{name}({{}})"
    texts = {"sql": sql, "python": python, "sympy": f"{name}({{}})", "latex": rf"\{name}({{}})"}
    return Function(name, numpy, limits=(-1, 1), **texts)  # type: ignore[arg-type]


def _sql_bounded(limit: int) -> str:
    low, high = f"-{limit}e0", f"{limit}e0"
    return f"CASE WHEN {{0}} < {low} THEN {low} WHEN {{0}} > {high} THEN {high} ELSE {{0}} END"


EXPONENTIAL = Function(
    "exp",
    _bounded_exp,
    sql=f"EXP({_sql_bounded(_LIMIT)})",
    python=f"math.exp(min(max({{}}, -{_LIMIT}), {_LIMIT}))",
    sympy="exp({})",
    latex=r"\exp({})",
    slopes=(1,),
)
SIN, COS = WAVES = _wave("sin", np.sin), _wave("cos", np.cos)
ABS = Function(
    "abs",
    np.abs,
    sql="ABS({})",
    python="abs({})",
    sympy="Abs({})",
    latex="|{}|",
    limits=(0, np.inf),
)
TANH = Function(
    "tanh",
    np.tanh,
    sql=f"1e0 - 2e0 / (EXP(2e0 * {_sql_bounded(20)}) + 1e0)",
    python="math.tanh({})",
    sympy="tanh({})",
    latex=r"\tanh({})",
    slopes=(1,),
)
CURVES = {function.name: function for function in (EXPONENTIAL, SIN, COS, ABS, TANH)}


def checked_functions(given: Sequence[object], taken: Collection[str]) -> tuple[Function, ...]:
    """Look up the names among some functions. A user's own needs a name that is not `taken`."""
    found: dict[str, Function] = {}
    for one in given:
        function = CURVES.get(one.strip().lower()) if isinstance(one, str) else one
        if not isinstance(function, Function):
            names = ", ".join(map(repr, CURVES))
            raise ValueError(f"functions takes {names} or a Function, not {one!r}.")
        name = function.name
        if not (isinstance(name, str) and name.isidentifier() and name.isascii()):
            raise ValueError(f"A function's name must be one word of ASCII, not {name!r}.")
        if not callable(function.numpy):
            raise ValueError(f"The function {name!r} needs something to call, such as np.arctan.")
        is_taken = name in (*taken, "sqrt", "clip") and function != CURVES.get(name)
        if is_taken or found.setdefault(name, function) != function:
            raise ValueError(f"There is another function named {name!r}. Give yours its own name.")
    return tuple(found.values())


def propose(column: Column) -> Iterator[Factor]:
    """Offer each function that was asked for, where it is finite and says something new."""
    x = column.amounts
    for function in column.transforms.functions if column.is_continuous else ():
        factors = [Factor(function(column.number))]
        if function == EXPONENTIAL:
            number = minus(column.number, column.origin)
            factors = [Factor(function(times(sign, number))) for sign in (-1, 1)]
            factors = factors if abs(x - column.origin).max() <= _WITHOUT_A_SCALE else []
        for factor in factors:
            values = _tried(factor, column)
            is_line = function == ABS and not x[0] < 0 < x[-1]
            if (
                abs(values).max() < 1e100
                and np.ptp(values) > 1e-9 * abs(values).max()
                and not is_line
            ):
                yield factor


def _tried(factor: Factor, column: Column) -> np.ndarray:
    try:
        values = factor.values(column.cells)
        if values.shape != column.cells.shape:
            raise ValueError("it must give one number for each number of an array")
    except (ArithmeticError, TypeError, ValueError) as error:
        name = factor.functions[0].name
        raise ValueError(
            f"The function {name!r} fails on column {column.name!r}: {error}"
        ) from error
    return values
