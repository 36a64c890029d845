"""Fair comparisons of variants: paired seeds, equal fits or time, held-out rows."""

import hashlib
import sys
import warnings
from collections.abc import Iterable, Mapping, Sequence
from itertools import count, product
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from deap import tools
from sklearn.base import is_classifier
from tqdm import tqdm

from ..running import (
    borrowed_generators,
    check_limits,
    describe_operators,
    describe_parameters,
    identity_of,
    new_population,
    plan_for,
    run_jobs,
    seed_generation,
)
from ..storage import PathLike
from ..tables import as_frame, find_column
from ._findings import Findings, performance_of
from ._store import DESIGN, KEY, Store
from ._trial import Measure, StudyDesign, StudyTable, Trial, is_estimator

_SET_BY_THE_STUDY = ("random_state", "max_fits", "n_jobs", "progress")
_USUAL_FITS = 1000


def read_table(name: str, parts: Any) -> StudyTable:
    """Check ``(X, y)`` or ``(X, y, true_columns)``. A column is a name or a position."""
    if not (isinstance(parts, tuple | list) and len(parts) in (2, 3)):
        raise TypeError(
            f"The table {name!r} must be (X, y) or (X, y, true_columns), or a function of the "
            "seed that returns one of these."
        )
    if len(parts) == 2:
        return StudyTable(parts[0], parts[1], None)
    X, y, given = parts
    names = list(as_frame(X).columns)
    true = [names[c] if isinstance(c, Integral) else find_column(c, names) for c in given]
    return StudyTable(X, y, frozenset(true))


def describe_table(table: StudyTable) -> dict[str, str]:
    """Fingerprint all of the rows. A toolbox knows only those that it was trained on."""
    texts = [
        pd.DataFrame(p).to_csv(index=False, header=False, lineterminator="\n") for p in table[:2]
    ]
    identity = {"cells": hashlib.sha256("".join(texts).encode()).hexdigest()}
    if table.true_columns is not None:
        identity["true columns"] = str(sorted(table.true_columns))
    return identity


def examine(
    variants: Mapping[str, Any], table: StudyTable, design: StudyDesign
) -> dict[str, tuple[dict[str, str], str]]:
    """Give each variant's identity on a table, and the measure that will judge its models."""
    try:  # No variant has said yet whether the target holds classes.
        X, _, y, _ = design.split(table, seed=0, stratified=True)
    except ValueError:
        X, _, y, _ = design.split(table, seed=0, stratified=False)
    identities, measures, predictions = {}, {}, []
    for name, variant in variants.items():
        if is_estimator(variant):
            parameters = describe_parameters(variant.get_params(), but=_SET_BY_THE_STUDY)
            identities[name] = {"class": type(variant).__name__} | parameters
            measures[name] = "auc" if is_classifier(variant) else "r2"
            continue
        with borrowed_generators():
            seed_generation(0, -1)
            toolbox = variant(X, y)
            try:
                plan = plan_for(toolbox)
            except (TypeError, ValueError) as problem:
                raise type(problem)(f"The variant {name!r} cannot run. {problem}") from None
            identities[name] = identity_of(toolbox, plan) | {"loop": plan.name}
            identities[name] |= describe_operators({"evaluate": toolbox.evaluate})
            if hasattr(toolbox, "task"):
                measures[name] = toolbox.task.measure
            elif hasattr(toolbox, "predict"):
                predictions.append(toolbox.predict(new_population(toolbox, 1)[0], X))
        if not (design.measures or Findings(toolbox, (X, y), "auc", count()).can_measure):
            warnings.warn(
                f"Only the effort of the variant {name!r} can be measured. Register "
                "predict(individual, X) in its toolbox, or pass measures.",
                stacklevel=3,
            )
    # Toolboxes that do not know their task follow one that does, and so get the same splits.
    usual = next(iter(measures.values()), None) or _measure_for(y, predictions)
    for prediction in predictions:
        performance_of(prediction, y, usual)  # A wrong shape should fail now.
    return {name: (identity, measures.get(name, usual)) for name, identity in identities.items()}


def _measure_for(y: Any, predictions: list[Any]) -> str:
    """Take a target for classes if it has two values or text, or is predicted in columns."""
    target = pd.Series(np.ravel(y)).infer_objects()
    in_columns = any(np.squeeze(prediction).ndim == 2 for prediction in predictions)
    is_number = pd.api.types.is_numeric_dtype(target) and target.nunique() > 2
    return "r2" if is_number and not in_columns else "auc"


