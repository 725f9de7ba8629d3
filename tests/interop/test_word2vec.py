import gzip
import io

import numpy as np
import pytest
from hypothesis import given, strategies as st
from hypothesis.extra.numpy import arrays

from flyvec import KeyedHashes
from flyvec.errors import FormatError, SettingsError
from flyvec.interop.word2vec import read_word2vec, write_vectors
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
    assert np.array_equal(KeyedHashes.load_word2vec_format(tmp_path / "out").packed, wv.packed)


@given(arrays("f4", (3, 4), elements=st.floats(-9, 9, width=32)), st.booleans())
def test_we_read_what_gensim_writes(gensim, tmp_path, vectors, binary):
    theirs = gensim.models.KeyedVectors(4)
    theirs.add_vectors(["é", "1", "a\xa0b"], vectors)
    theirs.save_word2vec_format(str(tmp_path / "in"), binary=binary)
    assert read(tmp_path / "in") == (theirs.index_to_key, vectors.tolist())


@given(arrays("f4", (3, 4), elements=st.integers(-999, 999)), st.booleans())
def test_we_read_what_word2vec_itself_writes(tmp_path, numerators, binary):
    """It puts a space after each word and each number in text, and a newline after any vector."""
    words, vectors, content = ["</s>", "é", "1"], numerators / 64, b"3 4\n"
    for word, vector in zip(words, vectors, strict=True):
        numbers = vector.tobytes() if binary else "".join(f"{x:f} " for x in vector).encode()
        content += f"{word} ".encode() + numbers + b"\n"
    assert read(written(tmp_path / "in", content)) == (words, vectors.tolist())


