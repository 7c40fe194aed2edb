"""The particle swarm and the ant colony."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import roughcut as rc
from roughcut.runtime.pool import Pool
from roughcut.seam import Problem
from roughcut.searches.ant_colony import Colony
from roughcut.searches.particle_swarm import swarm_size
from roughcut.selection.catalog import MODELS, SEARCHES
from tests.reference import rough, searches
from tests.tables import as_table, codes, plains, random_plain, uci, wine, xor_table

both = pytest.mark.parametrize("search", [rc.ParticleSwarm, rc.AntColony])


def mean_range(table, columns):
    return float(np.ptp(table.X[:, columns], axis=0).sum() / np.ptp(table.X, axis=0).sum())


@given(plains(rows=(12, 30), columns=(2, 5, 8)), st.integers(0, 99), st.sampled_from([1, 6]))
def test_swarm_against_the_reference(plain, seed, n_iterations):
    search = rc.ParticleSwarm(n_particles=4, max_iter=n_iterations)
    found = rc.select(as_table(plain), method="pso-gkfra", search=search, set_aside=False, random_state=seed)
    if found.stop_reason != "no-signal":
        subset, history = searches.swarm(lambda s: rough.fuzzy(plain, s), len(plain.all), 4, n_iterations, seed)
        assert found.indices == subset
        assert [entry.fitness for entry in found.history] == pytest.approx(history)


@given(st.integers(0, 999), st.permutations(range(1, 8)), st.sampled_from([(1, 0.01), (2, 3), (0, 1)]))
def test_one_step_of_an_ant(seed, order, exponents):
    plain, (a, b), pool = random_plain(seed, 30, 8), exponents, Pool(1)
    table, model = as_table(plain), rc.Pawlak()
    problem = Problem(table.view(), model, model.bind(table.view(), pool, 0), [], 0, 8, 0)
    colony, best_routes = Colony(rc.AntColony(a=a, b=b), problem, [0]), [order, order[2::-1], order[1:4]]
    for route in best_routes:
        colony.reinforce(route)
    tau, route = searches.pheromone(8, [0], best_routes), [order[5], order[2]]
    expected = searches.next_column_chances(lambda s: rough.pawlak(plain, s), tau, [0], route, a, b)
    unused, ends = expected > 0, expected.cumsum()
    for column in np.flatnonzero(unused):  # it gets the draws from one end of its chance to the other
        draws = ends[column] - expected[column] * np.array([1 - 1e-6, 1e-6])
        assert [colony.next_column(route, unused, draw) for draw in draws] == [column, column]


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("kind", MODELS)
def test_every_pairing_works_within_the_limits_or_is_refused(kind, search):
    model = kind(mean_range) if kind is rc.Measure else kind()
    options = {"model": model, "search": search(), "keep": ["ash"], "min_features": 3, "max_features": 8}
    if search.needs_monotone and not model.monotone:
        with pytest.raises(rc.RoughcutError, match="needs a monotone model"):
            rc.select(wine(), **options)
        return
    selection = rc.select(wine(), **options)
    assert selection.selected[0] == "ash"
    assert 3 <= len(set(selection.selected)) == len(selection.selected) <= 8
    assert selection.score == pytest.approx(rc.score(wine(), selection.selected, model=model), abs=1e-6)


@both
@pytest.mark.parametrize("model", [rc.Pawlak(), rc.FuzzyRough(), rc.Multigranulation(), rc.Membership()])
@pytest.mark.parametrize("n_columns", [1, 2])
def test_one_and_two_columns(search, model, n_columns):
    X = np.array([[0, 0], [0, 1], [1, 0], [1, 1]] * 3)
    selection = rc.select(rc.DecisionTable(X[:, :n_columns], X[:, 0]), model=model, search=search())
    assert 0 in selection.indices or (selection.indices == [1] and "stopped-short" in codes(selection))  # one particle


@both
def test_no_subset_is_scored_twice(search):
    calls = []

    def measure(table, columns):
        calls.append(tuple(columns))
        return min(len(columns), 5) / 5

    selection = rc.select(wine(), model=rc.Measure(measure), search=search())
    assert len(calls) == len(set(calls))
    assert (len(selection.selected), selection.history[-1].score) == (5, 1)


def test_ants_stop_after_three_equal_iterations():
    selection = rc.select(uci("zoo", categorical="all"), model=rc.Pawlak(), search=rc.AntColony())
    sizes = [entry.size for entry in selection.history]
    assert (selection.stop_reason, selection.score, selection.selected[:2]) == ("converged", 1, ["aquatic", "legs"])
    assert sizes == sorted(sizes, reverse=True)
    assert sizes.count(sizes[-1]) == 3


def test_equal_is_stricter_than_at_least():
    model = rc.Measure(lambda table, columns: {0: 0, 1: 0.9, 2: 0.1}.get(len(columns), 0.5))
    for target, size in (("at-least", 1), ("equal", 3)):
        assert len(rc.select(wine(), model=model, search=rc.AntColony(target=target)).selected) == size


def test_a_core_of_all_columns_warns():
    X = xor_table().X
    selection = rc.select(rc.DecisionTable(X, X.sum(axis=1) % 2), model=rc.Pawlak(), search=rc.AntColony())
    assert (len(selection.selected), codes(selection)) == (10, ["core-is-all"])


@pytest.mark.parametrize(
    ("name", "published"), [("wine", (4.6, 10.6)), ("ionosphere", (6.2, 24.2)), ("sonar", (7.4, 40.8))]
)
def test_the_published_sizes(name, published):
    table = uci(name)
    for sigma, size in zip((0.1, 1), published, strict=True):
        model = rc.FuzzyRough(sigma=sigma)
        runs = [rc.select(table, method="pso-gkfra", model=model, set_aside=False, random_state=s) for s in range(5)]
        assert np.mean([len(run.selected) for run in runs]) == pytest.approx(size, abs=2.5)


@pytest.mark.parametrize(("n_columns", "size"), [(7, 4), (100, 50), (300, 50)])
def test_a_swarm_has_half_the_columns_and_at_most_fifty(n_columns, size):
    view, model = rc.DecisionTable(np.eye(2, n_columns), [0, 1]).view(), rc.Pawlak()
    assert swarm_size(Problem(view, model, model.bind(view, Pool(1), 0), [], 0, n_columns, 0)) == size
