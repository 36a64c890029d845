"""Fitting each polynomial once, and counting the fits."""

import hashlib
from collections.abc import Callable, Iterable
from typing import Any

from ..polynomial import Polynomial
from ._fitting import Candidate, Fitter

_CACHE_BYTES = 192 * 2**20
_MOST_CACHED = 4096


class FitCache:
    """The latest fits, under fingerprints that a checkpoint can store.

    Attributes
    ----------
    fits
        How many polynomials were not found in the cache, and so were fitted.
    """

    def __init__(self, fitter: Fitter) -> None:
        self._fitter = fitter
        # An ROC curve takes up to twice the bytes of a column.
        self._capacity = max(1, min(_MOST_CACHED, _CACHE_BYTES // (2 * fitter.family.y.nbytes)))
        self.reset()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._fitter,)

    def reset(self, fits: int = 0, remembered: Iterable[int] = ()) -> None:
        """Empty the cache. The `remembered` polynomials will not count as new fits."""
        self.fits = fits
        self._cache: dict[int, Candidate | None] = dict.fromkeys(remembered)

    def remembered(self) -> list[int]:
        """List the fingerprints of the cached polynomials, oldest first."""
        return list(self._cache)

    def fitted(
        self, polynomials: Iterable[Polynomial], map_: Callable[..., Iterable[Any]] = map
    ) -> dict[Polynomial, Candidate]:
        """Look up the fits of some polynomials, and give `map_` only those that are new."""
        known = {p: self._cache.get(_fingerprint(p)) for p in dict.fromkeys(polynomials)}
        fits = {polynomial: fit for polynomial, fit in known.items() if fit}
        for fit in map_(self._fitter, [p for p in known if p not in fits]):
            fits[fit.polynomial] = fit
            self.count(fit.polynomial, fit)
        return fits

    def count(self, polynomial: Polynomial | None, fit: Candidate | None = None) -> None:
        """Count a fit, wherever it was made, unless its polynomial is known already."""
        if polynomial is None:
            self.fits += 1
            return
        key = _fingerprint(polynomial)
        # Checkpoints of version 1 remember a polynomial by its hash.
        self.fits += key not in self._cache and hash(polynomial) not in self._cache
        self._cache[key] = fit or self._cache.get(key)
        while len(self._cache) > self._capacity:
            self._cache.pop(next(iter(self._cache)), None)


def _fingerprint(polynomial: Polynomial) -> int:
    text = ";".join([",".join(map(str, term)) for term in sorted(polynomial)])
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)
