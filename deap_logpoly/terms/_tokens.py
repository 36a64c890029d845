"""A written term as columns, numbers, levels and signs, each with its place in the text."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from ..tables import find_column

_MOST_BRACKETS = 50
_QUOTED = r'"(?:[^"\\]|\\.)*"'
_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?!\w)"
_SIGN = re.compile(r"\*\*|[<>]=|[-+*/^()\[\],<>=]|\w+(?=\s*\()|(?:is|or)\s+missing\b")
_LEVEL = re.compile(rf"{_QUOTED}|[^\]]+?(?=(?:\s+or\s+missing)?\s*(?:\]|$))")


class Token(NamedTuple):
    """The `kind` is column, number, level, end, or the sign or function's name itself."""

    kind: str
    text: str
    place: int


class Tokens:
    """Splits a term, hands out its tokens in turn, and words every error about it."""

    def __init__(self, text: str, columns: Sequence[str]) -> None:
        self.text, self._columns, self._next = text, columns, 0
        if text.count("(") > _MOST_BRACKETS:
            raise self.error(f"it has more than {_MOST_BRACKETS} brackets", 0)
        # A name with spaces or dashes needs no quotes, unless it could pass for a product.
        plain = [c for c in columns if c in text and re.fullmatch(r"[^\W\d][^*/^]*", c)]
        names = [re.escape(name) + r"(?!\w)" for name in sorted(plain, key=len, reverse=True)]
        self._column = re.compile("|".join([_QUOTED, *names, r"\w+"]))
        self._tokens: list[Token] = []
        place = 0
        while (place := len(text) - len(text[place:].lstrip())) < len(text):
            token, place = self._token_at(place)
            self._tokens.append(token)
        self._tokens.append(Token("end", "", len(text)))

    @property
    def columns(self) -> list[str]:
        """The columns that the term names."""
        return [token.text for token in self._tokens if token.kind == "column"]

    def peek(self, ahead: int = 0) -> Token:
        """Look at a coming token."""
        return self._tokens[min(self._next + ahead, len(self._tokens) - 1)]

    def take(self, *kinds: str) -> Token | None:
        """Take the next token if it is of one of these kinds."""
        if (token := self.peek()).kind not in kinds:
            return None
        self._next += 1
        return token

    def need(self, *kinds: str) -> Token:
        """Take the next token, which must be of one of these kinds."""
        if token := self.take(*kinds):
            return token
        words = {"column": "a column", "number": "a number", "level": "a level", "end": "the end"}
        expected = " or ".join(words.get(kind, repr(kind)) for kind in kinds)
        raise self.error(f"expected {expected}")

    def number(self) -> float:
        """Take a number, with its sign if it has one."""
        # After a relation, the text was taken for a level.
        is_number = re.fullmatch(f"[-+]?{_NUMBER}", self.peek().text)
        sign, token = self.take("+", "-"), (is_number and self.take("level")) or self.need("number")
        if math.isinf(number := float(token.text)):
            raise self.error("the number is too large", token.place)
        return -number if sign and sign.kind == "-" else number

    def error(self, problem: str, place: int | None = None) -> ValueError:
        """Make an error that points to a place, by default that of the next token."""
        place = self.peek().place if place is None else place
        problem = problem[0].lower() + problem[1:].rstrip(".")
        shown = "".join(letter if letter.isprintable() else " " for letter in self.text)
        return ValueError(
            f"Cannot read the term {self.text!r} at character {place + 1}: {problem}.\n"
            f"  {shown}\n  {' ' * place}^"
        )

    def _token_at(self, place: int) -> tuple[Token, int]:
        """Read one token, and say where it ends."""
        follows_relation = self._tokens and self._tokens[-1].kind in ("=", ">=")
        if follows_relation and (found := _LEVEL.match(self.text, place)):
            return Token("level", self._unquoted(found), place), found.end()
        if found := re.compile(_NUMBER).match(self.text, place):
            return Token("number", found[0], place), found.end()
        name, sign = self._column.match(self.text, place), _SIGN.match(self.text, place)
        if sign and not (name and name.end() > sign.end()):
            kind = " ".join(sign[0].replace("**", "^").split())
            return Token(kind, kind, place), sign.end()
        if not name:
            raise self.error(f"{self.text[place]!r} has no meaning here", place)
        written = self._unquoted(name)
        try:
            return Token("column", find_column(written, self._columns), place), name.end()
        except ValueError as error:
            raise self.error(str(error), place) from None

    def _unquoted(self, found: re.Match[str]) -> str:
        if not re.fullmatch(_QUOTED, found[0]):
            return found[0]
        try:
            return found[0][1:-1].encode("latin-1", "backslashreplace").decode("unicode_escape")
        except UnicodeDecodeError:
            raise self.error("a backslash in quotes must be doubled", found.start()) from None
