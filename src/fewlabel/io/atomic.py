"""Output that appears whole or not at all."""

import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from fewlabel.runtime.errors import InputError

# A file's time ends in these nanoseconds until another program saves it. Windows keeps multiples of 100.
_STAMP, _MILLISECOND = 724_300, 1_000_000
_waiting: ContextVar[ExitStack | None] = ContextVar("waiting", default=None)


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a hidden, empty file beside `path`, which takes its place if the block ends well."""
    with ExitStack() as stack:
        temporary = stack.enter_context(_replacing(path))
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        if waiting := _waiting.get():
            waiting.enter_context(stack.pop_all())


@contextmanager
def held_until(stack: ExitStack) -> Iterator[None]:
    """Let the files written in this block take their places only when `stack` closes without an error."""
    token = _waiting.set(stack)
    try:
        yield
    finally:
        _waiting.reset(token)


@contextmanager
def _replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    final = Path(path).resolve()
    temporary = _beside(final, "partial")
    with _naming_failures(path):
        if final.exists() and not final.is_file():
            raise InputError(f"Cannot write {path}: it is a folder or a device, not a file.")
        try:
            temporary.touch(exist_ok=False)
            if final.exists():
                shutil.copymode(final, temporary)
            yield temporary
            with suppress(PermissionError):  # some network drives keep their own times
                stamped = time.time_ns() // _MILLISECOND * _MILLISECOND + _STAMP
                os.utime(temporary, ns=(stamped, stamped))
            temporary.replace(final)
        finally:
            temporary.unlink(missing_ok=True)


def is_as_written(path: Path) -> bool:
    """Tell whether a file is surely as `atomic_path` left it."""
    return path.stat().st_mtime_ns % _MILLISECOND == _STAMP


@contextmanager
def atomic_folder(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a hidden, empty folder beside `path`, which takes its place if the block ends well."""
    final = Path(path).resolve()
    temporary, earlier = _beside(final, "partial"), _beside(final, "earlier")
    with _naming_failures(path):
        temporary.mkdir()
        try:
            yield temporary
            for leftover in list(temporary.rglob(".*.partial")):  # from workers that were killed
                leftover.unlink()
            if final.exists():
                shutil.copymode(final, temporary)
                final.rename(earlier)
            temporary.rename(final)
        finally:
            if earlier.exists() and not final.exists():
                earlier.rename(final)
            shutil.rmtree(temporary, ignore_errors=True)
            shutil.rmtree(earlier, ignore_errors=True)


def check_writable(path: Path, *, folder: bool = False) -> None:
    """Refuse now, before any work is done, an output that could not be written later."""
    with _naming_failures(path):
        final = path.resolve()
        if not final.parent.is_dir():
            raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
        if final.exists() and not (final.is_dir() if folder else final.is_file()):
            raise InputError(f"Cannot write {path}: it exists and is not a {'folder' if folder else 'file'}.")
        if final.exists() and not os.access(final, os.W_OK):
            raise InputError(f"Cannot write {path}: it is read-only.")
        probe = _beside(final, "partial")
        probe.touch(exist_ok=False)
        probe.unlink()


def _beside(path: Path, ending: str) -> Path:
    return path.parent / f".{path.name[:40]}.{secrets.token_hex(4)}.{ending}"


@contextmanager
def _naming_failures(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
