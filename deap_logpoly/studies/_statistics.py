"""How much the variants of a study differ, and how sure that is."""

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
    runs, variants = paired_runs(results, metric), list(results["variant"].unique())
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
    differences = without_rounding_errors(differences, runs)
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


def paired_runs(results: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Give a metric with a row for each seed and table, and a column for each variant."""
    if metric not in (metrics := list(results.select_dtypes("number"))):
        raise ValueError(f"The metric must be one of {metrics}, not {metric!r}.")
    if metric == "fits_to_find":
        most = results.filter(["fits", metric]).max(axis=None)
        filled = results[metric].fillna(most + 1).where(could_find(results))
        results = results.assign(fits_to_find=filled)
    return results.pivot(index=["seed", "table"], columns="variant", values=metric)


def could_find(results: pd.DataFrame) -> pd.Series:
    """Flag the runs in which no ``fits_to_find`` means a failure, and not a missing measure."""
    return results.get("missed_columns", results["variant"]).notna()


def without_rounding_errors(values: pd.DataFrame, runs: pd.DataFrame) -> pd.DataFrame:
    """Round to 12 decimals, or to 12 digits of large `runs`, so that equal results tie."""
    typical = np.fmax(runs.abs().median().max(), 1)
    return values.round(12 - int(np.log10(np.fmin(typical, 1e100))))


def _signed_ranks(differences: pd.Series) -> float:
    if differences.empty:
        return np.nan
    return stats.wilcoxon(differences).pvalue if differences.any() else 1.0


def _holm(p: pd.Series) -> pd.Series:
    return (p.sort_values() * np.arange(len(p), 0, -1)).cummax().clip(upper=1)
