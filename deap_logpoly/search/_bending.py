"""Proposing terms with bends, without trying every knot in every place."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from scipy.special import chdtrc

from ..glm import Family, screen_products
from ..polynomial import Polynomial, Term, product
from ..variables import Bend, Numeric, SampleValues, Variable

_MOST_CELLS = 10_000_000
"""Bounds knots x rows. A table past it is screened on its first rows, which are a fair sample."""
_WORK = 6_000_000
"""Bounds stems x knots x rows in one screen."""
_FEWEST_STEMS = 5
_PLACES = 12
"""How many pairs of a stem and a column propose the two bends at their best knot."""
_NUDGES = 24


class Knots:
    """The knots of all columns, in order. Each has two bends, and its column a smooth variable."""

    def __init__(self, variables: Sequence[Variable], values: SampleValues) -> None:
        self._values = values
        smooth = {v.column: i for i, v in enumerate(variables) if isinstance(v, Numeric)}
        self._smooth = {i: smooth[v.column] for i, v in enumerate(variables) if isinstance(v, Bend)}
        self._above = np.array(list(self._smooth)[::2], dtype=int)
        self._starts = np.flatnonzero(np.diff([-1, *map(self._smooth.get, self._above)]))
        self._columns = [variables[index].column for index in self._above[self._starts]]

    def __len__(self) -> int:
        return len(self._above)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_kinks"}

    def p_values(self, family: Family) -> dict[str, float]:
        """Test each column that has knots for a bend, against the fit without terms."""
        if not self:
            return {}
        kinks, squares = self._kinks
        derivatives = (part[..., : kinks.shape[1]] for part in family.plain_derivatives())
        (scores,) = screen_products(np.ones_like(kinks[:1]), kinks, squares, *derivatives)
        best = np.maximum.reduceat(scores, self._starts)
        # Neighbouring knots test nearly the same thing, so they count as fewer tests.
        tests = np.sqrt(np.diff([*self._starts, len(self)]))
        return dict(zip(self._columns, tests * chdtrc(family.basis.shape[1], best), strict=True))

    def proposals(
        self,
        polynomial: Polynomial,
        stems: list[Term],
        columns: np.ndarray,
        costs: np.ndarray,
        derivatives: tuple[np.ndarray, np.ndarray],
    ) -> list[Term]:
        """List bent terms that are worth an exact test, given the stems' columns and charges."""
        kinks, squares = self._kinks
        # Bending a factor of a term is the likeliest gain, so its other factors are screened first.
        rests = {term[:i] + term[i + 1 :] for term in polynomial for i in range(len(term))} | {()}
        order = sorted(range(len(stems)), key=lambda i: (stems[i] not in rests, len(stems[i])))
        work = len(kinks) * derivatives[0].size  # Each class takes a screen of its own.
        order, rows = order[: max(_FEWEST_STEMS, _WORK // work)], kinks.shape[1]
        slopes, curvatures = (part[..., :rows] for part in derivatives)
        scores = screen_products(columns[order, :rows], kinks, squares, slopes, curvatures)
        best = np.maximum.reduceat(scores, self._starts, axis=1) - costs[order, None] / 2
        ends, terms = [*self._starts[1:], len(self)], []
        for place in np.argsort(-best, axis=None, kind="stable")[:_PLACES].tolist():
            row, column = divmod(place, len(ends))
            knots = slice(self._starts[column], ends[column])
            above = int(self._above[knots][scores[row, knots].argmax()])
            terms += [product(*stems[order[row]], bend) for bend in (above, above + 1)]
        nudges = list(self._nudges(polynomial))
        # Related polynomials take different parts of a long list, so each nudge gets its turn.
        step = 1 + len(nudges) // _NUDGES
        return terms + nudges[sum(map(sum, polynomial)) % step :: step]

    def _nudges(self, polynomial: Polynomial) -> Iterator[Term]:
        """Yield the terms with one bend moved to the next knot, turned round or made smooth."""
        for term in polynomial.ordered():
            for bend in sorted(set(filter(self._smooth.__contains__, term))):
                smooth, turned = self._smooth[bend], bend + (-1) ** int(bend - self._above[0])
                moved = [i for i in (bend - 2, bend + 2) if self._smooth.get(i) == smooth]
                for other in (*moved, turned, smooth):
                    yield product(*[other if index == bend else index for index in term])

    @cached_property
    def _kinks(self) -> tuple[np.ndarray, np.ndarray]:
        """What a straight line leaves of each knot's bends, and the squares of that.

        A bend is mostly a line, which a model may hold already. Screened whole, it would look idle.
        """
        rows, kinks = slice(max(100, _MOST_CELLS // len(self))), []
        for bend in self._above.tolist():
            above, below = self._values[bend][rows], self._values[bend + 1][rows]
            line, kink = (part - part.mean() for part in (above - below, above))
            kink -= line * (line @ kink) / (line @ line or 1)
            kinks.append((kink / (abs(kink).max() or 1)).astype(np.float32))
        return np.array(kinks), np.square(kinks)
