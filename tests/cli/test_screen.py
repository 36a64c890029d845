"""``fit`` answers in one screen, and ``--verbose`` gives the rest."""

import numpy as np
import pandas as pd
import pytest

import deap_logpoly as lp
from deap_logpoly.model import messages, record_of
from deap_logpoly.report import choice_table, front_table

from ..tables import loans, model_with

FIT = ("fit", "t.csv", "--target=Status", "--generations=1", "--folds=2", "--quiet")


def test_each_thing_is_said_once_and_verbose_adds_the_rest(command, table):
    table.assign(ID=table.index + 500).to_csv("t.csv", index=False)
    _, out, err = command(*FIT, "--max-terms=4")
    model = lp.load("logpoly-out/model.json")
    assert out.startswith(str(model))
    for part in ("In cross-validation", "odds ratio", "'ID' looks like an identifier", "--verbose"):
        assert (out + err).count(part) == 1
    verbose = " ".join(command(*FIT, "--max-terms=4", "--verbose")[1].split())
    for part in ("<- chosen", "Coefficients", "'Income' is missing in"):
        assert (part in out, part in verbose) == (False, True)
    assert all(notice in verbose for notice in messages(record_of(model), "notice", "caution"))
    assert "a missing Age" not in out + verbose


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
def test_twenty_terms_fit_and_what_is_left_out_is_counted(command, task):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 20))).add_prefix("measure_")
    y = X.sum(axis="columns") + 5 * np.sin(X.index)
    y = y if task == "regression" else pd.qcut(y, 2 if task == "binary" else 3, labels=False)
    X.assign(Status=y, **{f"blank_{n}": 1 for n in range(5)}).to_csv("t.csv", index=False)
    required = [f"--require={name}" for name in X]
    _, out, err = command(
        *FIT, *required, "--max-terms=20", "--no-cv", "--no-clip", f"--task={task}"
    )
    assert len((out + err).splitlines()) <= 45
    assert max(map(len, out.splitlines())) <= 100
    assert all(name in out for name in X)
    assert "'blank_0'" in out
    assert "with --verbose: 2." in out


def test_the_front_shows_symbols_and_only_figures_that_explain_the_choice():
    X, y = loans()
    short = model_with(X, y, ["Age"], center=False).refit(X, y)
    long = short.refit(X, y, add=["ln(Income)", "max(Age - 40, 0)*[Home = rent]", "Noise^2"])
    assert front_table([short, long], short)["symbols"].tolist() == [3, 3 + 3 + 5 + 3]
    best, other = sorted([short, long], key=lambda model: model.criterion)
    figures = ["terms", "symbols", "training AUC"]
    assert list(choice_table([short, long], best)) == [*figures, "criterion (least wins)", ""]
    assert list(choice_table([short, long], other)) == [*figures, ""]
