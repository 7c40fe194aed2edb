"""Rules on noisy tables, on columns of many categories, and under a time limit."""

import json
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.tree import DecisionTreeClassifier

import roughcut as rc
from roughcut.induction.learning import find_rules
from roughcut.runtime.pool import Pool
from tests.reference.rules import covering

CAUSES = {
    "flag": lambda X: X[:, 0] > 1,
    "both": lambda X: (X[:, 0] > 0) & (X[:, 1] > 1),
    "either pair": lambda X: ((X[:, 0] > 1) & (X[:, 1] > 1)) | ((X[:, 2] > 1) & (X[:, 3] > 1)),
    "three classes": lambda X: np.minimum(X[:, 0], 2),
}


def noisy(cause, n_columns, n_rows, seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 4, (n_rows, n_columns))
    y = CAUSES[cause](X).astype(int)
    return X, np.where(rng.random(n_rows) < 0.1, (y + 1) % (y.max() + 1), y)


@pytest.mark.parametrize("times", [1, 10])
def test_a_flag_that_is_mostly_right(times, cli):
    Path("t.csv").write_text("flag,y\n" + ("on,yes\n" * 9 + "on,no\n" + "off,no\n" * 9 + "off,yes\n") * times)
    found = json.loads(cli("rules", "t.csv", "--json").out)["rules"]
    assert {rule["text"]: rule["confidence"] for rule in found} == {"flag = on → yes": 0.9, "flag = off → no": 0.9}


@pytest.mark.parametrize("n_columns", [4, 12])
@pytest.mark.parametrize("cause", CAUSES)
def test_as_good_as_a_pruned_tree(cause, n_columns):
    old, new = noisy(cause, n_columns, 600, 0), noisy(cause, n_columns, 4000, 1)
    tree = GridSearchCV(DecisionTreeClassifier(random_state=0), {"ccp_alpha": [0.002, 0.005, 0.02]}, cv=3).fit(*old)
    fitted = rc.RuleClassifier().fit(*old)
    assert fitted.score(*new) > tree.score(*new) - 0.02
    assert len(fitted.rules_) < 10


@pytest.mark.parametrize(("column", "least"), [(0, 0.69), (1, 0.55), (2, 0.92), (3, 0.92)])
def test_one_column_of_iris(column, least):
    X, y = load_iris(return_X_y=True)
    assert cross_val_score(rc.RuleClassifier(), X[:, [column]], y).mean() > least


def test_rows_that_meet_no_rule_get_the_classes_of_their_like():
    codes = np.arange(120)
    X = pd.DataFrame({"kind": np.where(codes < 80, "common", codes.astype(str))})
    y = (codes >= 80) ^ (np.random.default_rng(0).random(120) < 0.1)
    fitted = rc.RuleClassifier().fit(X, y)
    assert fitted.predict(pd.DataFrame({"kind": ["common", "new"]})).tolist() == [False, True]


def test_a_rare_class_gets_the_rule_that_raises_its_odds():
    rng = np.random.default_rng(0)
    flag = rng.random(2000) < 0.2
    found = rc.rules(rc.DecisionTable(pd.DataFrame({"flag": flag}), rng.random(2000) < np.where(flag, 0.4, 0.03)))
    assert "flag = True → True" in map(str, found)


def test_noise_gets_the_commonest_class_and_a_clean_table_its_exact_rules():
    X = np.random.default_rng(0).integers(0, 2, (400, 3))
    assert list(map(str, rc.rules(rc.DecisionTable(X, np.arange(400) % 4 == 0)))) == ["always → False"]
    clean = rc.DecisionTable(X, X.sum(axis=1) % 2)
    assert rc.rules(clean) == rc.rules(clean, algorithm="lem2")


@settings(max_examples=15)
@given(st.integers(0, 999), st.sampled_from(["lem2", "gain"]), st.sampled_from([5, 20, 90]))
def test_certain_rules_are_those_of_the_definition(seed, algorithm, n_categories):
    rng = np.random.default_rng(seed)
    X = np.unique(rng.integers(0, [3, n_categories, 2, n_categories], (700 if n_categories == 20 else 160, 4)), axis=0)
    y = (X[:, 0] + X[:, 1] % 2 + rng.integers(0, 2, len(X))) > 1
    blocks = {(f"x{c}", value): {*np.flatnonzero(X[:, c] == value)} for c in range(4) for value in np.unique(X[:, c])}
    blocks = dict(sorted(blocks.items(), key=lambda item: len(item[1])))
    found = rc.rules(rc.DecisionTable(X, y, categorical="all"), algorithm=algorithm)
    ours = {frozenset((c.column, c.value) for c in rule.conditions) for rule in found if rule.label}
    assert ours == covering(blocks, {*np.flatnonzero(y)}, {*np.flatnonzero(~y)}, algorithm == "gain")


def many_categories():
    codes = np.random.default_rng(0).integers(0, 4000, 40_000)
    return pd.DataFrame({"code": pd.array(np.where(codes % 1000, codes, None), "Int64")}), codes % 2


@pytest.mark.parametrize("algorithm", ["gain", "reduct"])
def test_many_categories_take_little_memory(algorithm):
    (X, y), classifier = many_categories(), rc.RuleClassifier(algorithm=algorithm, categorical=["code"])
    classifier.fit(X[:200], y[:200])  # which compiles
    tracemalloc.start()
    classifier.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 15e6  # their bits alone would take 20 MB
    assert classifier.score(X[:2000], y[:2000]) == 1


def test_out_of_time_each_class_has_rules():
    pool, shares = Pool(1), []

    def watch(share):
        shares.append(share)
        pool._cancelled.set()

    pool._watch = watch
    table = rc.DecisionTable(*many_categories(), categorical="all")
    found, notices = find_rules(table, None, "lem2", "mdl", 1, True, pool)
    assert ({rule.label for rule in found}, len(found), notices[-1].code) == ({0, 1}, 50, "time-limit")
    assert 0 < shares[0] < 0.1
    with pytest.warns(rc.RoughcutWarning, match="time limit"):
        assert rc.rules(table, time_limit=0) == []


def test_a_gradual_cause_among_irrelevant_columns_is_no_fault_of_the_bins():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(5500, 6))
    y = (X[:, 0] + X[:, 1] > 0) ^ (rng.random(len(X)) < 0.1)
    old, new = (X[:1500], y[:1500]), (X[1500:], y[1500:])
    tree = GridSearchCV(DecisionTreeClassifier(random_state=0), {"ccp_alpha": [0.002, 0.01]}, cv=3).fit(*old)
    assert rc.RuleClassifier().fit(*old).score(*new) > tree.score(*new) - 0.02
    flagged = rc.DecisionTable(np.c_[X[:, 1:], X[:, 0] > 0], (X[:, 0] > 0) ^ (rng.random(len(X)) < 0.1))
    found, notices = find_rules(flagged, None, "auto", "mdl", 1, True, Pool(1))
    assert (len(found), notices) == (2, [])


def test_the_trial_leaves_time_for_the_rules():
    pool = Pool(1)
    table = rc.DecisionTable(*noisy("flag", 4, 600, 0))
    pool.check, pool.seconds_left = lambda: None, lambda: 0  # the trial has no time, and the rest has enough
    found, notices = find_rules(table, None, "auto", "mdl", 1, True, pool)
    assert (len(found), [notice.code for notice in notices]) == (2, ["time-limit"])
