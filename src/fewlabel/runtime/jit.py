"""Compilation of numba kernels, cached on disk where that is possible."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numba
from numba.core import event


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile `function` on first use, without the GIL. `options` go to `numba.njit`."""
    if function is None:
        return partial(kernel, **options)
    compiled = partial(numba.njit, nogil=True, error_model="numpy", **options)
    try:
        return compiled(cache=True)(function)
    except RuntimeError:  # numba found no writable folder, so each process compiles for itself
        return compiled()(function)


class _FirstCompilation(event.Listener):
    def __init__(self, callback: Callable[[], None]) -> None:
        self.pending = [callback]

    def on_start(self, event: event.Event) -> None:
        while self.pending:
            self.pending.pop()()

    def on_end(self, event: event.Event) -> None:
        """Only the start is announced."""


@contextmanager
def on_compile(callback: Callable[[], None]) -> Iterator[None]:
    """Call `callback` once if a kernel has to be compiled, rather than read from the cache."""
    with event.install_listener("numba:compile", _FirstCompilation(callback)):
        yield
