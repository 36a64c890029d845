"""Find a short formula for a table of breast tumours, and judge it on rows that it never saw."""

import argparse

from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split

from ..estimators import LogisticPolynomialClassifier
from ..evidence import validate
from ..report import front_table, front_text
from ._output import INTERRUPTED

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
    ).fit(X, y)
    front = front_table(search.front_, search.model_)
    front.insert(3, "test_auc", [member.roc(X_test, y_test).auc for member in search.front_])
    print(f"The best formula of each size\n{front_text(front)}\n")
    print(f"The formula that was chosen, without the test rows\n{search.model_.summary()}\n")
    print(validate(search.model_, X_test, y_test).summary())
    return INTERRUPTED if search.stop_reason_ == "interrupted" else 0
