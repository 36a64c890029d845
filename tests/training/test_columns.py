import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import get_scorer

import deap_logpoly as lp
from deap_logpoly.expression import without_centre
from deap_logpoly.tables import fold
from deap_logpoly.tasks import choose_task

from ..tables import PLAIN, kind_of, loans, model_with


def front(X, y, **keywords):
    toolbox = lp.make_toolbox(X, y, lp.Settings(generations=2, max_terms=6), **keywords)
    return lp.evolve(toolbox, random_state=0).front


@pytest.mark.parametrize(
    ("column", "notice"),
    [
        (lambda X: 7, "is constant"),
        (lambda X: np.nan, "is empty"),
        (lambda X: X["Age"], "is a duplicate of 'Age'"),
        (lambda X: X["Home"].str.upper(), "is a duplicate of 'Home'"),
        (lambda X: [f"C-{i}x" for i in X.index], "looks like an identifier or free text"),
        (lambda X: pd.to_datetime(X["Age"], unit="D"), "holds dates"),
        *[
            (
                lambda X, style=style: pd.to_datetime(X["Age"], unit="D").dt.strftime(style),
                "holds dates",
            )
            for style in (
                "%Y-%m-%d",
                "%d.%m.%Y",
                "%m/%d/%y",
                "%d %b %Y",
                "%B %d, %Y",
                "%Y-%m-%dT%H:%M",
                "%d%b%Y",
                "%d%b%Y:%H:%M:%S",
                "%A, %B %d, %Y",
                "%a %b %d %H:%M:%S %Y",
                "%a, %d %b %Y %H:%M:%S GMT",
                "%Y-%b-%d",
                "%Y%m%dT%H%M%S",
                "%B %dth, %Y",
            )
        ],
    ],
)
def test_useless_columns_are_reported_and_not_used(column, notice):
    X, y = loans()
    models = front(X.assign(Extra=column(X)), y)
    assert f"Column 'Extra' {notice}" in models[0].summary()
    assert not any("Extra" in model.columns for model in models)


def test_row_order_storage_types_and_letter_case_change_nothing():
    X, y = loans()
    other = X.convert_dtypes().astype({"Age": str}).sample(frac=1, random_state=0)
    other.loc[::7, "Home"] = other["Home"].str.upper() + " "
    assert front(other, y[other.index]) == front(X, y)


def test_weights_equal_repeated_rows():
    X, y = loans()
    weights = np.random.default_rng(0).integers(0, 4, len(y))
    repeated = X.index.repeat(weights)
    weighted, copied = front(X, y, sample_weight=weights), front(X.loc[repeated], y[repeated])
    for a, b in zip(weighted, copied, strict=True):
        assert a.to_text() == b.to_text()
        assert a.coefficient_table().equals(b.coefficient_table())
    assert "weighted" in weighted[0].notices[0]


def test_rare_and_unseen_levels_switch_no_indicator_on():
    X, y = loans()
    X.loc[:2, "Home"] = "boat"
    model = model_with(X, y, ["Home=rent", "Home=owner"])
    rows = pd.DataFrame({"Home": ["parents", "boat", "castle", " RENT"]})
    intercept, rent = model.coefficient_table()["coefficient"][["intercept", "[Home = rent]"]]
    assert model.decision_function(rows) == pytest.approx([intercept] * 3 + [intercept + rent])
    assert "under 5 rows, which get no term: 1 of 4." in " ".join(model.notices)


def test_transforms_come_from_the_training_rows_and_can_be_turned_off():
    X, y = loans()
    X["Income"] = X["Income"].where(X["Income"].isna(), np.exp(X["Noise"] + (y == "bad")))
    (learnt,) = model_with(X, y, ["Income"]).variables
    tails = X.groupby(y)["Income"].quantile([0.025, 0.975])
    assert learnt.cell.fill == pytest.approx(X["Income"].median(), rel=0.01)
    assert (learnt.cell.low, learnt.cell.high) == pytest.approx((tails.min(), tails.max()), rel=0.3)
    (unlogged,), (unclipped,), (uncentred,) = (
        model_with(X, y, ["Income"], **{step: False}).variables
        for step in ("log", "clip", "center")
    )
    assert not learnt.is_linear
    assert unlogged.is_linear
    assert unclipped.cell.high == np.inf
    assert without_centre(uncentred.expression)[1] == 0
    assert model_with(X, y, ["Income"], **PLAIN).terms == ["Income"]


def test_clipping_spares_a_rare_class_in_the_tail():
    x = np.linspace(0, 1, 2000)
    assert model_with(x[:, None], x > 0.99, [0]).training_auc > 0.999


def test_missingness_can_be_a_term(loan_classifier):
    assert "[Income is missing]" in loan_classifier.model_.terms


def test_rows_without_a_class_are_reported():
    X, y = loans()
    models = front(X, y.mask(y.index < 9))
    assert "left out: 9 of 600" in models[0].notices[0]
    assert [str(model) for model in models] == [str(model) for model in front(X[9:], y[9:])]


