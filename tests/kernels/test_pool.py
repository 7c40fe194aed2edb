import multiprocessing
import os
import subprocess
import sys
import threading

import joblib
import pytest

import roughcut as rc
from roughcut.errors import OutOfTime
from roughcut.runtime.pool import Pool, thread_count
from tests.tables import as_table, random_plain


def test_spans_cover_the_range_in_order_on_several_threads():
    both = threading.Barrier(2, timeout=30)

    def task(start, stop):
        if start < 2:
            both.wait()
        return list(range(start, stop))

    with Pool(2) as pool:
        assert [item for span in pool.spans(task, 16, 1e7) for item in span] == list(range(16))


@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
def test_an_error_ends_the_batch_and_leaves_the_pool_usable(error):
    done = []

    def task(item):
        if item == 3:
            raise error
        done.append(threading.Event().wait(0.01))

    with Pool(3) as pool:
        with pytest.raises(error):
            pool.map(task, range(3000), 1e9)
        assert len(done) < 2000
        assert pool.map(abs, [-1, -2], 1e9) == [1, 2]


def test_no_task_starts_after_the_limit():
    with Pool(2, time_limit=0) as pool, pytest.raises(OutOfTime):
        pool.map(pytest.fail, ["started"] * 4, 1e9)


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_joblib_workers_share_the_cores(backend):
    counts = joblib.Parallel(max(2, joblib.cpu_count()), backend=backend)(
        joblib.delayed(thread_count)(None) for _ in "ab"
    )
    assert counts == [1, 1]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork on this system")
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_forked_child_can_select():
    table = as_table(random_plain(0, 2000, 5))
    expected = rc.select(table, method="fs-gka", n_jobs=2).selected
    with multiprocessing.get_context("fork").Pool(1) as child:
        assert child.apply_async(rc.select, (table,), {"method": "fs-gka", "n_jobs": 2}).get(60).selected == expected


def test_a_kernel_works_where_it_cannot_be_cached():
    program = "from roughcut.runtime.compiler import kernel; print(kernel(lambda x: x + 1)(1))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "2\n"
