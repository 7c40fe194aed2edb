import contextlib
import dataclasses
import os
import pickle
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from sklearn.base import clone

import roughcut as rc
from roughcut.selection.catalog import METHODS
from tests.tables import mixed_frame, wine


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def idle(client):
    state = client.run(lambda dask_worker: (dask_worker.state.executing_count, list(dask_worker.plugins)))
    return not any(busy or any(name.startswith("roughcut") for name in names) for busy, names in state.values())


def killer(flag):
    """A function that kills the first process to call it."""

    def die_once(*_, **__):
        with contextlib.suppress(FileExistsError):
            flag.touch(exist_ok=False)
            os.kill(os.getpid(), signal.SIGKILL)

    return die_once


@pytest.mark.parametrize("method", METHODS)
def test_the_same_selection_as_on_one_machine(client, method):
    table = rc.DecisionTable(*mixed_frame()) if method in ("auto", "farnemf") else wine()
    options = {"method": method, "stability": 3}
    if method == "genetic":  # each generation is a round trip
        options["search"] = rc.Genetic(max_iter=5)
    assert rc.select(table, client=client, **options).to_json() == rc.select(table, **options).to_json()
    eventually(lambda: idle(client))


def test_the_workers_do_the_batches_and_get_the_table_once(client, tmp_path):
    class Counting:
        def __setstate__(self, state):
            vars(self).update(state)
            with (tmp_path / "arrivals").open("a") as file:
                print(os.getpid(), file=file)

        def __call__(self, table, columns):
            (tmp_path / f"pid{os.getpid()}").touch()
            return min(len(columns), 4)

    measure = Counting()
    measure.mark = 1
    rc.select(wine(), model=rc.Measure(measure), client=client)
    workers = set(map(str, client.run(os.getpid).values()))
    assert {path.name[3:] for path in tmp_path.glob("pid*")} >= workers
    assert sorted((tmp_path / "arrivals").read_text().split()) == sorted(workers)


def test_compare(client):
    options = {"baselines": ["random"], "folds": 3, "repeats": 1, "n_jobs": 1}
    here, there = (rc.compare(wine(), "farnemf", client=each, **options) for each in (None, client))
    assert [dataclasses.replace(r, seconds=0) for r in there.results] == [
        dataclasses.replace(r, seconds=0) for r in here.results
    ]


def test_a_selector_clones_and_pickles_with_a_client(client):
    selector = clone(rc.RoughSelector(method="farnemf", client=client))
    assert selector.client is client
    assert pickle.loads(pickle.dumps(selector.fit(*mixed_frame()))).selection_.selected == selector.selection_.selected


def test_a_worker_killed_midway_loses_nothing(client, tmp_path):
    here, flag = os.getpid(), tmp_path / "killed"
    die_once = killer(flag)

    def measure(table, columns):
        if len(columns) == 2 and os.getpid() != here:
            die_once()
        return min(sum(columns), 33)

    assert rc.select(wine(), model=rc.Measure(measure), client=client).indices == [12, 11, 10]
    assert flag.exists()
    client.wait_for_workers(2)


@pytest.mark.parametrize("moment", ["arrives", "is freed"])
def test_a_worker_killed_as_the_table_travels_loses_nothing(client, tmp_path, moment):
    here, flag = os.getpid(), tmp_path / "killed"
    die_once = killer(flag)

    class Fatal:
        def __reduce__(self):
            return unpack, ()

        def __call__(self, table, columns):
            if os.getpid() != here:
                for name, parcel in pytest.importorskip("distributed").get_worker().plugins.items():
                    if name.startswith("roughcut"):
                        parcel.teardown = die_once
            return min(sum(columns), 33)

    def unpack():
        if moment == "arrives" and os.getpid() != here:
            die_once()
        return Fatal()

    assert rc.select(wine(), model=rc.Measure(Fatal()), client=client).indices == [12, 11, 10]
    assert flag.exists()
    client.wait_for_workers(2)
    eventually(lambda: idle(client))


def test_the_time_limit_stops_the_workers(client):
    selection = rc.select(wine(), model=rc.Measure(lambda _, c: time.sleep(0.2) or len(c)), client=client, time_limit=1)
    assert selection.stop_reason == "time-limit"
    eventually(lambda: idle(client))


def test_ctrl_c_cancels_the_tasks(client, tmp_path):
    """Left alone, the workers' batch would take an hour."""
    program = f"""
import os, pathlib, time, numpy as np, roughcut as rc
here = os.getpid()
def measure(table, columns):
    if os.getpid() != here:
        pathlib.Path({str(tmp_path)!r}, "started").touch()
        time.sleep(0.5)
    return len(columns)
table = rc.DecisionTable(np.random.default_rng(0).random((4, 15000)), [0, 1, 0, 1])
rc.select(table, model=rc.Measure(measure), client={client.scheduler.address!r})
"""
    with subprocess.Popen([sys.executable, "-c", program], stderr=subprocess.PIPE) as process:
        eventually((tmp_path / "started").exists)
        process.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in process.communicate(timeout=60)[1]
    eventually(lambda: idle(client))
    assert not client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))


def test_a_closed_cluster(cli):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster:
        address = cluster.scheduler_address
        with distributed.Client(cluster, set_as_default=False) as closed:
            pass
    result = cli("select", "--sample", "wine", "--scheduler", address)
    assert (result.status, f"No Dask scheduler answers at {address!r}" in result.err) == (2, True)
    with pytest.raises(rc.RoughcutError, match="client is closed"):
        rc.select(wine(), client=closed)


def test_a_local_cluster_from_the_command_line():
    pytest.importorskip("distributed")
    command = [
        sys.executable,
        "-m",
        "roughcut",
        "select",
        "--sample",
        "iris",
        "--method",
        "farnemf",
        "--json",
        "--jobs",
        "1",
    ]
    here, there = (subprocess.check_output(command + more, cwd=Path.home()) for more in ([], ["--scheduler", "local"]))
    assert here == there


def test_without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(rc.RoughcutError, match=r"roughcut\[dask\]"):
        rc.select(wine(), client="local")
