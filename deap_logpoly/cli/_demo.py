"""Evolve a front of classifiers on the embedded Ionosphere table."""

import argparse

from ._output import INTERRUPTED, front_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=int, default=0, help="for the split and the search (0)")
    parser.add_argument("--quiet", action="store_true", help="show no progress bar")


def run(arguments: argparse.Namespace) -> int:
    from sklearn.model_selection import train_test_split

    from ..datasets import load_ionosphere
    from ..estimators import LogisticPolynomialClassifier
    from ..report import front_table

    X, y = load_ionosphere()
    X, X_test, y, y_test = train_test_split(
        X.iloc[:, :10], y, train_size=200, stratify=y, random_state=arguments.seed
    )
    print(f"Ionosphere, first ten inputs: {len(X)} training rows and {len(X_test)} test rows.\n")
    classifier = LogisticPolynomialClassifier(
        progress=not arguments.quiet, random_state=arguments.seed
    ).fit(X, y)
    table = front_table(classifier.front_, classifier.model_)
    table.insert(3, "test_auc", [model.roc(X_test, y_test).auc for model in classifier.front_])
    print(front_text(table))
    print(f"\nChosen without the test rows:\n\n{classifier.model_}")
    return INTERRUPTED if classifier.stop_reason_ == "interrupted" else 0
