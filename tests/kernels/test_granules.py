import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roughcut.kernels.granules import choosing, coding, residuals, tables
from tests.reference.granule_tables import Fit, residual_gain

KINDS = {"ranks": tables.RANKS, "gap": tables.RANKS_AND_GAP, "categories": tables.CATEGORIES}


def problem(seed, n_rows, n_classes):
    rng = np.random.default_rng(seed)
    sizes, kinds = rng.choice([2, 3, 7, 18, 64], 3, p=[0.3, 0.3, 0.2, 0.1, 0.1]), rng.choice(list(KINDS), 3)
    codes = np.array([rng.integers(0, size, n_rows) for size in sizes], np.uint8)
    signal = codes[0] / sizes[0] + codes[1] % 2 + rng.normal(size=n_rows) / 2
    y = (signal * 2).astype(int) % n_classes if n_classes else signal
    weights = rng.choice([0, 0.5, 1, 3], n_rows)
    link = {0: tables.NUMBER, 2: tables.TWO_CLASSES}.get(n_classes, tables.MANY_CLASSES)
    codes_of_kinds = np.array([KINDS[kind] for kind in kinds])
    return tables.Rows(codes, sizes, codes_of_kinds, link, np.float32(y), np.float32(weights)), kinds


def fitted(rows, n_classes, sample, held):
    shape = 3, tables.TESTS
    plan = choosing.Plan(
        np.full(shape, choosing.FREE),
        np.zeros(shape, np.uint64),
        np.array([0.3, 1, 0.5]),
        0,
        np.empty((3, 8 * (n_classes if n_classes > 2 else 1)), np.float32),
    )
    state = np.full((n_classes if n_classes > 2 else 1, len(rows.y)), {0: 0, 2: 1}.get(n_classes) or 0, np.float32)
    state += 1 / n_classes if n_classes > 2 else 0
    choosing.fit_tables(rows, np.arange(3), plan, sample, held.start, held.stop, state)
    weights = rows.weights.astype(float)
    weights[held] = 0
    return plan, state, Fit(rows.codes, rows.y.astype(float), weights, n_classes, [0] * len(state))


def chosen_in(plan, table):
    pairs = zip(plan.columns[table], plan.masks[table].tolist(), strict=True)
    return [(column, [code for code in range(64) if mask >> code & 1]) for column, mask in pairs]


@given(st.integers(0, 10**6), st.sampled_from([0, 2, 3, 5]), st.sampled_from([0, 32, 80]))
def test_each_test_is_the_best_and_each_correction_right(seed, n_classes, first):
    (rows, kinds), held = problem(seed, 112, n_classes), slice(first, first + 32)
    plan, state, reference = fitted(rows, n_classes, 2000, held)
    for table, rate in enumerate(plan.rates):
        chosen = chosen_in(plan, table)
        for count in range(3):
            best, charges = reference.best_gain(chosen[:count], rows.sizes, kinds)
            assert reference.gain(chosen[: count + 1]) - charges[chosen[count][0]] >= best - 1e-3
        reference.add(chosen, rate)
    losses = np.zeros(112, np.float32)
    total = tables.held_out_losses(rows, state, held.start, held.stop, losses)
    assert losses[held] == pytest.approx(reference.losses()[held], abs=1e-4)
    assert total == pytest.approx((reference.losses() * rows.weights)[held].sum(), rel=1e-4)


@pytest.mark.parametrize("n_classes", [0, 2, 3])
@pytest.mark.parametrize("sample", [300, 1500])
def test_a_sample_chooses_nearly_the_best_test_and_all_rows_make_the_corrections(n_classes, sample):
    (rows, kinds), held = problem(3, 8000, n_classes), slice(2000, 4000)
    plan, state, reference = fitted(rows, n_classes, sample, held)
    assert reference.gain(chosen_in(plan, 0)[:1]) > 0.5 * reference.best_gain([], rows.sizes, kinds)[0]
    for table, rate in enumerate(plan.rates):
        reference.add(chosen_in(plan, table), rate)
    assert (state / (1 + state) if n_classes == 2 else state) == pytest.approx(reference.predictions(), abs=1e-4)


@given(st.integers(0, 10**6), st.sampled_from([1, 3]))
def test_residual_gains(seed, n_outputs):
    rng, (rows, kinds) = np.random.default_rng(seed), problem(seed, 96, 2)
    layers, slopes = rng.integers(0, 4, 96).astype(np.uint8), np.float32(rng.random((96, 2 * n_outputs)) + 0.1)
    slopes[:, ::2] -= 0.5
    found = np.empty((3, 3, 2))
    residuals.residual_gains(rows, np.arange(3), layers, slopes, found)
    for codes, kind, (alone, layered, trend) in zip(rows.codes, kinds, found, strict=True):
        pairs = list(zip(slopes.T[::2].astype(float), slopes.T[1::2].astype(float), strict=True))
        assert alone == pytest.approx(sum(residual_gain(codes, g, h) for g, h in pairs), abs=1e-4)
        parts = [(codes[rows], g[rows], h[rows]) for g, h in pairs for rows in layers == np.arange(4)[:, None]]
        assert layered == pytest.approx(sum(residual_gain(*part) for part in parts), abs=1e-4)
        line = 0
        for g, h in pairs if kind != "categories" else ():
            ranks = np.array([h[codes < code].sum() + h[codes == code].sum() / 2 for code in codes]) / h.sum() - 0.5
            line += (ranks @ g) ** 2 / (ranks**2 @ h)
        assert trend[0] == pytest.approx(line, abs=1e-4)


@given(st.lists(st.floats(allow_infinity=False), min_size=1), st.sets(st.floats(-9, 9), max_size=62))
def test_ranks(values, cuts):
    values, cuts, codes = np.array(values), np.array(sorted(cuts)), np.empty(len(values), np.uint8)
    has_gaps = coding.ranks(values, np.append(cuts, np.full(64 - len(cuts), np.inf)), 63, codes)
    assert codes.tolist() == [63 if np.isnan(value) else (cuts < value).sum() for value in values]
    assert has_gaps == np.isnan(values).any()
