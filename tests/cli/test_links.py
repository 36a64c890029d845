"""The options for links and functions."""

import re

import deap_logpoly as lp

from ..tasks.test_links import rows


def test_fit_takes_a_link_and_functions(command):
    X, y = rows("inverse")
    X.assign(v=y).to_csv("t.csv", index=False)
    fit = ["fit", "t.csv", "--target=v", "--no-cv", "--max-terms=3", "--folds=0"]
    assert re.match(r"v = 1/\(0\.(1|099)\d* \+ 0\.(2|199)\d*/a\)\n", command(*fit)[1])
    assert command(*fit, "--link=log", "--functions", "exp", "tanh,cos")[0] == 0
    assert lp.load("logpoly-out/model.json").link == "log"
    assert "not 'sine'" in command(*fit, "--functions=sine")[2]
