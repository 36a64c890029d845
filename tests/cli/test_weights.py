"""Every command takes the large whole weights of one table for the same thing."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import deap_logpoly as lp
from deap_logpoly.model import record_of

TABLE = ("t.csv", "--target=y", "--weights=n")
FIT = ("fit", *TABLE, "--require=a", "--max-terms=1", "--generations=0", "--folds=0", "--no-cv")
COUNTS, SURVEY = "copies of its row", "those of a survey"


def aggregated():
    rows = pd.DataFrame(product(range(4), range(8), range(8), [0, 1]), columns=[*"abcy"])
    risk = expit(rows["a"] - 1.5)
    return rows.assign(
        n=np.random.default_rng(0).poisson(200 * np.where(rows["y"], risk, 1 - risk))
    )


def survey():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"a": np.arange(40) % 20, "b": rng.random(40), "c": rng.random(40)})
    return rows.assign(y=rng.integers(0, 2, 40), n=rng.integers(500, 900, 40))


def rows_behind(path):
    return record_of(lp.load(path)).statistics.rows


@pytest.mark.parametrize(("make", "meaning"), [(aggregated, COUNTS), (survey, SURVEY)])
def test_columns_that_the_model_does_not_use_still_tell_what_weights_mean(command, make, meaning):
    rows = make()
    rows.to_csv("t.csv", index=False)
    cases = pytest.approx(rows["n"].sum() if meaning == COUNTS else len(rows))
    out = command(*FIT, "--ignore=b", "--ignore=c", "--test=t.csv", "--out=out")[1]
    assert rows_behind("out/model.json") == cases
    assert meaning in " ".join(out.rpartition("On t.csv")[2].split())

    rows.rename(columns={"b": "B"}).to_csv("t.csv", index=False)
    for options in ([], ["--by=a"], ["--by=y"]):
        out = command("validate", "out/model.json", *TABLE, *options, "--out=new")[1]
        assert meaning in " ".join(out.split())
    for options in ([], ["--recalibrate"], ["--add=b"], ["--add=c"]):
        code, _, err = command("refit", "out/model.json", *TABLE, *options, "--out=new.json")
        assert code == 0, err
        assert rows_behind("new.json") == cases

    rows.drop(columns=["b", "c"]).to_csv("t.csv", index=False)
    assert command("validate", "out/model.json", *TABLE, "--out=new")[0] == 0


def test_a_share_of_an_aggregated_table_still_holds_counts(command):
    aggregated().to_csv("t.csv", index=False)
    out = command(*FIT, "--refit-share=0.7", "--out=out")[1]
    assert rows_behind("out/model.json") > 10_000
    assert COUNTS in " ".join(out.rpartition("On the held-out rows")[2].split())
