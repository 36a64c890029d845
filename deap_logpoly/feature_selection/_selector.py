"""The genetic algorithm on subsets of the columns, as a scikit-learn selector."""

from __future__ import annotations

import hashlib
import random
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from statistics import fmean
from typing import Any

import numpy as np
from deap import base, tools
from sklearn.base import BaseEstimator, is_classifier
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import ClassifierTags, Tags, get_tags
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted, validate_data

from ..desirability import LargerIsBetter, Overall, SmallerIsBetter
from ..running import Evaluator, Map, RandomState, describe_parameters, evolve, seed_to_resume
from ..storage import PathLike
from ..training import read_classes
from ._scoring import AnyScorer, Splits, make_scorer, selection_folds

_MOST_CACHED = 50_000
_FREE = {"generations", "max_time", "max_fits", "patience", "callback", "progress", "n_jobs"}
"""Parameters that may change between two parts of one search."""
_COMPARED_OTHERWISE = {"checkpoint", "cv", "random_state"}
_FITNESSES = ("desirability", "cv", "evaluation")
_SIZES_AND_RATES = ("population_size", "generations", "crossover_rate", "mutation_rate")
_AS_IN_EVOLVE = (*_SIZES_AND_RATES, "max_time", "max_fits", "patience", "checkpoint", "progress")
_UNACCEPTABLE_SIZE = 100
"""On a narrow table, a ramp that ended at all columns would throw needed ones away."""


class SubsetFitness(base.Fitness):
    """The chosen fitness, to be maximised."""

    weights = (1.0,)


class Subset(list[int]):
    """One bit for each column."""

    def __init__(self, bits: Iterable[int]) -> None:
        super().__init__(bits)
        self.fitness = SubsetFitness()

    def __deepcopy__(self, memo: dict[int, Any]) -> Subset:
        clone = Subset(self)
        clone.fitness.wvalues = self.fitness.wvalues
        return clone


def random_subset(columns: int, share: float) -> Subset:
    """Keep each column with probability `share`, and at least one."""
    bits = Subset(int(random.random() < share) for _ in range(columns))
    if not any(bits):
        bits[random.randrange(columns)] = 1
    return bits


def mutAddOrDrop(individual: list[int]) -> tuple[list[int]]:
    """Set one bit, clear one, or do both.

    In a sparse string, flipping a random bit would almost always add a column.
    """
    bits = np.array(individual, dtype=bool)
    kept, absent = np.flatnonzero(bits), np.flatnonzero(~bits)
    for positions in random.choice([[absent], [kept], [absent, kept]]):
        if positions.size:
            individual[positions[random.randrange(positions.size)]] ^= 1
    return (individual,)


def selElitist(
    individuals: Sequence[Any], k: int, elite: int, select: Callable[..., list[Any]]
) -> list[Any]:
    """Keep the best `elite` individuals, and let `select` choose the rest."""
    return tools.selBest(individuals, elite) + select(individuals, k - elite)


class SubsetEvaluator(Evaluator):
    """Scores each subset once, and turns its AUC and size into a fitness."""

    is_repeatable = True

    def __init__(
        self, scorer: Callable[[np.ndarray], float], merit: Callable[[float, int], Any] | None
    ) -> None:
        super().__init__()
        self._scorer, self._merit = scorer, merit
        self._cache: dict[str | None, tuple[float, float]] = {}
        self.has_scored = False

    def __call__(self, bits: Sequence[int]) -> tuple[float]:
        return self.evaluate_all(self, [bits], [self.read(bits)], map)[0]

    def read(self, bits: Sequence[int]) -> str | None:
        return bytes(bits).decode() if any(bits) else None

    def evaluate_all(
        self, evaluate: Callable[..., Any], individuals: list[Any], keys: list[Any], map_: Map
    ) -> list[tuple[float]]:
        """Evaluate individuals, giving `map_` only the subsets that are new."""
        if not 0 < len(self._cache) <= _MOST_CACHED:
            self._cache = {None: (0.0, 0.0)}
        new = {
            key: np.flatnonzero(bits)
            for key, bits in zip(keys, individuals, strict=True)
            if key not in self._cache
        }
        is_first = not self.tally.fits
        for key, auc in zip(new, map_(self._scorer, new.values()), strict=True):
            merit = self._merit(auc, new[key].size) if self._merit and auc else auc
            self._cache[key] = auc, float(merit)
            self.tally.count(key)
            self.has_scored |= auc > 0
        if new and is_first and not self.has_scored and isinstance(self._scorer, AnyScorer):
            self._scorer.check_usable(next(iter(new.values())))
        return [self._cache[key][1:] for key in keys]

    def describe(self, archive: Any, leaders: list[Any], population: list[Any]) -> dict[str, Any]:
        best = leaders[0]
        return {
            "mean": fmean(individual.fitness.values[0] for individual in population),
            "best": self(best)[0],
            "auc": self._cache[self.read(best)][0],
            "size": sum(best),
            "subset": tuple(np.flatnonzero(best).tolist()),
        }


