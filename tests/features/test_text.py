from collections import Counter

import numpy as np
import polars as pl
import pytest
from sklearn.neighbors import NearestCentroid

from fewlabel.features import text
from fewlabel.features.encoder import fit_encoder
from fewlabel.features.text import count_ngrams

ALPHABETS = {
    "Latin": ("abcdefghijklmnop", 6, " "),
    "Cyrillic": ("абвгдежзиклмнопр", 6, " "),
    "Arabic": ("ابتثجحخدذرزسشصضط", 5, " "),
    "Devanagari": ("कखगघचछजझटठडािीुू", 5, " "),
    "Hangul": ("".join(map(chr, range(0xAC00, 0xAD00))), 3, " "),
    "Chinese": ("".join(map(chr, range(0x4E00, 0x4F00))), 2, ""),
    "Thai": ("กขคงจฉชซญดตถทนบป", 5, ""),
}


def corpus(letters, length, space, words_per_row=8):
    """Return 300 rows, each with words of its own topic and common ones, and the topics."""
    rng = np.random.default_rng(0)
    words = np.array(["".join(rng.choice(list(letters), length)) for _ in range(160)]).reshape(4, 40)
    topics = np.arange(300) % 3
    rows = [[*rng.choice(words[topic], words_per_row // 2), *rng.choice(words[3], 4)] for topic in topics]
    return [space.join(rng.permutation(row)) for row in rows], topics


@pytest.mark.parametrize("script", ALPHABETS)
def test_a_table_of_only_text_separates_its_topics(script):
    cells, topics = corpus(*ALPHABETS[script])
    table = pl.DataFrame({"note": cells})
    encoder, readings = fit_encoder(table[:240], np.arange(240) < 30, np.random.default_rng(0))
    features = encoder.transform(table)
    assert readings[0].kind == "text"
    assert NearestCentroid().fit(features[:30], topics[:30]).score(features[240:], topics[240:]) > 0.85


def test_distinct_single_words_are_text_when_there_is_nothing_else():
    cells, _ = corpus("abcdefghijklmnop", 5, "", words_per_row=2)
    _, readings = fit_encoder(pl.DataFrame({"name": cells}), np.ones(300, bool), np.random.default_rng(0))
    assert readings[0].kind == "text"


def plain_ngrams(cell):
    grams = Counter()
    for word in cell.split():
        padded = f" {word} "
        sizes = (3,) if len(word) == 1 else (4, 5)
        grams.update(padded[at : at + size] for size in sizes for at in range(len(padded) - size + 1))
    return grams


def test_counts_match_a_plain_count_of_ngrams():
    cells = ["the parcel is late", "a late parcel parcel", "", "vitamin c a b", "late"]
    counts, grams = count_ngrams(pl.Series(cells)), [plain_ngrams(cell) for cell in cells]
    expected = [[sum(first[gram] * second[gram] for gram in first) for second in grams] for first in grams]
    np.testing.assert_array_equal((counts @ counts.T).toarray(), expected)


def test_case_punctuation_and_unicode_forms_do_not_count():
    counts = count_ngrams(pl.Series(["café au lait", "CAFE\u0301, au-lait!", "ｃａｆé\nau\tlait"]))
    assert counts[[0]].nnz and not (counts[[0, 0]] != counts[[1, 2]]).nnz


def test_a_row_does_not_depend_on_its_neighbours_or_on_the_pieces(monkeypatch):
    cells = pl.Series(["猫", None, "iPhone手机 ok", "😀", "x" * 5_000, "", "狗 a"])
    whole = count_ngrams(cells)
    monkeypatch.setattr(text, "_CHARACTERS_AT_ONCE", 1)
    assert not (count_ngrams(cells) != whole).nnz
    assert (whole.sum(axis=1) > 0).tolist() == [True, False, True, True, True, False, True]
