"""Filling a template, in which users' text stays text."""

import base64
import io
import warnings
from collections.abc import Callable
from typing import Any

import jinja2

from ..model import estimate_text, number_text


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
