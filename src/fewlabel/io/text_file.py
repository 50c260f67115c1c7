"""Text files, gzipped or not, in whatever encoding they were saved."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

import chardet

from fewlabel.runtime.errors import InputError

# Each further candidate would win by chance on a few cells such as £12, and spoil a commoner file.
_USUAL = ("utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "gb18030", "cp932")
_CHUNK_BYTES = 1 << 20


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def find_encoding(path: Path, stated: str | None) -> str:
    """Return the codec's name: the `stated` one, or what chardet makes of the file."""
    if stated is None:
        guess = chardet.detect(_sample(path), include_encodings=_USUAL, compat_names=False)
        stated = guess["encoding"]
    if stated is None:
        raise InputError(f"{path} does not look like a text file. If it is one, pass --encoding.")
    try:
        "".encode(stated)
    except LookupError:
        raise InputError(f"There is no encoding {stated!r}. Try utf-8, cp1252, gbk or utf-16.") from None
    return codecs.lookup(stated).name.removesuffix("-sig")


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


def _sample(path: Path) -> bytes:
    """Return the first distinct cells that are not ASCII, however late: only they show the encoding."""
    with _reading_bytes(path) as raw:
        chunks = iter(lambda: raw.read(_CHUNK_BYTES) + raw.readline(_CHUNK_BYTES), b"")
        chunk = next((chunk for chunk in chunks if not chunk.isascii() or 0 in chunk), b"")
    if chunk.count(0) > len(chunk) / 20:  # two bytes a letter cannot be cut into cells
        return chunk
    return b" ".join(dict.fromkeys(cell for cell in re.split(rb"[\0-\x1f,;]", chunk) if not cell.isascii()))
