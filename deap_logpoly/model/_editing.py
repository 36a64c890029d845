"""Dropping terms from a formula and adding others, as a user names them."""

import difflib
import itertools
from contextlib import suppress
from dataclasses import replace
from numbers import Integral
from typing import Any

from ..export import term_name, term_names
from ..factors import Term, required_sign, split_into_terminals
from ..formula import Formula
from ..tables import Schema, argument, find_column, normalised
from ..terminals import TrainingSet, learn_terminals
from ..terms import Vocabulary, column_name, columns_in, is_arithmetic, read_term
from ..training import Declarations, Rows, Transforms, read_column, read_table
from ._record import Record


def edit(
    record: Record, rows: Rows, drop: Any, add: Any
) -> tuple[Formula, dict[str, Any], list[str]]:
    """Drop some terms, and then add others, whose new factors are learnt from these rows.

    Give a formula that is still to be fitted, the other fields of the record that change, and what
    was done in words.
    """
    record = _with_new_columns(record, rows.X, add)
    old, names = record.formula, term_names(record.formula)
    gone = sorted({place for name in _as_tuple(drop) for place in _named_terms(old, name)})
    if required := [names[place] for place in gone if place in record.required_terms]:
        raise ValueError(
            f"{required[0]} is a required term of this model, so it cannot be dropped."
        )
    kept = [term for place, term in enumerate(old.terms) if place not in gone]
    added, levels = _added_terms(record, rows, kept, _terms(add))
    formula = Formula.unfitted(old.schema, [*kept, *added])
    fields: dict[str, Any] = {
        "levels": {name: levels[name] for name in formula.columns if name in levels},
        "required_terms": tuple(kept.index(old.terms[place]) for place in record.required_terms),
    }
    if gone or added or record.edited:
        # The held-out figures, the size and the cautions were those of other terms.
        leaks = _learn_plainly(record, rows, [*formula.columns], {}).leaks if kept or added else ()
        fields |= {
            "edited": True,
            "decision": None,
            "resampling": None,
            "size": len(formula.terms),
            "cautions": leaks,
        }
    done = {"dropped": [names[i] for i in gone], "added": term_names(formula)[len(kept) :]}
    return formula, fields, [f"{verb} {', '.join(which)}" for verb, which in done.items() if which]


def _with_new_columns(record: Record, X: Any, add: Any) -> Record:
    """Let a model know the columns that added terms name, though its training table lacked them."""
    schema, factors = record.formula.schema, [f for term in _terms(add) for f in term]
    if not (factors and schema.named and (given := Schema.of(X)).named):
        return record
    known = set(map(normalised, schema.columns))
    new = [name for name in given.columns if normalised(name) not in known]
    texts = (factor for factor in factors if isinstance(factor, str))
    named = {name for text in texts for name in columns_in(text, [*schema.columns, *new])}
    schema = replace(schema, columns=(*schema.columns, *(name for name in new if name in named)))
    return replace(record, formula=replace(record.formula, schema=schema))


def _added_terms(
    record: Record, rows: Rows, kept: list[Term], wanted: list[tuple[Any, ...]]
) -> tuple[list[Term], dict[str, tuple[int, ...]]]:
    """Read those of the `wanted` terms that are new. Give them, and each text column's levels."""
    if not wanted:
        return [], record.levels
    formula, known = record.formula, record.formula.schema.columns
    columns = [c for term in wanted for factor in term for c in columns_in(factor, known)]
    data = _learn_plainly(record, rows, list(dict.fromkeys(columns)), record.orders)
    vocabulary = Vocabulary(data, [one for term in kept for one in split_into_terminals(term)])
    # A term's printed name leaves out what the footnotes say, so it stands for that very term.
    printed = dict(zip(map(_unspaced, term_names(formula)), formula.terms, strict=True))
    added: list[Term] = []
    for term in wanted:
        is_exact = any(is_arithmetic(factor, known) for factor in term)
        same = printed.get(_unspaced("*".join(map(str, term)))) if is_exact else None
        for factors in [same] if same else read_term(term, vocabulary):
            _check_term(factors, record)
            if not any(_are_alike(factors, other, is_exact) for other in [*kept, *added]):
                added.append(factors)
    return added, data.levels | record.levels


def learn_candidates(record: Record, rows: Rows) -> TrainingSet | None:
    """Read those of the search's columns that the rows have, and that can be read as inputs."""
    usable, schema = [], record.formula.schema
    for name in record.candidates:
        with suppress(ValueError):
            if read_column(schema.select(rows.X, [name])[name]).cells is not None:
                usable.append(name)
    return _learn_plainly(record, rows, usable, record.orders) if usable else None


def _learn_plainly(
    record: Record, rows: Rows, columns: list[str], orders: dict[str, tuple[str, ...]]
) -> TrainingSet:
    """Learn the untransformed factors of some columns, each read as it was in training."""
    schema = record.formula.schema
    frame = schema.select(rows.X, columns)
    texts = {*record.text_columns, *(one.column for one in record.formula.factors if one.is_text)}
    orders = {
        name: tuple(map(str, dtype.categories))
        for name, dtype in frame.dtypes.items()
        if getattr(dtype, "ordered", False)
    } | orders
    frame = frame.astype({name: "category" for name in columns if name in texts})
    codes: dict[str | None, tuple[float, ...]] = dict(record.special_values.items())
    declarations = Declarations(required=columns, codes=codes, orders=orders)
    table = read_table(frame, schema, rows, declarations)
    plain = Transforms(center=False, clip=False, log=False, alternatives=True)
    return replace(
        learn_terminals(table, plain), transforms=replace(plain, functions=record.functions)
    )


def _terms(add: Any) -> list[tuple[Any, ...]]:
    terms = [_as_tuple(term) for term in _as_tuple(add)]
    if not all(terms):
        raise ValueError(f"Each term of {argument('add')} needs at least one factor.")
    return terms


def _as_tuple(value: Any) -> tuple[Any, ...]:
    return (value,) if isinstance(value, str | Integral) else tuple(() if value is None else value)


def _named_terms(formula: Formula, name: Any) -> list[int]:
    """Find all the terms of a column, or else the one term of that name."""
    names, terms = term_names(formula), formula.terms
    column = column_name(name, formula.schema.columns) if isinstance(name, Integral) else str(name)
    if column not in formula.columns:
        # A column's name drops all of its terms, so "Age^1" stands for its linear term alone.
        for spellings in (names, [f"{text}^1" for text in names]):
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


def _are_alike(first: Term, second: Term, exactly: bool) -> bool:
    """Tell whether two terms have the same factors or, unless `exactly`, the same shapes."""
    if exactly:
        return set(first) == set(second)
    shapes = [
        {(one.shape, one.exponent, one.is_linear) for one in term} for term in (first, second)
    ]
    return shapes[0] == shapes[1]


def _check_term(factors: Term, record: Record) -> None:
    name = term_name(factors)
    for first, second in itertools.combinations(split_into_terminals(factors), 2):
        if first.column == second.column and (first.is_binary or second.is_binary):
            raise ValueError(
                f"The term {name} has no meaning: it squares a column of two values, or joins two "
                "levels of one column."
            )
    if required_sign(factors, record.monotone) is None:
        columns = [*dict.fromkeys(v.column for v in factors if v.column in record.monotone)]
        raise ValueError(
            f"With the term {name}, the model could not be kept monotone in "
            f"{' and '.join(map(repr, columns))}. Each other factor must never be negative, as "
            "max(x, 0) is."
        )
