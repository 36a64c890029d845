import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.inspection import partial_dependence

import deap_logpoly as lp
from deap_logpoly import plots

from .evidence.cases import fitted, table
from .tables import individual, loans, model_with


@pytest.fixture
def ax():
    figure = Figure()
    yield figure.subplots()
    figure.draw_without_rendering()


def test_front(ax, loan_classifier):
    front = loan_classifier.front_
    assert plots.plot_front(front, *loans(seed=1), chosen=front[1], ax=ax) is ax
    assert ax.lines[0].get_xydata().tolist() == [
        [model.n_terms, model.training_auc] for model in front
    ]


def test_roc_labels_stay_text(ax):
    plots.plot_roc({r"_$\bad{$": lp.ROCCurve.from_scores([0, 0, 1, 1], [1, 2, 2, 3])}, ax=ax)
    assert ax.get_legend().texts[0].get_text() == r"_\$\bad{\$ (AUC 0.875)"


def test_calibration(ax):
    plots.plot_calibration([1, 0, 0, 0] * 10 + [1] * 40, {"model": [0.2] * 40 + [0.9] * 40}, ax=ax)
    assert np.allclose(ax.lines[1].get_xydata(), [[0.2, 0.25], [0.9, 1]])


def test_effects_are_scikit_learns_partial_dependence(ax, loan_classifier):
    X = loans(rows=100)[0].astype({"Age": float})
    ages, effects = plots.plot_effect(loan_classifier.model_, X, "Age", ax=ax).lines[0].get_data()
    good = partial_dependence(loan_classifier, X, ["Age"], custom_values={"Age": ages})["average"][
        0
    ]
    assert effects == pytest.approx(1 - good)


def test_history(ax, loan_classifier):
    plots.plot_history(loan_classifier.logbook_, "fits", ax=ax)
    assert list(ax.lines[0].get_ydata()) == loan_classifier.logbook_.select("fits")


def test_tree(ax, paper_toolbox):
    plots.plot_tree(individual(paper_toolbox, "PLUS(c, j)"), paper_toolbox.names, ax=ax)
    assert {text.get_text(): text.get_position() for text in ax.texts} == {
        "+": (1.5, 0),
        "x3": (1, -1),
        "x10": (2, -1),
    }


@pytest.mark.parametrize("kind", ["multiclass", "regression"])
def test_effects_and_fronts_of_the_other_tasks(ax, kind):
    search, (X, y) = fitted(kind), table(kind, rows=100, seed=1)
    lines = plots.plot_effect(search.model_, X, "Age", ax=ax).lines
    ages = {"Age": lines[0].get_xdata()}
    expected = partial_dependence(search, X.astype({"Age": float}), ["Age"], custom_values=ages)
    assert np.array([line.get_ydata() for line in lines]) == pytest.approx(expected["average"])
    ax.clear()
    held_out = plots.plot_front([search.model_], X, y, ax=ax).lines[1].get_ydata()
    assert held_out == pytest.approx([lp.validate(search.model_, X, y).metrics["value"].iloc[0]])


def test_an_interaction_has_parallel_lines_unless_a_term_joins_the_columns(ax):
    X, y = loans()
    model = model_with(X, y, [("Age", "Records"), "Home=rent"])
    for second, joined in {"Home": False, "Records": True}.items():
        ax.clear()
        one, other = plots.plot_interaction(model, X, "Age", second, ax=ax).lines
        assert (np.ptp(one.get_ydata() - other.get_ydata()) > 1e-9) == joined
    with pytest.raises(ValueError, match="does not use the column 'Noise'"):
        plots.plot_interaction(model, X, "Age", "Noise", ax=ax)


@pytest.mark.parametrize("kind", ["binary", "multiclass", "regression"])
def test_an_explanation_steps_from_the_baseline_to_the_score(ax, kind):
    model, (X, _) = fitted(kind).model_, table(kind)
    label = model.predict(X)[5] if kind == "multiclass" else None
    explained = model.explain(X, label).iloc[5]
    bars = plots.plot_explanation(model, X, 5, ax=ax).patches
    names = [text.get_text().partition(" = ")[0] for text in ax.get_yticklabels()]
    assert [bar.get_width() for bar in bars] == pytest.approx(explained[names].tolist())
    assert bars[0].get_x() == pytest.approx(explained["baseline"])
    assert bars[-1].get_x() + bars[-1].get_width() == pytest.approx(explained.sum())


def test_every_level_is_named(ax):
    X, y = loans()
    X["Sex"] = np.where(X["Noise"] > 0.3, "male", "female")
    model = model_with(X, y, ["Sex=male", "Home=rent"])
    for column, expected in {
        "Sex": {"female", "male"},
        "Home": {"owner", "parents", "rent"},
    }.items():
        ax.clear()
        labels = plots.plot_effect(model, X, column, ax=ax).get_yticklabels()
        assert len(labels) == 2
        assert {name for label in labels for name in label.get_text().split(", ")} == expected


def test_prices_do_not_overprint(ax):
    X, y = loans()
    X["Price"] = 150_000 + 60_000 * X["Noise"]
    ax.figure.set_size_inches(3, 2)
    plots.plot_effect(
        model_with(X, y, ["Price"]), X, "Price", ax=ax
    ).figure.draw_without_rendering()
    first, *others = (label.get_window_extent() for label in ax.get_xticklabels())
    assert first.count_overlaps(others) == 0
    assert "200k" in [label.get_text() for label in ax.get_xticklabels()]
