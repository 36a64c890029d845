"""How each database is made to read a cell as `predict` does. SQLGlot quotes users' text for it."""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import reduce

from sqlglot import exp


def constant(number: float) -> str:
    """Write a number with an exponent, without which it would be a decimal or an integer."""
    text = repr(float(number))
    return text if "e" in text else f"{text.removesuffix('.0')}e0"


def first_of(cases: Iterable[tuple[str, str]], otherwise: str) -> str:
    """Choose the value that goes with the first true condition."""
    branches = " ".join(f"WHEN {condition} THEN {value}" for condition, value in cases)
    return f"CASE {branches} ELSE {otherwise} END" if branches else otherwise


def _translate(text: str, letters: str) -> str:
    return f"TRANSLATE({text}, '{letters.upper()}', '{letters}')"


def _replace_each(text: str, letters: str) -> str:
    return reduce(lambda done, a: f"REPLACE({done}, '{a.upper()}', '{a}')", letters, text)


@dataclass(frozen=True)
class Dialect:
    """One database's ways. Formats are in its own SQL, with ``{x}`` for the cell.

    Attributes
    ----------
    name
        SQLGlot's name for it.
    text
        A cell as text, less the spaces around it, in a collation that tells all characters apart.
    lower
        Lowers the given letters and no others. It is needed where LOWER goes beyond ASCII.
    among
        The test that a `text` is one of some `options`.
    national
        Whether a literal needs the prefix N to hold any character.
    spells_floats
        Whether a float that is cast to text keeps at least 15 digits.
    cast_from
        What is cast to give a number: the cell, unless some type has no right direct cast.
    is_single
        The test that a cell is a 4-byte float. It is always true where the type cannot be told,
        and None where there is no such type.
    not_a_number, fail
        The test that a cell, its `text` or its `number` is not a finite number, and an
        expression that then stops the query with the `message`.
    extremes
        The functions that give the greater and the lesser of two numbers, if there are any.
    underflow_fails
        Whether a product that is too near zero is an error.
    lateral
        The format that joins a list of named values to each row, under an alias, if there is one.
    quotes_like
        The dialect whose quotes a column's name gets, if not its own.
    active
        Finds the place between two characters that together have a meaning even inside quotes.
    forbidden
        Finds a character that no column's name may have, even inside quotes.
    """

    name: str
    text: str
    lower: Callable[[str, str], str] | None = _translate
    among: str = "{text} IN ({options})"
    national: bool = False
    spells_floats: bool = True
    double: str = "DOUBLE"
    cast_from: str = "{x}"
    is_single: str | None = "1 = 1"
    not_a_number: str | None = "NOT ABS({number}) < 1e308"
    fail: str = "ERROR({message} || {text})"
    ln: str = "LN({0})"
    asinh: str = "(SIGN({0}) * LN(ABS({0}) + POWER(POWER({0}, 2) + 1e0, 5e-1)))"
    extremes: tuple[str, str] | None = ("GREATEST", "LEAST")
    underflow_fails: bool = False
    booleans: tuple[str, str] = ("FALSE", "TRUE")
    lateral: str | None = "CROSS JOIN LATERAL (SELECT{}\n) AS {}"
    quotes_like: str | None = None
    active: str = "(?!)"
    forbidden: str = "(?!)"

    def as_double(self, value: str) -> str:
        """Cast a value to an 8-byte float."""
        return f"CAST({value} AS {self.double})"

    def clipped(self, value: str, low: float, high: float) -> str:
        """Keep a value, which is written once, within bounds. This needs the `extremes`."""
        assert self.extremes
        for function, bound in zip(self.extremes, (low, high), strict=True):
            value = f"{function}({value}, {constant(bound)})" if math.isfinite(bound) else value
        return value

    def quoted(self, name: str) -> str:
        """Print the name of a column or table."""
        if "\0" in name or re.search(self.active, name):
            raise ValueError(f"This dialect of SQL cannot spell the name {name!r}.")
        return exp.to_identifier(name, quoted=True).sql(self.quotes_like or self.name)

    def output_names(self, names: Iterable[str]) -> list[str]:
        """Print the names of new columns, with an underscore for each forbidden character."""
        legal: dict[str, str] = {}
        for name in names:
            spelt = re.sub(self.forbidden, "_", name)
            if spelt in legal:
                raise ValueError(
                    f"This dialect of SQL would name both {legal[spelt]!r} and {name!r} {spelt!r}. "
                    "Give the classes labels that differ in their letters or digits."
                )
            legal[spelt] = name
        return [self.quoted(name) for name in legal]

    def string(self, text: str) -> str:
        """Print a literal that the database reads as exactly this text."""
        if "\0" in text:
            raise ValueError(f"SQL cannot spell the NUL character in {text!r}.")
        pieces = [
            (exp.National(this=piece) if self.national else exp.convert(piece)).sql(self.name)
            for piece in re.split(self.active, text)
        ]
        return f"CONCAT({', '.join(pieces)})" if pieces[1:] else pieces[0]


