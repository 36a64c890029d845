"""The tree that says how a number follows from a row. Scoring computes it, and exports print it."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Annotated, Any, NamedTuple, TypeVar

import numpy as np
from pydantic import Field

from .storage import Lower, Upper, by_name

T = TypeVar("T")
Label = bool | int | float | str

TRANSFORM_COST, POWER_COST, KNOT_COST = 0.25, 0.5, 0.75
"""What a reader pays for each of these, where a plain column costs 1."""
_ONE_CALL = re.compile(r"[\w.]+\(\{\}\)")


@dataclass(unsafe_hash=True)
class Function:
    """A function of one column, for ``functions=``. The package's own operations are such too.

    Parameters
    ----------
    name, numpy
        Its name in formulas and files, and a function that computes it for an array.
    sql, python, sympy, latex, text
        Templates such as ``"ATAN({})"``. An export without its template raises an error. Python's
        may use ``math``. Plain text is by default ``name(x)``.
    dialects
        The templates of the databases that `sql` does not suit.
    slopes
        For each argument, 1 if the value never falls with it, -1 if it never rises, else None.
    limits
        The least and greatest value, which only a function without slopes needs.
    needs_positive, is_comparison
        Whether its argument must be above 0, and whether it gives only 0 and 1.
    is_transform
        Whether it only stands in for its column, so that no formula has both alike.
    cost
        What a reader pays for a factor with this function, beyond the 1 of a plain column.

    Examples
    --------
    >>> import numpy as np
    >>> atan = lp.Function("atan", np.arctan, sql="ATAN({})", python="math.atan({})")
    >>> X = np.random.default_rng(0).normal(0, 3, (200, 2))
    >>> search = lp.PolynomialRegressor(functions=[atan], max_terms=2, random_state=0)
    >>> print(search.fit(X, 2 * np.arctan(X[:, 0])).model_)
    y = 2*atan(x1)
    """

    name: str
    numpy: Callable[..., Any] = field(compare=False)
    _: KW_ONLY
    sql: str | None = None
    python: str | None = None
    sympy: str | None = None
    latex: str | None = None
    text: str | None = None
    dialects: Mapping[str, str] = field(default_factory=dict, compare=False)
    slopes: tuple[int | None, ...] = (None,)
    limits: tuple[float, float] = (-math.inf, math.inf)
    needs_positive: bool = False
    is_comparison: bool = False
    is_transform: bool = False
    cost: float = TRANSFORM_COST

    def __call__(self, *arguments: Expression) -> Call:
        return Call(self, arguments)

    def __repr__(self) -> str:
        return self.name

    def printed(self, arguments: Sequence[str], language: str, dialect: str = "") -> str:
        """Fill the template of a language, or raise `ValueError` if there is none."""
        template = self.dialects.get(dialect) or getattr(self, language)
        if not template and language != "text":
            raise ValueError(f"The function {self.name!r} has no template for {language}.")
        try:
            return (template or f"{self.name}({', '.join(['{}'] * len(arguments))})").format(
                *arguments
            )
        except (KeyError, IndexError, ValueError):
            # A user's template may have LaTeX's own braces, or its one argument twice.
            return template.replace("{}", arguments[0])

    @property
    def is_curve(self) -> bool:
        """Whether it has a shape of its own without a knot, as a sine has."""
        return not self.is_transform and self.cost < KNOT_COST


@dataclass(frozen=True)
class Number:
    """A column's number: `fill` for a missing cell or a code, then clipped to `low` and `high`.

    `is_binary` tells whether the training rows had at most two different amounts.
    """

    column: str
    fill: float
    low: Lower = -math.inf
    high: Upper = math.inf
    codes: tuple[float, ...] = ()
    is_binary: bool = False

    def __post_init__(self) -> None:
        if self.low > self.high:
            raise ValueError("A column needs its bounds in order.")


@dataclass(frozen=True)
class IsLevel:
    """1 where a text column has one of these spellings, and `if_missing` in a missing cell.

    The spellings are those of the `level` or, if the column `is_ordered`, of the higher levels too.
    """

    column: str
    level: str
    spellings: Annotated[tuple[str, ...], Field(min_length=1)]
    if_missing: bool = False
    is_ordered: bool = False

    @property
    def relation(self) -> str:
        """The sign between the column and the level."""
        return ">=" if self.is_ordered else "="


@dataclass(frozen=True)
class IsMissing:
    """1 where a cell is missing, and 0 elsewhere."""

    column: str
    is_text: bool


@dataclass(frozen=True)
class IsCode:
    """1 where a numeric column holds exactly this number, and 0 elsewhere.

    The number is a special value, unless it `is_amount` like the column's others.
    """

    column: str
    code: float
    is_amount: bool = False


Cell = Number | IsLevel | IsMissing | IsCode
"""The nodes that read a column."""


@dataclass(frozen=True)
class Call:
    """A function of other nodes. A file holds only the function's name."""

    function: Annotated[Function, *by_name("function")]
    arguments: tuple[Expression, ...]

    def __post_init__(self) -> None:
        if len(self.arguments) != len(self.function.slopes):
            raise ValueError(f"{self.function} takes {len(self.function.slopes)} argument(s).")


