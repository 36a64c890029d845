"""Learning a text column's levels from training rows."""

import re
import unicodedata
from collections import defaultdict

import numpy as np
import pandas as pd

from ..tables import essence, fold
from ._variables import Level

FEWEST_ROWS = 5
"""A level, or missingness, needs this many training rows to become a variable."""
MAX_LEVELS = 5_000

# Databases and file formats spell booleans in all of these ways.
_BOOLEAN_SPELLINGS = {"true": ("1", "1.0"), "false": ("0", "0.0")}


def merge_spellings(cells: pd.Categorical) -> tuple[np.ndarray, list[list[str]]]:
    """Number the levels in alphabetical order (-1 for missing), and list each one's spellings."""
    spellings = defaultdict(list)
    for category in cells.categories:
        spellings[essence(category)].append(category)
    levels = [sorted(spellings[key]) for key in sorted(spellings)]
    numbers = {spelling: number for number, level in enumerate(levels) for spelling in level}
    return np.array([*map(numbers.get, cells.categories), -1])[cells.codes], levels


def learn_levels(
    name: str, cells: pd.Categorical, weights: np.ndarray
) -> tuple[list[Level], list[str]]:
    """Make an indicator for each common level, and name the rare levels, which get none.

    The search picks among the indicators, so no level is set aside as the reference. Only in a
    column of two levels, where one indicator says it all, is the commoner level left out.
    """
    codes, levels = merge_spellings(cells)
    if len(levels) > MAX_LEVELS:
        raise ValueError(
            f"Column {name!r} has {len(levels):,} levels; the limit is {MAX_LEVELS:,}."
        )
    counts = np.bincount(codes + 1, weights, len(levels) + 1)[1:]
    use = np.bincount(cells.codes.astype(int) + 1, weights, len(cells.categories) + 1)[1:]
    usage = dict(zip(cells.categories, use, strict=True))
    labels = [max(spellings, key=usage.__getitem__) for spellings in levels]
    common = [number for number, count in enumerate(counts) if count >= FEWEST_ROWS]
    rare = [label for label, count in zip(labels, counts, strict=True) if count < FEWEST_ROWS]
    keys = {essence(label) for label in labels}
    if len(levels) == len(common) == 2:
        common = [1] if keys == set(_BOOLEAN_SPELLINGS) else [int(counts[1] <= counts[0])]
    return [Level(name, labels[i], _spellings(levels[i], keys)) for i in common], rare


def known_spellings(cells: pd.Categorical) -> tuple[str, ...]:
    """List the spellings of all of a column's levels, rare ones too, after `fold`."""
    _, levels = merge_spellings(cells)
    keys = {essence(level[0]) for level in levels}
    return tuple(spelling for level in levels for spelling in _spellings(level, keys))


def _spellings(seen: list[str], keys: set[str]) -> tuple[str, ...]:
    """Add the other ways in which a level is likely to be spelt, beyond what `fold` evens out."""
    key = essence(seen[0])
    cased = {
        case(text) for text in seen for case in (str.lower, str.upper, str.title, str.capitalize)
    }
    spellings = {unicodedata.normalize(form, text) for text in cased for form in ("NFC", "NFD")}
    whole = re.fullmatch(r"-?\d{1,18}", key)
    aliases = (f"{int(key)}", f"{int(key)}.0") if whole else _BOOLEAN_SPELLINGS.get(key, ())
    spellings.update(seen, aliases if keys.intersection(aliases) <= {key} else ())
    return tuple(sorted(set(map(fold, spellings))))