def describe_selection(
    parameters: dict[str, Any], X: np.ndarray, events: np.ndarray, folds: Splits
) -> dict[str, str]:
    """Describe what a checkpoint must match: the rows, the folds and the selector's parameters."""
    identity = {"data": _digest([X, events]), "folds": _digest([p for f in folds for p in f])}
    return identity | describe_parameters(parameters, but=_FREE | _COMPARED_OTHERWISE)


def _digest(arrays: list[np.ndarray]) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(repr(array.shape).encode() + array.astype("<f8").tobytes())
    return digest.hexdigest()


@dataclass(eq=False, repr=False)
class GeneticFeatureSelector(SelectorMixin, BaseEstimator):
    """Selects columns for a two-class problem with a bit-string genetic algorithm.

    Parameters
    ----------
    estimator
        Any scikit-learn classifier. By default, QDA on standardised columns.
    fitness
        ``"cv"`` is the cross-validated AUC, and ``"evaluation"`` the AUC on the ``X_eval`` and
        ``y_eval`` given to `fit`. ``"desirability"`` blends the former with the subset's size.
    desirability
        A function of ``(auc, size)``. By default the geometric mean of a ramp from AUC 0.5 to 1
        and a ramp from all columns, or from 100 if that is more, to one.
    cv
        Folds, as for ``cross_val_score``. By default two repeats of ten, or of as many as the
        smaller class has rows.
    population_size, generations, crossover_rate, mutation_rate
        The arguments of DEAP's ``eaMuPlusLambda``. The rates add up to 1 at most.
    initial_share
        The chance of each column to be in a subset of the first population.
    elite_share
        The share of the population, at least one individual, that survives for being the best.
    select, mate, mutate
        DEAP operators on lists of bits, to replace a binary tournament, ``cxUniform`` and a
        mutation that adds, drops or swaps one column.
    n_jobs
        Processes that score subsets. The default QDA is too quick to gain from them.
    callback
        Gets the logbook after each generation, and stops the run by returning True.
    max_time, max_fits, patience, checkpoint, progress, random_state
        As in `evolve`.

    Attributes
    ----------
    support_ : ndarray of bool
    fitness_, auc_ : float
        Those of the best subset. The search makes them optimistic; to estimate performance,
        cross-validate a ``Pipeline`` that holds the selector.
    logbook_ : tools.Logbook
        For each generation: ``gen``, ``nevals``, ``fits``, the ``mean`` fitness, and the ``best``
        fitness so far with its ``auc``, ``size`` and column positions (``subset``).
    """

    estimator: Any = None
    _: KW_ONLY
    fitness: str = "desirability"
    desirability: Callable[[float, int], Any] | None = None
    cv: Any = None
    population_size: int = 50
    generations: int = 500
    crossover_rate: float = 0.8
    mutation_rate: float = 0.1
    initial_share: float = 0.1
    elite_share: float = 0.05
    select: Callable[..., Any] | None = None
    mate: Callable[..., Any] | None = None
    mutate: Callable[..., Any] | None = None
    max_time: float | None = None
    max_fits: int | None = None
    patience: int | None = None
    callback: Callable[[tools.Logbook], object] | None = None
    checkpoint: PathLike | None = None
    progress: bool = False
    n_jobs: int | None = None
    random_state: RandomState = None

    def fit(
        self, X: Any, y: Any, X_eval: Any = None, y_eval: Any = None, groups: Any = None
    ) -> GeneticFeatureSelector:
        """Search for the best subset.

        Parameters
        ----------
        X_eval, y_eval
            The rows that judge a subset under ``fitness="evaluation"``, and only then.
        groups : array of shape (rows,)
            A label for each row, such as its patient. No group lies on both sides of a fold.
        """
        self._check_parameters(X_eval, y_eval, groups)
        seed = seed_to_resume(self.random_state, self.checkpoint)
        rows = self._rows_and_folds(X, y, X_eval, y_eval, groups, seed)
        scorer = make_scorer(self.estimator, *rows)
        evaluator = SubsetEvaluator(scorer, self._merit())
        toolbox = self._toolbox(evaluator)
        toolbox.register("describe_for_run", describe_selection, self.get_params(), *rows)
        report: Any = self.callback
        # Only processes will do: the estimator may itself need the global random generator.
        n_jobs = self.n_jobs if isinstance(scorer, AnyScorer) else None
        with Parallel(n_jobs or 1, backend="loky") as parallel:
            if n_jobs:
                toolbox.register("map", lambda score, items: parallel(map(delayed(score), items)))
            result = evolve(
                toolbox,
                algorithm="mu_plus_lambda",
                random_state=seed,
                callback=(lambda so_far: report(so_far.logbook)) if callable(report) else report,
                **{name: getattr(self, name) for name in _AS_IN_EVOLVE},
            )
        last = result.logbook[-1]
        if isinstance(scorer, AnyScorer) and not evaluator.has_scored and last["subset"]:
            scorer.auc(np.array(last["subset"]))  # If every fit has failed, this raises the error.
        self.logbook_ = result.logbook
        self.support_ = np.isin(range(self.n_features_in_), last["subset"])
        self.fitness_, self.auc_ = last["best"], last["auc"]
        if result.stop_reason == "interrupted":
            warnings.warn(
                "The search was interrupted; it kept the best subset so far.", stacklevel=2
            )
        elif self.fitness_ == 0:
            warnings.warn(
                "Every subset scored zero, so the selection is arbitrary. Check that the estimator "
                "can be fitted to these rows.",
                stacklevel=2,
            )
        return self

    def _check_parameters(self, X_eval: Any, y_eval: Any, groups: Any) -> None:
        if self.fitness not in _FITNESSES:
            raise ValueError(f"fitness must be one of {_FITNESSES}, not {self.fitness!r}.")
        if {X_eval is not None, y_eval is not None} != {self.fitness == "evaluation"}:
            raise ValueError("X_eval and y_eval are for fitness='evaluation', which needs both.")
        if groups is not None and self.fitness == "evaluation":
            raise ValueError("groups are for folds, and fitness='evaluation' has none.")
        if any(getattr(self, name) is None for name in _SIZES_AND_RATES):
            raise ValueError("population_size, generations and the two rates must be numbers.")
        if not (0 < self.initial_share <= 1 and 0 <= self.elite_share <= 1):
            raise ValueError("initial_share and elite_share must be shares, up to 1.")
        if self.estimator is not None and not is_classifier(self.estimator):
            raise ValueError(
                f"estimator must be a scikit-learn classifier, not {self.estimator!r}."
            )

    def _rows_and_folds(
        self, X: Any, y: Any, X_eval: Any, y_eval: Any, groups: Any, seed: int
    ) -> tuple[np.ndarray, np.ndarray, Splits]:
        checks = {"dtype": float, "ensure_all_finite": "allow-nan" if self._allows_nan() else True}
        X, y = validate_data(self, X, y, ensure_min_samples=2, **checks)
        classes = read_classes(y)
        events, cv = classes.encode(y), self.cv
        if self.fitness == "evaluation":
            X_eval, y_eval = validate_data(self, X_eval, y_eval, reset=False, **checks)
            cv = [(np.arange(len(X)), len(X) + np.arange(len(X_eval)))]
            X, events = np.vstack([X, X_eval]), np.r_[events, classes.encode(y_eval)]
        if np.isnan(events).any():
            raise ValueError("Some rows have no class.")
        return X, events.astype(int), selection_folds(cv, events, seed, groups)

    def _merit(self) -> Callable[[float, int], Any] | None:
        if self.fitness != "desirability":
            return None
        sizes = SmallerIsBetter(1, max(_UNACCEPTABLE_SIZE, self.n_features_in_))
        return self.desirability or Overall(LargerIsBetter(0.5, 1), sizes)

    def _toolbox(self, evaluator: SubsetEvaluator) -> base.Toolbox:
        toolbox = base.Toolbox()
        toolbox.archive = tools.HallOfFame(1)
        toolbox.register("individual", random_subset, self.n_features_in_, self.initial_share)
        toolbox.register("population", tools.initRepeat, list, toolbox.individual)
        toolbox.register("evaluate", evaluator.__call__)
        toolbox.register("mate", self.mate or partial(tools.cxUniform, indpb=0.5))
        toolbox.register("mutate", self.mutate or mutAddOrDrop)
        toolbox.register(
            "select",
            selElitist,
            elite=max(1, round(self.elite_share * self.population_size)),
            select=self.select or partial(tools.selTournament, tournsize=2),
        )
        return toolbox

    def _allows_nan(self) -> bool:
        return self.estimator is not None and get_tags(self.estimator).input_tags.allow_nan

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self, "support_")
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.classifier_tags = ClassifierTags(multi_class=False)
        tags.input_tags.allow_nan = self._allows_nan()
        return tags
