"""Estimating a model's terms, or an edit of them, on other rows."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from ..export import term_names
from ..formula import Formula
from ..glm import TermColumns
from ..variables import Outcomes, Rank, check_order, read_cells, variable_values
from ._changes import Changes
from ._editing import edit, factors_of, learn_plainly
from ._estimation import Estimation, Specification, group_shares
from ._profile import Profiler, counted_cells
from ._record import Record, Statistics


def refit(
    record: Record, X: Any, y: Any, sample_weight: Any, drop: Any, add: Any, groups: Any
) -> Record:
    """Edit the terms as asked, and estimate their coefficients without a penalty."""
    schema = record.formula.schema
    given, rows = new_rows(record, X, y, sample_weight, groups, "the rows for the refit")
    shares = None if groups is None else group_shares(rows, np.arange(len(rows.y)))
    if groups is not None and shares is None:
        raise ValueError("All of these rows are in one group, so no standard error can be given.")
    factors, dropped, added, levels = edit(record, X, given, drop, add)
    used = dict.fromkeys(variable for term in factors for variable in term)
    variables = list(dict.fromkeys([*(v for v in record.formula.variables if v in used), *used]))
    terms = [tuple(sorted(map(variables.index, term))) for term in factors]
    columns = list(dict.fromkeys(variable.column for variable in variables))
    inputs = schema.select(X, columns) if columns else record.formula.inputs(X)
    values = variable_values(variables, inputs)[:, given.counted]
    design = TermColumns(values, rows.weights).design(terms)
    specification = Specification(schema, variables, terms, record.monotone)
    _check_rank(design.matrix, specification)

    new = Estimation(record.task, rows, groups=shares).fit(specification, design)
    step = f"Refitted on {new.statistics.rows:,.10g} rows"
    if dropped:
        step += f"; dropped {', '.join(dropped)}"
    if added:
        step += f"; added {', '.join(term_names(new.formula)[-len(added) :])}"
    required = [factors_of(record.formula)[place] for place in record.required_terms]
    changes: dict[str, Any] = {
        "levels": {name: levels[name] for name in columns if name in levels},
        "required_terms": tuple(map(factors.index, required)),
    }
    if dropped or added or record.edited:
        # The held-out figures, the size and the cautions were those of other terms.
        leaks = learn_plainly(record, X, given, columns, {}).leaks if columns else ()
        changes |= {"edited": True, "resampling": None, "size": len(terms)}
        changes["cautions"] = (*leaks, *new.cautions)
    changes["criterion"] = (
        new.fit.deviance + math.log(new.statistics.rows) * new.fit.coefficients.size
    )
    return on_new_rows(record, X, given, new.formula, new.statistics, f"{step}.", **changes)


def new_rows(
    record: Record, X: Any, y: Any, sample_weight: Any, groups: Any, name: str
) -> tuple[Outcomes, Outcomes]:
    """Give the outcomes of all rows, and of those that count, which must not all be alike."""
    given = record.task.outcomes(y, sample_weight, len(record.formula.inputs(X)), groups)
    rows = given[given.counted].rescaled()
    record.task.check_variety(rows.y, name)
    _check_orders(record, X, given.counted)
    return given, rows


def on_new_rows(
    record: Record,
    X: Any,
    given: Outcomes,
    formula: Formula,
    statistics: Statistics,
    step: str,
    **fields: Any,
) -> Record:
    """Give a record new coefficients, the aggregates of their rows, and a `step` of history."""
    cells, rows = counted_cells(formula, X, given), given[given.counted].rescaled()
    if record.cutoff != Record.cutoff:
        step += " The threshold returned to one half."
    return replace(
        record,
        formula=formula,
        statistics=statistics,
        profile=Profiler(cells, rows, record.task).profile(formula),
        changes=Changes(cells, record.task.observations(rows)).of(formula),
        cutoff=Record.cutoff,
        cutoff_reason=Record.cutoff_reason,
        history=(*record.history, step),
        **fields,
    )


def _check_orders(record: Record, X: Any, counted: np.ndarray) -> None:
    """Raise `ValueError` for a level that its order lacks, which would pass for the lowest."""
    ranks = [variable for variable in record.formula.variables if isinstance(variable, Rank)]
    for name, cells in read_cells(ranks, record.formula.inputs(X)).items():
        if name in record.orders:
            check_order(name, record.orders[name], cells[counted])


def _check_rank(matrix: np.ndarray, specification: Specification) -> None:
    """Raise `ValueError`, naming the first term that adds nothing to those before it."""
    if np.linalg.matrix_rank(matrix) == len(matrix):
        return
    count = next(n for n in range(1, len(matrix) + 1) if np.linalg.matrix_rank(matrix[:n]) < n)
    names = term_names(specification.formula(np.zeros((1, len(matrix))), digits=1))
    raise ValueError(
        f"These rows cannot tell the terms apart: there are too few, or {names[count - 2]} is "
        "constant in them or follows from the other terms."
    )
