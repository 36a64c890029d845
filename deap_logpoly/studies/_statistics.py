"""How much the variants of a study differ, how sure that is, and their table for a paper."""

import math
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats


def paired_intervals(
    results: pd.DataFrame,
    baseline: str,
    metric: str = "hypervolume",
    confidence: float = 0.95,
    *,
    by_table: bool = False,
) -> pd.DataFrame:
    """Estimate and test by how much each variant of a `compare` study differs from the `baseline`.

    Each seed gives one paired difference, averaged over the tables. So the results speak for other
    seeds on these tables, and not for other tables.

    Parameters
    ----------
    metric
        Any numeric column of `results`. A pair that lacks it is left out. For ``fits_to_find``, a
        run that never found the law counts as the most fits of any run, and one more.
    by_table
        Give a row for each table and variant, instead of averaging over the tables.

    Returns
    -------
    DataFrame
        One row for each other variant, with these columns.

        ``difference``, ``lower``, ``upper``, ``pairs``
            The mean difference, Student's interval for it, and the number of seeds behind them.
        ``p``, ``p_holm``
            The two-sided p-value of Wilcoxon's signed-rank test, and the same with Holm's
            correction for all the rows of this table.
        ``wins``
            The share of pairs in which the variant has the higher value. A tie counts half.

    Examples
    --------
    >>> runs = pd.DataFrame({"variant": ["old", "new"] * 3, "seed": [0, 0, 1, 1, 2, 2]})
    >>> runs = runs.assign(table="loans", hypervolume=[0.70, 0.74, 0.71, 0.73, 0.72, 0.75])
    >>> paired_intervals(runs, "old").loc["new", ["difference", "p", "wins"]].astype(float).round(2)
    difference    0.03
    p             0.25
    wins          1.00
    Name: new, dtype: float64
    """
    runs, variants = _paired_runs(results, metric), list(results["variant"].unique())
    if baseline not in variants:
        raise ValueError(f"The baseline must be one of {variants}, not {baseline!r}.")
    if not 0 < confidence < 1:
        raise ValueError(f"confidence must be between 0 and 1, such as 0.95, not {confidence}.")
    variants.remove(baseline)
    differences = runs[variants].sub(runs[baseline], axis="index")
    if by_table:
        differences = differences.unstack("table").swaplevel(axis="columns")
        differences = differences.sort_index(axis="columns", level=0, sort_remaining=False)
    else:
        differences = differences.groupby("seed").mean()
    differences = _without_rounding_errors(differences, runs)
    mean, pairs = differences.mean(), differences.count()
    margin = differences.sem() * stats.t.ppf((1 + confidence) / 2, pairs - 1)
    p = pd.Series([_signed_ranks(differences[name].dropna()) for name in mean.index], mean.index)
    return pd.DataFrame(
        {
            "difference": mean,
            "lower": mean - margin,
            "upper": mean + margin,
            "pairs": pairs,
            "metric": metric,
            "baseline": baseline,
            "p": p,
            "p_holm": _holm(p.dropna()),
            "wins": (np.sign(differences).mean() + 1) / 2,
        },
        index=mean.index,
    )


class Summary(pd.DataFrame):
    """A DataFrame whose LaTeX compiles as it is: escaped, rounded, and with no NaN."""

    @property
    def _constructor(self) -> type["Summary"]:
        return Summary

    def to_latex(self, *arguments: Any, **keywords: Any) -> str | None:
        """Write a ``booktabs`` table. The arguments are those of pandas."""
        defaults = {"escape": True, "na_rep": "--", "index_names": False}
        if "float_format" not in keywords:
            formatters = {"rank": "{:.2f}".format, "p_holm": _p_value}
            defaults |= {"float_format": "%.3f", "formatters": formatters}
        return super().to_latex(*arguments, **defaults | keywords)


def _p_value(p: float) -> str:
    return "$<$0.001" if p < 0.001 else f"{p:.3f}"


