"""The table of coefficients, and what a reader must know before trusting it."""

import math
import textwrap

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ..variables import Numeric
from ._record import Formula, Record
from ._text import scoring_rule, term_names


def coefficient_table(record: Record, confidence: float) -> pd.DataFrame:
    """Tabulate coefficients with Wald intervals, and odds ratios where they mean something."""
    if not 0 < confidence < 1:
        raise ValueError(f"confidence must be between 0 and 1, not {confidence}.")
    formula = record.formula
    coefficients = np.array([formula.intercept, *formula.coefficients])
    errors = np.array(record.statistics.standard_errors, dtype=float)
    margins = ndtri((1 + confidence) / 2) * errors
    meaningful = np.array([False, *_stands_alone(formula)]) & ~np.isnan(errors)
    with np.errstate(over="ignore"):
        odds_ratios = np.where(meaningful, np.exp(coefficients), np.nan)
    columns = {
        "coefficient": coefficients,
        "standard_error": errors,
        "lower": coefficients - margins,
        "upper": coefficients + margins,
        "odds_ratio": odds_ratios,
    }
    return pd.DataFrame(columns, index=pd.Index(["intercept", *term_names(formula)], name="term"))


def caveats(record: Record) -> list[str]:
    """Say what the intervals do and do not show."""
    statistics = record.statistics
    notes = []
    errors = statistics.standard_errors[1:]
    names = zip(term_names(record.formula), errors, strict=True)
    if unbounded := [name for name, error in names if error is None]:
        notes.append(
            f"Separation: {', '.join(unbounded)} can predict some or all rows perfectly. Such a "
            "coefficient has no finite maximum-likelihood estimate, so no interval is given."
        )
    if statistics.searched:
        notes.append(
            "These intervals ignore the search that chose the terms on the same rows, so they are "
            "too narrow: even on pure noise the chosen terms look significant. For valid "
            "intervals, refit the model on untouched rows."
        )
    else:
        notes.append("After this refit the intervals are valid if the search never saw these rows.")
    if statistics.ridge:
        notes.append(
            f"A ridge penalty of {statistics.ridge:.3g} on the standardised terms shrinks the "
            "coefficients and their standard errors."
        )
    notes.append(
        "An odds ratio is for one unit, or for a level against the levels without a term. It is "
        "left out where a column enters through a logarithm, a power or a product."
    )
    return notes


def fit_line(record: Record) -> str:
    """Give the counts of rows and the measures of fit."""
    statistics, parameters = record.statistics, 1 + len(record.formula.terms)
    aic = statistics.deviance + 2 * parameters
    bic = statistics.deviance + math.log(statistics.rows) * parameters
    return (
        f"Rows {statistics.rows:,.10g}, events {statistics.events:,.10g}, terms {parameters - 1}. "
        f"On these rows: AUC {statistics.auc:.4f}, deviance {statistics.deviance:.2f}, "
        f"AIC {aic:.2f}, BIC {bic:.2f}."
    )


def summary(record: Record, confidence: float) -> str:
    """Put the scoring rule, the table, the caveats and the data notices on one page."""
    table = coefficient_table(record, confidence).rename_axis(None)
    level = f"{100 * confidence:g}% interval"
    table.columns = ["coefficient", "std. error", f"{level}: from", "to", "odds ratio"]
    sections = [
        scoring_rule(record),
        table.to_string(float_format="{:.5g}".format, na_rep="-"),
        fit_line(record),
        _bullets(caveats(record)),
    ]
    if record.notices:
        sections.append("Data notices\n" + _bullets(record.notices))
    return "\n\n".join(sections)


def _bullets(notes: list[str] | tuple[str, ...]) -> str:
    return "\n".join(textwrap.fill(f"- {note}", 100, subsequent_indent="  ") for note in notes)


def _stands_alone(formula: Formula) -> list[bool]:
    """Tell for each term whether it alone gives the effect of one unit of its column."""
    variables = formula.variables
    entangled = {variables[i].column for term in formula.terms if len(term) > 1 for i in term}
    entangled |= {
        v.column for v in variables if isinstance(v, Numeric) and (v.log_scale or v.scale != 1)
    }
    return [variables[term[0]].column not in entangled for term in formula.terms]
