"""The table of coefficients, and what a reader must know before trusting it."""

import math
import textwrap
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ..export import term_names
from ..formula import Formula
from ._cautions import separation
from ._explanation import reference_notes
from ._record import Record


def coefficient_table(record: Record, confidence: float, freedom: float) -> pd.DataFrame:
    """Tabulate the coefficients with Wald's intervals, or Student's on some degrees of freedom."""
    if not 0 < confidence < 1:
        raise ValueError(f"confidence must be between 0 and 1, not {confidence}.")
    coefficients = np.ravel(record.formula.coefficients)
    errors = np.array(record.statistics.standard_errors, dtype=float).ravel()
    margins = stdtrit(freedom, (1 + confidence) / 2) * errors
    columns = {
        "coefficient": coefficients,
        "standard_error": errors,
        "lower": coefficients - margins,
        "upper": coefficients + margins,
    }
    if record.task.ratio:
        meaningful = np.array([False, *_stands_alone(record.formula)]) & ~np.isnan(errors)
        with np.errstate(over="ignore"):
            for suffix, source in (("", "coefficient"), ("_lower", "lower"), ("_upper", "upper")):
                ratios = np.exp(columns[source])
                columns[record.task.ratio + suffix] = np.where(meaningful, ratios, np.nan)
    columns["rows"] = np.full(len(coefficients), np.nan)
    if record.profile:
        rows = np.array([round(record.statistics.rows), *record.profile.term_rows], dtype=float)
        columns["rows"] = np.tile(rows, len(record.formula.coefficients))
    names = ["intercept", *term_names(record.formula)] * len(record.formula.coefficients)
    return pd.DataFrame(columns, index=pd.Index(names, name="term"))


def _stands_alone(formula: Formula) -> list[bool]:
    """Tell for each term whether it alone gives the effect of one unit of its column."""
    variables, terms = formula.variables, formula.terms
    others = {variables[index].column for term in terms if len(term) > 1 for index in term}
    others |= {variable.column for variable in variables if not variable.in_units}
    return [variables[term[0]].column not in others for term in terms]


def table_text(table: pd.DataFrame, confidence: float = 0.95) -> str:
    """Print a table of coefficients."""
    return with_headings(table, confidence).to_string(
        formatters={"rows": "{:,.0f}".format}, float_format="{:.5g}".format, na_rep="-"
    )


def with_headings(table: pd.DataFrame, confidence: float = 0.95) -> pd.DataFrame:
    """Give a table of coefficients the headings that it has wherever people read it."""
    headings = {
        "standard_error": "std. error",
        "lower": f"{100 * confidence:g}% interval: from",
        "upper": "to",
    }
    headings |= {name: "ratio: from" for name in table.columns if name.endswith("ratio_lower")}
    headings |= {name: "ratio: to" for name in table.columns if name.endswith("ratio_upper")}
    headings = {name: headings.get(name, name.replace("_", " ")) for name in table.columns}
    return table.rename(columns=headings).rename_axis([None] * table.index.nlevels)


def caveats(record: Record) -> list[str]:
    """Say what the intervals do and do not show."""
    statistics = record.statistics
    notes = separation(record)
    if record.monotone:
        ways = [
            f"{'falls' if way > 0 else 'rises'} with {name!r}"
            for name, way in record.monotone.items()
        ]
        notes.append(
            f"By constraint, the prediction never {', and never '.join(ways)}. A coefficient that "
            "the rows would turn the other way is held at 0, and has no interval."
        )
    if not record.formula.terms:
        return [*notes, "The model has no terms, so it predicts the same for every row."]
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
    if record.task.ratio:
        notes.append(
            f"Each {record.task.ratio.replace('_', ' ')} is for one unit, or for a level against "
            "the levels without a term. It is left out where a column enters through a logarithm, "
            "a bend, a power or a product."
        )
    return [*notes, *reference_notes(record)]


def information_criteria(deviance: float, parameters: int, rows: float) -> str:
    """State Akaike's and Schwarz's criteria."""
    return f"AIC {deviance + 2 * parameters:.2f}, BIC {deviance + math.log(rows) * parameters:.2f}"


def page(rule: str, table: str, notes: Sequence[str], notices: Sequence[str]) -> str:
    """Put the scoring rule, the table, the notes and the data notices on one page."""
    sections = [rule, table, notes[0], _bullets(notes[1:])]
    if notices:
        sections.append("Data notices\n" + _bullets(notices))
    return "\n\n".join(sections)


def _bullets(notes: Sequence[str]) -> str:
    return "\n".join(textwrap.fill(f"- {note}", 100, subsequent_indent="  ") for note in notes)
