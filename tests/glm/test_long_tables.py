"""What is computed in blocks of rows, or screened on a sample, equals the plain computation."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

from deap_logpoly.glm import Binomial, Multinomial

from ..tables import cautions_of, model_with

ROWS = 30_011


def test_the_information_of_two_classes():
    rng = np.random.default_rng(0)
    design, scores, weights = rng.normal(size=(9, ROWS)), rng.normal(size=ROWS), rng.random(ROWS)
    family = Binomial(rng.integers(0, 2, ROWS).astype(float), weights)
    expected = (design * weights * expit(scores) * expit(-scores)) @ design.T
    np.testing.assert_allclose(family.information(design, scores), expected, atol=1e-8)


@pytest.mark.parametrize(("classes", "terms"), [(3, 2), (4, 14), (6, 20)])
def test_the_information_of_several_classes(classes, terms):
    rng = np.random.default_rng(0)
    design, weights = rng.normal(size=(terms, ROWS)), rng.random(ROWS)
    scores = rng.normal(size=(classes - 1, ROWS))
    family = Multinomial(rng.integers(0, classes, ROWS).astype(float), weights, classes)
    p = softmax(family.basis @ scores, axis=0)
    covariances = p[:, None] * (np.eye(classes)[:, :, None] - p)
    of_classes = np.block(
        [[(design * weights * entry) @ design.T for entry in row] for row in covariances]
    )
    basis = np.kron(family.basis, np.eye(terms))
    expected = basis.T @ of_classes @ basis
    np.testing.assert_allclose(family.information(design, scores), expected, atol=1e-8)


def test_near_copies_are_measured_on_all_rows():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(ROWS, 3)), columns=["a", "b", "c"])
    X["b"] = X["a"] + X["b"] / 4
    y = rng.random(ROWS) < expit(3 * X["a"] - 3 * X["b"] + X["c"])
    (caution,) = cautions_of(model_with(X, y, ["a", "b", "c"], clip=False, center=False))
    assert f"a and b are near-copies (correlation {X['a'].corr(X['b']):.3f})" in caution
