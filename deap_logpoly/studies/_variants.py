"""Checking and describing the variants of a study, before any run."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from deap import base

from ..evolution import identity_of, new_population, plan_for
from ..running import borrowed_generators, seed_generation
from ._findings import AUC, R2, Findings, Scale, performance_of
from ._trial import StudyPlan, Variant


def examine(
    variants: Mapping[str, Variant], table: tuple[Any, Any], design: StudyPlan
) -> dict[str, tuple[dict[str, str], Scale]]:
    """Make each variant's toolbox for a table, and give its identity and what will score it."""
    X, _, y, _ = _first_split(design, *table)
    identities, scales, predictions = {}, {}, {}
    for name, variant in variants.items():
        with borrowed_generators():
            seed_generation(0, -1)
            toolbox = variant(X, y)
            try:
                plan = plan_for(toolbox)
            except (TypeError, ValueError) as problem:
                raise type(problem)(f"The variant {name!r} cannot run. {problem}") from None
            identities[name] = identity_of(toolbox, plan) | {"loop": plan.name}
            if hasattr(toolbox, "task"):
                scales[name] = Scale(toolbox.task.measure, toolbox.task.chance)
            elif hasattr(toolbox, "predict"):
                predictions[name] = _one_prediction(toolbox, X)
        if not (design.measures or Findings(toolbox, AUC, X, y).can_measure):
            warnings.warn(
                f"Only the effort of the variant {name!r} can be measured. Register "
                "predict(individual, X) in its toolbox, or pass measures.",
                stacklevel=3,
            )
    # Toolboxes that do not know their task follow one that does, and so get the same splits.
    usual = next(iter(scales.values()), None) or _scale_for(y, list(predictions.values()))
    for prediction in predictions.values():
        performance_of(prediction, y, usual)  # A wrong shape should fail now.
    return {name: (identity, scales.get(name, usual)) for name, identity in identities.items()}


def _first_split(design: StudyPlan, X: Any, y: Any) -> list[Any]:
    """Split a table before any toolbox has said whether its target holds classes."""
    try:
        return design.split(X, y, seed=0, stratified=True)
    except ValueError:
        return design.split(X, y, seed=0, stratified=False)


def _one_prediction(toolbox: base.Toolbox, X: Any) -> Any:
    individual = new_population(toolbox, 1)[0]
    return toolbox.predict(individual, X)


def _scale_for(y: Any, predictions: list[Any]) -> Scale:
    """Take a target for classes if it has two values or text, or is predicted in columns."""
    target = pd.Series(np.ravel(y)).infer_objects()
    in_columns = any(np.squeeze(prediction).ndim == 2 for prediction in predictions)
    is_number = pd.api.types.is_numeric_dtype(target) and target.nunique() > 2
    return R2 if is_number and not in_columns else AUC
