import dataclasses
import os
import subprocess
import sys
import threading

import numba
import numpy as np
import pytest
from joblib import cpu_count
from threadpoolctl import threadpool_info, threadpool_limits

from fewlabel import InputError
from fewlabel.runtime.jit import kernel
from fewlabel.runtime.progress import listening, report
from fewlabel.runtime.state import STORED, stored
from fewlabel.runtime.threads import single_threaded_blas, thread_count, thread_map

KERNEL_SCRIPT = """
from fewlabel.runtime.jit import kernel, on_compile

@kernel
def double(value):
    return 2 * value

with on_compile(lambda: print("compiling")):
    print(double(2), double(0.5))
"""


def test_compilation_is_announced_once_and_then_cached(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(KERNEL_SCRIPT)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    runs = [subprocess.check_output([sys.executable, script], text=True, env=environment) for _ in range(2)]
    assert runs == ["compiling\n4 1.0\n", "4 1.0\n"]


def test_a_kernel_runs_where_nothing_can_be_cached():
    # Like a read-only install, a function without a file leaves numba no place for its cache.
    namespace = {}
    exec("def ratio(a, b): return a / b", namespace)
    with pytest.raises(RuntimeError, match="no locator"):
        numba.njit(cache=True)(namespace["ratio"])
    assert kernel(namespace["ratio"])(1.0, 0.0) == np.inf


def test_jobs_are_counted_as_in_scikit_learn():
    cores = cpu_count()
    assert [thread_count(jobs) for jobs in (None, 3, -1, -2, -999)] == [1, 3, cores, max(1, cores - 1), 1]
    with pytest.raises(InputError, match="cannot be 0"):
        thread_count(0)


def test_threads_run_together_keep_the_order_and_pass_errors_on():
    meeting = threading.Barrier(2, timeout=60)
    assert thread_map(lambda item: (meeting.wait(), item)[1], range(6), 2) == list(range(6))
    assert set(thread_map(lambda _: threading.get_ident(), range(4), 1)) == {threading.get_ident()}
    with pytest.raises(ZeroDivisionError):
        thread_map(lambda item: 1 / item, [1, 0], 2)


def test_the_last_holder_lifts_the_blas_limit():
    def numpy_threads():
        return min(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")

    with threadpool_limits(2, "blas"):
        before = numpy_threads()
        first, second = single_threaded_blas(), single_threaded_blas()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        held = numpy_threads()
        second.__exit__(None, None, None)
        assert (held, numpy_threads()) == (1, before)


def test_progress_goes_to_the_innermost_listener():
    heard = []
    with listening(lambda *event: heard.append(event)):
        report("first", 1, 2)
        with listening(None):
            report("silenced")
        report("second")
    report("unheard")
    assert heard == [("first", 1, 2), ("second", 0, None)]


def test_a_stored_class_is_registered_and_frozen():
    @stored("test_point")
    class Point:
        x: int

    assert STORED.pop("test_point") is Point
    with pytest.raises(dataclasses.FrozenInstanceError):
        Point(1).x = 2
