"""Where a job runs on a table's parts: one after another here, or on Dask."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from operator import call
from typing import Any, Protocol, TypeVar

from fewlabel.io.frames import is_dask
from fewlabel.io.table import Table
from fewlabel.runtime.errors import InputError
from fewlabel.runtime.progress import report
from fewlabel.runtime.threads import thread_count

Result = TypeVar("Result")
_MERGED_AT_ONCE = 8
_CONNECT_SECONDS = 10
# By default Dask has glibc give every freed array back, and each block then pays to have its memory mapped.
_MALLOC = {"MALLOC_TRIM_THRESHOLD_": 128 << 20, "MALLOC_MMAP_THRESHOLD_": 32 << 20}


class Job(Protocol[Result]):
    """Turns a part into a result of bounded size, and merges consecutive results into one."""

    @property
    def stage(self) -> str: ...

    def __call__(self, part: Any) -> Result: ...

    def merge(self, results: Sequence[Result]) -> Result: ...


@dataclass(frozen=True)
class Workers:
    """This process or, if `on_dask`, Dask's workers: those of `client`, or else its current scheduler's."""

    on_dask: bool = False
    client: Any = None

    def run(self, job: Job[Result], parts: Sequence[Any]) -> Result:
        if self.on_dask:
            return self._compute(_graph(job, parts), job.stage)
        result = job(parts[0])
        for part in parts[1:]:
            result = job.merge([result, job(part)])
        return result

    def _compute(self, graph: Any, stage: str) -> Any:
        report(stage)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            if self.client is None:
                return graph.compute()
            future = self.client.compute(graph)
        from distributed import KilledWorker

        try:
            return future.result()
        except KilledWorker as error:
            raise InputError(
                "Several Dask workers died on the same part of the table, perhaps for lack of memory."
            ) from error
        finally:
            future.cancel()


def sent_once(value: Any) -> Any:
    """Make `value` one node of a Dask graph. Unlike scattered data, that outlives any worker."""
    import dask

    return dask.delayed(value, traverse=False)


def _graph(job: Job[Any], parts: Sequence[Any]) -> Any:
    import dask

    shared = sent_once(job)
    results = [dask.delayed(call)(shared, sent_once(part)) for part in parts]
    while len(results) > 1:
        starts = range(0, len(results), _MERGED_AT_ONCE)
        results = [shared.merge(results[start : start + _MERGED_AT_ONCE]) for start in starts]
    return results[0]


@contextmanager
def workers_for(table: Table, scheduler: Any, n_jobs: int | None) -> Iterator[Workers]:
    """Connect to `scheduler`: None, "local", an address or a Dask client."""
    threads = thread_count(n_jobs)
    if scheduler is None:
        yield Workers(is_dask(table.frame))
        return
    if not (table.path and table.path.is_dir()):
        raise InputError(
            "--scheduler shares out the files of a folder of Parquet files, and "
            f"{table.name if table.path else 'a frame'} is not one. A Dask frame runs on the current client."
        )
    if find_spec("distributed") is None:
        raise InputError("--scheduler needs Dask. Install it with: pip install 'fewlabel[dask]'")
    with ExitStack() as stack:
        if scheduler == "local":
            scheduler = stack.enter_context(local_cluster(min(threads, len(table.parts))))
        yield Workers(
            True, scheduler if hasattr(scheduler, "submit") else stack.enter_context(_connect(scheduler))
        )


def local_cluster(n_workers: int) -> Any:
    """Start worker processes of one thread each, which only this machine can reach."""
    import dask
    from distributed import LocalCluster

    with dask.config.set(
        {f"distributed.nanny.pre-spawn-environ.{name}": size for name, size in _MALLOC.items()}
    ):
        return LocalCluster(
            n_workers=n_workers,
            threads_per_worker=1,
            host="127.0.0.1",
            protocol="tcp://",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
            env={"POLARS_MAX_THREADS": "1"},
        )


def _connect(address: Any) -> Any:
    from distributed import Client

    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
