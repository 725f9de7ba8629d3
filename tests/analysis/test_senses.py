import dataclasses
import lzma
import pickle
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, strategies as st

from flyvec import BioWord, KeyedHashes, TextCorpus, load_pretrained
from flyvec.analysis import sampling
from flyvec.analysis.clustering import stable_mixture
from flyvec.analysis.nearest_uses import find_usages
from flyvec.analysis.sense_induction import find_senses
from flyvec.corpus.tokenizer import Tokenizer
from flyvec.embedding.file import NAMES
from flyvec.errors import CorpusError, QueryError, UnknownWordError
from flyvec.numeric.arrays import unit_length
from tests.helpers import peak_bytes, written


def test_senses_are_the_planted_topics_with_their_words_and_hashes(planted, topics):
    senses = find_senses(planted.wv, "bank", iter(planted.sentences))
    assert len(senses) == 3
    for topic, sense in enumerate(senses):
        assert sense.uses == [place for place, own in planted.truth.items() if own == topic]
        assert {topics.topic_of[word] for word in sense.words} == {topic}
        assert np.argmax([planted.wv.overlap(sense.hash, own[0]) for own in topics.words]) == topic
        assert sense.hash.count() == planted.wv.hash_length
        assert [example.count("[bank]") for example in sense.examples] == [1, 1, 1]


def test_stability_is_high_for_true_senses_and_low_for_forced_ones(planted):
    true, forced = (find_senses(planted.wv, "bank", planted.sentences, n) for n in (None, 8))
    assert min(sense.stability for sense in true) > 0.9
    assert min(sense.stability for sense in forced) < 0.6


def test_a_topic_that_one_stretch_of_the_text_dwells_on_is_no_sense(planted):
    common, rare = (
        [planted.sentences[number] for (number, _), own in planted.truth.items() if own == topic]
        for topic in (0, 1)
    )
    together = common[:190] + rare[:10]
    spread = [together[place] for place in np.arange(200).reshape(20, 10).T.ravel()]
    assert len(find_senses(planted.wv, "bank", spread)) == 2
    assert len(find_senses(planted.wv, "bank", together)) == 1


@pytest.mark.parametrize("paragraphs", [False, True])
def test_each_use_has_its_file_and_line(planted, tmp_path, paragraphs):
    expected = []
    for name, sentences in (("a", planted.sentences[:80]), ("b", planted.sentences[80:160])):
        lines = [" ".join(part) for s in sentences for part in (s[:6], s[6:], [])]
        path = str(written(tmp_path / name, "\r\n".join(lines)))
        expected += [(path, n) for n, line in enumerate(lines, 1) if "bank" in line.split()]
    corpus = TextCorpus(tmp_path, paragraphs=paragraphs)
    senses = pickle.loads(pickle.dumps(find_senses(planted.wv, "bank", corpus)))
    sources = {use: s.sources[n] for s in senses for n, use in enumerate(s.uses)}
    assert [sources[use] for use in sorted(sources)] == expected
    for sense in senses:
        for example, (path, line) in zip(sense.examples, sense.example_sources, strict=True):
            text = Path(path).read_text().splitlines()[line - 1]
            assert "bank" in text
            assert text[:20] in re.sub(r"[][]", "", example)
    usages = find_usages(planted.wv, ["bank", *planted.sentences[0]], "bank", corpus, topn=999)
    assert {usage[:2]: usage.source for usage in usages} == sources
    assert set(find_senses(planted.wv, "bank", planted.sentences[:80])[0].sources) == {None}


def test_a_word_of_one_topic_has_one_sense(planted, topics):
    for words in topics.words:
        assert len(find_senses(planted.wv, words[0], planted.sentences)) == 1


def test_a_word_in_every_topic_of_a_corpus_still_has_senses(topics):
    sentences = [["bank", *s] for s in topics.sentences[:600] if topics.topic_of[s[0]] < 2]
    assert len(find_senses(BioWord(sentences).wv, "bank", sentences)) == 2


@pytest.mark.parametrize("count", [1, 2, 5])
def test_count_sets_the_number_of_senses(planted, count):
    senses = find_senses(planted.wv, "bank", planted.sentences, count)
    assert len(senses) == count
    assert sorted(use for sense in senses for use in sense.uses) == list(planted.truth)


def test_the_sample_is_of_the_whole_corpus_and_all_uses_are_assigned(planted, monkeypatch):
    monkeypatch.setattr(sampling, "_SAMPLE", 100)
    ordered = [planted.sentences[n] for n, _ in sorted(planted.truth, key=planted.truth.get)]
    senses = find_senses(planted.wv, "bank", [*ordered, ["bank"]])
    sizes = np.bincount(list(planted.truth.values())) + np.array([1, 0, 0])
    assert [len(sense.uses) for sense in senses] == sizes.tolist()


def test_memory_does_not_follow_the_corpus(planted):
    find_senses(planted.wv, "bank", planted.sentences[:99])
    lines = (f"{'x' * 4000} " * 4 + " ".join(sentence) for sentence in planted.sentences)
    peak = peak_bytes(lambda: find_senses(planted.wv, "bank", lines))
    assert peak < 4e6  # The text has 32 MB, and the lines with a use 8 MB.


