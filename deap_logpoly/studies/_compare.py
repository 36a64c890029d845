"""Fair comparisons of toolbox variants: paired seeds, equal numbers of fits, held-out rows."""

import hashlib
import sys
import warnings
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import Any

import pandas as pd
from tqdm import tqdm

from ..running import name_of, run_jobs, variables_of
from ..storage import PathLike
from ._store import DESIGN, KEY, Store
from ._trial import Measure, StudyPlan, Trial, Variant
from ._variants import examine


def compare(
    variants: Mapping[str, Variant],
    tables: Mapping[str, tuple[Any, Any]],
    *,
    seeds: Iterable[int] = range(10),
    max_fits: int = 1000,
    budgets: Sequence[int] = (3, 5, 10, 20),
    measures: Mapping[str, Measure] | None = None,
    train_size: float = 0.7,
    split_seed: int | None = None,
    store: PathLike | None = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> pd.DataFrame:
    """Run each variant on each table with each seed, and measure the best that it found.

    A seed fixes both the split and the search, so runs with one seed form a pair.

    Parameters
    ----------
    variants
        Named functions that make a toolbox from training rows ``X, y``. It may be any that
        `evolve` runs, with a loop of its own as ``toolbox.algorithm``. One that is not ours gets
        the standard measures if it registers ``predict(individual, X)``. That gives a number for
        each row, or a column for each of three or more classes. Its size is ``len(individual)``.
    tables
        Named pairs ``(X, y)``. Classes are split in proportion.
    max_fits
        Each run ends at this many different evaluations.
    budgets
        Numbers of terms. The largest also bounds the hypervolume.
    measures
        Named functions of ``(result, X_test, y_test)``. Each gives a number, and so a column.
    split_seed
        Give every run the split of this seed, so that the seeds vary only the search.
    store
        A JSON file that keeps each finished run, so that an interrupted study continues.
        How many runs it supplied is printed on standard error, and kept in ``attrs["reused"]``.
    n_jobs
        Runs at once, through joblib and so through its Dask backend too.

    Returns
    -------
    DataFrame
        One row a run: ``variant``, ``table``, ``seed``, the ``algorithm`` that ran, ``fits``,
        ``generations``, ``seconds`` of CPU time, and these measures of all that it evaluated. A
        regression has R² from 0 in place of the AUC from 0.5, and so ``r2_at_k``. A measure that a
        stored run lacks is NaN.

        ``auc_at_k``
            The held-out AUC of the member with the best training AUC within k terms.
        ``hypervolume``
            The share of the box from AUC 0.5 to 1 and from one term to the largest budget that is
            dominated, at their held-out AUC, by the members that lead in training AUC.
        ``train_auc_at_k``, ``train_hypervolume``
            The same on the training rows, which is where an operator's effect shows.
        ``progress_at_n``
            The training hypervolume of the first n fits, at each tenth of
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
    design = StudyPlan(max_fits, budgets, train_size, split_seed, dict(measures or {}))
    arguments = repr((max_fits, budgets, train_size))
    identities = {DESIGN: {"arguments": arguments, "split_seed": str(split_seed)}}
    scales = {}
    for table, rows in tables.items():
        identities[f"the table {table!r}"] = {"cells": _digest(*rows)}
        for name, (identity, scale) in examine(variants, rows, design).items():
            identities[f"{name!r} on {table!r}"], scales[name, table] = identity, scale
    columns = [*KEY, *design.columns(sorted({scale.measure for scale in scales.values()}))]
    for name, measure in design.measures.items():
        if name in columns or not callable(measure):
            raise ValueError(f"The measure {name!r} must be a function, under a name of its own.")
        identities[f"the measure {name!r}"] = {"function": name_of(measure) + variables_of(measure)}
    done = Store(store, identities)

    wanted = [(name, table, seed) for seed, table, name in product(seeds, tables, variants)]
    reused = [done.runs[key] for key in set(wanted) if key in done.runs]
    trials = [
        Trial(key, variants[key[0]], tables[key[1]], scales[key[:2]], design)
        for key in dict.fromkeys(wanted)
        if key not in done.runs
    ]
    if reused:
        total = len(reused) + len(trials)
        print(f"Reused {len(reused)} of {total} runs from {store}.", file=sys.stderr)
    if trials and any("algorithm" not in run for run in reused):
        warnings.warn(
            f"{store} holds runs of an earlier release, which measured only the archive and could "
            "pass max_fits. To compare them fairly with the new runs, name a new store.",
            stacklevel=2,
        )
    _run(trials, done, n_jobs, progress)
    results = pd.DataFrame([done.runs[key] for key in wanted])
    results = results.reindex(columns=[*columns, *design.measures])
    results.attrs["reused"] = len(reused)
    return results


def _run(trials: list[Trial], done: Store, n_jobs: int | None, progress: bool) -> None:
    """Store each run as it finishes, and pass on each of a variant's warnings once."""
    finished, shown = run_jobs(Trial.run, trials, n_jobs), set()
    bar = tqdm(finished, total=len(trials), unit="run", leave=False, disable=not progress)
    for index, (measures, caught) in bar:
        key = trials[index].key
        done.add(key, measures)
        for category, text in caught:
            if (key[0], text) not in shown:
                shown.add((key[0], text))
                warnings.warn(f"In the variant {key[0]!r}: {text}", category, stacklevel=3)


def _digest(X: Any, y: Any) -> str:
    """Fingerprint all of the rows. A toolbox knows only those that it was trained on."""
    texts = [
        pd.DataFrame(part).to_csv(index=False, header=False, lineterminator="\n") for part in (X, y)
    ]
    return hashlib.sha256("".join(texts).encode()).hexdigest()
