from collections import Counter

import numpy as np
import pytest
from deap import algorithms, tools
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

import deap_logpoly as lp

from ..tables import PLAIN, individual, loans, numeric


@pytest.fixture
def toolbox():
    return lp.make_toolbox(*numeric(rows=800, columns=8), lp.Settings(**PLAIN))


def children(toolbox, mutation, text):
    parent = individual(toolbox, text)
    trees = [mutation(toolbox.clone(parent), guide=toolbox.guide)[0] for _ in range(500)]
    return Counter(str(lp.Polynomial.from_tree(tree)) for tree in trees)


@pytest.mark.parametrize(
    ("mutation", "parent"),
    [
        (lp.mutAddTerm, "a"),
        (lp.mutDropTerm, "PLUS(PLUS(a, h), MULT(b, c))"),
        (lp.mutSwapTerm, "PLUS(a, h)"),
    ],
)
def test_guided_mutations_favour_the_true_model_but_vary(toolbox, mutation, parent):
    found = children(toolbox, mutation, parent)
    assert found.most_common(1)[0][0] == "ARG0 + ARG1*ARG2"
    assert len(found) > 2


def test_changing_a_factor_changes_one_factor(toolbox):
    found = children(toolbox, lp.mutChangeFactor, "MULT(b, c)")
    assert {"ARG1", "ARG2", "ARG1*ARG3", "ARG0*ARG1*ARG2"} <= set(found)
    assert all("ARG1" in child or "ARG2" in child for child in found)


def test_crossover_keeps_shared_terms_and_deals_out_the_rest(toolbox):
    for _ in range(20):
        parents = (
            individual(toolbox, "PLUS(a, PLUS(b, c))"),
            individual(toolbox, "PLUS(a, MULT(d, e))"),
        )
        first, second = map(lp.Polynomial.from_tree, lp.cxTerms(*parents, guide=toolbox.guide))
        assert (first & second, first ^ second) == ({(0,)}, {(1,), (2,), (3, 4)})


def test_an_interaction_without_main_effects_is_found_among_300_inputs():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 300))
    y = rng.random(500) < expit(3 * X[:, 17] * X[:, 201])
    search = lp.LogisticPolynomialClassifier(
        folds=0, generations=10, max_terms=2, bends=False, random_state=0
    )
    assert {"x18", "x202"} <= set(search.fit(X, y).model_.columns)


def test_adding_a_product_crosses_to_a_parity_in_one_step_and_drops_the_idle_terms():
    X, y, true_columns = lp.datasets.make_known_law("parity3", 1000, random_state=0)
    toolbox = lp.make_toolbox(X, y, lp.Settings(bends=True))
    toolbox.register("mutate", lp.mutAddProduct, guide=toolbox.guide)
    parent = individual(toolbox, "PLUS(a, b)")
    trees = [toolbox.mutate(toolbox.clone(parent))[0] for _ in range(10)]
    assert {toolbox.model(tree).columns for tree in trees if tree != parent} == {(*true_columns,)}


def terms_lost(columns, mutations):
    """Mutate one parent in a new toolbox, which has tried none of its moves yet."""
    toolbox = lp.make_toolbox(*numeric(rows=800, columns=columns), lp.Settings(**PLAIN))
    parent = individual(toolbox, "PLUS(a, MULT(b, c))")
    terms = lp.Polynomial.from_tree(parent)
    trees = [toolbox.mutate(toolbox.clone(parent))[0] for _ in range(mutations)]
    return [len(terms - lp.Polynomial.from_tree(tree)) for tree in trees]


def test_a_mutation_keeps_all_but_one_of_its_parents_terms():
    """This parent has eight ranked moves that are new. Only after those may a mutation wander."""
    assert {lost for _ in range(13) for lost in terms_lost(columns=8, mutations=8)} == {0, 1}


def test_once_the_ranked_moves_are_tried_a_mutation_still_stays_near_its_parent():
    assert np.mean(np.array(terms_lost(60, 100)[10:]) <= 1) > 0.7


def test_the_default_mutation_varies_a_parent_that_is_far_from_the_best(toolbox):
    lp.evolve(toolbox, generations=3, random_state=0)
    poor = individual(toolbox, "PLUS(g, h)")
    assert all(toolbox.mutate(toolbox.clone(poor))[0] != poor for _ in range(30))


@pytest.mark.parametrize("select", [tools.selWorst, tools.selRandom, tools.selBest])
def test_any_selector_spends_its_budget(select):
    toolbox = lp.make_toolbox(*numeric(rows=200, columns=8))
    toolbox.register("select", select)
    result = lp.evolve(toolbox, max_fits=300, random_state=0)
    assert (result.stop_reason, result.logbook[-1]["fits"]) == ("max_fits", 300)


def test_the_greedy_share_goes_to_low_criteria_and_is_part_of_a_checkpoint(toolbox, tmp_path):
    path = tmp_path / "run.json"
    population = lp.evolve(toolbox, generations=0, random_state=0, checkpoint=path).population

    def mean_criterion(share):
        chosen = toolbox.select(population, 200, greedy_share=share)
        return np.mean([one.fitness.evaluation.fit.criterion for one in chosen])

    assert mean_criterion(1) < mean_criterion(0.5) < mean_criterion(0)
    toolbox.register("select", lp.selNichedPareto, **toolbox.select.keywords | {"greedy_share": 0})
    with pytest.raises(ValueError, match=r"differs in select's arguments \(greedy_share\)"):
        lp.evolve(toolbox, checkpoint=path)
    paper = lp.make_toolbox(*numeric(), lp.Settings.paper())
    assert paper.select.keywords["greedy_share"] == 0