@given(st.integers(0, 99), st.integers(1, 30), st.integers(1, 5), st.none() | st.integers(1, 6))
def test_few_or_equal_uses_still_cluster(seed, size, distinct, count):
    rng = np.random.default_rng(seed)
    vectors = unit_length(rng.standard_normal((distinct, 20)))[rng.integers(distinct, size=size)]
    mixture, stability = stable_mixture(vectors, vectors, count, rng)
    assert ((stability >= 0) & (stability <= 1)).all()
    assert 1 <= len(mixture.sizes) <= min(count or size, distinct)
    assert mixture.sizes.sum() == size


def test_usages_are_of_the_given_sense_and_the_nearest_first(planted, topics):
    for topic in range(3):
        given = [*topics.words[topic][:3], "bank"]
        found = find_usages(planted.wv, given, "bank", iter(planted.sentences), topn=20)
        assert [planted.truth[usage[:2]] for usage in found] == [topic] * 20
        assert found == sorted(found, key=lambda usage: -usage.similarity)
        assert found[0].text == " ".join(planted.sentences[found[0].sentence_number])
    assert find_usages(planted.wv, given, "bank", topics.sentences[:9]) == []


@pytest.mark.parametrize("name", [None, "words"])
def test_case_and_punctuation_hide_no_use(planted, topics, name):
    wv, word = (
        KeyedHashes(dataclasses.replace(planted.wv.model, tokenizer=name)),
        topics.words[0][0],
    )
    corpus = [["Bank,", f"{word}."], f"{word.upper()} (bank)", f"banks {word}"]
    found = find_usages(wv, f"{word} bank", "bank", corpus)
    assert [usage[:2] for usage in found] == [(0, 0), (1, 1)]
    assert [usage.similarity for usage in found] == pytest.approx([1, 1], abs=1e-5)


def test_a_phrase_is_found_and_so_is_a_word_inside_one(wv):
    words = ["new_york", "york", "new", *wv.index_to_key[3:]]
    tokenizer = Tokenizer("words", phrases=(("new", "york"),))
    wv = KeyedHashes(dataclasses.replace(wv.model, words=words, tokenizer=tokenizer))
    corpus = [[words[9], "New", "York"], f"new {words[9]} york", ["new_york", words[9]]]
    (phrase,), (word,) = (find_senses(wv, key, corpus, 1) for key in ("new_york", "york"))
    assert (phrase.uses, word.uses) == ([(0, 1), (2, 0)], [(0, 2), (1, 2)])
    assert f"{words[9]} [New York]" in phrase.examples


def test_the_papers_rule_serves_too(paper_model, topics):
    word = topics.words[0][0]
    corpus = [[word, *s] for s in topics.sentences[:200] if topics.topic_of[s[0]] < 2]
    senses = find_senses(paper_model.wv, word, corpus)
    assert [len({topics.topic_of[corpus[n][1]] for n, _ in s.uses}) for s in senses] == [1, 1]


def test_what_cannot_be_answered_is_refused(planted, model):
    wv, corpus = planted.wv, planted.sentences[:50]
    bare = KeyedHashes.from_hashes(wv.index_to_key, wv.vectors)
    for error, message, call in [
        (UnknownWordError, "vocabulary", lambda: find_senses(wv, "absent", corpus)),
        (CorpusError, "never uses 'bank'", lambda: find_senses(wv, "bank", [])),
        (CorpusError, "no known word beside", lambda: find_senses(wv, "bank", ["a bank"])),
        (QueryError, "count", lambda: find_senses(wv, "bank", corpus, 0)),
        (QueryError, "model.wv", lambda: find_senses(model, "bank", corpus)),
        (QueryError, "hashes alone", lambda: find_senses(bare, "bank", corpus)),
        (QueryError, "not in the sentence", lambda: find_usages(wv, "a b", "bank", corpus)),
        (QueryError, "no known word", lambda: find_usages(wv, "a bank", "bank", corpus)),
    ]:
        with pytest.raises(error, match=message):
            call()


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_real_words_get_their_senses_and_words_of_no_topic_get_one(data, name):
    wv = load_pretrained(name)
    for word, count in [("apple", 2), ("java", 2), ("crane", 2), ("pitcher", 1)]:
        with lzma.open(data / "senses" / f"{word}.test.tsv.xz", "rt", encoding="utf-8") as file:
            labels, _, texts = zip(*(line.split("\t") for line in file), strict=True)
        senses = find_senses(wv, word, texts)
        right = sum(max(np.bincount([int(labels[n]) for n, _ in s.uses])) for s in senses)
        assert len(senses) == count
        assert right > 0.9 * sum(len(sense.uses) for sense in senses)
    with lzma.open(data / "wikipedia" / "part1.txt.xz", "rt", encoding="utf-8") as file:
        everything = file.readlines(5_000_000)
    for word in ("however", "several", "oxygen"):
        assert len(find_senses(wv, word, everything)) == 1


@pytest.mark.slow
def test_twains_bank_is_of_rivers_and_of_money(data):
    books = TextCorpus(data / "books" / "twain", paragraphs=True)
    river, money = find_senses(load_pretrained("english"), "bank", books)
    assert {"river", "steep"} & set(river.words)
    assert {"money", "dollars"} & set(money.words)
