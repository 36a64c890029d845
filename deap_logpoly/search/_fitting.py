"""Fitting each polynomial once to the search's rows, judging the fit, and counting the fits."""

import hashlib
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from ..glm import Family, TermColumns, fit_with_signs, single_threaded
from ..memo import Memo
from ..model import Performance
from ..polynomial import Monomial, Polynomial
from ..terminals import TerminalValues
from ._criterion import Criterion
from ._grammar import Grammar

_CACHE_BYTES = 192 * 2**20
_MOST_CACHED, _CACHED_TERMS = 4096, 20_000
_MOST_REMEMBERED = 50_000


class Candidate(NamedTuple):
    """What the search knows of a polynomial, whichever tree it came from.

    Attributes
    ----------
    coefficients
        For the intercept and the standardised terms, in the order of ``polynomial.ordered()``.
    criterion
        The penalised deviance that ranks models of one size; lower is better.
    performance, roc, rates
        The fields of the task's `Performance`.
    """

    polynomial: Polynomial
    coefficients: np.ndarray
    deviance: float
    criterion: float
    performance: float
    roc: Any = None
    rates: tuple[float, float] = (0.0, 0.0)


class Fitter:
    """A pure function from a polynomial to its `Candidate`. It is all that a worker needs."""

    def __init__(
        self,
        values: TerminalValues,
        family: Family,
        criterion: Criterion,
        grammar: Grammar,
        scorer: Callable[[np.ndarray], Performance],
    ) -> None:
        self.values, self.columns = values, TermColumns(values, family.weights)
        self.family, self.criterion, self.grammar, self._scorer = family, criterion, grammar, scorer

    def __call__(self, polynomial: Polynomial) -> Candidate:
        terms = polynomial.ordered()
        with single_threaded():
            design, signs = self.design(terms), self.grammar.signs([(), *terms])
            fit = fit_with_signs(self.family, design, self.criterion.ridges(terms), signs)
            criterion = self.criterion.of_fit(terms, design, fit)
            return Candidate(
                polynomial, fit.coefficients, fit.deviance, criterion, *self._scorer(fit.scores)
            )

    def design(self, terms: list[Monomial]) -> np.ndarray:
        """Return the intercept and the standardised terms, with the shape (1 + terms, rows)."""
        return self.columns.design(terms).matrix


class Tally:
    """Counts different things, by fingerprints that a checkpoint can store.

    Attributes
    ----------
    fits
        How many have been counted. Only the latest 50,000 are recognised when they come again.
    """

    def __init__(self) -> None:
        self._limit_reached: Callable[[], bool] | None = None
        self.reset()

    def reset(self, fits: int = 0, remembered: Iterable[int] = ()) -> None:
        """Start again from `fits`. What is `remembered` will not count as new."""
        self.fits = fits
        self._counted = OrderedDict.fromkeys(remembered)

    def remembered(self) -> list[int]:
        """List the fingerprints, oldest first."""
        return list(self._counted)

    def is_new(self, item: Any) -> bool:
        """Tell whether `count` would add one for this item."""
        return self._fingerprint(item) not in self._counted

    def count(self, item: Any) -> None:
        """Count an item, unless it is known already."""
        fingerprint = self._fingerprint(item)
        if fingerprint not in self._counted:
            self.fits += 1
            self._counted[fingerprint] = None
            if len(self._counted) > _MOST_REMEMBERED:
                self._counted.popitem(last=False)

    @property
    def is_running(self) -> bool:
        """Whether a run is under way, which counts the fits of its workers too."""
        return self._limit_reached is not None

    def exhausted(self) -> bool:
        """Tell whether a run is under way that has reached its ``max_fits`` or ``max_time``.

        An operator that fits polynomials should ask before each fit, and then make do without.
        """
        return self._limit_reached is not None and self._limit_reached()

    @contextmanager
    def limited(self, limit_reached: Callable[[], bool]) -> Iterator[None]:
        """Let `exhausted` answer by this function for the length of a run."""
        self._limit_reached = limit_reached
        try:
            yield
        finally:
            self._limit_reached = None

    def _fingerprint(self, item: Any) -> int:
        digest = hashlib.blake2b(self._text(item).encode(), digest_size=8).digest()
        return int.from_bytes(digest, signed=True)

    def _text(self, item: Any) -> str:
        return str(item)


class FitCache(Tally):
    """The latest fits, and the number of different polynomials that were fitted."""

    def __init__(self, fitter: Fitter) -> None:
        self._fitter = fitter
        # An ROC curve takes up to twice the bytes of a column.
        self._capacity = max(1, min(_MOST_CACHED, _CACHE_BYTES // (2 * fitter.family.y.nbytes)))
        self._term_texts = Memo(self._term_text, _CACHED_TERMS)
        super().__init__()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._fitter,)

    def reset(self, fits: int = 0, remembered: Iterable[int] = ()) -> None:
        """Empty the cache. The `remembered` polynomials will not count as new fits."""
        super().reset(fits, remembered)
        self._cache = OrderedDict[Polynomial, Candidate]()

    def fitted(
        self, polynomials: Iterable[Polynomial], map_: Callable[..., Iterable[Any]] = map
    ) -> dict[Polynomial, Candidate]:
        """Look up the fits of some polynomials, and give `map_` only those that are new."""
        known = {polynomial: self._cache.get(polynomial) for polynomial in polynomials}
        fits = {polynomial: fit for polynomial, fit in known.items() if fit}
        for fit in map_(self._fitter, [p for p in known if p not in fits]):
            fits[fit.polynomial] = fit
            self.count(fit.polynomial, fit)
        return fits

    def is_new(self, item: Polynomial) -> bool:
        """Tell whether a fit of this polynomial would count."""
        return item not in self._cache and super().is_new(item)

    def count(self, item: Polynomial, fit: Candidate | None = None) -> None:
        """Count a polynomial's fit, wherever it was made, and keep the fit if it is given."""
        if item not in self._cache:
            super().count(item)
        if fit is not None:
            self._cache[item] = fit
            if len(self._cache) > self._capacity:
                self._cache.popitem(last=False)

    def _text(self, item: Polynomial) -> str:
        return ";".join(sorted(map(self._term_texts.get, item)))

    def _term_text(self, term: Monomial) -> str:
        """Go by the factors, as a resumed run may give them other numbers."""
        terminals = self._fitter.values.terminals
        return ",".join(sorted(terminals[index].checksum for index in term))
