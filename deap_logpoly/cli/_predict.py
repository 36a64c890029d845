"""Score a table, and print CSV with the probabilities, if any, and the prediction."""

import argparse
import csv
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from typing import Any

from ._model_argument import add_model_arguments, load_model
from ._output import as_text, tell
from ._table_arguments import add_table_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    add_table_arguments(parser)
    parser.add_argument(
        "--keep", action="append", default=[], metavar="COLUMN", help="copy a column, such as an ID"
    )


def run(arguments: argparse.Namespace) -> int:
    from ..model import output_names, predictions, task_of
    from ..tables import read_numbers
    from ._tables import Table

    model = load_model(arguments)
    table = Table(arguments, [*model.columns, *arguments.keep])
    numeric = [*dict.fromkeys(v.column for v in model.variables if not v.text)]
    tally = _Tally()
    # A fault in the last row must not leave the first million on standard output.
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as spool:
        writer = csv.writer(spool, lineterminator="\n")
        writer.writerow(map(as_text, [*arguments.keep, *output_names(model)]))
        for chunk in table.chunks(only_wanted=True):
            kept = [map(as_text, chunk[name].astype(object).fillna("")) for name in arguments.keep]
            inputs = table.with_plain_numbers(chunk, numeric)
            for name in numeric:
                inputs[name] = read_numbers(inputs[name])  # Once, for both predictions.
            scored = [map(as_text, part.tolist()) for part in predictions(model, inputs).values()]
            writer.writerows(zip(*kept, *scored, strict=True))
            tally.add(inputs[numeric], model.unseen_levels(inputs))
        spool.seek(0)
        shutil.copyfileobj(spool, sys.stdout)
    for notice in (*table.notices, *tally.notices()):
        tell(notice)
    event = f" The probability is that of {model.event}." if len(task_of(model).labels) == 2 else ""
    tell(f"Scored {tally.rows:,} rows.{event}")
    return 0


class _Tally:
    """Counts the cells that the model had to do without."""

    def __init__(self) -> None:
        self.rows = 0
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
        for name, count in self._filled.items():
            yield f"Column {name!r}: missing cells were filled: {count:,}."
        for name, count in self._unseen.items():
            example = self._examples[name]
            yield f"Column {name!r}: cells with an unseen level, such as {example!r}: {count:,}."
