import io
import itertools
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

import flyvec
from flyvec import KeyedHashes, TextIndex
from flyvec.errors import DataError, ModelFileError, QueryError
from flyvec.hashers import HashIndex
from flyvec.storage.container import pack_strings, write_container
from tests.helpers import ROOT, file_bytes, python

WORDS = ["red", "RED", "apple", "aplpe", "pie", "kx-20", "kx21", "🙂", "水", "?", "banana split"]
TEXTS = st.lists(st.sampled_from(WORDS), max_size=4).map(" ".join)


def sentences(count, length=8):
    words = np.array(flyvec.load_pretrained().index_to_key[100:5000])
    return [" ".join(row) for row in np.random.default_rng(0).choice(words, (count, length))]


def words(text):
    return text.lower().split()


@given(st.text() | TEXTS, TEXTS)
def test_similarity_is_symmetric_and_is_1_only_for_equal_texts(first, second):
    similarity = TextIndex().similarity
    assert 0 <= similarity(first, second) == similarity(second, first) <= 1
    assert (similarity(first, second) == 1) == (words(first) == words(second) != [])
    assert similarity(f"{first}?", f"{first}?") == 1
    assert similarity(second, "?!") == 0


@given(st.lists(TEXTS, max_size=12), TEXTS, st.none() | st.integers(0, 5), st.floats(0, 1))
def test_a_small_search_is_a_stable_sort_by_similarity(texts, query, topn, threshold):
    index = TextIndex(texts)
    every = [(n, text, index.similarity(query, text)) for n, text in enumerate(texts)]
    # A text of punctuation alone is compared with none but those that equal it.
    every = [m for m in every if m[2] == 1 or (m[1].strip("? ") and query.strip("? "))]
    passed = [match for match in every if match[2] >= threshold]
    expected = sorted(passed, key=lambda match: (-match[2], match[1] != query))[:topn]
    assert index.search(query, topn, threshold) == expected
    assert index.search([query, None, query], topn, threshold) == [expected, [], expected]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("panasonic kxts208w", "Panasonic KX-TS208W corded phone"),
        ("panasonic phone KX TS209W", "Panasonic KX-TS209W corded phone"),
        ("strnage days", "Strange Days (1995)"),
        ("physician", "Find a doctor"),
    ],
)
def test_the_same_thing_is_found_though_written_differently(query, expected):
    texts = [f"Panasonic KX-TS20{n}W corded phone" for n in (8, 9)]
    texts += ["Garage Days (2002)", "Strange Days (1995)", "Find a doctor", "Find a lawyer"]
    assert TextIndex(texts).search(query, 1)[0].text == expected


def test_order_counts_a_little_and_length_makes_no_unrelated_texts_alike():
    similarity = TextIndex().similarity
    assert 0.9 < similarity("dog bites man", "man bites dog") < 0.97
    words = flyvec.load_pretrained().index_to_key
    for length in (20, 2000, 60_000):
        first, second = (" ".join(words[start:length:2]) for start in (0, 1))
        assert similarity(first, second) < 0.7 < similarity(first, first[1:])


def test_a_crowd_hides_neither_an_equal_text_nor_matches_above_a_threshold():
    notice = sentences(1, 200)[0]
    texts = [f"{notice} {number}" for number in range(300)]
    index = TextIndex(texts + sentences(500))
    assert [found[0].id for found in index.search(texts[-3:], 1)] == [297, 298, 299]
    assert sorted(match.id for match in index.search(notice, None, 0.8)) == list(range(300))
    assert index.duplicates(0.8) == []


def test_a_query_with_nothing_in_common_has_no_match_unless_a_threshold_admits_one():
    index = TextIndex(["Toy Story (1995)", "Jumanji (1995)"])
    assert index.search(["zzzz", "水", "banana", "+"]) == [[]] * 4
    assert len(index.search("zzzz", threshold=0)) == len(index.search("jumanij")) == 2


@given(st.lists(TEXTS, max_size=12), st.floats(0.3, 1))
def test_each_member_is_like_its_groups_first_and_equal_texts_stay_together(texts, threshold):
    index = TextIndex(texts)
    groups = index.duplicates(threshold)
    group_of = {row: group[0] for group in groups for row in group}
    assert groups == sorted(map(sorted, groups))
    assert len(group_of) == sum(map(len, groups)) >= 2 * len(groups)
    assert all(index.similarity(texts[a], texts[b]) >= threshold for a, b in group_of.items())
    for a, b in itertools.combinations(range(len(texts)), 2):
        if words(texts[a]) == words(texts[b]) not in ([], ["?"]):
            assert group_of[a] == group_of[b]


