"""The multigranulation model, and the regions of all four published models."""

import json
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import roughcut as rc
from roughcut.runtime.pool import Pool
from tests.models.test_against_reference import check_walk
from tests.reference import granules as reference
from tests.reference import rough
from tests.tables import as_table, codes, mixed_frame, plains, pools, shared, subsets, uci, wine

small = plains(rows=(2, 5, 12, 30), columns=(1, 2, 5, 8))
betas = st.sampled_from([Fraction(3, 5), Fraction(2, 3), Fraction(3, 4), Fraction(1), "optimistic"])


def drawn_model(data, plain, beta):
    homes = [data.draw(st.integers(0, 4)) for _ in plain.all]
    granules = [[column for column in plain.all if homes[column] == home] for home in range(5)]
    return rc.Multigranulation(beta=beta if beta == "optimistic" else float(beta), granules=granules), granules


@given(small, pools, betas, st.data())
def test_against_the_reference(plain, pool, beta, data):
    model, granules = drawn_model(data, plain, beta)
    scorer = model.bind(as_table(plain).view(), pool, 0)
    check_walk(data, plain, scorer, lambda subset: reference.dependency(plain, subset, granules, beta), 0)


@given(small, betas, st.data())
def test_walks(plain, beta, data):
    model, granules = drawn_model(data, plain, beta)
    start = data.draw(subsets(plain, 3))
    routes = [data.draw(st.permutations([column for column in plain.all if column not in start])) for _ in range(3)]
    add = model.bind(as_table(plain).view(), Pool(1), 0).walk(start, 3)
    for size, columns in enumerate(zip(*routes, strict=True), 1):
        expected = [reference.dependency(plain, start + route[:size], granules, beta) for route in routes]
        assert add(columns).tolist() == expected


@given(small, betas, st.data())
def test_removals(plain, beta, data):
    model, granules = drawn_model(data, plain, beta)
    scorer, subset = model.bind(as_table(plain).view(), Pool(1), 0), data.draw(subsets(plain))
    rests = [[other for other in subset if other != column] for column in plain.all]
    expected = [reference.dependency(plain, rest, granules, beta) for rest in rests]
    assert scorer.removals(subset, plain.all).tolist() == expected


@given(small, betas, st.data())
def test_crisp_regions(plain, beta, data):
    subset = data.draw(subsets(plain))
    model, granules = drawn_model(data, plain, beta)
    near = rough.distances(plain, subset, 2) <= 0.2 + 1e-9
    neighborhoods = {row: set(np.flatnonzero(near[row])) for row in plain.rows}
    for model_, expected in [
        (rc.Pawlak(), lambda rows: reference.approximations(reference.block_of(plain, subset), rows)),
        (rc.Neighborhood(radius=0.2, norm=2), lambda rows: reference.approximations(neighborhoods, rows)),
        (model, lambda rows: reference.granular_approximations(plain, subset, granules, beta, rows)),
    ]:
        for label, found in rc.regions(as_table(plain), subset, model=model_).items():
            lower, upper = expected(reference.members(plain, label))
            masks = found.lower, found.upper, found.positive, found.boundary, found.negative
            wanted = [lower, upper, lower, upper - lower, set(plain.rows) - upper]
            assert [set(np.flatnonzero(mask)) for mask in masks] == wanted


@given(small, st.data())
def test_fuzzy_regions(plain, data):
    subset, y = data.draw(subsets(plain)), np.array(plain.y)
    similar = np.exp(-(rough.distances(plain, subset, 2) ** 2) / (2 * 0.3**2))
    for label, found in rc.regions(as_table(plain), subset, model=rc.FuzzyRough(sigma=0.3)).items():
        lower, upper = np.sqrt(1 - similar[:, y != label] ** 2).min(axis=1), similar[:, y == label].max(axis=1)
        expected = np.array([lower, upper, upper - lower, 1 - upper])
        assert np.array([found.lower, found.upper, found.boundary, found.negative]) == pytest.approx(expected, abs=1e-6)


def test_membership_has_no_regions():
    with pytest.raises(rc.RoughcutError, match="no lower and upper"):
        rc.regions(wine(), [0], model=rc.Membership())


def test_the_core_is_not_the_intersection_of_the_reducts():
    table = rc.read_table(shared("examples/core-counterexample.csv"))
    model = rc.Multigranulation(granules=[["a", "b"], ["c"], ["d"]])
    assert rc.significance(table, model=model).core == ["b", "c"]
    assert rc.score(table, "b", model=model) == rc.score(table, "c", model=model) == 1
    assert rc.significance(table, "b", model=model).outer == {"c": 0, "d": -0.5}
    selection = rc.select(table, method="gl-afs", model=model)
    assert (selection.selected, selection.stop_reason, selection.optimal) == (["b", "c"], "core", False)


def test_drawn_granules_are_recorded_and_repeat_the_result():
    table = rc.DecisionTable(*mixed_frame())
    first = rc.select(table, method="gl-afs", random_state=3)
    assert [len(granule) for granule in first.model["granules"]] == [4, 2]
    model = rc.Multigranulation(granules=first.model["granules"])
    assert rc.select(table, method="gl-afs", model=model, random_state=3).selected == first.selected
    assert len({str(rc.select(wine(), method="gl-afs", random_state=seed).model) for seed in range(3)}) == 3


def test_granules_on_the_command_line(cli):
    result = cli("select", "--sample", "iris", "--method", "gl-afs", "--granule", "1,3", "--granule", "2,4", "--json")
    assert json.loads(result.out)["model"]["granules"][0] == ["sepal length (cm)", "petal length (cm)"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"beta": 0.5}, "above 0.5"),
        ({"beta": "optimist"}, "Did you mean 'optimistic'"),
        ({"granules": ["ash", "hue"]}, "list of lists"),
        ({"granules": [["ash"]]}, "No granule holds 'alcohol'"),
        ({"granules": [range(13), ["ash"]]}, "'ash' is in several"),
        ({"granules": [["ahs"]]}, "Did you mean 'ash'"),
    ],
)
def test_refusals(settings, message):
    with pytest.raises(rc.RoughcutError, match=message):
        rc.select(wine(), model=rc.Multigranulation(**settings))


def test_a_dependency_of_0_keeps_every_column():
    selection = rc.select(uci("kr-vs-kp"), method="gl-afs")
    assert (selection.full_score, len(selection.selected), codes(selection)) == (0, 36, ["no-signal"])
