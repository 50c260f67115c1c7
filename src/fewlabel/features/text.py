"""Free text to counts of hashed character n-grams, in any script."""

from itertools import pairwise

import numpy as np
import polars as pl
from scipy import sparse

from fewlabel.features.sampling import scramble

# Scripts written without spaces, in which a character or two is already a word.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_BUCKET_BITS = 20
_MAX_CHARACTERS = 2_000
_CHARACTERS_AT_ONCE = 500_000
_SPACE = ord(" ")
_FIRST_UNSPACED = 0x2E80


def count_ngrams(cells: pl.Series) -> sparse.csr_array:
    """Count each cell's 4- and 5-grams within words, its one-letter words, and pairs of ideographs."""
    words = cells.fill_null("").str.slice(0, _MAX_CHARACTERS).str.normalize("NFKC").str.to_lowercase()
    words = " " + words.str.replace_all(r"[^\p{L}\p{N}\p{M}\p{So}]+", " ").str.strip_chars() + " "
    piece = words.str.len_chars().to_numpy().cumsum(dtype=np.int64) // _CHARACTERS_AT_ONCE
    edges = [0, *(np.flatnonzero(np.diff(piece)) + 1), len(words)]
    return sparse.vstack([_count(words[start:stop]) for start, stop in pairwise(edges)], "csr")


def _count(words: pl.Series) -> sparse.csr_array:
    letters = np.frombuffer(("".join(words.to_list()) + " " * 4).encode("utf-32-le"), np.uint32)
    row = np.repeat(np.arange(len(words), dtype=np.int32), words.str.len_chars().to_numpy())
    at = [letters[shift : shift + len(row)] for shift in range(5)]
    inside = [part != _SPACE for part in at]
    wide = at[0] >= _FIRST_UNSPACED
    wanted = [
        wide,
        wide & inside[1],
        ~inside[0] & inside[1] & ~inside[2],
        ~wide & inside[1] & inside[2] & (at[1] < _FIRST_UNSPACED),
        ~wide & inside[1] & inside[2] & inside[3] & (at[1] < _FIRST_UNSPACED),
    ]
    hashed = np.zeros(len(row), np.uint64)
    rows, buckets = [], []
    for part, keep in zip(at, wanted, strict=True):
        hashed = hashed * np.uint64(0x100000001B3) + part
        rows.append(row[keep])
        buckets.append((scramble(hashed[keep]) >> np.uint64(64 - _BUCKET_BITS)).astype(np.int32))
    where = np.concatenate(rows), np.concatenate(buckets)
    return sparse.csr_array((np.ones(len(where[0]), np.float32), where), (len(words), 2**_BUCKET_BITS))
