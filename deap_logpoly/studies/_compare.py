"""Fair comparisons of toolbox variants: paired seeds, equal numbers of fits, held-out rows."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from pathlib import Path
from statistics import fmean
from typing import Any

import moocore
import numpy as np
import pandas as pd
from deap import base
from joblib import Parallel, delayed
from scipy import stats
from sklearn.model_selection import train_test_split
from tqdm import tqdm

from ..evolution import evolve, identity_of
from ..storage import Format, PathLike, write_atomically
from ..tasks import LogisticPolynomial

Variant = Callable[[Any, Any], base.Toolbox]

_FEWEST_FITS_PER_GENERATION = 0.05
"""As a share of the population. A search that slows to this has run out of new polynomials."""


@dataclass(frozen=True)
class _Study:
    """What a store holds. `identities` describe the design, and each variant on each table."""

    identities: dict[str, dict[str, str]]
    runs: list[dict[str, str | int | float | None]]


_FORMAT = Format("study", version=1, schema=_Study, max_megabytes=256)


def compare(
    variants: Mapping[str, Variant],
    tables: Mapping[str, tuple[Any, Any]],
    *,
    seeds: Iterable[int] = range(10),
    max_fits: int = 1000,
    budgets: Sequence[int] = (3, 5, 10, 20),
    train_size: float = 0.7,
    store: PathLike | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> pd.DataFrame:
    """Run each variant on each table with each seed, and measure its front on held-out rows.

    A seed fixes both the split and the search, so runs with one seed form a pair.

    Parameters
    ----------
    variants
        Named functions that make a toolbox from training rows ``X, y``.
    tables
        Named pairs ``(X, y)``.
    max_fits
        Each run ends with the generation that reaches this many fits.
    budgets
        Numbers of terms. The largest also bounds the hypervolume.
    store
        A JSON file that keeps each finished run, so that an interrupted study continues.
    n_jobs
        Runs at once, through joblib and so through its Dask backend too.

    Returns
    -------
    DataFrame
        One row a run: ``variant``, ``table``, ``seed``, ``fits``, ``generations``, ``seconds`` of
        CPU time, and these measures.

        ``auc_at_k``
            The held-out AUC of the member with the best training AUC within k terms.
        ``hypervolume``
            The share of the box from AUC 0.5 to 1 and from one term to the largest budget that is
            dominated, at their held-out AUC, by the members that lead in training AUC.
        ``diversity``
            The mean share of terms that two members do not have in common.
    """
    seeds, budgets = [int(seed) for seed in seeds], sorted(budgets)
    if not (variants and tables and seeds and budgets):
        raise ValueError("A study needs at least one variant, table, seed and budget.")
    identities = {"the design": {"arguments": repr((max_fits, budgets, train_size))}}
    for name, table in product(variants, tables):
        X, _, y, _ = _split(*tables[table], train_size, seed=0)
        identities[f"{name!r} on {table!r}"] = identity_of(variants[name](X, y))
    study = _open(store, identities)
    done = {(run["variant"], run["table"], run["seed"]): run for run in study.runs}
    wanted = [(name, table, seed) for seed, table, name in product(seeds, tables, variants)]
    missing = [key for key in dict.fromkeys(wanted) if key not in done]
    finished = Parallel(n_jobs, return_as="generator")(
        delayed(_run)(variants[name], *tables[table], seed, max_fits, budgets, train_size)
        for name, table, seed in missing
    )
    bar = tqdm(finished, total=len(missing), unit="run", leave=False, disable=not progress)
    for key, measures in zip(missing, bar, strict=True):
        done[key] = dict(zip(("variant", "table", "seed"), key, strict=True)) | measures
        if store is not None:
            write_atomically(store, _FORMAT.dumps(_Study(study.identities, list(done.values()))))
    return pd.DataFrame([done[key] for key in wanted])


def paired_intervals(
    results: pd.DataFrame, baseline: str, metric: str = "hypervolume", confidence: float = 0.95
) -> pd.DataFrame:
    """Estimate by how much each variant of a `compare` study differs from the `baseline`.

    Each seed gives one paired difference, averaged over the tables, and the interval is
    Student's. It covers other seeds and splits of these tables, not other tables.
    """
    runs = results.pivot(index=["seed", "table"], columns="variant", values=metric)
    if baseline not in runs:
        raise ValueError(f"The baseline must be one of {list(runs.columns)}, not {baseline!r}.")
    others = [name for name in results["variant"].unique() if name != baseline]
    differences = runs[others].sub(runs[baseline], axis="index").groupby("seed").mean()
    mean, pairs = differences.mean(), differences.count()
    margin = differences.sem() * stats.t.ppf((1 + confidence) / 2, pairs - 1)
    columns = {"difference": mean, "lower": mean - margin, "upper": mean + margin, "pairs": pairs}
    return pd.DataFrame(columns).assign(metric=metric, baseline=baseline)


def _open(store: PathLike | None, identities: dict[str, dict[str, str]]) -> _Study:
    """Read the runs that are done, or start the store now so that a bad path fails early."""
    study = _Study(identities, [])
    if store is not None and Path(store).exists():
        study = _FORMAT.load(store)
        for part in study.identities.keys() & identities.keys():
            if not study.identities[part].items() <= identities[part].items():
                raise ValueError(
                    f"{store} holds another study: {part} differs. The file is untouched; "
                    "delete it or name another."
                )
        study = _Study(study.identities | identities, study.runs)
    elif store is not None:
        write_atomically(store, _FORMAT.dumps(study))
    return study


def _split(X: Any, y: Any, train_size: float, seed: int) -> list[Any]:
    return train_test_split(X, y, train_size=train_size, stratify=y, random_state=seed)


def _run(
    variant: Variant,
    X: Any,
    y: Any,
    seed: int,
    max_fits: int,
    budgets: list[int],
    train_size: float,
) -> dict[str, Any]:
    X, X_test, y, y_test = _split(X, y, train_size, seed)
    started = time.thread_time()
    toolbox = variant(X, y)
    generations = max_fits / (_FEWEST_FITS_PER_GENERATION * toolbox.settings.population_size)
    result = evolve(toolbox, random_state=seed, max_fits=max_fits, generations=int(generations) + 1)
    if result.stop_reason == "interrupted":
        raise KeyboardInterrupt
    seconds = time.thread_time() - started

    leaders: list[LogisticPolynomial] = []
    for model in sorted(result.front, key=lambda model: (model.n_terms, -model.training_auc)):
        if not leaders or model.training_auc > leaders[-1].training_auc:
            leaders.append(model)
    points = np.array([(model.roc(X_test, y_test).auc, model.n_terms) for model in leaders])
    volume = moocore.hypervolume(points, ref=[0.5, budgets[-1] + 1], maximise=[True, False])
    term_sets = combinations([set(model.terms) for model in result.front], 2)
    return {
        "fits": result.logbook[-1]["fits"],
        "generations": result.generation,
        "seconds": seconds,
        "hypervolume": float(volume) / (0.5 * budgets[-1]),
        # With no member inside a budget, all that is left is a constant, whose AUC is 0.5.
        **{f"auc_at_{k}": float(np.r_[0.5, points[points[:, 1] <= k, 0]][-1]) for k in budgets},
        "diversity": fmean([len(a ^ b) / len(a | b) for a, b in term_sets] or [0.0]),
    }
