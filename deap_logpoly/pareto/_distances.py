"""How far apart individuals are."""

from collections.abc import Callable, Sequence
from itertools import chain, combinations
from typing import Any

import numpy as np
from deap import gp
from scipy.spatial.distance import cdist, squareform

from ..polynomial import Polynomial, TooLargeError
from ._fitness import fit_of

Distance = str | Callable[[Any, Any], float]
"""A name in `DISTANCES`, or a symmetric function of two individuals."""


def check_distance(distance: Distance) -> None:
    """Raise `ValueError` unless this is a `Distance`."""
    if not callable(distance) and distance not in list(DISTANCES):
        raise ValueError(
            f"distance must be one of {list(DISTANCES)} or a function of two individuals, "
            f"not {distance!r}."
        )


def distances_between(individuals: Sequence[Any], distance: Distance) -> np.ndarray:
    """Measure all pairs. The default, ``"degree"``, turns to objectives for non-polynomials."""
    if callable(distance):
        return _called_distances(individuals, distance)
    if (polynomials := polynomials_of(individuals)) is None:
        if distance == "degree":
            return _objective_distances(individuals)
        raise ValueError(
            f"distance={distance!r} is for polynomials only. Leave it out, or pass a function."
        )
    kinds: dict[Polynomial, int] = {}
    kind_of = [kinds.setdefault(polynomial, len(kinds)) for polynomial in polynomials]
    return DISTANCES[distance](list(kinds)).take(kind_of, axis=0).take(kind_of, axis=1)


def polynomials_of(individuals: Sequence[Any]) -> list[Polynomial] | None:
    """List what the individuals expand to, or return None if any of them is no polynomial."""
    try:
        return list(map(_polynomial, individuals))
    except ValueError:
        return None


def _called_distances(individuals: Sequence[Any], distance: Callable[..., float]) -> np.ndarray:
    distances = np.array([distance(*pair) for pair in combinations(individuals, 2)], dtype=float)
    if not (np.isfinite(distances) & (distances >= 0)).all():
        raise ValueError("A distance must be a finite number that is not negative.")
    return squareform(distances)


def _objective_distances(individuals: Sequence[Any]) -> np.ndarray:
    """Measure straight lines between objective values, each scaled by its range."""
    squares = np.zeros((len(individuals), len(individuals)))
    for values in np.array([one.fitness.wvalues for one in individuals], dtype=float).T:
        finite = values[np.isfinite(values)]  # An infinite penalty must not set the range.
        if finite.size and (span := np.ptp(finite)):
            scaled = values.clip(finite.min(), finite.max()) / span
            squares += np.subtract.outer(scaled, scaled) ** 2
    return np.sqrt(squares)


def _polynomial(individual: Any) -> Polynomial:
    if fit := fit_of(individual):
        return fit.polynomial
    if not isinstance(individual, gp.PrimitiveTree):
        raise ValueError(f"A {type(individual).__name__} is no tree.")
    try:
        return Polynomial.from_tree(individual, max_terms=200)
    except TooLargeError:
        return Polynomial()


def degree_distances(polynomials: Sequence[Polynomial]) -> np.ndarray:
    """Apply eq. 10 to all pairs: the summed degree of the terms in exactly one of the two."""
    holds, degrees = _incidence(polynomials)
    shared = (holds * degrees) @ holds.T
    return shared.diagonal()[:, None] + shared.diagonal() - 2 * shared


def share_distances(polynomials: Sequence[Polynomial]) -> np.ndarray:
    """For all pairs, the share of their terms that is not common to both, from 0 to 1."""
    holds, _ = _incidence(polynomials)
    return cdist(holds, holds, "jaccard")


def _incidence(polynomials: Sequence[Polynomial]) -> tuple[np.ndarray, np.ndarray]:
    """Return which polynomial holds which term, and the degrees of the terms."""
    terms = list(chain.from_iterable(polynomials))
    numbers = {term: number for number, term in enumerate(set(terms))}
    rows = np.repeat(np.arange(len(polynomials)), list(map(len, polynomials)))
    holds = np.zeros((len(polynomials), len(numbers)))
    holds[rows, np.fromiter(map(numbers.__getitem__, terms), int, len(terms))] = 1
    return holds, np.fromiter(map(len, numbers), float, len(numbers))


DISTANCES = {"degree": degree_distances, "share": share_distances}
