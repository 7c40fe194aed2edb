"""Every fast path gives what the definitions give, however the work is cut."""

import math
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import roughcut as rc
from roughcut.kernels.blocks import partitions, sorting
from roughcut.models import pawlak
from tests.reference import rough
from tests.tables import ChoppyPool, as_table, plains, pools, random_plain, subsets

MEASURES = ["positive-region", "generalized-decision", "pairs", "entropy", "gini"]
missing_modes = st.sampled_from(["value", "any"])


def check_walk(data, plain, scorer, expected, error, pairs=None):
    """Grow a subset, which reuses the scorer's caches, then jump to an unrelated one."""
    path = data.draw(subsets(plain))
    for subset in [[], path[:1], path[:2], path[:5], path, data.draw(subsets(plain))]:
        others = [column for column in plain.all if column not in subset]
        assert scorer.score(subset) == pytest.approx(expected(subset), abs=error, rel=0)
        extended = [expected([*subset, column]) for column in others]
        assert scorer.extensions(subset, others) == pytest.approx(extended, abs=error, rel=0)
    if pairs and others:
        assert scorer.unresolved(subset, others).tolist() == [pairs([*subset, column]) for column in others]


@pytest.mark.parametrize("measure", MEASURES)
@given(plain=plains(rows=(2, 5, 12, 30, 65, 150)), pool=pools, data=st.data())
def test_pawlak(measure, plain, pool, data):
    error = 1e-12 if measure in ("entropy", "gini") else 0
    long, keys = data.draw(st.sampled_from([(0, 4), (0, 4096), (partitions._LONG, partitions._KEY_VALUES)]))
    with (
        mock.patch.multiple(partitions, _LONG=long, _KEY_VALUES=keys),
        mock.patch.multiple(sorting, _CACHED_ROWS=16, _WORD_BITS=data.draw(st.sampled_from([11, 20, 63]))),
    ):
        scorer = rc.Pawlak(measure=measure).bind(as_table(plain).view(), pool, 0)
        check_walk(
            data,
            plain,
            scorer,
            lambda s: rough.pawlak(plain, s, measure),
            error,
            lambda s: rough.pairs_left(plain, s),
        )


@pytest.mark.parametrize("norm", [1, 2, math.inf])
@given(plains(), pools, st.sampled_from([0, 0.05, 0.15, 0.15, 0.5, 1, 1.5]), missing_modes, st.data())
def test_neighborhood(norm, plain, pool, radius, missing, data):
    settings = {"radius": radius, "norm": norm, "missing": missing}
    check_walk(
        data,
        plain,
        rc.Neighborhood(**settings).bind(as_table(plain).view(), pool, 0),
        lambda subset: rough.neighborhood(plain, subset, **settings),
        0,
        lambda subset: rough.near_enemies(plain, subset, **settings).sum() // 2,
    )


@given(plains(), pools, st.sampled_from([0.001, 0.15, 1, 5]), missing_modes, st.data())
def test_fuzzy(plain, pool, sigma, missing, data):
    check_walk(
        data,
        plain,
        rc.FuzzyRough(sigma=sigma, missing=missing).bind(as_table(plain).view(), pool, 0),
        lambda subset: rough.fuzzy(plain, subset, sigma=sigma, missing=missing),
        1e-11,
        lambda subset: (rough.enemy_distances(plain, subset, 2, missing) == 0).sum() // 2,
    )


@pytest.mark.parametrize(("n_rows", "n_columns"), [(1300, 5), (40, 150)])
@pytest.mark.parametrize(
    ("model", "expected"),
    [(rc.Pawlak(), rough.pawlak), (rc.Neighborhood(), rough.neighborhood), (rc.FuzzyRough(), rough.fuzzy)],
)
def test_tables_longer_and_wider_than_one_vector(model, expected, n_rows, n_columns):
    plain = random_plain(5, n_rows, n_columns, 2)
    scorer = model.bind(as_table(plain).view(), ChoppyPool(2), 0)
    for size in range(4):
        subset, others = plain.all[:size], plain.all[size:]
        assert scorer.extensions(subset, others) == pytest.approx([expected(plain, [*subset, c]) for c in others])


@given(plains(), st.data())
def test_class_scores(plain, data):
    subset, y = data.draw(subsets(plain)), np.array(plain.y)
    pure = {row for block in rough.blocks(plain, subset) if len(set(y[block])) == 1 for row in block}
    for model, by_row in [
        (rc.Pawlak(), np.array([row in pure for row in plain.rows])),
        (rc.Neighborhood(), ~rough.near_enemies(plain, subset).any(axis=1)),
        (rc.FuzzyRough(), rough.fuzzy_degrees(plain, subset)),
    ]:
        found = model.bind(as_table(plain).view(), ChoppyPool(2), 0).class_scores(subset)
        assert found == pytest.approx([by_row[y == label].mean() for label in np.unique(y)])


@pytest.mark.parametrize("measure", MEASURES)
@given(plain=plains(rows=(30, 150), columns=(5, 8)), data=st.data())
def test_pawlak_knows_early_when_a_subset_falls_short(measure, plain, data):
    scorer, subset = (
        rc.Pawlak(measure=measure).bind(as_table(plain).view(), ChoppyPool(1), 0),
        data.draw(subsets(plain, 4)),
    )
    score = rough.pawlak(plain, subset, measure)
    with mock.patch.object(pawlak, "_LONG", 0):
        other = rough.pawlak(plain, plain.all[1:], measure)  # which leaves parts that the next question may use
        assert [scorer.falls_short(plain.all[1:], other + step) for step in (-1e-9, 1e-9)] == [False, True]
        assert [scorer.falls_short(subset, floor) for floor in (score - 1e-9, score + 1e-9, 1.001)] == [
            False,
            True,
            True,
        ]