Expression = float | Cell | Call


class Interval(NamedTuple):
    """The values that an expression can take for any cell at all, and how it follows its column.

    The `direction` is 1 if it never falls as the column grows, -1 if it never rises, and None if it
    may do both. It is 0 for a constant, and for the indicator of a cell that holds no amount.
    """

    low: float
    high: float
    direction: int | None


def interpret(expression: Any, leaf: Callable[[Any], T], call: Callable[[Call, list[T]], T]) -> T:
    """Work a tree out from its leaves upwards. `call` gets a node and its arguments' results."""
    if not isinstance(expression, Call):
        return leaf(expression)
    return call(expression, [interpret(argument, leaf, call) for argument in expression.arguments])


def computed(expression: Expression, leaf: Callable[[Any], Any]) -> np.ndarray:
    """Compute a tree with NumPy, given the values of its leaves."""
    return interpret(
        expression, leaf, lambda node, values: np.asarray(node.function.numpy(*values), dtype=float)
    )


def interval_of(node: Expression) -> Interval:
    """Bound an expression by interval arithmetic."""
    match node:
        case Call(function, arguments):
            return _interval_of_call(function, [interval_of(argument) for argument in arguments])
        case Number():
            return Interval(node.low, node.high, 1)
        case IsLevel():
            return Interval(0, 1, 1 if node.is_ordered else None)
        case IsCode(is_amount=True):
            return Interval(0, 1, None)
        case IsMissing() | IsCode():
            return Interval(0, 1, 0)
    return Interval(node, node, 0)


def _interval_of_call(function: Function, arguments: list[Interval]) -> Interval:
    lowest, highest, directions = [], [], set()
    for (low, high, direction), slope in zip(arguments, function.slopes, strict=True):
        if slope is None:
            return Interval(*function.limits, None)
        lowest.append(low if slope > 0 else high)
        highest.append(high if slope > 0 else low)
        directions.add(direction and direction * slope)
    directions.discard(0)
    with np.errstate(all="ignore"):
        low, high = float(function.numpy(*lowest)), float(function.numpy(*highest))
    return Interval(low, high, None if len(directions) > 1 else next(iter(directions), 0))


def nodes_of(expression: Expression) -> Iterator[Expression]:
    """Yield a tree's nodes in prefix order."""
    yield expression
    for argument in expression.arguments if isinstance(expression, Call) else ():
        yield from nodes_of(argument)


def substituted(expression: Expression, changes: Mapping[Any, Expression]) -> Expression:
    """Replace some subtrees."""
    if expression in changes or not isinstance(expression, Call):
        return changes.get(expression, expression)
    return expression.function(*(substituted(one, changes) for one in expression.arguments))


