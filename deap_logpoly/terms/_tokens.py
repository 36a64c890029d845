"""A written term as a tree of Python's `ast`, with a name in place of each column or condition."""

import ast
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from ..tables import find_column

_MOST_BRACKETS, _MOST_TOKENS = 50, 500
_QUOTED = r'"(?:[^"\\]|\\.)*"'
NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?!\w)"
_SIGN = re.compile(r"\*\*|[-+*/^(),]|[A-Za-z_]\w*(?=\s*\()", re.ASCII)
_CONDITION = re.compile(
    rf"""\s* (?: is\s+missing | (?P<relation>[<>]=?|=) \s* (?P<value>{_QUOTED}|[^\]]+?)
                (?P<or_missing>\s+or\s+missing)? ) \s*\]""",
    re.VERBOSE,
)


class Mention(NamedTuple):
    """A column or, with a `relation`, a condition on it. `place` is that of its last part."""

    column: str
    place: int
    relation: str | None = None
    value: str = ""
    or_missing: bool = False


class WrittenTerm:
    """Spells a term as Python's arithmetic, and words every error about it.

    Attributes
    ----------
    mentions
        What each name in the `tree` stands for.
    """

    def __init__(self, text: str, columns: Sequence[str]) -> None:
        self.text, self._columns = text, columns
        self.mentions: dict[str, Mention] = {}
        if text.count("(") > _MOST_BRACKETS:
            raise self.error(f"it has more than {_MOST_BRACKETS} brackets", 0)
        # A name with spaces or dashes needs no quotes, unless it could pass for a product.
        plain = [c for c in columns if c in text and re.fullmatch(r"[^\W\d][^*/^]*", c)]
        names = [re.escape(name) + r"(?!\w)" for name in sorted(plain, key=len, reverse=True)]
        self._name = re.compile("|".join([_QUOTED, *names, r"\w+"]))
        self._words: list[str] = []
        self._places: list[int] = []
        place = 0
        while (place := self._after_spaces(place)) < len(text):
            word, end = self._word_at(place)
            self._words.append(word)
            self._places += [place] * (len(word) + 1)
            place = end
            if len(self._words) > _MOST_TOKENS:
                raise self.error("it is too long", 0)

    def tree(self) -> ast.expr:
        """Parse the term. Nothing is evaluated."""
        try:
            return ast.parse(" ".join(self._words), mode="eval").body
        except SyntaxError as error:
            place = self.place_of((error.offset or len(self._places) + 1) - 1)
            raise self.error("expected a number, a column, a sign or a bracket", place) from None

    def place_of(self, offset: int) -> int:
        """Find the place in the text that goes with a node's offset."""
        return self._places[offset] if offset < len(self._places) else len(self.text)

    def error(self, problem: str, place: int | ast.expr) -> ValueError:
        """Make an error that points to a place in the text, or to a node of the `tree`."""
        if isinstance(place, ast.expr):
            place = self.place_of(place.col_offset)
        problem = problem[0].lower() + problem[1:].rstrip(".")
        shown = "".join(letter if letter.isprintable() else " " for letter in self.text)
        return ValueError(
            f"Cannot read the term {self.text!r} at character {place + 1}: {problem}.\n"
            f"  {shown}\n  {' ' * place}^"
        )

    @contextmanager
    def pointing_to(self, place: int | ast.expr) -> Iterator[None]:
        """Turn a complaint from within the block into an `error`."""
        try:
            yield
        except ValueError as error:
            raise self.error(str(error), place) from None

    def _word_at(self, place: int) -> tuple[str, int]:
        """Translate one token, and say where it ends."""
        if found := re.compile(NUMBER).match(self.text, place):
            if math.isinf(number := float(found[0])):
                raise self.error("the number is too large", place)
            return repr(number), found.end()
        name, sign = self._name.match(self.text, place), _SIGN.match(self.text, place)
        if sign and not (name and name.end() > sign.end()):
            return sign[0].replace("^", "**"), sign.end()
        is_condition = self.text[place] == "["
        mention, end = self._condition(place) if is_condition else self._column(place)
        self.mentions[word := f"_{len(self.mentions)}"] = mention
        return word, end

    def _column(self, place: int) -> tuple[Mention, int]:
        if not (name := self._name.match(self.text, place)):
            found = self.text[place : place + 1]
            raise self.error(f"{found!r} has no meaning here" if found else "it ends early", place)
        written = self._unquoted(name[0], place)
        with self.pointing_to(place):
            return Mention(find_column(written, self._columns), place), name.end()

    def _condition(self, place: int) -> tuple[Mention, int]:
        mention, end = self._column(self._after_spaces(place + 1))
        if not (found := _CONDITION.match(self.text, end)):
            raise self.error("expected a condition such as [age > 40] or [age is missing]", end)
        if not found["relation"]:
            return mention._replace(relation="is missing"), found.end()
        place, or_missing = found.start("value"), bool(found["or_missing"])
        value = self._unquoted(found["value"], place)
        return Mention(mention.column, place, found["relation"], value, or_missing), found.end()

    def _after_spaces(self, place: int) -> int:
        return len(self.text) - len(self.text[place:].lstrip())

    def _unquoted(self, text: str, place: int) -> str:
        if not re.fullmatch(_QUOTED, text):
            return text
        try:
            return text[1:-1].encode("latin-1", "backslashreplace").decode("unicode_escape")
        except UnicodeDecodeError:
            raise self.error("a backslash in quotes must be doubled", place) from None
