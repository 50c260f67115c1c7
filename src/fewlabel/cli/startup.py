"""Loading the libraries, which on a small table takes longer than labelling it."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from typing import Any

_THREAD_LIMITS = ("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def load_job(name: str, n_jobs: int) -> Any:
    """Return the function `name` in `workflow`. Libraries size their thread pools as they load."""
    if "sklearn" not in sys.modules:
        if n_jobs > 0:
            os.environ.update(dict.fromkeys(_THREAD_LIMITS, str(n_jobs)))
        gc.disable()  # imports make many objects and little garbage
        # Most of scikit-learn's import goes on these two, for functions that the commands never call.
        with deferred("scipy.stats"), deferred("pandas"):
            import_module("sklearn.base")
        for module in ("numba", f"fewlabel.workflow.{name}"):
            import_module(module)
        gc.freeze()
        gc.set_threshold(200_000)
        gc.enable()
    return getattr(import_module(f"fewlabel.workflow.{name}"), name)


@contextmanager
def deferred(name: str) -> Iterator[None]:
    """Within the block, `import name` loads the module only once something is taken from it."""

    def load(attribute: str) -> Any:
        if sys.modules.get(name) is stand_in:
            del sys.modules[name]
        return getattr(import_module(name), attribute)

    stand_in = ModuleType(name)
    vars(stand_in)["__getattr__"] = load
    sys.modules.setdefault(name, stand_in)
    try:
        yield
    finally:
        if sys.modules.get(name) is stand_in:
            del sys.modules[name]
