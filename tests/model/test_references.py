"""A level or a missing cell has one reference and one ratio, and a shrunk fit has no AIC."""

from dataclasses import replace

import numpy as np
import pytest

from deap_logpoly.model import record_of

from ..tables import changed, loans, model_with

X, y = loans()
COMMONEST, SECOND, *_ = X["Home"].value_counts().index


def test_a_level_has_the_same_ratio_in_the_effects_and_the_coefficients():
    model = model_with(X, y, [f"Home={COMMONEST}"])
    (effect,) = model.effects().to_dict("records")
    coefficient = model.coefficient_table().iloc[1]
    assert (effect["start"], effect["end"]) == (SECOND, COMMONEST)
    for name in ("odds_ratio", "odds_ratio_lower", "odds_ratio_upper"):
        assert effect[name] == pytest.approx(coefficient[name])


def test_effects_that_were_stored_against_another_level_leave_no_second_ratio():
    model = model_with(X, y, [f"Home={COMMONEST}"])
    (change,) = record_of(model).changes
    earlier = replace(change, start=change.end, end=change.start, terms=(-1.0,))
    assert changed(model, changes=(earlier,)).coefficient_table()["odds_ratio"].isna().all()


def test_a_missing_indicator_has_an_effect_beside_its_columns_other_terms():
    model = model_with(X, y, ["Age"]).refit(X, y, add=["ln(Income)", "[Income is missing]"])
    coefficient = model.coefficient_table().loc["[Income is missing]"]
    for effects in (model.effects(), model.effects(X)):
        (row,) = effects[effects["end"].isna()].to_dict("records")
        assert row["column"] == "Income"
        assert row["odds_ratio"] == pytest.approx(np.exp(coefficient["coefficient"]))
        assert row["odds_ratio"] == pytest.approx(coefficient["odds_ratio"])


def test_only_an_unshrunk_fit_has_information_criteria(loan_classifier):
    shrunk = loan_classifier.model_
    for model in (shrunk, shrunk.recalibrate(X, y), model_with(X, y, ["Age"], ridge=1)):
        assert "AIC" not in model.summary() + model._repr_html_()
    assert "AIC" in shrunk.refit(X, y).summary()
