"""Progress reports, from whichever layer does the work to whoever listens."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, int, int | None], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def report(stage: str, done: int = 0, total: int | None = None) -> None:
    """Say that `done` of `total` steps of `stage` are finished."""
    if listener := _listener.get():
        listener(stage, done, total)


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    """Send this thread's reports to `listener`; None silences them."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
