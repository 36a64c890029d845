"""Filling the report's template."""

import base64
import io
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import jinja2
import numpy as np

from .. import plots
from ..evidence import Validation
from ..roc import ROCCurve
from ..tables import as_frame
from ..tasks import LogisticPolynomial
from ..variables import Target
from ._front_table import front_table

_MODELS = {"polynomial": "This search", "logistic": "Logistic regression"}
_SENSITIVITIES = (0.5, 0.8, 0.9, 0.95)


def html_report(
    front: Sequence[LogisticPolynomial],
    model: LogisticPolynomial,
    X: Any,
    y: Any,
    *,
    validation: Validation | None = None,
    refit: LogisticPolynomial | None = None,
    notices: Sequence[str] = (),
) -> str:
    """Write a page that a reviewer can read in two minutes. It loads nothing and runs no script.

    Parameters
    ----------
    X, y
        The training rows.
    validation
        From `cross_validate_search`. Without it the curves are those of the training rows.
    refit
        The model refitted on untouched rows, for its valid intervals.
    notices
        More lines for the data notices.
    """
    X = as_frame(X)
    if validation is None:
        events = Target(None, model.classes).encode(y)
        known = ~np.isnan(events)
        events, probabilities = events[known], {"This model": model.predict_proba(X)[known, 1]}
    else:
        events = validation.predictions["event"].to_numpy()
        probabilities = {label: validation.predictions[name] for name, label in _MODELS.items()}
    curves = {name: ROCCurve.from_scores(events, values) for name, values in probabilities.items()}
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["number"] = lambda value: "" if np.isnan(value) else f"{value:.4g}"
    return environment.get_template("report.html.jinja").render(
        model=model,
        refit=refit,
        validation=validation,
        labels=_MODELS,
        front=front_table(front, model),
        leaders=_leaders(front, model, X, y),
        notices=[*notices, *model.notices],
        roc=_image(lambda ax: plots.plot_roc(curves, ax=ax)),
        calibration=_image(lambda ax: plots.plot_calibration(events, probabilities, ax=ax)),
        front_plot=_image(lambda ax: plots.plot_front(front, chosen=model, ax=ax)),
        effects={column: _effect_image(model, X, column) for column in model.columns},
    )


def _leaders(
    front: Sequence[LogisticPolynomial], model: LogisticPolynomial, X: Any, y: Any
) -> list[tuple[float, float, int, float]]:
    """List sensitivities, the model's specificity, and the best member's terms and specificity."""
    curves = [member.roc(X, y) for member in (model, *front)]
    rows = []
    for sensitivity in _SENSITIVITIES:
        own, *others = (curve.specificity_at(sensitivity) for curve in curves)
        rows.append((sensitivity, own, front[others.index(max(others))].n_terms, max(others)))
    return rows


def _effect_image(model: LogisticPolynomial, X: Any, column: str) -> str:
    return _image(lambda ax: plots.plot_effect(model, X, column, ax=ax), size=(3.2, 2.3))


def _image(draw: Callable[[Any], object], size: tuple[float, float] = (4.8, 3.6)) -> str:
    """Draw an SVG as a data URL. As an image it can run nothing, whatever text it holds."""
    import matplotlib.figure

    buffer = io.BytesIO()
    # The browser sets the text, so it does not matter that Matplotlib's font lacks a script.
    style: Any = {"svg.fonttype": "none", "svg.hashsalt": "report", "font.size": 9}
    with matplotlib.rc_context(style), warnings.catch_warnings(action="ignore"):
        figure = matplotlib.figure.Figure(figsize=size, layout="constrained")
        draw(figure.subplots())
        figure.savefig(buffer, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(buffer.getvalue()).decode()
