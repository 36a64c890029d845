"""A model's summary: its rule, its tables and its messages."""

import html
import math
import textwrap
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..export import quoted, term_names
from ..formula import Formula
from ._effects import critical_value, effects
from ._layout import term_order
from ._messages import messages
from ._profile import numbers_of
from ._record import Record
from ._wording import WIDTH, aligned_texts, bullets, pair_text, value_text


def summary(record: Record, rule: str, fit: str, table: pd.DataFrame, confidence: float) -> str:
    """Join the scoring rule, the line on the `fit`, the effects, the `table` and the messages."""
    sections = [
        rule,
        _paragraphs([*messages(record, "verdict"), fit]),
        _bullets("History", messages(record, "history")),
        _effects_text(record, confidence),
        "Coefficients\n" + readable(_in_reading_order(record, table), confidence).to_string(),
        _bullets("Notes", messages(record, "resampling", "note")),
        _bullets("Data notices", messages(record, "notice", "caution")),
    ]
    return "\n\n".join(section for section in sections if section)


def notebook_html(formula: str, table: pd.DataFrame, notes: Sequence[str]) -> str:
    """Show a formula, its `table` of coefficients and its notes in a notebook."""
    rows = table.to_html(float_format="{:.5g}".format, na_rep="")
    items = "".join(f"<li>{html.escape(note)}</li>" for note in notes)
    # The classes keep MathJax from reading dollar signs in users' names.
    return (
        '<div class="tex2jax_ignore mathjax_ignore">'
        f"<pre>{html.escape(formula)}</pre>{rows}<ul>{items}</ul></div>"
    )


def coefficient_table(record: Record, confidence: float) -> pd.DataFrame:
    """Tabulate the coefficients with their intervals."""
    coefficients = np.ravel(record.formula.coefficients)
    errors = np.array(record.statistics.standard_errors, dtype=float).ravel()
    margins = critical_value(record, confidence) * errors
    columns = {
        "coefficient": coefficients,
        "standard_error": errors,
        "lower": coefficients - margins,
        "upper": coefficients + margins,
    }
    if record.task.ratio:
        meaningful = np.array([False, *_stands_alone(record.formula)]) & ~np.isnan(errors)
        with np.errstate(over="ignore"):
            ratios = np.exp([coefficients, columns["lower"], columns["upper"]])
        columns.update(
            zip(record.task.effect_names, np.where(meaningful, ratios, np.nan), strict=True)
        )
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


def readable(table: pd.DataFrame, confidence: float = 0.95) -> pd.DataFrame:
    """Give a table of coefficients the digits and headings that it has wherever people read it."""
    cells = table.map("{:,.5g}".format)
    for estimate in (table.filter(["coefficient", "lower", "upper"]), table.filter(like="ratio")):
        cells[estimate.columns] = [aligned_texts(row, 5) for row in estimate.to_numpy()]
    if "rows" in table:
        cells["rows"] = table["rows"].map("{:,.0f}".format)
    headings = {
        "standard_error": "std. error",
        "lower": f"{100 * confidence:g}% interval: from",
        "upper": "to",
    }
    headings |= {name: "ratio: from" for name in table.columns if name.endswith("ratio_lower")}
    headings |= {name: "ratio: to" for name in table.columns if name.endswith("ratio_upper")}
    headings = {name: headings.get(name, name.replace("_", " ")) for name in table.columns}
    cells = cells.mask(table.isna(), "-").rename(columns=headings)
    return cells.rename_axis([None] * table.index.nlevels)


def information_criteria(deviance: float, parameters: int, rows: float) -> str:
    """State Akaike's and Schwarz's criteria."""
    return f"AIC {deviance + 2 * parameters:.2f}, BIC {deviance + math.log(rows) * parameters:.2f}"


def _in_reading_order(record: Record, table: pd.DataFrame) -> pd.DataFrame:
    """Order a table of coefficients like the printed formula. Its ratios give way to effects."""
    order = np.array([-1, *term_order(record)]) + 1
    table = table.iloc[[start + i for start in range(0, len(table), len(order)) for i in order]]
    if record.task.ratio and (record.changes is not None or not record.formula.terms):
        table = table.drop(columns=[name for name in table if name.startswith(record.task.ratio)])
    return table if record.profile else table.drop(columns="rows")


def _effects_text(record: Record, confidence: float) -> str:
    """Print the effects in the training rows, beside the stability of each column."""
    task = record.task
    if not record.formula.terms:
        return ""
    if record.changes is None:
        return "Effects\nThe model was stored without them. effects(X) gives them for any rows."
    names, parts = task.effect_names, []
    for label in task.scored_labels:
        table = effects(record, None, label, confidence)
        shown = pd.DataFrame(map(pair_text, table["start"], table["end"]), columns=["from", "to"])
        if label is not None:
            shown.insert(0, "class", value_text(str(label)))
        texts = [aligned_texts(row, 3) for row in table[names].to_numpy()]
        shown[names[0].replace("_", " ")] = [effect for effect, _, _ in texts]
        shown[f"{100 * confidence:g}% interval"] = [
            "-" if lower == "-" else f"{lower} to {upper}" for _, lower, upper in texts
        ]
        if record.resampling:
            shares = record.resampling.stability_of(list(table["column"]))
            shown["stability"] = [f"{share:.0%}" for share in shares]
        parts.append(shown.set_axis([quoted(column) for column in table["column"]]))
    legend = (
        "A number moves from its lower to its upper quartile, or further if those are equal, and a "
        "level is set against the commonest. The other columns stay as they are."
    )
    numbers = [change.column for change in record.changes if isinstance(change.end, float)]
    if any(numbers.count(name) > 1 and numbers_of(record.formula, name) for name in numbers):
        legend += " A number that acts mostly in a tail has a further row for that range."
    acting = {change.column for change in record.changes if any(change.terms)}
    if idle := [column for column in record.formula.columns if column not in acting]:
        legend += (
            f" Only other values of {', '.join(map(quoted, idle))} change the score; the formula "
            "shows which."
        )
    if record.resampling:
        legend += " Stability is the share of the resampled searches that use the column."
    return f"Effects\n{pd.concat(parts).to_string(col_space=8)}\n{_paragraphs([legend])}"


def _paragraphs(texts: Sequence[str]) -> str:
    """Wrap each text to the page's width."""
    return "\n".join(textwrap.fill(text, WIDTH) for text in texts)


def _bullets(heading: str, notes: Sequence[str]) -> str:
    """List some notes under a heading, or give nothing if there are none."""
    return f"{heading}\n{bullets(notes)}" if notes else ""
