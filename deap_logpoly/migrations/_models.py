"""Model files of versions 1 to 4, whose entries were flat and held ten kinds of variable."""

import math
from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd
from pydantic import FiniteFloat, TypeAdapter

from ..expression import ADD, Expression, IsCode, IsLevel, IsMissing, Number, minus, scaled
from ..factors import Factor, Term, multiplied
from ..functions import FUNCTIONS, LN
from ..functions.hinge import hinges
from ..tables import Schema, checksums, widen

Entry = dict[str, Any]

_TEXTS = TypeAdapter(tuple[str, ...]).validate_python
_NUMBER = TypeAdapter(FiniteFloat).validate_python
_STATISTICS = """
    rows counts deviance measures ridge standard_errors searched dispersion correlations term_sizes
    freedom strengths spread recalibrated groups events errors shrunk
"""


def _from_version_1(entries: list[Entry], _: None) -> list[Entry]:
    """Version 1 was nested, and knew two classes only."""
    flat = []
    for old in entries:
        entry = old | old["formula"] | old["formula"]["schema"] | old["statistics"]
        del entry["formula"], entry["schema"], entry["statistics"]
        for variable in entry["variables"]:
            if variable["kind"] == "level":
                known = entry["levels"].get(variable["column"], ())
                (variable["spellings"],) = widen([_TEXTS(variable["spellings"])], known)
        classes, events = entry["classes"], entry.pop("events")
        changed = {
            "task": "binary",
            "target": classes["name"],
            "classes": (classes["other"], classes["event"]),
            "coefficients": [[entry.pop("intercept"), *entry["coefficients"]]],
            "standard_errors": [entry["standard_errors"]],
            "counts": (entry["rows"] - events, events),
            "measures": {"auc": entry.pop("auc")},
        }
        flat.append(entry | changed | {"missing": (), "cautions": (), "monotone": {}})
    return flat


def _only_added_to(entries: list[Entry], _: None) -> list[Entry]:
    """A release could save an older model again, so the last step fills what any entry lacks."""
    return entries


def _from_version_4(entries: list[Entry], _: None) -> list[Entry]:
    return [_nested(entry) for entry in entries]


def _nested(entry: Entry) -> Entry:
    def taken(*names: str) -> Entry:
        return {name: entry.pop(name) for name in names if name in entry}

    variables = entry.pop("variables")
    factors = dict(enumerate(map(_factor, variables)))
    if {index for term in entry["terms"] for index in term} != factors.keys():
        raise ValueError("the terms must use the variables, and nothing else")
    if {len(row) for row in entry["coefficients"]} != {1 + len(entry["terms"])}:
        raise ValueError("there must be one coefficient for each term")
    terms = [multiplied(factors[index] for index in term) for term in entry.pop("terms")]
    filled = {one["column"] for one in variables if one.get("source", one).get("filled", True)}
    _fill_in(entry, terms, filled)
    if resampling := entry.get("resampling"):
        del resampling["shrunk_losses"]
        decided = ("chosen_terms", "has_signal", "p_value", "best_guess")
        entry["decision"] = {name: resampling.pop(name) for name in decided if name in resampling}
    entry["candidates"] = entry["columns"]
    formula = {
        "schema": taken(*(one.name for one in fields(Schema))),
        "terms": TypeAdapter(list[Term]).dump_python(terms),
    }
    statistics = taken(*_STATISTICS.split()) | {"out_of_range": entry.pop("wild", ())}
    task = {"kind": entry["task"], "name": entry.pop("target"), "labels": entry.pop("classes")}
    levels = {name: checksums(known) for name, known in entry["levels"].items()}
    formula |= taken("coefficients", "digits")
    return entry | {"task": task, "formula": formula, "statistics": statistics, "levels": levels}


