import itertools
import math
from collections import Counter
from functools import partial

import numpy as np
import pytest
from hypothesis import given, strategies as st

from flyvec import BioWord, KeyedHashes, Records, TextCorpus, tokenize
from flyvec.corpus.blocks import token_blocks
from flyvec.corpus.phrases import finding
from flyvec.corpus.phrases.matching import INSIDE, UNKNOWN, Trie, match
from flyvec.corpus.tokenizer import Tokenizer
from flyvec.errors import SettingsError
from flyvec.learning.reading import read_corpus
from flyvec.runtime.progress import silent
from flyvec.runtime.threads import Pool
from tests.helpers import file_bytes


def phrases_of(corpus, **options):
    how = {"max_vocab_size": 10**6, "spool_dir": None, "client": None, "min_count": 5}
    with Pool(2) as pool, read_corpus(corpus, pool, silent, phrases=True, **how, **options) as read:
        return set(read.tokenizer.phrases)


@pytest.fixture(scope="module")
def sentences(topics):
    """Topic 0 has "hot dog" and "hong kong"; "hot" and "dog" also belong to topics 1 and 2."""
    planted = [["hot dog", "hong kong", "new york city"], ["hot"], ["dog"], []]
    rng, result = np.random.default_rng(0), []
    for sentence in topics.sentences:
        own = [text for text in planted[topics.topic_of[sentence[0]]] if rng.random() < 0.4]
        result.append(" ".join(rng.permutation([*sentence, *own])).split())
    return result


@pytest.fixture(scope="module")
def phrased(sentences):
    return BioWord(map(" ".join, sentences), tokenizer="words", phrases=True)


@given(
    st.lists(st.integers(-2, 3)),
    st.lists(st.lists(st.integers(0, 2), min_size=2, max_size=4).map(tuple), unique=True),
)
def test_the_kernel_matches_as_plain_python_does(ids, phrases):
    symbols = match(np.array(ids, np.int32), np.array([0, 1, 2, -1], np.int32), Trie.of(phrases, 3))
    runs = tuple(tuple(map(str, phrase)) for phrase in phrases)
    names = dict(enumerate(["0", "1", "2", *map("_".join, runs)])) | {UNKNOWN: "3"}
    expected = Tokenizer(phrases=runs).joined(list(map(str, ids)))
    assert [names.get(symbol, str(symbol)) for symbol in symbols if symbol != INSIDE] == expected


@pytest.mark.parametrize("threshold", [0.3, 0.6])
@pytest.mark.parametrize("at_once", [1 << 24, 500])
def test_pairs_are_those_of_the_published_score(monkeypatch, threshold, at_once):
    monkeypatch.setattr(finding, "PAIRS_AT_ONCE", at_once)
    rng = np.random.default_rng(0)
    firsts = rng.integers(60, size=1500)
    seconds = np.where(rng.random(1500) < firsts / 60, firsts, rng.integers(60, size=1500))
    sentences = [[f"a{first}", f"b{second}"] for first, second in zip(firsts, seconds, strict=True)]
    words = Counter(itertools.chain(*sentences))
    expected = {
        (a, b)
        for (a, b), count in Counter(map(tuple, sentences)).items()
        if count >= 5
        and math.log(count * 3000 / words[a] / words[b]) / math.log(3000 / count) >= threshold
    }
    assert 20 < len(expected) < 60
    assert phrases_of(sentences, phrase_threshold=threshold) == expected


def test_a_corpus_past_the_most_passes_is_sampled(monkeypatch, sentences):
    expected = phrases_of(sentences)
    monkeypatch.setattr(finding, "PAIRS_AT_ONCE", 500)
    assert phrases_of(sentences) == expected


def test_phrases_are_keys_and_tokens_of_queries(phrased, tmp_path):
    phrased.wv.save(tmp_path / "model")
    wv = KeyedHashes.load(tmp_path / "model")
    assert {key for key in wv.index_to_key if "_" in key} == {
        "hot_dog",
        "hong_kong",
        "new_york_city",
    }
    assert wv.get_index("Hot dog") == wv.get_index("hot_dog")
    assert wv.tokenize("A hot dog in New York City") == ["a", "hot_dog", "in", "new_york_city"]


@pytest.mark.parametrize(("key", "topic"), [("hot_dog", 0), ("hong_kong", 0), ("kong", 0)])
def test_a_phrase_and_its_words_each_learn_their_own_contexts(phrased, topics, key, topic):
    scores = [np.mean([phrased.wv.similarity(key, word) for word in own]) for own in topics.words]
    assert scores.pop(topic) > max(scores) + 0.25


def test_a_phrase_and_its_words_have_their_true_counts(phrased, sentences):
    text = "\n".join(f" {' '.join(sentence)} " for sentence in sentences)
    for key in ("hot dog", "hot", "kong", "new york city"):
        assert phrased.wv.get_vecattr(key, "count") == text.count(f" {key} ")


