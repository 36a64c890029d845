"""Score a table, and print CSV with the probabilities, if any, and the prediction."""

import argparse
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from typing import Any

from ._model_argument import add_model_arguments, load_model
from ._output import tell, tell_about_reference
from ._table_arguments import add_table_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    add_table_arguments(parser)
    parser.add_argument(
        "--keep", action="append", default=[], metavar="COLUMN", help="copy a column, such as an ID"
    )
    parser.add_argument(
        "--reasons", type=int, metavar="N", help="name the N columns that raise each score the most"
    )
    parser.add_argument(
        "--details",
        action="store_true",
        help="give each reason's value, the typical value and the contribution",
    )


def run(arguments: argparse.Namespace) -> int:
    from ..tables.files import TableFile
    from ._csv_rows import csv_rows
    from ._training_table import file_options, number_columns

    if arguments.details and arguments.reasons is None:
        raise ValueError("--details needs --reasons.")
    model = load_model(arguments)
    headings = [*arguments.keep, *model.output_names, *_reason_headings(model, arguments)]
    wanted = [*model.columns, *arguments.keep]
    table = TableFile(arguments.table, wanted, file_options(arguments, model), streamed=True)
    tally = _Tally(model)
    # A fault in the last row must not leave the first million on standard output.
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as spool:
        spool.write(csv_rows([name] for name in headings))
        for raw, inputs in table.chunks(number_columns(model.variables)):
            kept = [raw[name].astype(object) for name in arguments.keep]
            reasons = _reasons(model, inputs, arguments)
            scored = model.outputs(inputs) | reasons
            spool.write(csv_rows([*kept, *(_spread(v, inputs, raw) for v in scored.values())]))
            tally.unscored += len(raw) - len(inputs)
            tally.add(inputs, [] if arguments.details else list(reasons.values()))
        spool.seek(0)
        shutil.copyfileobj(spool, sys.stdout)
    for notice in (*table.notices, *tally.notices()):
        tell(notice)
    if arguments.reasons:
        tell_about_reference(model)
    event = f" The probability is that of {model.event}." if model.task.has_event else ""
    tell(f"Scored {tally.rows:,} rows.{event}")
    return 0


def _reasons(model: Any, rows: Any, arguments: argparse.Namespace) -> dict[str, Any]:
    if arguments.reasons is None:
        return {}
    table = model.explain(rows, reasons=arguments.reasons, details=arguments.details)
    return {name: column.to_numpy(dtype=object) for name, column in table.items()}


def _reason_headings(model: Any, arguments: argparse.Namespace) -> list[str]:
    """Explain one row of missing cells, which also checks the number of reasons."""
    import pandas as pd

    return list(_reasons(model, pd.DataFrame(None, [0], model.columns), arguments))


def _spread(values: Any, scored_rows: Any, all_rows: Any) -> Any:
    """Put each value beside its row, with an empty cell for a row that holds no data."""
    import pandas as pd

    if len(scored_rows) == len(all_rows):
        return values
    # As objects, whole numbers and booleans keep their spelling beside an empty cell.
    dtype = float if values.dtype.kind == "f" else object
    return pd.Series(values, scored_rows.index, dtype).reindex(all_rows.index)


class _Tally:
    """Counts the cells that the model had to do without."""

    def __init__(self, model: Any) -> None:
        self.rows = self.unscored = 0
        self._model = model
        self._missing: Counter[str] = Counter()
        self._blamed: Counter[str] = Counter()
        self._unseen: Counter[str] = Counter()
        self._examples: dict[str, str] = {}

    def add(self, rows: Any, reasons: list[Any]) -> None:
        """Count some rows. Each of the `reasons` names a column, or none, for every row."""
        import numpy as np

        from ..tables import read_text

        self.rows += len(rows)
        for name, is_text in {v.column: v.text for v in self._model.variables}.items():
            cells = read_text(rows[name]) if is_text else rows[name]
            missing = np.asarray(cells.isna())
            self._missing[name] += int(missing.sum())
            self._blamed[name] += sum(int((names[missing] == name).sum()) for names in reasons)
        for name, counts in self._model.unseen_levels(rows).items():
            self._unseen[name] += sum(counts.values())
            self._examples.setdefault(name, next(iter(counts))[:80])

    def notices(self) -> Iterator[str]:
        if self.unscored:
            yield f"Skipped rows that got a line without a score: {self.unscored:,}."
        for name, count in self._missing.items():
            if count:
                yield f"Column {name!r}: missing cells {self._treatment(name)}: {count:,}."
            if self._blamed[name]:
                yield (
                    f"Column {name!r}: rows where it is a reason only because its cell is missing: "
                    f"{self._blamed[name]:,}. --details marks them."
                )
        for name, count in self._unseen.items():
            example = self._examples[name]
            yield f"Column {name!r}: cells with an unseen level, such as {example!r}: {count:,}."

    def _treatment(self, column: str) -> str:
        """Say how the missing cells of a column were scored."""
        import pandas as pd

        from ..variables import Missing, variable_values

        variables = [variable for variable in self._model.variables if variable.column == column]
        has_term = any(isinstance(variable, Missing) for variable in variables)
        if not variables[0].text and not (has_term and len(variables) == 1):
            return "were filled"
        if has_term:
            return "were scored by their own term"
        if self._model.profile:
            commonest = self._model.profile.columns[column].typical
            gap, level = variable_values(variables, pd.DataFrame({column: [None, commonest]})).T
            if commonest is not None and (gap == level).all():
                return f"were scored as the commonest level, {commonest!r}"
        if any(variable.values(pd.Categorical([None]))[0] > 0 for variable in variables):
            return "were scored as the commonest level of the search's rows"
        return "were scored as a level without a term"
