import numpy as np
import pytest
from deap import tools
from sklearn.datasets import load_iris
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.estimator_checks import parametrize_with_checks

import deap_logpoly as lp

from ..tables import loans, numeric


def quick(**parameters):
    return lp.LogisticPolynomialClassifier(
        **{"folds": 0, "generations": 2, "max_terms": 5, "random_state": 0} | parameters
    )


@pytest.mark.slow
@parametrize_with_checks([quick(folds=2, generations=0, max_terms=3, population_size=4)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.slow
def test_it_works_inside_scikit_learn():
    search = quick(generations=0)
    assert cross_val_score(search, *loans(), scoring="roc_auc", cv=3).mean() > 0.78
    grid = {"logisticpolynomialclassifier__max_degree": [1, 2]}
    tuned = GridSearchCV(make_pipeline(SimpleImputer(), search), grid, cv=3).fit(*numeric())
    assert list(tuned.best_params_.values()) == [2]
    X, y = load_iris(return_X_y=True)
    assert OneVsRestClassifier(search).fit(X, y).score(X, y) > 0.9


@pytest.mark.slow
def test_the_default_search_beats_logistic_regression_on_the_posts_task():
    X, y = lp.datasets.make_two_class(3500, random_state=0)
    classifier = lp.LogisticPolynomialClassifier(folds=4, random_state=0).fit(X[:500], y[:500])
    lasso = LogisticRegression(C=0.1, l1_ratio=1, solver="liblinear").fit(X[:500], y[:500])
    ours, linear = (model.decision_function(X[500:]) for model in (classifier, lasso))
    assert roc_auc_score(y[500:], ours) > max(0.95, roc_auc_score(y[500:], linear))
    assert classifier.model_.n_terms <= 16
    assert [model.n_terms for model in classifier.front_] == sorted(
        {model.n_terms for model in classifier.front_}
    )


def test_outputs_follow_classes_whichever_is_the_event(loan_classifier):
    X, y = loans()
    assert loan_classifier.classes_.tolist() == ["bad", "good"]
    assert roc_auc_score(y, loan_classifier.decision_function(X)) == pytest.approx(
        loan_classifier.model_.training_auc
    )
    assert (
        loan_classifier.classes_[loan_classifier.predict_proba(X).argmax(axis=1)]
        == loan_classifier.predict(X)
    ).all()


def test_prediction_needs_only_the_columns_in_use():
    X, y = loans()
    classifier = quick(max_terms=2).fit(X, y)
    assert (classifier.predict(X[list(classifier.model_.columns)]) == classifier.predict(X)).all()


def test_weights_reach_the_fit_and_the_curve():
    X, y = numeric()
    weights = np.random.default_rng(0).uniform(0.5, 3, len(y))
    classifier = quick().fit(X, y, weights)
    assert classifier.model_.training_auc == pytest.approx(
        roc_auc_score(y, classifier.decision_function(X), sample_weight=weights)
    )
    assert np.average(classifier.predict_proba(X)[:, 1] - y, weights=weights) == pytest.approx(
        0, abs=1e-6
    )
    moved = quick(class_weight={0: 1, 1: 4}).fit(X, y, weights)
    assert moved.decision_function(X) == pytest.approx(classifier.decision_function(X) + np.log(4))


def test_the_users_selector_is_used():
    calls = []
    quick(select=lambda individuals, k: calls.append(k) or tools.selRandom(individuals, k)).fit(
        *numeric()
    )
    assert calls == [24, 24]


def test_balanced_classes_are_weighted_as_in_scikit_learn():
    X, y = loans()
    weights = compute_sample_weight("balanced", y)
    balanced, plain = quick(class_weight="balanced").fit(X, y), quick().fit(X, y)
    shift = np.log(weights[y == "good"][0] / weights[y == "bad"][0])
    assert balanced.decision_function(X) == pytest.approx(plain.decision_function(X) + shift)
    # Weighing the rows estimates the same law.
    weighted = plain.model_.refit(X, y, weights)
    assert balanced.predict_proba(X) == pytest.approx(weighted.predict_proba(X), abs=0.03)
