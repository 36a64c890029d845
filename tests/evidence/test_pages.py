import html
import re

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.metrics import confusion_matrix

import deap_logpoly as lp
from deap_logpoly.report._figures import figures_for

from ..tables import model_with
from .cases import fitted, table


def drawn(kind, weights):
    model, axes = fitted(kind).model_, Figure().subplots(3)
    sample = lp.validate(model, *table(kind, seed=1), sample_weight=weights).sample
    for draw, ax in zip(figures_for(model.task, {"ours": sample}).values(), axes, strict=True):
        draw(ax=ax)
    return model, axes


def test_the_decision_curve_is_the_net_benefit():
    (X, y), weights = table("binary", seed=1), np.linspace(0.5, 2, 600)
    model, (*_, ax) = drawn("binary", weights)
    risks = model.predict_proba(X)[:, 1]
    for line, flagged in zip(ax.lines, (risks >= 0.3, True), strict=False):
        gains = flagged * np.where(y == "good", 1, -0.3 / 0.7)
        assert np.interp(0.3, *line.get_data()) == pytest.approx(np.average(gains, weights=weights))


def test_calibration_is_drawn_by_tenths():
    (X, y), (model, (_, ax, _)) = table("binary", seed=1), drawn("binary", None)
    rows = pd.DataFrame({"risk": model.predict_proba(X)[:, 1], "event": y == "good"})
    expected = rows.groupby(pd.qcut(rows["risk"], 10), observed=True).mean().to_numpy()
    assert ax.lines[0].get_xydata() == pytest.approx(expected, abs=0.03)
    assert len(ax.collections[0].get_segments()) == 10


def test_the_confusion_matrix():
    (X, y), weights = table("multiclass", seed=1), np.linspace(0.5, 2, 600)
    model, (*_, ax) = drawn("multiclass", weights)
    expected = confusion_matrix(y, model.predict(X), sample_weight=weights, normalize="true")
    assert np.asarray(ax.images[0].get_array()) == pytest.approx(100 * expected)


def test_the_report_opens_with_the_evidence_and_ranks_the_columns(kind, model):
    (X, y), later = table(kind), lp.validate(model, *table(kind, seed=1))
    page = lp.html_report(fitted(kind).front_, model, X, y, validation=later)
    opening = page[: page.index("<h2>Performance")]
    assert "<b>{:.3f} ({:.3f} to {:.3f})</b>".format(*later.metrics.iloc[0]) in opening
    assert str(model) in html.unescape(opening)

    labels = model.classes if kind == "multiclass" else [None]
    sizes = pd.concat(model.explain(X, label) for label in labels).iloc[:, 1:].abs().mean()
    assert re.findall(r'alt="Effect of (\w+)', page) == sizes.sort_values().index[::-1].tolist()
    headings = ("std. error", "95% interval: from")
    assert all(f"<th>{name}</th>" in page and name in model.summary() for name in headings)


def test_a_leak_and_too_few_events_are_on_the_first_screen():
    X, y = table("binary", rows=40)
    X["Written off"] = y == "bad"
    model = model_with(X, y, ["Written off", "Age", "Income"])
    page = lp.html_report([model], model, X, y)
    opening = page[: page.index("<h2>The formula")]
    assert all(part in opening for part in ("Not cross-validated", "Too few", "Written off"))


def test_evidence_about_another_model_is_refused():
    front, rows = fitted("binary").front_, table("binary")
    with pytest.raises(ValueError, match="another model"):
        lp.html_report(front, front[0], *rows, validation=lp.validate(front[-1], *rows))
    with pytest.raises(TypeError, match="cross_validate_search"):
        lp.html_report(front, front[0], *rows, validation=0.8)