def test_neither_blocks_nor_workers_change_the_model(monkeypatch, sentences):
    expected = file_bytes(BioWord(sentences, phrases=True, workers=1, units=32))
    monkeypatch.setattr("flyvec.corpus.storing.token_blocks", partial(token_blocks, size=5000))
    assert file_bytes(BioWord(iter(sentences), phrases=True, workers=3, units=32)) == expected


@pytest.mark.parametrize("tokenizer", ["words", "terms"])
@pytest.mark.parametrize("stop", [". ", '!" ', "; ", "。", ".\x1b[0m "])
def test_no_phrase_is_found_or_joined_across_a_full_stop(sentences, tokenizer, stop):
    texts = [" ".join(sentence).replace("hong kong", f"hong{stop}Kong") for sentence in sentences]
    apart = [f"hot{stop}Dog"] * 9
    wv = BioWord(texts + apart, tokenizer=tokenizer, phrases=True, units=32).wv
    assert {key for key in wv.index_to_key if "_" in key} == {"hot_dog", "new_york_city"}
    assert wv.get_vecattr("hot_dog", "count") == "\n".join(texts).count("hot dog")
    assert wv.tokenize(apart[0] + " hot dog") == ["hot", "dog", "hot_dog"]


def test_a_full_stop_ends_no_context(topics):
    models = [
        BioWord(
            map(glue.join, topics.sentences[:200]), tokenizer="words", phrases=["a b"], units=32
        )
        for glue in (" ", ". ")
    ]
    assert file_bytes(models[0]) == file_bytes(models[1])


@pytest.mark.parametrize(
    "phrase", ["St. Louis", "Mrs. Bennet", "E. coli", "Roe v. Wade", "U.S. Army"]
)
def test_an_abbreviation_is_no_full_stop(phrase):
    wv = BioWord([f"with “{phrase}” now"] * 9, tokenizer="words", phrases=[phrase], units=32).wv
    assert wv.get_vecattr("_".join(tokenize(phrase, "words")), "count") == 9


def test_a_listed_phrase_that_a_full_stop_parts_is_named(caplog):
    BioWord(["see Prof. Ant"] * 9, tokenizer="words", phrases=["Prof. Ant", "see Prof."], units=32)
    assert [m.split("'")[1] for m in caplog.messages if "full stop" in m] == ["prof ant"]


def test_split_text_gets_no_phrase_across_a_full_stop_either(sentences):
    texts = (" ".join(sentence).replace("hong", "hong.") for sentence in sentences)
    assert phrases_of(list(map(str.split, texts))) == {("hot", "dog"), ("new", "york", "city")}


def test_a_list_names_the_phrases(sentences, caplog):
    listed = iter(["Hot dog", "new_york", ("york", "city"), "dog", "never seen"])
    wv = BioWord(map(" ".join, sentences), tokenizer="words", phrases=listed, units=32).wv
    assert {key for key in wv.index_to_key if "_" in key} == {"hot_dog", "new_york"}
    assert wv.tokenize("never seen") == ["never", "seen"]
    assert "2 of the listed phrases" in caplog.text


def test_further_training_joins_the_stored_phrases_and_finds_no_others(phrased, tmp_path):
    phrased.save(tmp_path / "model")
    model = BioWord.load(tmp_path / "model")
    model.phrases = True
    model.train(["Hot dog in Los Angeles"] * 20)
    before, after = (wv.get_vecattr("hot dog", "count") for wv in (phrased.wv, model.wv))
    assert after == before + 20
    assert "los angeles" not in model.wv


@pytest.mark.parametrize("sentences", [1, 2000])
def test_text_without_phrases_is_told_so(topics, caplog, sentences):
    wv = BioWord(topics.sentences[:sentences], phrases=True, min_count=1, units=32).wv
    assert wv.model.tokenizer.phrases == ()
    assert "phrase_threshold" in caplog.text


@pytest.mark.parametrize(
    "options",
    [
        {"phrases": "hot dog"},
        {"phrases": 3},
        {"phrases": [("hot", 3)]},
        {"phrases": ["word " * 17]},
        {"phrases": True, "phrase_threshold": 10},
        {"phrase_threshold": 0.5},
    ],
)
def test_wrong_options_are_refused(options):
    with pytest.raises(SettingsError, match="phrase"):
        BioWord([["hot", "dog"]], **options)


def test_records_have_no_phrases():
    with pytest.raises(SettingsError, match="no order"):
        BioWord(Records([["a", "b"]]), phrases=True)


@pytest.mark.parametrize(
    ("source", "field", "wanted", "unwanted"),
    [
        (
            "retrieval/scifact/corpus.jsonl.xz",
            "text",
            ["breast cancer", "gene expression", "t cells", "body mass index"],
            ["of the", "has been", "did not", "such as", "associated with", "we show"],
        ),
        (
            "multilingual/de.txt.xz",
            None,
            ["vereinigten staaten", "rio de janeiro"],
            ["in der", "gibt es", "vor allem", "nicht mehr"],
        ),
    ],
)
def test_function_words_make_no_phrases_in_any_language(data, source, field, wanted, unwanted):
    found = set(map(" ".join, phrases_of(TextCorpus(data / source, "terms", field=field))))
    assert found >= set(wanted)
    assert found.isdisjoint(unwanted)
