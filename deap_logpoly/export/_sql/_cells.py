"""The leaves of an expression that read a cell, as SQL."""

import math
import re
import string
from collections.abc import Iterable, Sequence

import numpy as np

from ...expression import IsLevel, Number
from ...tables import BOOLEANS, stored_forms
from .._names import quoted
from ._dialects import Dialect, constant, first_of

_BEYOND_LOWER = re.compile(r"[^\0-\x7f]|[ik]")
"""What LOWER may change or make beyond ASCII: a dotted capital I gives i, and the kelvin sign k."""
_FAR_FROM_ONE = re.compile(r"-?([1-9]\d{7,14}|0\.000\d*[1-9]|\d(\.\d+)?e[-+]?\d\d)", re.ASCII)
"""Numbers that some database writes with an exponent, in a style of its own."""

Cases = list[tuple[str, str]]


class GuardedCell:
    """One column of the row that is being scored, and the spellings of a missing cell."""

    def __init__(self, dialect: Dialect, column: str, prefix: str, missing: Sequence[str]) -> None:
        self._dialect, self._column, self._missing = dialect, column, missing
        self._raw = prefix + dialect.quoted(column)
        self._text = dialect.text.format(x=self._raw)

    def is_missing(self) -> str:
        """Test for a missing cell, or for any of its spellings."""
        return self._is_one_of(self._missing)

    def is_level(self, node: IsLevel) -> str:
        """Test for a level, or for a missing cell if that counts as the level."""
        return self._is_one_of((*node.spellings, *(self._missing if node.if_missing else ())))

    def number(self, node: Number) -> str:
        """Read the cell as a number, filled and clipped."""
        # Among ages, say, the letter f is a mistake and not a boolean.
        words = BOOLEANS if 0 <= node.fill <= 1 else {}
        cases = self._other_than_numbers(
            _settled(node.fill, node), {word: _settled(n, node) for word, n in words.items()}
        )
        return first_of(cases + self._codes_and_bounds(node), self._number())

    def is_code(self, code: float) -> str:
        """Give 1 where the cell holds a number, and 0 elsewhere."""
        words = {word: float(value == code) for word, value in BOOLEANS.items()}
        holds = self._is_among([code]), "1e0"
        return first_of([*self._other_than_numbers(0, words), holds], "0e0")

    def _is_one_of(self, spellings: Sequence[str]) -> str:
        """Look the cell up as `tables.matches` does. NULL counts as empty."""
        dialect, joined = self._dialect, "".join(spellings)
        options = [dialect.string(spelling) for spelling in spellings]
        if dialect.lower and _BEYOND_LOWER.search(joined):
            # The e is that of an exponent, in the numbers that are added below.
            letters = "".join(sorted({*joined, "e"}.intersection(string.ascii_lowercase)))
            text = dialect.lower(self._text, letters)
        else:
            text = f"LOWER({self._text})"
            # Standard SQL leaves the reach of LOWER open, so it is applied to both sides.
            options = [option if option.isascii() else f"LOWER({option})" for option in options]
        if dialect.spells_floats:
            for far in dict.fromkeys(map(float, filter(_FAR_FROM_ONE.fullmatch, spellings))):
                options.append(f"LOWER({dialect.text.format(x=dialect.as_double(constant(far)))})")
        if "" in spellings:
            text = f"COALESCE({text}, {dialect.string('')})"
        return dialect.among.format(text=text, options=", ".join(options))

    def _codes_and_bounds(self, node: Number) -> Cases:
        """List the cases in which a number gives way to another."""
        cases = []
        if node.codes:
            cases.append((self._is_among(node.codes), constant(_settled(node.fill, node))))
        for beyond, bound in (("<", node.low), (">", node.high)):
            if math.isfinite(bound):
                cases.append((f"{self._number()} {beyond} {constant(bound)}", constant(bound)))
        return cases

    def _other_than_numbers(self, fill: float, words: dict[str, float]) -> Cases:
        """List the cases that come before any cast: missing cells, known words, and non-numbers."""
        dialect, spellings = self._dialect, {fill: list(self._missing)}
        for word, value in words.items():
            spellings.setdefault(value, []).append(word)
        cases = [(self._is_one_of(texts), constant(value)) for value, texts in spellings.items()]
        if dialect.not_a_number:
            message = dialect.string(f"Column {quoted(self._column)} needs a number, not ")
            test = dialect.not_a_number.format(x=self._raw, text=self._text, number=self._number())
            cases.append((test, dialect.fail.format(message=message, text=self._text)))
        return cases

    def _is_among(self, codes: Sequence[float]) -> str:
        """Find codes as `tables.read_numbers` does, also where a 4-byte float rounded them."""
        forms = {form for code in codes for form in stored_forms(code)}
        rounded = {form for code in codes for form in stored_forms(code, width=4)[1:]}
        # A database that casts by way of text sees only the digits that the float needs.
        rounded = (rounded | {float(str(np.float32(form))) for form in rounded}) - forms
        if not (rounded and self._dialect.is_single):
            return self._is_in(forms)
        is_single = self._dialect.is_single.format(x=self._raw)
        return f"{self._is_in(forms)} OR ({is_single} AND {self._is_in(rounded)})"

    def _is_in(self, numbers: Iterable[float]) -> str:
        return f"{self._number()} IN ({', '.join(map(constant, sorted(numbers)))})"

    def _number(self) -> str:
        return self._dialect.as_double(self._dialect.cast_from.format(x=self._raw, text=self._text))


class TypedCell(GuardedCell):
    """A cell of a table that stores numbers as numbers, and missing cells as NULL."""

    def is_missing(self) -> str:
        return f"{self._raw} IS NULL"

    def is_level(self, node: IsLevel) -> str:
        found = self._is_one_of(node.spellings)
        return f"{found} OR {self.is_missing()}" if node.if_missing else found

    def number(self, node: Number) -> str:
        filled = f"COALESCE({self._number()}, {constant(_settled(node.fill, node))})"
        if self._dialect.extremes and not node.codes:
            return self._dialect.clipped(filled, node.low, node.high)
        return first_of(self._codes_and_bounds(node), filled)

    def _other_than_numbers(self, fill: float, words: dict[str, float]) -> Cases:
        return []

    def _number(self) -> str:
        # Left alone, decimals, integers and 4-byte floats would be computed with as such.
        return self._dialect.as_double(self._raw)


def _settled(value: float, node: Number) -> float:
    """Give what a cell's value becomes."""
    return min(max(node.fill if value in node.codes else value, node.low), node.high)
