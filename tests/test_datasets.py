import numpy as np
import pytest
from scipy.optimize import rosen
from scipy.special import logit
from sklearn.metrics import roc_auc_score

from deap_logpoly import datasets

from .tables import PLAIN, model_with


def test_ionosphere_gives_the_papers_printed_model():
    X, y = datasets.load_ionosphere()
    assert (X.shape, y.sum()) == ((351, 34), 225)
    assert roc_auc_score(y, 2.97 * X.x1 * X.x7 - 3.48 * X.x4**2) == pytest.approx(0.878, abs=1e-3)
    refit = model_with(X, y, [("x1", "x7"), ("x4", "x4")], ridge=0, **PLAIN)
    assert refit.coefficient_table()["coefficient"].round(2).tolist() == [-0.27, 3.20, -3.60]


def test_the_simulation_has_the_stated_distribution():
    X, y = datasets.make_two_class(20_000, noise=2, correlated=3, random_state=0)
    assert X.shape == (20_000, 20)
    assert np.allclose(X[["TwoFactor1", "TwoFactor2"]].cov(), [[2, 1.3], [1.3, 2]], atol=0.06)
    assert np.allclose(X.filter(like="Corr").corr().iloc[0], [1, 0.75, 0.5625], atol=0.02)
    assert roc_auc_score(y, datasets.two_class_probability(X)) == pytest.approx(0.984, abs=0.003)


def test_the_true_log_odds_of_one_row():
    X, _ = datasets.make_two_class(1, noise=0, correlated=0, random_state=0)
    X.iloc[0] = [1, 2, 9, 1, 0, 0, 0, 0, 0, 0, 0, 2, 0.3, 0.5, 1]
    expected = -5 - 4 + 8 + 4 - 2.5 - 1 + 0.027 + 2 + 2 + 0.075
    assert logit(datasets.two_class_probability(X)) == pytest.approx([expected])


@pytest.mark.parametrize("name", ["parity3", "product4", "genotypes2"])
def test_in_an_interaction_no_column_has_an_effect_by_itself(name):
    X, y, true_columns = datasets.make_known_law(name, 20_000, random_state=0)
    assert X.corrwith(y).abs().max() < 0.03
    together = (
        X[true_columns].prod(axis=1) if "product" in name else X[true_columns].sum(axis=1) % 2
    )
    assert roc_auc_score(y, together) > 0.7


def test_a_multiplexer_passes_on_the_addressed_bit():
    X, y, true_columns = datasets.make_known_law("multiplexer6", 5000, random_state=0)
    addressed = [bits[2 + bits[0] + 2 * bits[1]] for bits in X[true_columns].to_numpy()]
    assert np.mean(addressed == y) == pytest.approx(0.9, abs=0.02)


def test_without_noise_the_laws_with_several_parts_follow_their_rules():
    def drawn(name):
        X, y, true_columns = datasets.make_known_law(name, 500, noise=0, random_state=0)
        return X[true_columns].to_numpy().tolist(), y.tolist()

    rows, y = drawn("conjunctions")
    assert y == [all(b[:2]) or all(b[2:5]) or all(b[5:]) for b in rows]
    rows, y = drawn("parities")
    assert y == [sum(b[i] ^ b[i + 1] ^ b[i + 2] for i in (0, 3, 6)) >= 2 for b in rows]
    rows, y = drawn("multiplexer20")
    assert y == [b[4 + b[0] + 2 * b[1] + 4 * b[2] + 8 * b[3]] for b in rows]


@pytest.mark.parametrize("idle", [0, 7])
def test_a_law_takes_its_idle_columns_and_its_noise(idle):
    X, y, true_columns = datasets.make_known_law(
        "parity3", 20_000, idle_columns=idle, noise=2, random_state=0
    )
    assert (X.shape[1], len(set(true_columns))) == (3 + idle, 3)
    # Odds of 9 become odds of 3.
    assert np.mean(X[true_columns].sum(axis=1) % 2 == y) == pytest.approx(0.75, abs=0.01)
    with pytest.raises(ValueError, match="0 or more"):
        datasets.make_known_law("parity3", 10, noise=-1)


def test_an_unknown_law_lists_the_known_ones():
    with pytest.raises(ValueError, match="parity3"):
        datasets.make_known_law("parity", 10)


def test_the_hard_regressions_follow_their_definitions():
    X, y, true_columns = datasets.make_known_law("poly10", 50, noise=0, random_state=0)
    a, b, c, d, e, f, g, h, i = X[true_columns].to_numpy().T
    assert y.tolist() == pytest.approx(a * b + c * d + e * f + a * g * h + c * f * i)
    X, y, true_columns = datasets.make_known_law("rosenbrock", 50, noise=0, random_state=0)
    x = X[true_columns].to_numpy().T
    floor = np.sum((1 - x[:-1]) ** 2, axis=0)
    assert y.tolist() == pytest.approx(floor + (rosen(x) - floor) / 25)
