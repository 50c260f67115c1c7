"""Text files, gzipped or not, in whatever encoding they were saved."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

import chardet

from fewlabel.runtime.errors import InputError

_UNICODE = ("ascii", "utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# Each further candidate would win by chance on a few cells such as £12, and spoil a commoner file.
_CODE_PAGES = ("cp1252", "gb18030", "cp932")
_HEAD_BYTES = 16_000_000


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def find_encoding(path: Path, stated: str | None, likely: str | None = None) -> str:
    """Return the codec's name: the `stated` one, or what chardet makes of the file's start.

    A file that came from one in the code page `likely` is in no other code page.
    """
    if stated is None:
        with _reading_bytes(path) as raw:
            head = raw.read(_HEAD_BYTES + 1)  # the extra byte tells chardet that the text goes on
        pages = (likely,) if likely in _CODE_PAGES else _CODE_PAGES
        stated = chardet.detect(
            head,
            max_bytes=_HEAD_BYTES,
            include_encodings=_UNICODE + pages,
            no_match_encoding=pages[0],
            compat_names=False,
        )["encoding"]
    if stated is None:
        raise InputError(
            f"{path} does not look like a text file. Give it the extension of its format, or pass --encoding."
        )
    try:
        "".encode(stated)
    except LookupError:
        raise InputError(f"There is no encoding {stated!r}. Try utf-8, cp1252, gbk or utf-16.") from None
    name = codecs.lookup(stated).name
    return "utf-8" if name in ("ascii", "utf-8-sig") else name


@contextmanager
def reading_text(path: Path, encoding: str) -> Iterator[IO[str]]:
    """Open a file as text, with its line ends as they are."""
    try:
        with _reading_bytes(path) as raw, io.TextIOWrapper(raw, encoding, newline="") as text:
            yield text
    except UnicodeError as error:
        raise InputError(f"{path} is not all {encoding} text. Name its encoding with --encoding.") from error


@contextmanager
def writing_text(path: Path, encoding: str, gzipped: bool) -> Iterator[IO[str]]:
    """Open a file for text. Gzip gets no name or time, so that a rerun gives the same bytes."""
    with path.open("wb") as file:
        raw = cast(IO[bytes], gzip.GzipFile("", "wb", 3, file, mtime=0)) if gzipped else file
        with io.TextIOWrapper(raw, encoding, newline="") as text:
            yield text


@contextmanager
def _reading_bytes(path: Path) -> Iterator[IO[bytes]]:
    try:
        with gzip.open(path) if is_gzipped(path) else path.open("rb") as raw:
            yield cast(IO[bytes], raw)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from error
