"""Runs a job as a whole process: its threads, progress, warnings, signals and exit status."""

import signal
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any

import typer

from fewlabel.cli.options import as_keywords
from fewlabel.cli.screen import progress_bar, say, show_summary
from fewlabel.cli.startup import load_job
from fewlabel.runtime.errors import FewLabelWarning, InputError

_COMPILING = "Compiling this method for this machine, which takes some seconds and happens only once."


def run_job(name: str, given: dict[str, Any], show: Callable[[Any], None] | None = None) -> Any:
    """Call `workflow`'s function `name` with a command's options, then `show` its result and its summary."""
    try:
        keywords = as_keywords(given)
        with _stopping_tidily(), warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", FewLabelWarning)
            with progress_bar():
                job = load_job(name, keywords["n_jobs"])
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
def _stopping_tidily() -> Iterator[None]:
    """Treat a polite kill or a closed terminal as Ctrl-C, so that temporary files are removed."""
    polite = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]
    with ExitStack() as stack:
        for number in polite:
            if signal.getsignal(number) == signal.SIG_DFL:  # under nohup, SIGHUP stays ignored
                stack.callback(signal.signal, number, signal.signal(number, signal.default_int_handler))
        yield
