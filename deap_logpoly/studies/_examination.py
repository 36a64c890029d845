"""Checking and describing the tables and variants of a study, before any run."""

import hashlib
import warnings
from collections.abc import Mapping
from itertools import count
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

from ..running import (
    borrowed_generators,
    describe_operators,
    describe_parameters,
    identity_of,
    new_population,
    plan_for,
    seed_generation,
)
from ..tables import as_frame, find_column
from ._findings import Findings, performance_of
from ._trial import Design, Table, is_estimator

_SET_BY_THE_STUDY = ("random_state", "max_fits", "n_jobs", "progress")


def read_table(name: str, parts: Any) -> Table:
    """Check ``(X, y)`` or ``(X, y, true_columns)``. A column is a name or a position."""
    if not (isinstance(parts, tuple | list) and len(parts) in (2, 3)):
        raise TypeError(
            f"The table {name!r} must be (X, y) or (X, y, true_columns), or a function of the "
            "seed that returns one of these."
        )
    if len(parts) == 2:
        return Table(parts[0], parts[1], None)
    X, y, given = parts
    names = list(as_frame(X).columns)
    true = [names[c] if isinstance(c, Integral) else find_column(c, names) for c in given]
    return Table(X, y, frozenset(true))


def describe_table(table: Table) -> dict[str, str]:
    """Fingerprint all of the rows. A toolbox knows only those that it was trained on."""
    texts = [
        pd.DataFrame(p).to_csv(index=False, header=False, lineterminator="\n") for p in table[:2]
    ]
    identity = {"cells": hashlib.sha256("".join(texts).encode()).hexdigest()}
    if table.true_columns is not None:
        identity["true columns"] = str(sorted(table.true_columns))
    return identity


def examine(
    variants: Mapping[str, Any], table: Table, design: Design
) -> dict[str, tuple[dict[str, str], str]]:
    """Give each variant's identity on a table, and the measure that will judge its models."""
    try:  # No variant has said yet whether the target holds classes.
        X, _, y, _ = design.split(table, seed=0, stratified=True)
    except ValueError:
        X, _, y, _ = design.split(table, seed=0, stratified=False)
    identities, measures, predictions = {}, {}, []
    for name, variant in variants.items():
        if is_estimator(variant):
            parameters = describe_parameters(variant.get_params(), but=_SET_BY_THE_STUDY)
            identities[name] = {"class": type(variant).__name__} | parameters
            measures[name] = "auc" if is_classifier(variant) else "r2"
            continue
        with borrowed_generators():
            seed_generation(0, -1)
            toolbox = variant(X, y)
            try:
                plan = plan_for(toolbox)
            except (TypeError, ValueError) as problem:
                raise type(problem)(f"The variant {name!r} cannot run. {problem}") from None
            identities[name] = identity_of(toolbox, plan) | {"loop": plan.name}
            identities[name] |= describe_operators({"evaluate": toolbox.evaluate})
            if hasattr(toolbox, "task"):
                measures[name] = toolbox.task.measure
            elif hasattr(toolbox, "predict"):
                predictions.append(toolbox.predict(new_population(toolbox, 1)[0], X))
        if not (design.measures or Findings(toolbox, (X, y), "auc", count()).can_measure):
            warnings.warn(
                f"Only the effort of the variant {name!r} can be measured. Register "
                "predict(individual, X) in its toolbox, or pass measures.",
                stacklevel=3,
            )
    # Toolboxes that do not know their task follow one that does, and so get the same splits.
    usual = next(iter(measures.values()), None) or _measure_for(y, predictions)
    for prediction in predictions:
        performance_of(prediction, y, usual)  # A wrong shape should fail now.
    return {name: (identity, measures.get(name, usual)) for name, identity in identities.items()}


def _measure_for(y: Any, predictions: list[Any]) -> str:
    """Take a target for classes if it has two values or text, or is predicted in columns."""
    target = pd.Series(np.ravel(y)).infer_objects()
    in_columns = any(np.squeeze(prediction).ndim == 2 for prediction in predictions)
    is_number = pd.api.types.is_numeric_dtype(target) and target.nunique() > 2
    return "r2" if is_number and not in_columns else "auc"
