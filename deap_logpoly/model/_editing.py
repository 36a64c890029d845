"""Dropping terms from a formula and adding others, as a user names them."""

import difflib
import itertools
from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..export import quoted, term_name, term_names, variable_name
from ..formula import Formula
from ..polynomial import powers
from ..tables import Schema, argument, find_column, fold, normalised
from ..variables import (
    Declarations,
    Level,
    Numeric,
    Outcomes,
    Rank,
    TrainingSet,
    Transforms,
    Variable,
    learn_variables,
    read_table,
    required_sign,
)
from ._record import Record

Factors = tuple[Variable, ...]


class Edit(NamedTuple):
    """A formula's terms after an edit, the names of those that went and came, and new levels."""

    terms: list[Factors]
    dropped: list[str]
    added: list[Factors]
    levels: dict[str, tuple[str, ...]]


def factors_of(formula: Formula) -> list[Factors]:
    """List each term's variables."""
    return [tuple(formula.variables[index] for index in term) for term in formula.terms]


def edit(record: Record, X: Any, rows: Outcomes, drop: Any, add: Any) -> Edit:
    """Drop some terms, and then add others, whose new variables are learnt from these rows."""
    formula, names = record.formula, term_names(record.formula)
    gone = sorted({place for name in _as_tuple(drop) for place in _named_terms(formula, name)})
    if required := [names[place] for place in gone if place in record.required_terms]:
        raise ValueError(
            f"{required[0]} is a required term of this model, so it cannot be dropped."
        )
    terms = [term for place, term in enumerate(factors_of(formula)) if place not in gone]
    kept, levels = [v for term in terms for v in term], dict(record.levels)
    added: list[Factors] = []
    wanted = [_as_tuple(term) for term in _as_tuple(add)]
    if not all(wanted):
        raise ValueError(f"Each term of {argument('add')} needs at least one factor.")
    if wanted:
        columns = [column_of(factor, formula.schema) for term in wanted for factor in term]
        data = learn_plainly(record, X, rows, list(dict.fromkeys(columns)), record.orders)
        levels = data.levels | levels
        for term in wanted:
            for factors in itertools.product(*(_variables(factor, kept, data) for factor in term)):
                _check_term(factors, record)
                if _shapes(factors) not in map(_shapes, [*terms, *added]):
                    added.append(factors)
    return Edit([*terms, *added], [names[place] for place in gone], added, levels)


def column_of(factor: Any, schema: Schema) -> str:
    """Find the column of a factor: a position, a name, ``"Home=rent"`` or ``"stage>=II"``."""
    if isinstance(factor, Integral):
        if not 0 <= int(factor) < len(schema.columns):
            raise ValueError(
                f"There is no column at position {factor}; X has {len(schema.columns)} columns."
            )
        return schema.columns[int(factor)]
    text = str(factor)
    prefixes = [name for name in schema.columns if text.startswith((f"{name}=", f"{name}>="))]
    if prefixes and text not in schema.columns:
        return max(prefixes, key=len)
    try:
        return find_column(text, schema.columns)
    except ValueError as error:
        if not set(text) & set("*^[(<>"):
            raise
        raise ValueError(
            f"{error} A term is a list of factors, and each factor is a column or a level, such "
            "as 'Home=rent' or 'stage>=II'."
        ) from None


def learn_plainly(
    record: Record, X: Any, rows: Outcomes, columns: list[str], orders: dict[str, tuple[str, ...]]
) -> TrainingSet:
    """Learn the untransformed variables of some columns, each read as it was in training."""
    schema = record.formula.schema
    frame = schema.select(X, columns)
    texts = {*record.text_columns, *(v.column for v in record.formula.variables if v.text)}
    orders = {
        name: tuple(map(str, dtype.categories))
        for name, dtype in frame.dtypes.items()
        if getattr(dtype, "ordered", False)
    } | orders
    frame = frame.astype({name: "category" for name in columns if name in texts})
    codes: dict[str | None, tuple[float, ...]] = dict(record.special_values.items())
    declarations = Declarations(required=columns, codes=codes, orders=orders)
    table = read_table(frame, schema, record.task, rows, declarations)
    return learn_variables(table, Transforms(center=False, clip=False, log=False))


def _as_tuple(value: Any) -> tuple[Any, ...]:
    return (value,) if isinstance(value, str | Integral) else tuple(() if value is None else value)


