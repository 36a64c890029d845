"""Score a table, and print CSV with the probabilities, if any, and the prediction."""

import argparse
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from typing import Any

from ._model_argument import add_model_arguments, load_model
from ._output import tell
from ._table_arguments import add_table_arguments

_MAX_REASONS = 100


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    add_table_arguments(parser)
    parser.add_argument(
        "--keep", action="append", default=[], metavar="COLUMN", help="copy a column, such as an ID"
    )
    parser.add_argument(
        "--reasons", type=int, metavar="N", help="name the N columns that raise each score the most"
    )


def run(arguments: argparse.Namespace) -> int:
    from ..model import output_names, predictions, reasons, task_of
    from ..tables.files import TableFile
    from ._csv_rows import csv_rows
    from ._training_table import file_options, number_columns

    model, count = load_model(arguments), arguments.reasons
    if count is not None and not 1 <= count <= _MAX_REASONS:
        raise ValueError(f"--reasons must be from 1 to {_MAX_REASONS}, not {count}.")
    places = [f"reason_{place + 1}" for place in range(count or 0)]
    wanted = [*model.columns, *arguments.keep]
    table = TableFile(arguments.table, wanted, file_options(arguments, model), streamed=True)
    numeric, tally = number_columns(model.variables), _Tally()
    # A fault in the last row must not leave the first million on standard output.
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as spool:
        spool.write(csv_rows([name] for name in [*arguments.keep, *output_names(model), *places]))
        for raw, inputs in table.chunks(numeric):
            kept = [raw[name].astype(object) for name in arguments.keep]
            scored = predictions(model, inputs) | (reasons(model, inputs, count) if count else {})
            spool.write(csv_rows([*kept, *(_spread(v, inputs, raw) for v in scored.values())]))
            tally.unscored += len(raw) - len(inputs)
            tally.add(inputs[numeric], model.unseen_levels(inputs))
        spool.seek(0)
        shutil.copyfileobj(spool, sys.stdout)
    for notice in (*table.notices, *tally.notices()):
        tell(notice)
    event = f" The probability is that of {model.event}." if len(task_of(model).labels) == 2 else ""
    tell(f"Scored {tally.rows:,} rows.{event}")
    return 0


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

    def __init__(self) -> None:
        self.rows = self.unscored = 0
        self._filled: Counter[str] = Counter()
        self._unseen: Counter[str] = Counter()
        self._examples: dict[str, str] = {}

    def add(self, numbers: Any, unseen: dict[str, dict[str, int]]) -> None:
        self.rows += len(numbers)
        self._filled += Counter(numbers.isna().sum().to_dict())
        for name, counts in unseen.items():
            self._unseen[name] += sum(counts.values())
            self._examples.setdefault(name, next(iter(counts))[:80])

    def notices(self) -> Iterator[str]:
        if self.unscored:
            yield f"Skipped rows that got a line without a score: {self.unscored:,}."
        for name, count in self._filled.items():
            yield f"Column {name!r}: missing cells were filled: {count:,}."
        for name, count in self._unseen.items():
            example = self._examples[name]
            yield f"Column {name!r}: cells with an unseen level, such as {example!r}: {count:,}."
