"""Runs a job as a whole process: its threads, progress, warnings, signals and exit status."""

import gc
import os
import signal
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from typing import Any

import typer

from fewlabel.cli.options import as_keywords
from fewlabel.cli.screen import progress_bar, say, show_summary
from fewlabel.runtime.errors import FewLabelWarning, InputError

_COMPILING = "Compiling for this machine, which takes some seconds and happens only once."
_THREAD_LIMITS = ("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def run_job(name: str, given: dict[str, Any], show: Callable[[Any], None] | None = None) -> Any:
    """Call `workflow`'s function `name` with a command's options, then `show` its result and its summary."""
    try:
        keywords = as_keywords(given)
        with _tuned(keywords["n_jobs"]), _stopping_tidily(), warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", FewLabelWarning)
            with progress_bar():
                job = getattr(import_module(f"fewlabel.workflow.{name}"), name)
                from fewlabel.runtime.jit import on_compile

                with on_compile(lambda: say(_COMPILING)):
                    result, summary = job(**keywords, return_summary=True)
    except InputError as error:
        say(f"Error: {error}")
        raise typer.Exit(2) from None
    except MemoryError:
        say("Error: there is not enough memory for this table. Nothing was written.")
        raise typer.Exit(1) from None
    except KeyboardInterrupt:
        say("Stopped. No file was left half written.")
        raise typer.Exit(130) from None
    notes = [str(warning.message) for warning in caught if warning.category is FewLabelWarning]
    if show:
        show(result)
    show_summary(replace(summary, notes=[*notes, *summary.notes]))
    return result


@contextmanager
def _tuned(n_jobs: int) -> Iterator[None]:
    """Libraries size their thread pools when they load. Loading also sets off many futile collections."""
    before, thresholds = dict(os.environ), gc.get_threshold()
    if n_jobs > 0:
        os.environ.update(dict.fromkeys(_THREAD_LIMITS, str(n_jobs)))
    gc.set_threshold(200_000)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        for name in _THREAD_LIMITS:
            os.environ.pop(name, None)
        os.environ.update({name: before[name] for name in _THREAD_LIMITS if name in before})


@contextmanager
def _stopping_tidily() -> Iterator[None]:
    """Treat a polite kill as Ctrl-C, so that temporary files are removed."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
