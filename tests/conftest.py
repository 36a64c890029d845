import random

import matplotlib
import numpy as np
import pytest
from hypothesis import settings

import deap_logpoly as lp

from .tables import loans

matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def seeded():
    random.seed(0)
    np.random.seed(0)


@pytest.fixture(scope="session")
def ionosphere10():
    X, y = lp.datasets.load_ionosphere()
    return X.iloc[:, :10], y


@pytest.fixture
def paper_toolbox(ionosphere10):
    settings = lp.Settings.paper(solver="newton", population_size=24, generations=5)
    return lp.make_toolbox(*ionosphere10, settings)


@pytest.fixture(scope="session")
def loan_classifier():
    classifier = lp.LogisticPolynomialClassifier(
        positive="bad", generations=5, max_terms=10, random_state=0
    )
    return classifier.fit(*loans())
