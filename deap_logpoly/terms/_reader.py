"""A user's term: one or more factors, each a column, a level or a piece of arithmetic."""

import itertools
import re
from collections.abc import Sequence
from numbers import Integral
from typing import Any

from ..factors import Factor, Term, multiplied
from ..tables import find_column, normalised
from ._parser import Parser
from ._tokens import WrittenTerm
from ._vocabulary import Vocabulary


def column_name(column: Any, columns: Sequence[str]) -> str:
    """Find a column that is given by its name or by its position."""
    if not isinstance(column, Integral):
        return find_column(str(column), columns)
    if not 0 <= int(column) < len(columns):
        raise ValueError(f"There is no column at position {column}; X has {len(columns)} columns.")
    return columns[int(column)]


def is_arithmetic(factor: Any, columns: Sequence[str]) -> bool:
    """Tell whether a factor is to be parsed. A column or a level that is named so wins."""
    if not re.search(r'[*/^()\[\]<>+"]|\s-|-\s', text := str(factor)) or _level(text, columns):
        return False
    return normalised(text) not in map(normalised, columns)


def columns_in(factor: Any, columns: Sequence[str]) -> list[str]:
    """List the columns that a factor names."""
    if is_arithmetic(factor, columns):
        written = WrittenTerm(factor, columns)
        if not written.mentions:
            raise written.error("it names no column", 0)
        return [mention.column for mention in written.mentions.values()]
    level = _level(str(factor), columns)
    return [level[0] if level else column_name(factor, columns)]


def read_term(term: Sequence[Any], vocabulary: Vocabulary) -> list[Term]:
    """List the products that a term stands for: one, or one for each level of a text column."""
    options = [_options(factor, vocabulary) for factor in term]
    return [multiplied(itertools.chain(*choice)) for choice in itertools.product(*options)]


def _options(factor: Any, vocabulary: Vocabulary) -> list[Term]:
    columns = vocabulary.columns
    if is_arithmetic(factor, columns):
        return [Parser(WrittenTerm(factor, columns), vocabulary).term()]
    if level := _level(str(factor), columns):
        return [(Factor(vocabulary.level(*level)),)]
    return [(one,) for one in vocabulary.whole(column_name(factor, columns))]


def _level(text: str, columns: Sequence[str]) -> tuple[str, str, str] | None:
    """Split ``Home=rent`` or ``stage>=II`` into the column, the relation and the level."""
    starts = [(c, sign) for c in columns for sign in ("=", ">=") if text.startswith(c + sign)]
    if not starts or text in columns:
        return None
    column, relation = max(starts, key=lambda start: len(start[0]))
    return column, relation, text.removeprefix(column + relation)