def _operator(name: str, numpy: Any, sign: str, slope: int, cost: float, **own: Any) -> Function:
    languages = ("sql", "python", "sympy", "latex", "text")
    templates: dict[str, Any] = dict.fromkeys(languages, f"{{}} {sign} {{}}")
    return Function(name, numpy, slopes=(1, slope), is_transform=True, cost=cost, **templates | own)


ADD = _operator("add", np.add, "+", slope=1, cost=TRANSFORM_COST)
SUBTRACT = _operator("subtract", np.subtract, "-", slope=-1, cost=TRANSFORM_COST)
DIVIDE = _operator("divide", np.divide, "/", slope=1, cost=0, text="{}/{}", latex="{} / ({})")
"""The divisor is a positive constant. A column divides a term by its exponent."""
TIMES = _operator("times", np.multiply, "*", 1, KNOT_COST, text="{}*{}", latex=r"{} \cdot {}")
"""A positive constant times a column, inside a function."""
NEGATE = Function(
    "negate",
    np.negative,
    sql="(-{})",
    python="(-{})",
    sympy="-{}",
    latex="-{}",
    text="-{}",
    slopes=(-1,),
    is_transform=True,
    cost=0,
)
OPERATORS = ADD, SUBTRACT, DIVIDE, TIMES, NEGATE


def times(constant: float, value: Expression) -> Expression:
    """Multiply by a constant as a person would write it: no ``1*``."""
    product = value if abs(constant) == 1 else TIMES(abs(constant), value)
    return NEGATE(product) if constant < 0 else product


def minus(value: Expression, constant: float) -> Expression:
    """Subtract a constant as a person would write it: no ``- 0``, and no ``- -1``."""
    return (ADD if constant < 0 else SUBTRACT)(value, abs(constant)) if constant else value


def scaled(value: Expression, constant: float) -> Expression:
    """Divide by a positive constant, unless that is 1."""
    return value if constant == 1 else DIVIDE(value, constant)


def without_centre(expression: Expression) -> tuple[Expression, float]:
    """Undo `minus`, also under a scale. Give the rest, and how much greater that is."""
    match expression:
        case Call(function, (value, float(constant))) if function in (ADD, SUBTRACT):
            return value, constant if function == SUBTRACT else -constant
        case Call(function, (value, float(scale))) if function == DIVIDE:
            rest, centre = without_centre(value)
            return DIVIDE(rest, scale), centre / scale
    return expression, 0.0


def spell(expression: Any, leaf: Callable[[Any], str], language: str, dialect: str = "") -> str:
    """Print a tree by its functions' templates, with the brackets that their signs need."""

    def call(node: Call, texts: list[str]) -> str:
        first, last = node.arguments[0], node.arguments[-1]
        if node.function == DIVIDE and is_call(first, ADD, SUBTRACT):
            texts[0] = f"({texts[0]})"
        if node.function in (SUBTRACT, TIMES, NEGATE) and is_call(last, ADD, SUBTRACT):
            texts[-1] = f"({texts[-1]})"
        text = node.function.printed(texts, language, dialect)
        # A user's template, such as "1 + {}", must stay together in a product.
        is_code = node.function.is_curve and language in ("sql", "python")
        return (
            f"({text})"
            if is_code and not _ONE_CALL.fullmatch(getattr(node.function, language))
            else text
        )

    return interpret(expression, leaf, call)


def bracketed(expression: Expression, text: str) -> str:
    """Put brackets round the printed `text` of a sum or a quotient, so it can be multiplied."""
    return f"({text})" if is_call(expression, ADD, SUBTRACT, DIVIDE) else text


def is_call(expression: Expression, *functions: Function) -> bool:
    """Tell whether a tree's root is one of some functions."""
    return isinstance(expression, Call) and expression.function in functions