@given(st.lists(st.lists(TEXTS, max_size=4) | st.sets(st.integers(0, 12)), max_size=6))
def test_adding_removing_and_loading_leave_the_index_of_what_remains(steps):
    index, remaining, added = TextIndex(), {}, 0
    for step in steps:
        if isinstance(step, list):
            index.add(step)
            remaining, added = remaining | dict(enumerate(step, added)), added + len(step)
        else:
            index.remove(step & remaining.keys())
            remaining = {row: text for row, text in remaining.items() if row not in step}
        fresh = TextIndex(remaining.values(), list(remaining))
        assert (index.ids, len(index)) == (list(remaining), len(remaining))
        assert index.search(WORDS[:3]) == fresh.search(WORDS[:3])
        assert index.duplicates(0.5) == fresh.duplicates(0.5)
        index = pickle.loads(pickle.dumps(index)) if added % 2 else index


def test_a_file_names_a_shipped_model_and_holds_any_other(wv, topics, tmp_path):
    for model in ("english", flyvec.load_pretrained("english-distilled")):
        assert len(file_bytes(TextIndex(["a text"], model=model))) < 1000
    wv.save(tmp_path / "model")
    texts = [" ".join(words) for words in topics.sentences[:20]]
    index = TextIndex(texts, texts, model=tmp_path / "model")
    index.save(tmp_path / "index")
    assert TextIndex.load(tmp_path / "index").search(texts[3]) == index.search(texts[3])
    assert index.search(texts[3]) != TextIndex(texts, texts).search(texts[3])


@pytest.mark.parametrize(
    ("kind", "meta", "rows", "message"),
    [
        ("index", {}, 1, "HashIndex opens"),
        ("texts", {"model": "klingon"}, 1, "upgrade"),
        ("texts", {"model": "english", "stemmer": 1}, 1, "upgrade"),
        ("texts", {"model": None}, 1, "damaged"),
        ("texts", {"model": "english"}, 2, "damaged"),
    ],
)
def test_a_file_that_is_no_such_index_is_refused(kind, meta, rows, message):
    arrays = {"texts": pack_strings(["a"]), "numbers": np.arange(rows)}
    write_container(file := io.BytesIO(), kind, meta, arrays)
    with pytest.raises(ModelFileError, match=message):
        TextIndex.load(io.BytesIO(file.getvalue()))
    with pytest.raises(ModelFileError, match="TextIndex opens"):
        HashIndex.load(io.BytesIO(file_bytes(TextIndex())))


def test_the_golden_file_gives_its_answers():
    index = TextIndex.load(ROOT / "formats" / "golden" / "v1-texts.flyvec")
    assert (index.add(["toy story"]).ids, index.duplicates(0.8)) == ([0, 2, 3, 4], [[0, 4]])
    assert index.search("cafe kxts208", 1) == [
        (2, "Café KX-TS208W", pytest.approx(0.791174, abs=2e-6))
    ]


def test_a_column_keeps_its_rows_and_wrong_input_changes_nothing():
    index = TextIndex(pd.DataFrame({"title": ["a cat", None, "A  Cat"]}))
    for error, call in [
        (QueryError, lambda: index.add("one text")),
        (QueryError, lambda: index.add({"key": "text"})),
        (QueryError, lambda: index.add(["text", 7])),
        (DataError, lambda: index.add(["one", "two"], [5])),
        (DataError, lambda: index.add(["one"], ["name"])),
        (QueryError, lambda: index.remove([0, 9])),
        (QueryError, lambda: index.search("cat", threshold=80)),
        (QueryError, lambda: index.search("cat", topn=-1)),
        (QueryError, lambda: index.duplicates(float("nan"))),
        (QueryError, lambda: index.similarity("cat", 7)),
        (QueryError, lambda: TextIndex(model=KeyedHashes.from_hashes(["a"], [[0, 1]]))),
    ]:
        with pytest.raises(error):
            call()
    assert (len(index), index.duplicates()) == (3, [[0, 2]])


def test_a_first_small_search_needs_no_compiler():
    code = "import sys, flyvec; flyvec.TextIndex(['a cat']).search('cat'); print(*sys.modules)"
    assert "numba" not in python(code).split()


def test_threads_may_share_an_index():
    texts, index = sentences(400), TextIndex()

    def work(first):
        index.add(texts[first : first + 10], range(first, first + 10))
        assert index.remove(first + 1).search(texts[first], 1)[0].id == first
        assert index.duplicates(0.8) == []

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(work, range(0, 400, 10)))
    assert len(index) == 360