def test_the_event_is_the_last_label_unless_it_is_named():
    X, y = loans()
    default, named = model_with(X, y, ["Age"]), model_with(X, y, ["Age"], positive="BAD")
    assert (default.event, named.event) == ("Status = good", "Status = bad")
    assert named.decision_function(X) == pytest.approx(-default.decision_function(X))
    with pytest.raises(ValueError, match="'worse' is not one of the classes"):
        lp.make_toolbox(X, y, positive="worse")


def test_columns_are_matched_by_name():
    X, y = loans()
    model = model_with(X, y, ["Age", "Income"])
    expected = model.decision_function(X).tolist()
    for rows in (X.iloc[:, ::-1], X[["Income", "Age"]].rename(columns=str.upper), X.to_numpy()):
        assert model.decision_function(rows).tolist() == expected
    with pytest.raises(ValueError, match="no column 'Income'"):
        model.predict(X.drop(columns="Income"))
    with pytest.raises(ValueError, match="trained on 5"):
        model.predict(X[["Age", "Income"]].to_numpy())


def towns(count, rows, columns=1):
    rng = np.random.default_rng(0)
    names = np.array([f"town {i % count}" for i in range(rows)])
    return pd.DataFrame({f"c{i}": rng.permutation(names) for i in range(columns)})


@pytest.mark.parametrize(
    ("table", "refusal"),
    [
        (lambda: np.ones((2, 20_001)), "limit is 20,000"),
        (lambda: towns(5001, 20_000).assign(x=range(20_000)).iloc[:, ::-1], "has 5,001 levels"),
        (lambda: towns(4900, 24_500, columns=9), "has 44,100 numbers and levels"),
    ],
)
@pytest.mark.slow
def test_a_table_past_a_limit_is_refused_before_any_column_is_learnt(monkeypatch, table, refusal):
    monkeypatch.delattr("deap_logpoly.terminals.Column")
    X = table()
    with pytest.raises(ValueError, match=refusal):
        lp.make_toolbox(X, np.arange(len(X)) % 2)


def test_the_work_on_the_spellings_is_linear_in_the_levels(monkeypatch):
    calls = []
    monkeypatch.setattr("deap_logpoly.tables._cells.fold", lambda t: calls.append(t) or fold(t))
    counts = []
    for levels in (50, 200):
        calls.clear()
        lp.make_toolbox(towns(levels, 1200), np.arange(1200) % 2)
        counts.append(len(calls))
    assert 0 < counts[1] <= 4 * counts[0]


@pytest.mark.parametrize("share", [0.2, 0.8])
def test_a_missing_boolean_counts_as_the_commoner_level_alone(share):
    flags = pd.Series(np.arange(100) < 100 * share, dtype=object).mask(np.arange(100) % 10 == 0)
    X = pd.DataFrame({"flag": flags, "x": np.sqrt(np.arange(100))})
    data = lp.make_toolbox(X, np.arange(100) % 2, lp.Settings(bends=True)).problem.data
    levels = [
        v.cell for v in map(data.terminals.__getitem__, data.offered) if kind_of(v) == "level"
    ]
    assert {v.level: v.if_missing for v in levels} == {"True": share > 0.5, "False": share < 0.5}


def test_a_required_column_is_not_taken_for_an_identifier():
    X, y = loans()
    assert model_with(X.assign(No=X["Age"].rank(method="first")), y, ["No"]).columns == ("No",)


def test_numbers_can_be_column_names():
    X, y = loans()
    X = X[["Age", "Noise"]].set_axis([2019, 2020], axis="columns")
    model = model_with(X, y, ["2019"])
    assert model.columns == ("2019",)
    assert (model.decision_function(X[[2020, 2019]]) == model.decision_function(X)).all()


@pytest.mark.parametrize("common", [("Yes", "no"), ("yes", "No"), ("YES", "no")])
def test_letter_case_never_changes_the_event(common):
    X, y = loans()
    y = y.map(dict(zip(("bad", "good"), common, strict=True)))
    for labels in (y, y.mask(y.index < 9, y.str.swapcase())):
        assert model_with(X, labels, ["Age"]).event == f"Status = {common[0]}"


def test_the_classifiers_classes_stay_in_scikit_learns_order():
    X, y = loans()
    y = y.map({"bad": "Yes", "good": "no"})
    classifier = lp.LogisticPolynomialClassifier(generations=0, max_terms=3).fit(X, y)
    assert (classifier.classes_.tolist(), classifier.model_.classes) == (
        ["Yes", "no"],
        ("no", "Yes"),
    )
    assert get_scorer("roc_auc")(classifier, X, y) == pytest.approx(classifier.model_.training_auc)


def test_a_boolean_target_is_known_in_any_spelling():
    X, y = loans()
    model = model_with(X, (y == "bad").map({True: "t", False: "f"}), ["Income"])
    for labels in (y == "bad", (y == "bad").astype(int)):
        assert model.roc(X, labels).auc == pytest.approx(model.training_auc)


def test_a_target_that_is_named_like_a_key_is_refused():
    y = pd.Series(np.arange(100) ** 2)
    assert choose_task(y.rename("Area")).kind == "regression"
    with pytest.raises(ValueError, match="identifier"):
        choose_task(y.rename("customer_id"))
