import base64
import html
import re

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.metrics import confusion_matrix

import deap_logpoly as lp
from deap_logpoly.expression import IsMissing
from deap_logpoly.report._figures import figures_for

from ..export.models import model_of
from ..tables import model_with, verdict_of
from .cases import fitted, search, table


def drawn(kind, weights):
    model, axes = fitted(kind).model_, Figure().subplots(3)
    sample = lp.validate(model, *table(kind, seed=1), sample_weight=weights).sample
    for draw, ax in zip(figures_for(model, {"ours": sample}).values(), axes, strict=True):
        draw(ax=ax)
    return model, axes


def test_the_decision_curve_is_the_net_benefit():
    (X, y), weights = table("binary", seed=1), np.linspace(0.5, 2, 600)
    model, (*_, ax) = drawn("binary", weights)
    risks = model.predict_proba(X)[:, 1]
    least = ax.lines[0].get_xdata()[30]
    for line, flagged in zip(ax.lines, (risks >= least, True), strict=False):
        gains = flagged * np.where(y == "good", 1, -least / (1 - least))
        assert line.get_ydata()[30] == pytest.approx(np.average(gains, weights=weights))


def test_the_curves_of_a_rare_event_show_its_range_and_mark_the_threshold():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6000, 1))
    y = rng.random(6000) < 0.01 * np.exp(0.8 * X[:, 0])
    model = model_with(X, y, [0]).with_threshold(X, y, sensitivity=0.7)
    found, (roc, _, decision) = lp.validate(model, X, y), Figure().subplots(3)
    draw_roc, _, draw_decision = figures_for(model, {"": found.sample}).values()
    draw_roc(ax=roc), draw_decision(ax=decision)
    rates = found.metrics["value"]
    assert [*roc.lines[-1].get_xydata()[0]] == pytest.approx(
        [1 - rates["specificity"], rates["sensitivity"]]
    )
    assert model.threshold == decision.lines[-1].get_xdata()[0] < decision.get_xlim()[1] < 0.1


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
    counts = confusion_matrix(y, model.predict(X))
    texts = drawn("multiclass", None)[1][-1].texts
    assert [text.get_text() for text in texts] == [str(count) for count in counts[counts > 0]]


def test_the_report_opens_with_the_evidence_and_ranks_the_columns(kind, model):
    (X, y), later = table(kind), lp.validate(model, *table(kind, seed=1))
    page = lp.html_report(fitted(kind).front_, model, X, y, validation=later)
    opening = page[: page.index("<h2>Performance")]
    assert "<b>{:.3f} ({:.3f} to {:.3f})</b>".format(*later.metrics.iloc[0]) in opening
    assert str(model) in html.unescape(opening)

    labels = model.classes if kind == "multiclass" else [None]
    sizes = pd.concat(model.explain(X, label) for label in labels).iloc[:, 1:].abs().mean()
    assert re.findall(r'alt="Effect of (\w+)', page) == sizes.sort_values().index[::-1].tolist()
    effects = page[page.index("<h2>What drives") : page.index("<h2>Coefficients")]
    assert (effects.count('alt="Forest'), "too narrow" in effects) == (len(labels), False)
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


@pytest.fixture(scope="module")
def linear_law():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(200, 6)), columns=list("abcdef"))
    y = X.sum(axis=1) + rng.normal(size=200)
    return search("regression", folds=2, max_terms=2).fit(X, y), X, y


def test_the_page_shows_the_resampling_and_one_verdict_on_a_linear_model(linear_law):
    fit, X, y = linear_law
    (untuned,) = verdict_of(fit.model_)
    page = html.unescape(lp.html_report(fit.front_, fit.model_, X, y))
    assert untuned in page[: page.index("<h2>The formula")]
    assert "against pure noise: p < 0.001." in page[: page.index("<h2>The formula")]
    assert all(f"<td>{fit.stability_[name]:.0%}</td>" in page for name in fit.model_.columns)
    assert all(f"<td>{score:.3f}</td>" in page for score in fit.held_out_["score"][1:3])

    folds = lp.cross_validate_search(search("regression", max_terms=2), X, y, cv=3)
    page = html.unescape(lp.html_report(fit.front_, fit.model_, X, y, validation=folds))
    assert "A linear model wins" in page[: page.index("<h2>The formula")]
    assert untuned not in page


def test_the_front_is_drawn_with_its_held_out_scores(linear_law):
    fit, *_ = linear_law
    terms, scores = lp.plots.plot_front(fit.front_, ax=Figure().subplots()).lines[1].get_data()
    assert list(scores) == fit.held_out_["score"][terms].tolist()


def test_a_column_that_may_count_the_rows_is_on_the_first_screen():
    X, y = table("binary", rows=100)
    X["X"] = np.arange(1, 101)
    model = model_with(X, y, ["X"])
    page = html.unescape(lp.html_report([model], model, X, y))
    assert "'X', which may be a row number" in page[: page.index("<h2>The formula")]


@pytest.mark.slow
def test_an_interaction_is_drawn_for_the_class_that_it_moves(figures):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(400, 2)), columns=["u", "v"])
    y = np.where(X["u"] * X["v"] > rng.logistic(size=400), "c", rng.choice(["a", "b"], 400))
    fit = search("multiclass", required_terms=[("u", "v")], max_terms=1, generations=0).fit(X, y)
    page = lp.html_report(fit.front_, fit.model_, X, y)
    (image,) = re.findall(r'base64,([^"]+)" alt="\w with \w"', page)
    assert "Score of c" in base64.b64decode(image).decode()


def test_a_column_that_counts_only_when_missing_is_drawn_as_two_bars():
    X, _ = table("binary")
    model = model_of([IsMissing("Income", is_text=False)], [(0,)], [[1, 2]], ())
    ax = lp.plots.plot_effect(model, X, "Income", ax=Figure().subplots())
    assert [label.get_text() for label in ax.get_yticklabels()] == ["(any amount)", "(missing)"]
    assert [bar.get_width() for bar in ax.patches] == [1, 3]
