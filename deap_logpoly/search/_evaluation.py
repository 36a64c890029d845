"""From a tree to its fitness values, with each polynomial fitted once."""

import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ..glm import Gaussian
from ..pareto import Evaluation
from ..polynomial import Polynomial
from ._fitting import Candidate, Fitter
from ._grammar import Grammar

_CACHE_BYTES = 192 * 2**20
_MOST_CACHED = 4096


class Evaluator:
    """The toolbox's ``evaluate``: gives ``(auc, size)`` for a tree, with the fit attached.

    A tree over a cap gets a plain pair that is worse than any real one.

    Attributes
    ----------
    fits
        How many polynomials were not found in the cache, and so were fitted.
    """

    def __init__(self, fitter: Fitter, grammar: Grammar, tolerance: float) -> None:
        self.fitter, self.grammar, self.tolerance = fitter, grammar, tolerance
        # An ROC curve takes up to twice the bytes of a column.
        self._capacity = max(1, min(_MOST_CACHED, _CACHE_BYTES // (2 * fitter.family.y.nbytes)))
        self.reset()

    def reset(self, fits: int = 0, remembered: Iterable[int] = ()) -> None:
        """Empty the cache. Polynomials with a `remembered` hash will not count as new fits."""
        self.fits = fits
        self._cache: dict[int, Candidate | None] = dict.fromkeys(remembered)

    def remembered(self) -> list[int]:
        """List the hashes of the cached polynomials, oldest first."""
        return list(self._cache)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.fitter, self.grammar, self.tolerance)

    def __call__(self, tree: Sequence[Any]) -> tuple[float, float]:
        return self.many([tree])[0]

    def many(
        self, trees: Sequence[Sequence[Any]], map_: Callable[..., Iterable[Any]] = map
    ) -> list[tuple[float, float]]:
        """Evaluate trees, giving `map_` only the polynomials that are new."""
        polynomials = [self.grammar.read(tree) for tree in trees]
        fits = self.fitted([p for p in polynomials if p is not None], map_)
        worst = sys.float_info.max**0.5 if isinstance(self.fitter.family, Gaussian) else 0.0
        return [
            (worst, self.grammar.oversize)
            if polynomial is None
            else Evaluation(fits[polynomial], self.grammar.size(tree, polynomial), self.tolerance)
            for tree, polynomial in zip(trees, polynomials, strict=True)
        ]

    def fitted(
        self, polynomials: Iterable[Polynomial], map_: Callable[..., Iterable[Any]] = map
    ) -> dict[Polynomial, Candidate]:
        """Look up or make the fits of some polynomials."""
        fits, new = {}, []
        for polynomial in dict.fromkeys(polynomials):
            cached = self._cache.get(hash(polynomial))
            if cached and cached.polynomial == polynomial:
                fits[polynomial] = cached
            else:
                new.append(polynomial)
        for fit in map_(self.fitter, new):
            key = hash(fit.polynomial)
            self.fits += key not in self._cache
            fits[fit.polynomial] = self._cache[key] = fit
        self._trim()
        return fits

    def count(self, results: Iterable[Any]) -> None:
        """Count the fits behind the results of a user's own ``evaluate``, wherever it ran."""
        for result in results:
            if not isinstance(result, Evaluation):
                self.fits += 1
            elif (key := hash(result.fit.polynomial)) not in self._cache:
                self.fits += 1
                self._cache[key] = None
        self._trim()

    def _trim(self) -> None:
        while len(self._cache) > self._capacity:
            self._cache.pop(next(iter(self._cache)), None)