def test_only_a_search_without_a_budget_ends_when_it_has_settled(tmp_path):
    toolbox, path = lp.make_toolbox(*numeric(rows=200), lp.Settings(max_terms=4)), tmp_path / "run"
    settled = lp.evolve(toolbox, random_state=0)
    criteria = settled.logbook.select("criterion")
    assert (settled.stop_reason, criteria[-9] - criteria[-1] < 2) == ("patience", True)
    lp.evolve(toolbox, random_state=0, generations=4, checkpoint=path)
    assert lp.evolve(toolbox, checkpoint=path).logbook == settled.logbook
    longer = settled.generation + 2
    assert lp.evolve(toolbox, generations=longer, checkpoint=path).generation == longer


LOANS = lp.make_toolbox(*loans(), lp.Settings(bends=True))


@given(st.lists(st.lists(st.integers(0, len(LOANS.names) - 1), min_size=1), min_size=1))
def test_set_terms_undoes_from_tree(terms):
    tree = individual(LOANS, "a")
    LOANS.set_terms(tree, terms)
    assert lp.Polynomial.from_tree(tree) == {tuple(sorted(term)) for term in terms}


@pytest.mark.parametrize("terms", [[], [()], [(-1,)], [(0, 10**6)]])
def test_terms_that_make_no_tree_are_refused(terms):
    with pytest.raises(ValueError, match="at least one term"):
        LOANS.set_terms(individual(LOANS, "a"), terms)


def test_each_terminal_names_its_column():
    assert set(LOANS.columns) == set(loans()[0].columns)
    assert all(column in name for column, name in zip(LOANS.columns, LOANS.names, strict=True))


def test_a_loop_that_never_fills_the_selectors_archive_gets_one_warning(toolbox):
    population = toolbox.population(n=6)
    with pytest.warns(UserWarning, match="no elitism") as caught:
        algorithms.eaSimple(population, toolbox, 0, 1, 4, None, tools.ParetoFront(), verbose=False)
    assert len(caught) == 1


def test_the_archive_has_the_members_of_a_hall_of_fame(toolbox):
    archive = toolbox.archive
    lp.evolve(toolbox, generations=0, random_state=0)
    before = list(archive)
    archive.remove(1)
    assert list(archive) == before[:1] + before[2:]
    archive.insert(before[1])
    assert (list(archive), archive[1] is before[1]) == (before, False)
    assert archive.keys == [member.fitness for member in reversed(before)]


@pytest.mark.parametrize("variation", ["guided", "subtree"])
def test_constraints_hold_for_every_model(variation):
    settings = lp.Settings(
        variation=variation,
        generations=10,
        max_terms=8,
        max_degree=2,
        required_terms=[("Noise", "Home=Parents")],
        forbidden_inputs=["Records"],
        forbidden_pairs=[("Age", "Age"), ("Income", 2)],
        **PLAIN,
    )
    front = lp.evolve(lp.make_toolbox(*loans(), settings), random_state=0).front
    assert len(front) > 3
    for model in front:
        assert (model.n_terms <= 8, model.degree <= 2, "Records" in model.columns) == (
            True,
            True,
            False,
        )
        assert "[Home = parents]*Noise" in model.terms
        assert not [t for t in model.terms if t == "Age^2" or ("Income" in t and "Home" in t)]


@pytest.mark.parametrize(
    ("constraint", "cause"),
    [
        ({"required_terms": ["Wage"]}, "no column 'Wage'"),
        ({"required_terms": ["Age"], "forbidden_inputs": ["Age"]}, "forbidden"),
        ({"required_terms": [("Records", "Records")]}, "no meaning"),
        ({"forbidden_inputs": [9]}, "position 9"),
    ],
)
def test_impossible_constraints_name_the_cause(constraint, cause):
    with pytest.raises(ValueError, match=cause):
        lp.make_toolbox(*loans(), lp.Settings(**constraint))


def test_meaningless_terms_never_reach_a_model():
    toolbox = lp.make_toolbox(*loans(), lp.Settings(**PLAIN))
    letter = dict(zip(toolbox.names, "abcdefghij", strict=False))
    products = [
        ("[Home = rent]", "[Home = owner]"),
        ("Income", "[Income is missing]"),
        ("[Records = True]",) * 2,
    ]
    first, second, third = (f"MULT({letter[a]}, {letter[b]})" for a, b in products)
    tree = individual(toolbox, f"PLUS({first}, PLUS({second}, {third}))")
    assert toolbox.model(tree).terms == ["[Records = True]"]


def test_a_long_table_is_searched_on_a_sample_and_refitted_on_all_rows():
    X, y = numeric(rows=3000)
    y[np.flatnonzero(y)[40:]] = 0
    toolbox = lp.make_toolbox(X, y, lp.Settings(search_rows=200, generations=1))
    result = lp.evolve(toolbox, random_state=0)
    assert len(toolbox.archive[0].fitness.roc.true_negatives) == 40
    assert result.front[0].predict_proba(X)[:, 1].mean() == pytest.approx(y.mean())