def compare(
    variants: Mapping[str, Any],
    tables: Mapping[str, Any],
    *,
    seeds: Iterable[int] = range(10),
    max_fits: int | None = None,
    max_time: float | None = None,
    budgets: Sequence[int] = (3, 5, 10, 20),
    measures: Mapping[str, Measure] | None = None,
    stats: tools.Statistics | None = None,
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
        By name, scikit-learn estimators or functions that make a toolbox from training rows
        ``X, y``. An estimator is cloned and seeded for each run, and ours gets the limits.
        A toolbox may be any that `evolve` runs, with a loop of its own as ``toolbox.algorithm``.
        One that is not ours gets the standard measures if it registers ``predict(individual, X)``.
        That gives a number for each row, or a column for each of three or more classes. Its size
        is ``len(individual)``.
    tables
        By name, ``(X, y)`` or ``(X, y, true_columns)``, or a function of the seed that returns
        either. Classes are split in proportion.
    max_fits, max_time
        Each run ends at this many different evaluations, or this many seconds of CPU time. Time
        also charges for an operator's own work, such as screening terms, but its results do not
        repeat exactly. With neither limit, a run gets 1,000 fits.
    budgets
        Numbers of terms. The largest also bounds the hypervolume.
    measures
        Named functions of ``(result, X_test, y_test)``. Each gives a number, and so a column.
        The `result` is that of `evolve`, or the fitted estimator.
    stats
        DEAP statistics of a toolbox's population. The field ``avg`` gives columns such as
        ``avg_at_30``, one for each tenth of `max_fits`. A chapter's name comes first.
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
        ``generations``, ``seconds`` of CPU time, and these measures. A regression has R² from 0 in
        place of the AUC from 0.5, and so ``r2_at_k``. What a variant cannot give, or a stored run
        lacks, is NaN.

        ``score``, ``terms``
            The held-out AUC and the size of the model that a user would get.
        ``false_columns``, ``missed_columns``
            With true columns, how many others that model uses, and how many of them it lacks.
        ``fits_to_find``
            With true columns, the fits until a search's formula with the least criterion first
            used exactly those. It is NaN if none ever did.
        ``auc_at_k``
            The held-out AUC of the individual with the best training AUC within k terms.
        ``hypervolume``
            The mean of ``auc_at_k`` for each k from 1 to the largest budget, on a scale from 0
            at chance to 1.
        ``train_auc_at_k``, ``train_hypervolume``
            The same on the training rows, which is where an operator's effect shows.
        ``progress_at_n``
            The training hypervolume of the first n fits, at each tenth of `max_fits`.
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
    if max_fits is None and max_time is None:
        max_fits = _USUAL_FITS
    if budgets[0] < 1 or min(seeds) < 0 or (max_fits is not None and max_fits < 1):
        raise ValueError("max_fits and the budgets must be at least 1, and the seeds at least 0.")
    check_limits(max_time, max_fits, None)
    if stats is not None and max_fits is None:
        raise ValueError("stats are read at each tenth of max_fits, so give max_fits too.")
    measures = dict(measures or {})
    design = StudyDesign(max_fits, max_time, budgets, train_size, split_seed, measures, stats)
    arguments = repr((max_fits, budgets, train_size))
    if max_time is not None:
        arguments += f" in {max_time:g} s"
    identities = {DESIGN: {"arguments": arguments, "split_seed": str(split_seed)}}
    rows, judged_by = {}, {}
    for table, source in tables.items():
        if callable(source):
            for seed in seeds:
                rows[table, seed] = drawn = read_table(table, source(seed))
                identities[f"the table {table!r} of seed {seed}"] = describe_table(drawn)
        else:
            rows |= dict.fromkeys(product([table], seeds), read_table(table, source))
            identities[f"the table {table!r}"] = describe_table(rows[table, seeds[0]])
        for name, (identity, measure) in examine(variants, rows[table, seeds[0]], design).items():
            if callable(source):  # Its rows depend on which seed comes first.
                identity["data"] = "drawn for each seed"
            identities[f"{name!r} on {table!r}"], judged_by[name, table] = identity, measure
    has_true_columns = any(table.true_columns is not None for table in rows.values())
    columns = [*KEY, *design.columns(sorted(set(judged_by.values())), has_true_columns)]
    done = Store(store, identities | _describe_measures(design, columns))

    wanted = [(name, table, seed) for seed, table, name in product(seeds, tables, variants)]
    reused = [done.runs[key] for key in set(wanted) if key in done.runs]
    trials = [
        Trial(key, variants[key[0]], rows[key[1:]], judged_by[key[:2]], design)
        for key in dict.fromkeys(wanted)
        if key not in done.runs
    ]
    if reused:
        total = len(reused) + len(trials)
        print(f"Reused {len(reused)} of {total} runs from {store}.", file=sys.stderr)
    if trials and reused and done.caution:
        warnings.warn(f"{store} {done.caution}", stacklevel=2)
    _run(trials, done, n_jobs, progress)
    results = pd.DataFrame([done.runs[key] for key in wanted])
    stems = tuple(f"{name}_" for name in design.statistics)
    of_stats = [name for name in results if name.startswith(stems) and "_at_" in name]
    results = results.reindex(columns=list(dict.fromkeys([*columns, *of_stats, *design.measures])))
    results.attrs["reused"] = len(reused)
    return results


def _describe_measures(design: StudyDesign, columns: list[str]) -> dict[str, dict[str, str]]:
    """Check the user's measures and statistics, and describe them for the store."""
    identities = {}
    for name, measure in design.measures.items():
        if name in columns or not callable(measure):
            raise ValueError(f"The measure {name!r} must be a function, under a name of its own.")
        identities[f"the measure {name!r}"] = describe_operators({"function": measure})
    if not isinstance(design.stats, tools.Statistics | tools.MultiStatistics | None):
        raise TypeError("stats must be a tools.Statistics or a tools.MultiStatistics.")
    for name, (chapter, field) in design.statistics.items():
        if name in ("fits", "progress", "auc", "r2", "train_auc", "train_r2"):
            raise ValueError(f"A study has its own {name!r}. Give the statistic another name.")
        stats: Any = design.stats[chapter] if design.stats and chapter else design.stats
        parts = {"key": stats.key, "function": stats.functions[field]}
        identities[f"the statistic {name!r}"] = describe_operators(parts)
    return identities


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
