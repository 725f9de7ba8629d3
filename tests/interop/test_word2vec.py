import gzip

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from flyvec import KeyedHashes
from flyvec.errors import FormatError
from flyvec.evaluation.statistics import spearman
from flyvec.interop.word2vec import read_word2vec
from tests.helpers import written

CLEAN = "3 2\ncat 1 2\nnew\xa0york -3 4e-1\n2020 5 6\n"


def read(path):
    words, vectors = read_word2vec(path, None, None, "strict")
    return words, vectors.tolist()


@pytest.mark.parametrize("binary", [False, True])
def test_gensim_gives_our_similarities_and_we_read_our_hashes_back(gensim, wv, tmp_path, binary):
    wv.save_word2vec_format(tmp_path / "out", binary=binary)
    theirs = gensim.models.KeyedVectors.load_word2vec_format(tmp_path / "out", binary=binary)
    assert theirs.index_to_key == wv.index_to_key
    assert theirs.most_similar(0, topn=None) == pytest.approx(wv.most_similar(0, topn=None))
    assert np.array_equal(
        KeyedHashes.load_word2vec_format(tmp_path / "out", binary).packed, wv.packed
    )


@given(arrays("f4", (3, 4), elements=st.floats(-9, 9, width=32)), st.booleans())
def test_we_read_what_gensim_writes(gensim, tmp_path, vectors, binary):
    theirs = gensim.models.KeyedVectors(4)
    theirs.add_vectors(["é", "1", "a\xa0b"], vectors)
    theirs.save_word2vec_format(str(tmp_path / "in"), binary=binary)
    assert read(tmp_path / "in") == (theirs.index_to_key, vectors.tolist())


@given(arrays("f4", (3, 4), elements=st.integers(-999, 999).map(lambda n: n / 64)), st.booleans())
def test_we_read_what_word2vec_itself_writes(tmp_path, vectors, binary):
    """It puts a space after each word and each number in text, and a newline after any vector."""
    words, content = ["</s>", "é", "1"], b"3 4\n"
    for word, vector in zip(words, vectors, strict=True):
        numbers = vector.tobytes() if binary else "".join(f"{x:f} " for x in vector).encode()
        content += f"{word} ".encode() + numbers + b"\n"
    assert read(written(tmp_path / "in", content)) == (words, vectors.tolist())


@pytest.mark.parametrize("width", [20, 300])
def test_dense_vectors_keep_their_similarities(width):
    rng = np.random.default_rng(0)
    latent = rng.standard_normal((2000, 12))
    vectors = latent @ np.linalg.qr(rng.standard_normal((width, 12)))[0].T
    wv = KeyedHashes.from_vectors(map(str, range(2000)), vectors)
    cosines = vectors @ vectors[0] / np.linalg.norm(vectors, axis=1)
    assert spearman(wv.most_similar("0", topn=None), cosines) > 0.85
    assert wv.hash_in_context("0 1", 0).count() == 64


@pytest.mark.parametrize(
    "content",
    [
        ("\ufeff" + CLEAN).encode(),
        CLEAN.replace("\n", " \r\n\r\n").encode(),
        CLEAN.replace(" ", "\t").rstrip().encode(),
        CLEAN.encode("utf-16"),
        gzip.compress(CLEAN[4:].encode()),
    ],
)
def test_text_as_people_save_it(tmp_path, content):
    assert read(written(tmp_path / "a", content)) == read(written(tmp_path / "b", CLEAN))
    assert read(tmp_path / "a")[0] == ["cat", "new\xa0york", "2020"]


def test_the_first_of_duplicates_wins_and_glove_words_may_hold_spaces(tmp_path, caplog):
    path = written(tmp_path / "a", "a 1 2\n. . . -2 1\na -2 1\nb 1 2\n")
    wv = KeyedHashes.load_word2vec_format(path)
    assert wv.index_to_key == ["a", ". . .", "b"]
    assert wv.similarity("a", "b") == 1
    assert "duplicate" in caplog.text
    assert len(KeyedHashes.load_word2vec_format(path, limit=2)) == 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("3 2\na 1 2\nb 3 4\n", "2 vectors.*says 3"),
        ("a 1 2\nb 3\n", "line 2"),
        ("a 1 2\nb 3 4 5\n", "line 2"),
        ("a 1 2\nb nan 4\n", "'b' holds NaN"),
        ("just some words\n", "line 1"),
        ("", "no vectors"),
        (b"2 2\na " + bytes(8) + b"\nb \0\0", "middle of a vector"),
        (b"1 2\n\xe9 " + bytes(8), "encoding="),
        ("99999999999 99999999999\na 1 2\n", "line 2"),
    ],
)
def test_a_broken_file_is_explained(tmp_path, content, message):
    with pytest.raises(FormatError, match=message):
        KeyedHashes.load_word2vec_format(written(tmp_path / "a", content))
