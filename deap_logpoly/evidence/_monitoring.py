"""Watching a model on new rows whose outcomes are not known yet."""

import html
from dataclasses import dataclass

import pandas as pd

from ..factors import read_cells
from ..model import Model, Record, bullets, messages, range_notices, record_of
from ..training import Rows
from ._measures import ScoredRows
from ._shift import shift, shift_table


@dataclass(frozen=True, eq=False, repr=False)
class Monitoring:
    """How some rows differ from those that a model was trained on.

    Attributes
    ----------
    shift : DataFrame
        For each column of the model, and for its ``score``, the population ``stability_index``.
        A column also has the shares of cells that are ``missing``, ``clipped`` or of an ``unseen``
        level, and the first two ``_in_training``. What the model does not know is NaN.
    cautions, notes : list of str
        What casts doubt on the figures or on the model, and how the figures were made.
    """

    shift: pd.DataFrame
    cautions: list[str]
    notes: list[str]
    model: Model
    name: str
    sample: ScoredRows

    def summary(self) -> str:
        """Describe the whole result as text, with what matters most first."""
        opening = [f"On {self.name}: {self._size_text()}.", bullets(self.cautions)]
        parts = ["\n".join(filter(None, opening))]
        for title, table in self.tables().items():
            lines = table.to_string(line_width=100).splitlines()
            parts.append("\n".join([title, *(line.rstrip() for line in lines)]))
        return "\n\n".join(filter(None, [*parts, bullets(self.notes)]))

    def tables(self) -> dict[str, pd.DataFrame]:
        """Write the tables for reading, by title."""
        return {title: table.rename_axis(None) for title, table in shift_table(self.shift).items()}

    def _size_text(self) -> str:
        return f"{self.sample.cases():,} rows, without outcomes"

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        return f'<pre class="tex2jax_ignore mathjax_ignore">{html.escape(self.summary())}</pre>'


def monitor(model: Model, rows: Rows) -> Monitoring:
    """Compare the inputs and the scores of some rows with those of training."""
    if not len(rows.counted):
        raise ValueError(f"There is no row in {rows.name}.")
    record = record_of(model)
    scores = record.formula.scores(rows.X)
    sample = ScoredRows.of(rows, scores, record.task.predict(scores, record.cutoff))
    table, cautions = input_findings(record, rows, sample)
    notes = [
        "Without outcomes, nothing here shows whether the predictions are still right.",
        *messages(record, "lack"),
        *rows.design_notices(),
    ]
    return Monitoring(table, cautions, notes, model, rows.name, sample)


def input_findings(
    record: Record, rows: Rows, sample: ScoredRows
) -> tuple[pd.DataFrame, list[str]]:
    """Give the table of the shifts, and the cautions about them and about values out of range."""
    table, cautions = shift(record, rows, sample)
    inputs = record.formula.inputs(rows.X)
    cells = read_cells(record.formula.factors, inputs)
    return table, [*cautions, *range_notices(record, cells, inputs.index)]
