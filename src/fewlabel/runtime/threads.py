"""Threads that honour `n_jobs`. Work is split the same way for any count, so results never depend on it."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import Lock
from typing import TypeVar

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

from fewlabel.runtime.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

_cores = cache(cpu_count)
_pools = cache(ThreadpoolController)
_lock = Lock()
_limit = ExitStack()
_holders = 0


def thread_count(n_jobs: int | None) -> int:
    """Read `n_jobs` as scikit-learn does: None is one thread, -1 every core, -2 all but one."""
    if n_jobs == 0:
        raise InputError("The number of jobs cannot be 0. Use 1 for one thread, or -1 for every core.")
    if n_jobs is None:
        return 1
    return n_jobs if n_jobs > 0 else max(1, _cores() + 1 + n_jobs)


def thread_map(function: Callable[[Item], Result], items: Iterable[Item], threads: int) -> list[Result]:
    """Apply `function` to each item, in up to `threads` threads, and keep the order."""
    items = list(items)
    if threads == 1 or len(items) < 2:
        return [function(item) for item in items]
    with ThreadPoolExecutor(min(threads, len(items))) as pool:
        return list(pool.map(function, items))


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Hold BLAS to one thread. The limit is the process's, so the last caller to leave lifts it."""
    global _holders
    with _lock:
        if _holders == 0:
            _limit.enter_context(_pools().limit(limits=1, user_api="blas"))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if _holders == 0:
                _limit.close()
