from collections import Counter

import pytest
from hypothesis import given, strategies as st

from flyvec import BioWord
from flyvec.corpus.blocks import token_blocks
from flyvec.corpus.numbering import intern
from flyvec.corpus.vocabulary import TokenCounts, Vocabulary
from flyvec.errors import CorpusError
from flyvec.storage.container import pack_strings, unpack_strings

TOKENS = st.lists(st.text("abé\n", min_size=1, max_size=9), min_size=1, max_size=60)


def words_of(tokens):
    return intern(next(token_blocks([tokens])))[1]


def listed(words):
    return list(zip(unpack_strings(words.spellings), words.counts.tolist(), strict=True))


@given(st.lists(TOKENS, max_size=5))
def test_token_counts_are_those_of_a_counter(blocks):
    counted = TokenCounts()
    for tokens in blocks:
        counted.add(words_of(tokens))
    assert dict(listed(counted.words)) == Counter(token for tokens in blocks for token in tokens)


@given(TOKENS, TOKENS)
def test_known_words_keep_their_rows_and_new_ones_follow_by_count_then_bytes(first, second):
    vocabulary, total, rows = Vocabulary.empty(), Counter(), {}
    for tokens in ([*first, "a", "a"], second):
        vocabulary = vocabulary.grown(words_of(tokens), 2, None, 1000)
        total.update(tokens)
        order = sorted(total, key=lambda word: (-total[word], word.encode()))
        rows |= {word: total[word] for word in order if total[word] >= 2}
        assert listed(vocabulary.words) == list(rows.items())
    places = vocabulary.rare().find(pack_strings(total.keys() - rows))
    assert sorted(places) == list(range(len(vocabulary.rare().counts)))
    assert (vocabulary.rare().counts == 1).all()


def test_counts_pass_32_bits():
    words = words_of(["a"])
    words.counts[:] = 2**32
    counted = TokenCounts(words)
    counted.add(words)
    assert listed(counted.words) == [("a", 2**33)]


def test_too_many_distinct_tokens_are_pruned_with_a_log_line(caplog):
    sentences = (["cat", f"id{number}", "dog"] for number in range(200_000))
    model = BioWord(sentences, max_vocab_size=1000, min_count=1)
    assert len(model.wv) <= 1000
    assert model.wv.get_vecattr("cat", "count") == 200_000
    assert "cap of 1000" in caplog.text


def test_max_final_vocab_keeps_the_most_frequent():
    wv = BioWord([list("aaabbcd")], min_count=1, max_final_vocab=3).wv
    assert wv.index_to_key == ["a", "b", "c"]


def test_a_min_count_that_leaves_nothing_says_so():
    with pytest.raises(CorpusError, match=r"min_count=5 .*occurs 2.*lower min_count"):
        BioWord([["a", "b", "a"]])


def test_a_predicate_overrules_min_count():
    verdicts = {"a": False, "c": True}
    counted = words_of(list("aaabbcd"))
    grown = Vocabulary.empty().grown(counted, 2, None, 9, lambda word, _: verdicts.get(word))
    assert listed(grown.words) == [("b", 2), ("c", 1)]
