"""A model does not depend on the steps by which it got its text."""

import copy
import io
import pickle
import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from flyvec import BioWord, KeyedHashes
from flyvec.errors import SettingsError
from flyvec.hashers import HashIndex
from tests.helpers import file_bytes

SMALL = {"units": 64, "rank": 8, "workers": 1}
TOKENIZERS = st.sampled_from(["words", "terms", "whitespace", str.split])
PHRASES = st.sampled_from([False, True, ["hot dog", "new york"], [("dog", "bed")]])
few = settings(max_examples=25)


def lines(topics, start, stop, *planted):
    """Texts of the topics, of which every fourth has one of the `planted` runs of words."""
    return [
        " ".join([*words[:6], planted[n // 4 % len(planted)] if n % 4 == 0 else "", *words[6:]])
        for n, words in enumerate(topics.sentences[start:stop])
    ]


def reloaded(model):
    function = model.tokenizer if callable(model.tokenizer) else None
    return BioWord.load(io.BytesIO(file_bytes(model)), tokenizer=function)


def counts(model):
    return {word: model.wv.get_vecattr(word, "count") for word in model.wv}


def answers(wv, texts):
    hashes = [wv.hash_sentences(texts, distinctive=kind).tobytes() for kind in (False, True)]
    return hashes, wv.hash_words_batch(texts).packed.tobytes()


@few
@given(
    tokenizer=TOKENIZERS,
    phrases=PHRASES,
    start=st.sampled_from(["trained", "paper", "base", "part of a base"]),
    batch=st.sampled_from([70, 200]),
    window=st.sampled_from([2, 8]),
)
def test_sentences_of_known_words_keep_their_hashes_under_freeze(
    topics, tokenizer, phrases, start, batch, window
):
    first = lines(topics, 0, 200, "hot", "dog", "bed", "york")
    rule = "paper" if start == "paper" else "vote"
    model = BioWord(first, tokenizer=tokenizer, rule=rule, min_count=2, **SMALL)
    before = model.wv
    if start == "part of a base":
        before = before.vectors_for_all([*before.index_to_key[5:], "hot", "dog", "bed", "york"])
    if "base" in start:
        model = BioWord(base=before, min_count=2, workers=1)
    model.phrases, model.window = phrases, window
    more = lines(topics, 200, 400, "hot dog", "new york", "dog bed")
    known = [" ".join(word for word in text.split() if word in before) for text in more[:24]]
    for at in range(0, len(more), batch):
        model.train(more[at : at + batch], freeze=True)
        assert answers(model.wv, known) == answers(before, known)


def test_a_phrase_of_frozen_words_is_learned_and_is_joined_once_they_may_move(topics):
    model = BioWord(lines(topics, 0, 200, "hot", "dog", "york"), tokenizer="words", **SMALL)
    model.phrases = ["hot dog", "new york"]
    model.train(lines(topics, 200, 400, "hot dog", "new york"), freeze=True)
    assert model.wv.tokenize("hot dog in New York") == ["hot", "dog", "in", "new_york"]
    model.phrases = False
    for each in (model, reloaded(model)):
        each.train(lines(topics, 400, 600, "hot dog", "new york"))
        assert each.wv.tokenize("hot dog") == ["hot_dog"]
        assert counts(each)["hot_dog"] == 50


@few
@given(
    tokenizer=TOKENIZERS,
    phrases=PHRASES,
    freeze=st.booleans(),
    on_base=st.booleans(),
    batch=st.sampled_from([60, 150]),
    keep=st.sampled_from([reloaded, copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))]),
)
def test_saving_between_batches_changes_nothing(
    topics, wv, tokenizer, phrases, freeze, on_base, batch, keep
):
    texts = lines(topics, 0, 60, "hot", "dog") + lines(topics, 60, 300, "hot dog", "dog bed")
    batches = [texts[:60], *(texts[at : at + batch] for at in range(60, 300, batch)), texts[:60]]
    options = {"tokenizer": tokenizer, "phrases": phrases, "freeze": freeze, "min_count": 3}
    options |= {"base": wv, "workers": 1} if on_base else SMALL
    options |= {"phrase_threshold": 0.8} if phrases is True else {}
    whole, stored = BioWord(**options), BioWord(**options)
    for texts in batches:
        whole.train(texts)
        stored.train(texts)
        stored = keep(stored)
    assert file_bytes(stored) == file_bytes(whole)


@few
@given(
    tokenizer=TOKENIZERS,
    phrases=PHRASES,
    rule=st.sampled_from(["vote", "paper"]),
    size=st.sampled_from([12, 300]),
    batches=st.integers(1, 3),
    seed=st.integers(0, 9),
)
def test_a_loop_of_epochs_counts_the_text_once(
    topics, caplog, tokenizer, phrases, rule, size, batches, seed
):
    texts = [*lines(topics, 0, size, "hot dog"), "once dog"]
    parts = [texts[at::batches] for at in range(batches)]
    model = BioWord(tokenizer=tokenizer, phrases=phrases, rule=rule, min_count=2, **SMALL)
    model.build_vocab(texts) if batches == 1 else None
    for part in parts:
        model.train(part, total_examples=len(part), epochs=1)
    before = counts(model)
    for part in parts * 2:
        random.Random(seed).shuffle(part)
        caplog.clear()
        model.train(part, total_examples=len(part), epochs=1)
        assert "not counted again" in caplog.text
    assert "once" not in model.wv
    assert {word: counts(model)[word] for word in before} == before


def test_a_repeated_text_still_reaches_callbacks_and_other_settings(topics):
    class Counting:
        def on_epoch_end(self, model):
            calls.append(model.fingerprint)

    model, calls = BioWord(topics.sentences[:200], **SMALL), []
    before, counted = file_bytes(model), counts(model)
    assert model.train(topics.sentences[:200], callbacks=[Counting()]) == (0, 0)
    assert (file_bytes(model), calls) == (before, [model.fingerprint] * 2)
    model.hash_length = 4
    model.train(topics.sentences[:200])
    assert (model.wv.hash_length, counts(model)) == (4, counted)


def test_a_text_is_counted_again_if_it_is_a_small_batch_or_if_that_is_asked_for(topics):
    model, batch = BioWord(topics.sentences[:200], **SMALL), topics.sentences[200:202]
    model.train(batch)
    model.train(batch)
    model.build_vocab(topics.sentences[:200], update=True)
    model.train(topics.sentences[:200])
    assert counts(model) == Counter(w for s in topics.sentences[:202] * 2 for w in s)


@pytest.mark.parametrize("start", ["toy", "toy as a base", "toy, then frozen"])
@pytest.mark.parametrize("batches", [1, 4])
def test_a_toys_stored_sentence_hashes_still_find_their_sentences(many_topics, start, batches):
    model = BioWord(many_topics.sentences[:20], min_count=1)
    texts = list({many_topics.topic_of[s[0]]: s for s in many_topics.sentences[:20]}.values())
    stored, space = HashIndex().add(model.wv.hash_sentences(texts), packed=True), model.wv.space
    if start == "toy as a base":
        model = BioWord(base=model.wv, min_count=1)
    elif start == "toy, then frozen":
        model.train(many_topics.sentences[3000:4000], freeze=True)
    for at in range(batches):
        model.train(many_topics.sentences[20 + at : 3000 : batches])
    assert model.wv.space == space
    assert [stored.search(model.wv.hash_sentence(text))[0].id for text in texts] == [
        *range(len(texts))
    ]


def test_a_shipped_base_keeps_its_formula(english):
    adapted = BioWord([["the", "zorblat", "sang"]], base=english, min_count=1).wv
    assert adapted.model.formulas == english.model.formulas


@pytest.mark.parametrize(("words", "warns"), [(40, True), (1200, False)])
def test_a_base_that_is_too_small_for_the_text_is_warned_of(many_topics, caplog, words, warns):
    vectors = np.random.default_rng(0).standard_normal((words, 8))
    base = KeyedHashes.from_vectors(list(many_topics.topic_of)[:words], vectors, units=64)
    BioWord(many_topics.sentences[:2000], base=base)
    assert ("use a larger base" in caplog.text) == warns


@pytest.mark.parametrize("rank", [None, 8, 99, 100])
def test_a_rank_that_a_base_lacks_never_passes_in_silence(topics, caplog, rank):
    trained, fits = BioWord(topics.sentences[:200], **SMALL).wv, rank in (None, 8)
    imported = KeyedHashes.from_vectors(trained.index_to_key, [*map(trained.get_dense, trained)])
    BioWord(topics.sentences[:50], base=imported, rank=rank)
    assert ("keeps its own" in caplog.text) != fits
    if fits:
        assert BioWord(topics.sentences[:50], base=trained, rank=rank).rank == 8
    else:
        with pytest.raises(SettingsError, match=f"rank is {rank}"):
            BioWord(topics.sentences[:50], base=trained, rank=rank)


@pytest.mark.parametrize("tokenizer", ["words", "terms", "whitespace", str.split, "lists"])
def test_only_text_that_was_lowered_on_request_gets_twins_and_a_warning(topics, caplog, tokenizer):
    texts = lines(topics, 0, 100, "Paris")
    base = BioWord([text.split() for text in texts], **SMALL).wv
    if tokenizer == "lists":
        texts, tokenizer = [text.lower().split() for text in texts], None
    wv = BioWord(texts, base=base, tokenizer=tokenizer).wv
    has_twin = "paris" in wv.key_to_index
    assert has_twin == ("'Paris'" in caplog.text) == (tokenizer in ("words", "terms", None))


@pytest.mark.parametrize("word", ["Paris", "il-6", "plain"])
@pytest.mark.parametrize("tokenizer", ["words", "terms", "whitespace"])
def test_frozen_texts_keep_their_hashes_under_a_new_tokenizer_or_it_is_warned_of(
    topics, caplog, word, tokenizer
):
    texts = lines(topics, 0, 100, word)
    base = BioWord([text.split() for text in texts], **SMALL).wv
    wv = BioWord(lines(topics, 100, 150, ""), base=base, tokenizer=tokenizer, freeze=True).wv
    known = [" ".join(filter(base.__contains__, text.split())) for text in texts]
    assert (answers(wv, known) != answers(base, known)) == (f"such as {word!r}" in caplog.text)