STANDARD = Dialect(
    "",
    text="TRIM(CAST({x} AS VARCHAR), ' ')",
    lower=None,
    double="DOUBLE PRECISION",
    not_a_number=None,
    extremes=None,
    lateral=None,
)

_NAMED = (
    Dialect(
        "sqlite",
        text="TRIM(CAST({x} AS TEXT), ' ')",
        lower=None,
        double="REAL",
        # CAST reads any word as 0. A comparison with a REAL converts only well-formed numbers.
        not_a_number="NOT {x} BETWEEN CAST(-1e308 AS REAL) AND CAST(1e308 AS REAL)",
        fail="JSON_REMOVE('0', {message} || {text})",
        extremes=("MAX", "MIN"),
        lateral=None,
        # In double quotes, the name of a column that the table lacks would be read as a string.
        quotes_like="mysql",
        is_single=None,
    ),
    Dialect(
        "duckdb",
        text="""NULLIF(TRIM(CAST({x} AS TEXT) COLLATE "C", ' '), '-nan')""",
        # IN and LIST_CONTAINS each become a join, and planning a hundred of those takes minutes.
        among="LIST_POSITION([{options}], {text}) > 0",
        is_single="TYPEOF({x}) = 'FLOAT'",
        asinh="ASINH({0})",
    ),
    Dialect(
        "postgres",
        text='TRIM(CAST({x} AS TEXT) COLLATE "C")',
        double="DOUBLE PRECISION",
        cast_from="{text}",
        is_single="CAST(PG_TYPEOF({x}) AS TEXT) = 'real'",
        fail="CAST({message} || {text} AS DOUBLE PRECISION)",
        asinh="ASINH({0})",
        underflow_fails=True,
        # Without the OFFSET, the planner would copy each value into all of its uses.
        lateral="CROSS JOIN LATERAL (SELECT{}\nOFFSET 0) AS {}",
    ),
    Dialect(
        "mysql",
        text="TRIM(CAST({x} AS CHAR CHARACTER SET utf8mb4) COLLATE utf8mb4_bin)",
        lower=_replace_each,
        cast_from="{text}",
        # CAST reads any word as 0, and only warns.
        not_a_number="NOT REGEXP_LIKE({text}, "
        "'^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?$') OR ABS({number}) >= 1e308",
        fail="CAST(UUID_TO_BIN(CONCAT({message}, {text})) AS DOUBLE)",
    ),
    Dialect(
        "spark",
        text="TRIM(CAST({x} AS STRING))",
        # Outside the ANSI mode, CAST reads a word as NULL.
        not_a_number="NOT COALESCE(ABS(TRY_CAST({x} AS DOUBLE)) < 1e308, FALSE)",
        fail="RAISE_ERROR({message} || {text})",
        is_single="TYPEOF({x}) = 'float'",
        active=r"(?<=\$)(?=\{)",
    ),
    Dialect(
        "bigquery",
        text="TRIM(COLLATE(CAST({x} AS STRING), ''), ' ')",
        double="FLOAT64",
        cast_from="{text}",
        asinh="ASINH({0})",
        lateral="CROSS JOIN UNNEST([STRUCT({}\n)]) AS {}",
        is_single=None,
        forbidden=r"[^\w &%=+:'<>#|-]",
    ),
    Dialect(
        "snowflake",
        # A boolean has no cast to a double, but a variant that holds one does.
        cast_from="TO_VARIANT({x})",
        is_single=None,
        text="TRIM(COLLATE(CAST({x} AS VARCHAR), ''), ' ')",
        spells_floats=False,
        fail="CAST({message} || {text} AS DOUBLE)",
        asinh="ASINH({0})",
    ),
    Dialect(
        "tsql",
        text="TRIM(CAST({x} AS NVARCHAR(MAX)) COLLATE Latin1_General_100_BIN2)",
        national=True,
        spells_floats=False,
        double="FLOAT",
        not_a_number=None,
        ln="LOG({0})",
        asinh="(SIGN({0}) * LOG(ABS({0}) + POWER(POWER({0}, 2) + 1e0, 5e-1)))",
        extremes=None,
        booleans=("CAST(0 AS BIT)", "CAST(1 AS BIT)"),
        lateral="CROSS APPLY (SELECT{}\n) AS {}",
        active=r"(?<=\\)(?=[\r\n])",
    ),
)


def find_dialect(name: str | None) -> Dialect:
    """Look a dialect up by SQLGlot's name for it. None stands for standard SQL."""
    dialects = {dialect.name: dialect for dialect in _NAMED}
    if name is not None and name not in dialects:
        raise ValueError(f"The dialect must be one of {', '.join(dialects)}, not {name!r}.")
    return STANDARD if name is None else dialects[name]