def _named_terms(formula: Formula, name: Any) -> list[int]:
    """Find all the terms of a column, or else the one term of that name."""
    names, terms = term_names(formula), factors_of(formula)
    column = column_of(name, formula.schema) if isinstance(name, Integral) else str(name)
    if column not in formula.columns:
        primed = [_primed_name(variable) for variable in formula.variables]
        released = [
            "*".join(primed[i] + (f"^{n}" if n > 1 else "") for i, n in powers(term))
            for term in formula.terms
        ]
        # A column's name drops all of its terms, so "Age^1" stands for its straight line alone.
        for spellings in (names, released, [f"{text}^1" for text in names]):
            found = [i for i, text in enumerate(spellings) if _unspaced(text) == _unspaced(column)]
            if len(found) > 1:
                raise ValueError(f"{column!r} could be {' or '.join(names[i] for i in found)}.")
            if found:
                return found
        if normalised(column) not in map(normalised, formula.columns):
            close = difflib.get_close_matches(column, [*formula.columns, *names], n=1)
            hint = f"Its columns are {list(formula.columns)}, and the summary names its terms."
            if close:
                hint = f"The nearest name is {close[0]!r}."
            raise ValueError(f"The model has no term or column {column!r} to drop. {hint}")
        column = find_column(column, formula.columns)
    return [place for place, term in enumerate(terms) if column in (v.column for v in term)]


def _unspaced(name: str) -> str:
    return name.replace(" ", "")


def _primed_name(variable: Variable) -> str:
    """Name a variable as the releases did, which marked a transformed column with a prime."""
    if isinstance(variable, Numeric):
        clipped = variable.low is not None and variable.clipped
        if clipped or (variable.log_scale, variable.center, variable.scale) != (None, 0, 1):
            return f"{quoted(variable.column)}'"
    return variable_name(variable)


def _variables(factor: Any, kept: Sequence[Variable], data: TrainingSet) -> list[Variable]:
    """Find the variables that a factor stands for. One that the formula has keeps its form."""
    column = column_of(factor, data.schema)
    learnt = [data.variables[i] for i in data.offered if data.variables[i].column == column]
    own = [variable for variable in kept if variable.column == column]
    if own and learnt and own[0].text != learnt[0].text:
        raise ValueError(f"The model reads column {column!r} as numbers, but these rows hold text.")
    levels = [variable for variable in learnt if isinstance(variable, Level | Rank)]
    # A missing cell must not count as two levels, if these rows have another commonest one.
    if any(isinstance(variable, Level) and variable.if_missing for variable in own):
        filled = [replace(v, if_missing=False) if isinstance(v, Level) else v for v in levels]
    else:
        filled = levels
    same = {_shape(variable): variable for variable in [*filled, *own]}
    if str(factor).startswith((f"{column}=", f"{column}>=")):
        return [_named_level(str(factor), column, list(same.values()))]
    if numbers := [variable for variable in [*own, *learnt] if isinstance(variable, Numeric)]:
        return [numbers[0]]
    if not levels:
        raise ValueError(f"Column {column!r} is constant in these rows, or has no common level.")
    if len(levels) > 1 and isinstance(levels[0], Level):
        # The commonest level is the one that the others are compared with.
        reference = [v for v in own if isinstance(v, Level) and v.if_missing]
        levels = [level for level in levels if not level.if_missing]
        if reference and len(levels) == len(filled) - 1 and _covers(data, column, filled):
            known = set(map(_shape, own))
            spare = [level for level in levels if _shape(level) not in known][-1:]
            levels = [level for level in levels if level not in spare]
    return [same[_shape(level)] for level in levels]


def _covers(data: TrainingSet, column: str, levels: Sequence[Variable]) -> bool:
    """Tell whether every cell has one of these levels, so that one of them is redundant."""
    cells = data.cells[column]
    return bool(np.any([level.values(cells[~pd.isna(cells)]) for level in levels], axis=0).all())


def _named_level(factor: str, column: str, variables: Sequence[Variable]) -> Variable:
    kind, relation = (Rank, ">=") if factor.startswith(f"{column}>=") else (Level, "=")
    text = fold(factor.removeprefix(column + relation))
    levels = [variable for variable in variables if isinstance(variable, Level | Rank)]
    for level in levels:
        spellings = level.spellings if isinstance(level, Level) else ()
        if isinstance(level, kind) and text in (fold(level.level), *spellings):
            return level
    known = [f"{column}{'>=' if isinstance(v, Rank) else '='}{v.level}" for v in levels]
    raise ValueError(
        f"The level {factor!r} is unknown, rare in these rows, the lowest of an order or the "
        f"commoner one of two. Levels that can be added include {known[:10]}."
    )


def _shape(variable: Variable) -> Any:
    """Tell variables apart, but not by spellings or fills that differ between sets of rows."""
    if isinstance(variable, Level | Rank):
        return variable.column, variable.kind, fold(variable.level)
    return variable.shape if isinstance(variable, Numeric) else variable


def _shapes(factors: Factors) -> list[str]:
    return sorted(repr(_shape(factor)) for factor in factors)


def _check_term(factors: Factors, record: Record) -> None:
    name = term_name(factors)
    for first, second in itertools.combinations(factors, 2):
        if first.column == second.column and (first.idempotent or second.idempotent):
            raise ValueError(
                f"The term {name} has no meaning: it squares a column of two values, or joins two "
                "levels of one column."
            )
    if required_sign(factors, record.monotone) is None:
        columns = [*dict.fromkeys(v.column for v in factors if v.column in record.monotone)]
        raise ValueError(
            f"With the term {name}, the model could not be kept monotone in "
            f"{' and '.join(map(repr, columns))}."
        )
