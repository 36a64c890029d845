"""Fair comparisons of toolbox variants: paired seeds, equal numbers of fits, held-out rows."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import Any

import pandas as pd
from tqdm import tqdm

from ..evolution import identity_of, plan_for
from ..running import run_jobs
from ..storage import PathLike
from ._store import DESIGN, KEY, Store
from ._trial import Design, Trial, Variant


def compare(
    variants: Mapping[str, Variant],
    tables: Mapping[str, tuple[Any, Any]],
    *,
    seeds: Iterable[int] = range(10),
    max_fits: int = 1000,
    budgets: Sequence[int] = (3, 5, 10, 20),
    train_size: float = 0.7,
    split_seed: int | None = None,
    store: PathLike | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> pd.DataFrame:
    """Run each variant on each table with each seed, and measure the fronts.

    A seed fixes both the split and the search, so runs with one seed form a pair.

    Parameters
    ----------
    variants
        Named functions that make a toolbox from training rows ``X, y``.
    tables
        Named pairs ``(X, y)``. Classes are split in proportion.
    max_fits
        Each run ends with the generation that reaches this many fits.
    budgets
        Numbers of terms. The largest also bounds the hypervolume.
    split_seed
        Give every run the split of this seed, so that the seeds vary only the search.
    store
        A JSON file that keeps each finished run, so that an interrupted study continues.
    n_jobs
        Runs at once, through joblib and so through its Dask backend too.

    Returns
    -------
    DataFrame
        One row a run: ``variant``, ``table``, ``seed``, ``fits``, ``generations``, ``seconds`` of
        CPU time, and these measures. A regression has R² from 0 in place of the AUC from 0.5, and
        so ``r2_at_k``. A measure that a stored run lacks is NaN.

        ``auc_at_k``
            The held-out AUC of the member with the best training AUC within k terms.
        ``hypervolume``
            The share of the box from AUC 0.5 to 1 and from one term to the largest budget that is
            dominated, at their held-out AUC, by the members that lead in training AUC.
        ``train_auc_at_k``, ``train_hypervolume``
            The same on the training rows, which is where an operator's effect shows.
        ``progress_at_n``
            The training hypervolume that ``max_fits=n`` would have given, at each tenth of
            `max_fits`. `plots.plot_convergence` draws these.
        ``diversity``
            The mean share of terms that two members do not have in common.

    Examples
    --------
    >>> def blind(X, y):
    ...     return lp.make_toolbox(X, y, lp.Settings(variation="subtree"))
    >>> variants = {"guided": lp.make_toolbox, "blind": blind}
    >>> tables = {"ionosphere": lp.datasets.load_ionosphere()}
    >>> runs = lp.compare(variants, tables, seeds=[0], max_fits=50)
    >>> runs.set_index("variant")["train_hypervolume"].idxmax()
    'guided'
    """
    seeds, budgets = [int(seed) for seed in seeds], sorted(budgets)
    if not (variants and tables and seeds and budgets):
        raise ValueError("A study needs at least one variant, table, seed and budget.")
    if min(budgets[0], max_fits) < 1 or min(seeds) < 0:
        raise ValueError("max_fits and the budgets must be at least 1, and the seeds at least 0.")
    design = Design(max_fits, budgets, train_size, split_seed)
    arguments = repr((max_fits, budgets, train_size))
    identities = {DESIGN: {"arguments": arguments, "split_seed": str(split_seed)}}
    tasks = {}
    for table, rows in tables.items():
        X, _, y, _ = _first_split(design, *rows)
        for name, variant in variants.items():
            toolbox = variant(X, y)
            identities[f"{name!r} on {table!r}"] = identity_of(toolbox, plan_for(toolbox))
            tasks[name, table] = toolbox.task
        identities[f"the table {table!r}"] = {"cells": _digest(*rows)}
    done = Store(store, identities)

    wanted = [(name, table, seed) for seed, table, name in product(seeds, tables, variants)]
    trials = [
        Trial(key, variants[key[0]], tables[key[1]], bool(tasks[key[:2]].labels), design)
        for key in dict.fromkeys(wanted)
        if key not in done.runs
    ]
    finished = run_jobs(Trial.run, trials, n_jobs)
    bar = tqdm(finished, total=len(trials), unit="run", leave=False, disable=not progress)
    for _, (key, measures) in bar:
        done.add(key, measures)
    columns = design.columns(sorted({task.measure for task in tasks.values()}))
    return pd.DataFrame([done.runs[key] for key in wanted]).reindex(columns=[*KEY, *columns])


def _first_split(design: Design, X: Any, y: Any) -> list[Any]:
    """Split a table before any toolbox has said whether its target holds classes."""
    try:
        return design.split(X, y, seed=0, stratified=True)
    except ValueError:
        return design.split(X, y, seed=0, stratified=False)


def _digest(X: Any, y: Any) -> str:
    """Fingerprint all of the rows. A toolbox knows only those that it was trained on."""
    texts = [
        pd.DataFrame(part).to_csv(index=False, header=False, lineterminator="\n") for part in (X, y)
    ]
    return hashlib.sha256("".join(texts).encode()).hexdigest()
