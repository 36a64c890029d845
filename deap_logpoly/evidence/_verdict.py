"""What a reader must hear before anything else about a fit."""

from collections.abc import Sequence
from dataclasses import replace

from ..factors import read_cells
from ..model import UNSTABLE, Model, messages, record_of
from ..tables import argument
from ..training import Rows, may_be_row_number
from ._comparison import CrossValidation
from ._validation import Validation

_MOST_NAMED = 5


def verdicts(
    model: Model, folds: CrossValidation | None, validations: Sequence[Validation]
) -> list[str]:
    """Say whether the formula beats the constant, and how it stands against a linear model.

    Only the first comparison judges, and the others give their figures. The search's own took part
    in the choice, so it gives way to any on other rows.
    """
    baselines = [(v.name, v.baseline) for v in validations if v.baseline]
    compared = [
        f"On {name}: {baseline.finding if place else baseline.verdict}"
        for place, (name, baseline) in enumerate(baselines)
    ]
    if folds:
        compared.append(f"In cross-validation: {folds.verdict(judge=not compared)}")
    record = record_of(model)
    is_doubtful = record.decision and record.decision.is_weak
    if record.resampling and model.n_terms and not (compared or is_doubtful):
        # The figures below say how the ridge does, so no sentence needs to.
        without_ridge = replace(record.resampling, beats_linear=None)
        compared += messages(replace(record, resampling=without_ridge), "comparison")
        compared.append(
            f"On the search's own held-out rows: {record.task.measure.upper()} "
            f"{record.resampling.score(model.n_terms):.3f}, against "
            f"{record.resampling.linear_score:.3f} for ridge {record.task.baseline_title}."
        )
    return [*messages(record, "verdict"), *compared]


def model_cautions(model: Model, rows: Rows) -> list[str]:
    """Add to a model's own cautions those about the columns that it chose."""
    record = record_of(model)
    cautions = list(messages(record, "caution"))
    for name, cells in read_cells(model.variables, record.formula.inputs(rows.X)).items():
        if cells.dtype == float and may_be_row_number(cells):
            cautions.append(
                f"The formula uses column {name!r}, which may be a row number. If it is one, "
                f"leave it out with {argument('forbidden_inputs')}."
            )
    if record.resampling and record.decision and record.decision.has_signal:
        shares = record.resampling.stability_of(model.columns)
        if unstable := [repr(name) for name in shares.index[shares < UNSTABLE]]:
            more = f" and {len(unstable) - _MOST_NAMED} more" if unstable[_MOST_NAMED:] else ""
            cautions.append(
                f"Under {UNSTABLE:.0%} of the resampled searches use "
                f"{', '.join(unstable[:_MOST_NAMED])}{more}. Other rows may give other columns."
            )
    return cautions