def _fill_in(entry: Entry, terms: list[Term], filled: set[str]) -> None:
    """Give an entry stand-ins for the parts that it was stored without, and list those."""
    factors, count, lacks = [factor for term in terms for factor in term], len(terms), []
    if entry.get("profile") is None:
        columns = {
            name: {"typical": _reference(name, factors, entry), "clipped": None, "singletons": None}
            | {"missing": None if name in filled else 0.0}
            for name in dict.fromkeys(factor.column for factor in factors)
        }
        size = math.ceil(entry["rows"])
        entry["profile"] = {"columns": columns, "term_rows": [None] * count, "sample_size": size}
        lacks += ["shares of the training rows"] * bool(terms)
        lacks += ["typical row"] * any(factor.is_text for factor in factors)
    profiles = entry["profile"]["columns"]
    if any(isinstance(f.cell, Number) and not profiles[f.column].get("limits") for f in factors):
        lacks.append("training ranges")
    if entry.get("changes") is None:
        entry["changes"] = []
        lacks += ["effects in the training rows"] * bool(terms)
    if not (entry["classes"] or entry.get("errors")):
        lacks.append("residuals")
    if entry.get("correlations") is None:
        entry["correlations"] = [[None] * (count * (count + 1) // 2)] * len(entry["coefficients"])
    if not entry.get("term_sizes"):
        sizes = (math.prod(factor.largest for factor in term) for term in [(), *terms])
        entry["term_sizes"] = [size if size < math.inf else None for size in sizes]
    entry["strengths"] = entry.get("strengths") or _greatest_z_values(entry, terms)
    freedom = None if entry["classes"] else entry["rows"] - count - 1
    entry["freedom"] = [entry["groups"] - 1 if entry.get("groups") else freedom] * (1 + count)
    was_searched = entry["searched"] or entry.get("recalibrated")
    lacks += ["allowance for the search"] * bool(terms and was_searched)
    lacks += ["risk intervals"] * (len(entry["classes"] or ()) == 2)
    for column in profiles.values():
        _add_tails(column)
    entry["lacks"] = lacks


def _add_tails(column: Entry) -> None:
    """Let the two tails and the middle of a column stand in for its deciles."""
    if column.get("usual_range") and (present := 1 - column["missing"]):
        (low, high), below, above = column["usual_range"], column["below"], column["above"]
        edges = low - 1e-6 * abs(low) - 1e-300, high + 1e-6 * abs(high) + 1e-300
        shares = np.array([below, present - below - above, above]) / present
        column["deciles"] = {"edges": edges, "shares": shares.tolist()}


def _reference(column: str, factors: list[Factor], entry: Entry) -> float | str | None:
    """Give a number its fill, and a text column the first known level that has no term."""
    own = [factor for factor in factors if factor.column == column]
    if own[0].is_text and len(known := pd.Categorical(entry["levels"].get(column, ()))):
        return known[np.argmin(sum(factor.values(known) for factor in own))]
    return next((factor.cell.fill for factor in own if isinstance(factor.cell, Number)), None)


def _greatest_z_values(entry: Entry, terms: list[Term]) -> dict[str, float]:
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = np.abs(entry["coefficients"]) / np.array(entry["standard_errors"], dtype=float)
    pairs = zip(np.nan_to_num(ratios).max(axis=0)[1:].tolist(), terms, strict=True)
    return {one.column: z for z, term in sorted(pairs, key=lambda pair: pair[0]) for one in term}


def _factor(variable: Entry) -> Factor:
    return Factor(_expression(variable), variable.get("exponent", 1.0))


def _expression(old: Entry) -> Expression:
    column, source = old["column"], old.get("source", {})
    match old["kind"]:
        case "numeric":
            value: Expression = _number(old)
            if old["log_scale"] is not None:
                value = scaled(value, old["log_scale"])
                value = FUNCTIONS["asinh"](value) if old.get("signed") else LN(ADD(1.0, value))
            return scaled(minus(value, _NUMBER(old["center"])), _NUMBER(old["scale"]))
        case "level" | "rank":
            spellings, is_ordered = _TEXTS(old["spellings"]), old["kind"] == "rank"
            return IsLevel(
                column, old["level"], spellings, old.get("if_missing", False), is_ordered
            )
        case "missing":
            return IsMissing(column, old["text"])
        case "code":
            return IsCode(column, old["code"])
        case "contrast":
            return minus(_expression(source), old["center"])
        case "bend":
            return hinges(_number(source), old["knot"])[not old["above"]].expression
        case "step":
            return FUNCTIONS[old["relation"]](_number(source), old["threshold"])
        case "logarithm":
            return LN(_number(source))
        case "power":
            return _expression(source)
    raise ValueError(f"there is no kind of variable {old['kind']!r}")


def _number(old: Entry) -> Number:
    low = -math.inf if old["low"] is None else old["low"]
    high = math.inf if old["high"] is None else old["high"]
    return Number(old["column"], old["fill"], low, high, tuple(old.get("codes", ())), old["binary"])


MODEL_MIGRATIONS = (_from_version_1, _only_added_to, _only_added_to, _from_version_4)
