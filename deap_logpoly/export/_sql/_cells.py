"""The leaves of an expression that read a cell, as SQL."""

import math
import re
import string
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sqlglot import exp

from ...expression import IsCode, IsLevel, Number
from ...tables import BOOLEANS, stored_forms
from .._text import quoted
from ._dialects import Dialect, Tree, constant

_BEYOND_LOWER = re.compile(r"[^\0-\x7f]|[ik]")
"""What LOWER may change or make beyond ASCII: a dotted capital I gives i, and the kelvin sign k."""
_FAR_FROM_ONE = re.compile(r"-?([1-9]\d{7,14}|0\.000\d*[1-9]|\d(\.\d+)?e[-+]?\d\d)", re.ASCII)
"""Numbers that some database writes with an exponent, in a style of its own."""


def first_of(cases: Sequence[tuple[Tree, Tree]], otherwise: Tree) -> Tree:
    """Choose the value that goes with the first true condition."""
    return exp.Case(ifs=[exp.If(this=test, true=value) for test, value in cases], default=otherwise)


def indicator(condition: Tree) -> Tree:
    """Give 1 where a condition holds, and 0 elsewhere."""
    return first_of([(condition, constant(1))], constant(0))


@dataclass(frozen=True)
class Cell:
    """One column of the row that is being scored, and the spellings of a missing cell."""

    dialect: Dialect
    column: str
    prefix: str
    missing: Sequence[str]

    def is_one_of(self, spellings: Sequence[str]) -> Tree:
        """Look the cell up as `tables.matches` does. NULL counts as empty."""
        dialect, text, joined = self.dialect, self._text(), "".join(spellings)
        options = [dialect.string(spelling) for spelling in spellings]
        if dialect.lower and _BEYOND_LOWER.search(joined):
            # The e is that of an exponent, in the numbers that are added below.
            letters = "".join(sorted({*joined, "e"}.intersection(string.ascii_lowercase)))
            text = dialect.lower(text, letters)
        else:
            text = exp.Lower(this=text)
            # Standard SQL leaves the reach of LOWER open, so it is applied to both sides.
            options = [o if o.name.isascii() else exp.Lower(this=o) for o in options]
        if dialect.spells_floats:
            for far in dict.fromkeys(map(float, filter(_FAR_FROM_ONE.fullmatch, spellings))):
                spelt = dialect.build(dialect.text, x=exp.cast(constant(far), dialect.double))
                options.append(exp.Lower(this=spelt))
        if "" in spellings:
            text = exp.Coalesce(this=text, expressions=[dialect.string("")])
        return dialect.among(text, options)

    def is_missing(self) -> Tree:
        """Test for a gap, or for any of its spellings."""
        return self.is_one_of(self.missing)

    def is_level(self, node: IsLevel) -> Tree:
        """Test for a level, or for a gap if that counts as the level."""
        return self.is_one_of((*node.spellings, *(self.missing if node.if_missing else ())))

    def number(self, node: Number) -> Tree:
        """Read the cell as a number, filled and clipped."""
        # Among ages, say, the letter f is a mistake and not a boolean.
        words = BOOLEANS if 0 <= node.fill <= 1 else {}
        cases = self._other_than_numbers(
            _settled(node.fill, node), {word: _settled(n, node) for word, n in words.items()}
        )
        return first_of([*cases, *self._codes_and_bounds(node)], self._number())

    def is_code(self, node: IsCode) -> Tree:
        """Give 1 where the cell holds a number, and 0 elsewhere."""
        words = {word: float(value == node.code) for word, value in BOOLEANS.items()}
        holds = self._is_among([node.code]), constant(1)
        return first_of([*self._other_than_numbers(0, words), holds], constant(0))

    def _codes_and_bounds(self, node: Number) -> list[tuple[Tree, Tree]]:
        """List the cases in which a number gives way to another."""
        cases = []
        if node.codes:
            cases.append((self._is_among(node.codes), constant(_settled(node.fill, node))))
        for beyond, bound in ((exp.LT, node.low), (exp.GT, node.high)):
            if math.isfinite(bound):
                test = beyond(this=self._number(), expression=constant(bound))
                cases.append((test, constant(bound)))
        return cases

    def _other_than_numbers(self, fill: float, words: dict[str, float]) -> list[tuple[Tree, Tree]]:
        """List the cases that come before any cast: missing cells, known words, and non-numbers."""
        dialect, spellings = self.dialect, {fill: list(self.missing)}
        for word, value in words.items():
            spellings.setdefault(value, []).append(word)
        cases = [(self.is_one_of(texts), constant(value)) for value, texts in spellings.items()]
        if dialect.not_a_number:
            message = dialect.string(f"Column {quoted(self.column)} needs a number, not ")
            parts = {"x": self._raw(), "text": self._text(), "number": self._number()}
            failure = dialect.build(dialect.fail, message=message, **parts)
            cases.append((dialect.build(dialect.not_a_number, **parts), failure))
        return cases

    def _is_among(self, codes: Sequence[float]) -> Tree:
        """Find codes as `tables.read_numbers` does, also where a 4-byte float rounded them."""
        forms = {form for code in codes for form in stored_forms(code)}
        found = self._number().isin(*map(constant, sorted(forms)))
        rounded = {form for code in codes for form in stored_forms(code, width=4)[1:]}
        # A database that casts by way of text sees only the digits that the float needs.
        rounded = (rounded | {float(str(np.float32(form))) for form in rounded}) - forms
        if not (rounded and self.dialect.is_single):
            return found
        is_single = self.dialect.build(self.dialect.is_single, x=self._raw())
        return exp.or_(
            found, exp.and_(is_single, self._number().isin(*map(constant, sorted(rounded))))
        )

    def _raw(self) -> Tree:
        return exp.var(self.prefix + self.dialect.quoted(self.column))

    def _text(self) -> Tree:
        return self.dialect.build(self.dialect.text, x=self._raw())

    def _number(self) -> Tree:
        value = self.dialect.build(self.dialect.cast_from, x=self._raw(), text=self._text())
        return exp.cast(value, self.dialect.double)


class TypedCell(Cell):
    """A cell of a table that stores numbers as numbers, and gaps as NULL."""

    def is_missing(self) -> Tree:
        return exp.Is(this=self._raw(), expression=exp.Null())

    def is_level(self, node: IsLevel) -> Tree:
        found = self.is_one_of(node.spellings)
        return exp.or_(found, self.is_missing(), wrap=False) if node.if_missing else found

    def number(self, node: Number) -> Tree:
        filled = exp.Coalesce(this=self._raw(), expressions=[constant(_settled(node.fill, node))])
        if self.dialect.extremes and not node.codes:
            return self.dialect.clipped(filled, node.low, node.high)
        cases = self._codes_and_bounds(node)
        return first_of(cases, filled) if cases else filled

    def is_code(self, node: IsCode) -> Tree:
        return indicator(self._is_among([node.code]))

    def _number(self) -> Tree:
        return self._raw()


def _settled(value: float, node: Number) -> float:
    """Give what a cell's value becomes."""
    return min(max(node.fill if value in node.codes else value, node.low), node.high)
