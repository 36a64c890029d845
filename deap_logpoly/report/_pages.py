"""The report on a search, and the page of a validation."""

import base64
import io
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations
from typing import Any

import jinja2
import numpy as np

from .. import plots
from ..evidence import (
    CrossValidation,
    Monitoring,
    ScoredRows,
    Validation,
    measures_for,
    model_cautions,
    verdicts,
)
from ..model import (
    EFFECTS_LEGEND,
    Model,
    estimate_text,
    fit_notes,
    messages,
    number_text,
    record_of,
)
from ..tables import as_frame
from ..tasks import LogisticPolynomial
from . import _tables
from ._figures import Figures, figures_for

_MOST_EFFECTS, _MOST_INTERACTIONS, _MOST_FORESTS = 8, 3, 6


def render(template: str, **content: Any) -> str:
    """Fill one of this package's templates."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": number_text, "estimate": estimate_text, "image": _image}
    return environment.get_template(template).render(**content)


def _image(draw: Callable[..., object], width: float = 4, height: float = 2.9) -> str:
    """Draw an SVG as a data URL. As an image it can run nothing, whatever text it holds."""
    import matplotlib.figure

    buffer = io.BytesIO()
    style: Any = {"svg.fonttype": "none", "svg.hashsalt": "report", "font.size": 9}
    style |= {"axes.spines.top": False, "axes.spines.right": False, "legend.fontsize": 8}
    # The browser sets the text, so it does not matter that Matplotlib's font lacks a script.
    with matplotlib.rc_context(style), warnings.catch_warnings(action="ignore"):
        figure = matplotlib.figure.Figure(figsize=(width, height), layout="constrained")
        draw(ax=figure.subplots())
        figure.savefig(buffer, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(buffer.getvalue()).decode()


def html_report(
    front: Sequence[Model],
    model: Model,
    X: Any,
    y: Any,
    *,
    sample_weight: Any = None,
    validation: CrossValidation | Validation | Sequence[CrossValidation | Validation] | None = None,
    refit: Model | None = None,
    notices: Sequence[str] = (),
) -> str:
    """Write a page that a reviewer can read in two minutes. It loads nothing and runs no script.

    Parameters
    ----------
    front, model
        The models of a search, of any task, and the one that the page is about.
    X, y, sample_weight
        The training rows.
    validation
        A result of `cross_validate_search` or of `validate`, or a list of such results. Without
        any, the curves are those of the training rows.
    refit
        The model refitted on untouched rows.
    notices
        More lines for the data notices.

    Examples
    --------
    >>> X, y = lp.datasets.load_ionosphere()
    >>> search = lp.LogisticPolynomialClassifier(max_terms=1, generations=1, random_state=0)
    >>> search = search.fit(X[:200], y[:200])
    >>> later = lp.validate(search.model_, X[200:], y[200:])
    >>> lp.html_report(search.front_, search.model_, X[:200], y[:200], validation=later)[:15]
    '<!DOCTYPE html>'
    """
    record, (folds, validations) = record_of(model), _sorted_evidence(validation, model)
    rows = record.task.outcomes(as_frame(X), record.task.encode(y), sample_weight)
    if folds:
        samples = {title: folds.samples[name] for name, title in _tables.model_names(folds).items()}
    else:
        samples = {"This model": ScoredRows.scored_by(record, rows)}
    typical = _tables.typical_inputs(rows)
    ranked = _tables.importances(model, typical)
    return render(
        "report.html.jinja",
        **_about(model),
        folds=folds,
        validations=validations,
        refit=refit,
        refit_notes=refit
        and [*messages(record_of(refit), "caution"), *fit_notes(record_of(refit))],
        notes=fit_notes(record),
        tables=_tables,
        verdicts=verdicts(model, folds, validations),
        cautions=model_cautions(model, rows),
        notices=[*notices, *messages(record, "notice")],
        figures=figures_for(model, samples),
        ranked=ranked,
        effects={
            name: partial(plots.plot_effect, model, typical, name)
            for name in ranked.index[:_MOST_EFFECTS]
        },
        legend=EFFECTS_LEGEND,
        # The stored effects are those that the summary prints. Older files have none.
        forests=_forests(model, None if record.changes else typical),
        interactions=_interactions(model, typical, list(ranked.index)),
        front=_tables.choice_table(front, model),
        front_plot=partial(plots.plot_front, front, chosen=model),
    )


def validation_page(validation: Monitoring) -> str:
    """Write one validation as a page, with outcomes or without."""
    name = "validation" if isinstance(validation, Validation) else "monitoring"
    return render(f"{name}.html.jinja", **_about(validation.model), validation=validation)


def _about(model: Model) -> dict[str, Any]:
    task = record_of(model).task
    return {
        "model": model,
        "record": record_of(model),
        "subject": model.event
        if isinstance(model, LogisticPolynomial)
        else task.name or "the target",
        "task": task,
        "measures": measures_for(task),
        "validation_figures": _validation_figures,
    }


def _validation_figures(validation: Validation) -> Figures:
    samples = {"This model": validation.sample}
    if validation.baseline:
        samples[_tables.baseline_name(record_of(validation.model).task)] = (
            validation.baseline.sample
        )
    return figures_for(validation.model, samples)


def _sorted_evidence(given: Any, model: Model) -> tuple[CrossValidation | None, list[Validation]]:
    results = [] if given is None else given
    if not isinstance(results, Sequence):
        results = [given]
    folds = [result for result in results if isinstance(result, CrossValidation)]
    validations = [result for result in results if isinstance(result, Validation)]
    if len(folds[:1] + validations) < len(results):
        raise TypeError(
            "validation takes one result of cross_validate_search, and any of validate."
        )
    if any(validation.model != model for validation in validations):
        raise ValueError("The validation is of another model or threshold than the report.")
    if folds and folds[0].task.labels != record_of(model).task.labels:
        raise ValueError("The cross-validation has other classes or another event than the model.")
    return folds[0] if folds else None, validations


def _forests(model: Model, X: Any) -> list[tuple[Callable[..., object], float]]:
    """List a forest plot of the effects for each of the first scores, with its height in inches."""
    if not model.columns:
        return []
    labels = record_of(model).task.scored_labels[:_MOST_FORESTS]
    height = 0.7 + 0.22 * len(model.effects(X, labels[0]))
    return [(partial(plots.plot_forest, model, X, label=label), height) for label in labels]


def _interactions(model: Model, X: Any, ranked: list[str]) -> Figures:
    """Draw the leading pairs of columns that share a term, with a number along the axis."""
    formula = record_of(model).formula
    figures: Figures = {}
    term_columns = [{factor.column for factor in term} for term in formula.terms]
    texts = {factor.column for factor in formula.factors if factor.is_text}
    sizes = np.abs(formula.coefficients)[:, 1:]
    for pair in combinations(ranked, 2):
        joins = [set(pair) <= columns for columns in term_columns]
        if any(joins) and len(figures) < _MOST_INTERACTIONS:
            # Of three or more classes, some may hardly depend on the joining terms.
            label = record_of(model).task.scored_labels[sizes[:, joins].sum(axis=1).argmax()]
            first, second = sorted(pair, key=texts.__contains__)
            draw = partial(plots.plot_interaction, model, X, first, second, label=label)
            figures[" with ".join(pair)] = draw
    return figures