@pytest.mark.parametrize(
    "content",
    [
        ("\ufeff" + CLEAN).encode(),
        CLEAN.replace("\n", " \r\n\r\n").encode(),
        CLEAN.replace(" ", "\t").rstrip().encode(),
        CLEAN.encode("utf-16"),
        gzip.compress(CLEAN[4:].encode(), mtime=0),  # The bytes are the test's id in each process.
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
        ("1 2\na 1 2\nb 3 4\n", "more vectors than the 1"),
        ("a 1 2\nb 1e39 4\n", "'b' holds .* too large"),
        (b"1 99999999999\na " + bytes(99), "limit of 1,048,576"),
        (b"1 2\n" + bytes(1 << 17), "limit of 65,536 bytes"),
        ("a" + " 1" * (1 << 21), "limit of 1,048,576"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_a_broken_file_is_explained(tmp_path, content, message):
    with pytest.raises(FormatError, match=message):
        KeyedHashes.load_word2vec_format(written(tmp_path / "a", content))


@pytest.mark.parametrize("place", [0, 1, 2])
@pytest.mark.parametrize("form", [{}, {"binary": True}, {"write_header": False}])
def test_an_empty_word_is_left_out_with_a_warning(gensim, tmp_path, caplog, place, form):
    words, vectors = ["a", "b"], np.arange(9.0).reshape(3, 3)
    theirs = gensim.models.KeyedVectors(3)
    theirs.add_vectors([*words[:place], "", *words[place:]], vectors)
    theirs.save_word2vec_format(str(tmp_path / "in"), **form)
    assert read(tmp_path / "in") == (words, np.delete(vectors, place, axis=0).tolist())
    assert "left out 1 empty" in caplog.text


@pytest.mark.parametrize("binary", [False, True])
def test_counts_go_to_gensim_and_back_through_fvocab(gensim, wv, tmp_path, binary):
    paths = str(tmp_path / "vectors"), str(tmp_path / "vocab.txt")
    wv.save_word2vec_format(*paths, binary)
    theirs = gensim.models.KeyedVectors.load_word2vec_format(*paths, binary)
    assert [theirs.get_vecattr(word, "count") for word in wv] == wv.model.counts.tolist()
    theirs.save_word2vec_format(*paths, binary)
    for options in ({}, {"units": 64}):
        ours = KeyedHashes.load_word2vec_format(*paths, binary, **options)
        assert np.array_equal(ours.model.counts, wv.model.counts)


@given(
    arrays("f4", (3, 4), elements=st.floats(width=32, allow_nan=False, allow_infinity=False)),
    st.booleans(),
)
def test_real_numbers_come_back_exactly(tmp_path, vectors, binary):
    write_vectors(tmp_path / "out", ["é", 1, "b"], vectors, 4, None, binary)
    assert read(tmp_path / "out") == (["é", "1", "b"], vectors.tolist())


@pytest.mark.parametrize("content", [b"1 2\n\xe9 " + bytes(8), b"1 2\n\xe9 1 2\n"])
def test_a_word_in_another_encoding_is_a_unicode_error_as_in_gensim(tmp_path, content):
    with pytest.raises(UnicodeDecodeError, match="unicode_errors='replace'"):
        read(written(tmp_path / "a", content))


def test_a_vocabulary_that_does_not_fit_is_explained(tmp_path, caplog):
    def load(vocabulary):
        paths = written(tmp_path / "a", CLEAN), written(tmp_path / "b", vocabulary)
        return KeyedHashes.load_word2vec_format(*paths)

    assert load("\ufeff2020\t3\r\n\r\ndog 1\ncat  9 \n").model.counts.tolist() == [9, 3, 3]
    assert "lacks 1 of the words" in caplog.text
    for vocabulary, message in [("cat 9\ndog\n", "line 2"), ("dog 3\n", "no usable counts")]:
        with pytest.raises(FormatError, match=message):
            load(vocabulary)


def test_vectors_are_written_only_together_with_their_vocabulary(wv, tmp_path):
    with pytest.raises(FormatError, match="no counts"):
        KeyedHashes.from_hashes("ab", np.eye(2)).save_word2vec_format(
            tmp_path / "a", tmp_path / "b"
        )
    with pytest.raises(SettingsError, match="own file"):
        wv.save_word2vec_format(tmp_path / "a", tmp_path / "a")
    with pytest.raises(OSError, match="does not exist"):
        wv.save_word2vec_format(tmp_path / "a", tmp_path / "absent" / "b")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("binary", [False, True])
def test_open_files_serve_as_paths_do(wv, tmp_path, binary):
    vectors, vocabulary = io.BytesIO(), io.BytesIO()
    wv.save_word2vec_format(fname=vectors, fvocab=vocabulary, binary=binary)
    wv.save_word2vec_format(tmp_path / "a", binary=binary)
    assert vectors.getvalue() == (tmp_path / "a").read_bytes()
    with open(tmp_path / "a", "rb") as file:
        loaded = KeyedHashes.load_word2vec_format(
            fname=file, fvocab=io.BytesIO(vocabulary.getvalue())
        )
        assert not file.closed
    assert np.array_equal(loaded.packed, wv.packed)
    assert np.array_equal(loaded.model.counts, wv.model.counts)


def test_two_models_share_a_file_as_in_gensim(wv, tmp_path):
    wv.save_word2vec_format(tmp_path / "a.gz", total_vec=2 * len(wv))
    wv.save_word2vec_format(tmp_path / "a.gz", write_header=False, prefix="*", append=True)
    assert read(tmp_path / "a.gz")[0] == [*wv, *(f"*{word}" for word in wv)]


def test_a_cut_off_file_is_an_eof_error_as_in_gensim(tmp_path):
    with pytest.raises(EOFError):
        read(written(tmp_path / "a", CLEAN.replace("3", "4", 1)))


@given(
    st.lists(
        st.sampled_from(["Pier 39", "Web 2.0", "new york", "cat", "7"]), min_size=1, unique=True
    ),
    st.booleans(),
)
def test_a_tab_ends_the_word(tmp_path, words, header):
    content = f"{len(words)} 3\n" * header + "".join(f"{word}\t0.5 1 -2\n" for word in words)
    assert read(written(tmp_path / "a", content)) == (words, [[0.5, 1, -2]] * len(words))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("Pier 39\t0.5\t1\t-2\ncat\t0.5\t1\t-2\n", ["Pier 39", "cat"]),
        ("a 0.5\t1\t-2\nb 0.5\t1\t-2\n", ["a", "b"]),
        ("a 0.5 1 -2\t\nb 0.5 1 -2\t\n", ["a", "b"]),
    ],
)
def test_tabs_may_also_stand_between_the_numbers(tmp_path, content, words):
    assert read(written(tmp_path / "a", content)) == (words, [[0.5, 1, -2]] * 2)