def summarise(
    results: pd.DataFrame,
    baseline: str,
    metric: str = "hypervolume",
    *,
    over: str = "seeds",
    higher_is_better: bool = True,
) -> pd.DataFrame:
    """Give one row for each variant of a `compare` study, the `baseline` included.

    Parameters
    ----------
    metric
        Any numeric column of `results`.
    over
        With ``"seeds"``, the figures speak for other seeds on these tables. With ``"tables"``, the
        seeds of each table are averaged, and the figures speak for other tables. ``attrs`` then
        holds ``p_friedman``, from permutations of Friedman's statistic, and Nemenyi's
        ``critical_difference`` of ranks at 5%. Both use the tables that all variants have.
    higher_is_better
        Which end of the metric gets rank 1. For ``fits_to_find`` it is always the lower.

    Returns
    -------
    DataFrame
        Its ``to_latex()`` is ready for a paper.

        ``mean``, ``std``, ``runs``
            The mean, the standard deviation over the seeds or the tables, and the number of the
            variant's runs that have the metric.
        ``share_found``, ``expected_fits``
            Only for ``fits_to_find``: the share of runs that found the law, and the fits that all
            runs spent until they found it or ended, over the number that found it.
        ``rank``
            The mean rank among the runs of one seed and table, or among one table's means.
        ``difference``, ``lower``, ``upper``, ``p_holm``
            As in `paired_intervals`.

    Examples
    --------
    >>> runs = pd.DataFrame({"variant": ["old", "new"] * 3, "seed": [0, 0, 1, 1, 2, 2]})
    >>> runs = runs.assign(table="loans", hypervolume=[0.70, 0.74, 0.71, 0.73, 0.72, 0.75])
    >>> summarise(runs, "old").loc["new", ["mean", "rank", "difference"]].round(2).tolist()
    [0.74, 1.0, 0.03]
    """
    if over not in ("seeds", "tables"):
        raise ValueError(f"over must be 'seeds' or 'tables', not {over!r}.")
    if over == "tables":
        if results["table"].nunique() < 2:
            raise ValueError("over='tables' needs a study of at least two tables.")
        # The tables take the part of the seeds, as the units that are paired and counted.
        results = results.rename(columns={"seed": "table", "table": "seed"})
    intervals = paired_intervals(results, baseline, metric)
    runs = _paired_runs(results, metric)
    ranked = _without_rounding_errors(
        runs.groupby("seed").mean() if over == "tables" else runs, runs
    )
    is_search = metric == "fits_to_find"
    ranks = ranked.rank(axis=1, ascending=is_search or not higher_is_better)
    units = results.groupby(["variant", "seed"])[metric].mean().groupby("variant")
    counts = results.groupby("variant")[metric].count()
    summary = Summary(
        {"mean": units.mean(), "std": units.std(), "runs": counts, "rank": ranks.mean()},
        index=pd.Index(results["variant"].unique(), name="variant"),
    )
    if is_search:
        tried = results[_could_find(results)]
        spent = tried[metric].fillna(tried.get("fits", np.nan)).groupby(tried["variant"])
        summary["share_found"] = counts / spent.size()
        summary["expected_fits"] = spent.agg(lambda fits: fits.sum(skipna=False)) / counts
    for name in ("difference", "lower", "upper", "p_holm"):
        summary[name] = intervals[name]
    summary.loc[baseline, "difference"] = 0.0
    if over == "tables":
        summary.attrs = _rank_tests(ranked.dropna(axis="columns", how="all").dropna().rank(axis=1))
    return summary


def _rank_tests(ranks: pd.DataFrame) -> dict[str, float]:
    """Apply Friedman's test by permutations, and find Nemenyi's critical difference."""
    tables, variants = ranks.shape
    if min(tables, variants) < 2:
        return {"p_friedman": math.nan, "critical_difference": math.nan}

    def spread_of_rank_sums(*columns: np.ndarray, axis: int) -> Any:
        return sum(column.sum(axis=axis) ** 2 for column in columns)

    test = stats.permutation_test(
        ranks.to_numpy().T,
        spread_of_rank_sums,
        permutation_type="samples",
        alternative="greater",
        random_state=0,
    )
    quantile = stats.studentized_range.ppf(0.95, variants, math.inf)
    return {
        "p_friedman": float(test.pvalue),
        "critical_difference": float(quantile * (variants * (variants + 1) / (12 * tables)) ** 0.5),
    }


def _paired_runs(results: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Give a metric with a row for each seed and table, and a column for each variant."""
    if metric not in (metrics := list(results.select_dtypes("number"))):
        raise ValueError(f"The metric must be one of {metrics}, not {metric!r}.")
    if metric == "fits_to_find":
        most = results.filter(["fits", metric]).max(axis=None)
        filled = results[metric].fillna(most + 1).where(_could_find(results))
        results = results.assign(fits_to_find=filled)
    return results.pivot(index=["seed", "table"], columns="variant", values=metric)


def _could_find(results: pd.DataFrame) -> pd.Series:
    """Flag the runs in which no ``fits_to_find`` means a failure, and not a missing measure."""
    return results.get("missed_columns", results["variant"]).notna()


def _without_rounding_errors(values: pd.DataFrame, runs: pd.DataFrame) -> pd.DataFrame:
    """Round to 12 decimals, or to 12 digits of large `runs`, so that equal results tie."""
    typical = np.fmax(runs.abs().median().max(), 1)
    return values.round(12 - int(np.log10(np.fmin(typical, 1e100))))


def _signed_ranks(differences: pd.Series) -> float:
    if differences.empty:
        return np.nan
    return stats.wilcoxon(differences).pvalue if differences.any() else 1.0


def _holm(p: pd.Series) -> pd.Series:
    return (p.sort_values() * np.arange(len(p), 0, -1)).cummax().clip(upper=1)
