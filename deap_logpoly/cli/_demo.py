"""Find a short formula for a table of breast tumours, and judge it on rows that it never saw."""

import argparse
from dataclasses import replace

from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split

from ..analysis import analyse
from ..estimators import LogisticPolynomialClassifier
from ..tasks import choose_task
from ._output import INTERRUPTED, tell

_MAX_TERMS = 5


def run(arguments: argparse.Namespace) -> int:
    table = load_breast_cancer(as_frame=True)
    X = table.data.filter(regex="^mean ")
    X = X.rename(columns=lambda name: name.removeprefix("mean ").replace(" ", "_"))
    y = table.target.map(dict(enumerate(table.target_names.tolist()))).rename("tumour")
    X, X_test, y, y_test = train_test_split(
        X, y, test_size=0.3, stratify=y, random_state=arguments.seed
    )
    print(
        f"Wisconsin breast cancer data, from scikit-learn: {X.shape[1]} measures of a tumour's "
        f"cell nuclei.\nThe search sees {len(X)} tumours, and {len(X_test)} are kept for a test.\n"
    )
    search = LogisticPolynomialClassifier(
        max_terms=_MAX_TERMS, progress=not arguments.quiet, random_state=arguments.seed
    )
    task = choose_task(y)
    test = replace(task.rows(X_test, y_test), name="the test rows")
    found = analyse(search, task.rows(X, y), test=test, seed=arguments.seed)
    print(found.screen())
    tell(*found.notices)
    return INTERRUPTED if found.interrupted else 0
