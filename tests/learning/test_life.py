"""What a model keeps, counts and gives away while its text grows."""

import copy
import io
import logging
import pickle
import random

import pytest
from hypothesis import given, settings, strategies as st

from flyvec import BioWord, Records
from tests.helpers import ROOT, file_bytes, written
from tests.learning.test_history import SMALL, counts

SECRETS = st.lists(
    st.text("0123456789xyzé!", min_size=3, max_size=20).map("pw#{}".format), min_size=1, unique=True
)


@settings(max_examples=15)
@given(SECRETS, st.sampled_from(["vote", "paper"]), st.sampled_from(["first", "later", "pending"]))
def test_no_file_or_pickle_spells_a_rare_token(topics, secrets, rule, when):
    text = [[*topics.sentences[0], *secrets]]
    model = BioWord(topics.sentences[:99] + text * (when == "first"), rule=rule, **SMALL)
    if when != "first":
        model.train(text) if when == "later" else model.build_vocab(text, update=True)
    for stored in file_bytes(model), pickle.dumps(model):
        assert not any(secret.encode() in stored for secret in secrets)


@settings(max_examples=10)
@given(SECRETS, st.randoms(use_true_random=False))
def test_a_file_does_not_tell_the_order_of_rare_tokens(topics, secrets, rng):
    first, second = (
        file_bytes(BioWord([*topics.sentences[:99], *([token] for token in order)], **SMALL))
        for order in (secrets, rng.sample(secrets, len(secrets)))
    )
    assert first == second


def test_an_old_file_loses_its_spellings_and_keeps_its_counts():
    path = ROOT / "formats" / "golden" / "v1-vote-trainable.flyvec"
    assert b"sleeps" in path.read_bytes()
    saved = file_bytes(BioWord.load(path))
    assert b"sleeps" not in saved
    (model := BioWord.load(io.BytesIO(saved))).train([["the", "sleeps"]])
    assert model.wv.get_vecattr("sleeps", "count") == 2


@settings(max_examples=15)
@given(st.sampled_from(["vote", "paper", "base"]), st.booleans(), st.booleans(), st.integers(0, 9))
def test_known_words_keep_their_rows(topics, start, freeze, builds, seed):
    model = BioWord(topics.sentences[:30], rule=start.replace("base", "vote"), **SMALL)
    before = model.wv.index_to_key
    model = BioWord(base=model.wv) if start == "base" else model
    more = [["new", *words] for words in random.Random(seed).sample(topics.sentences, 99)]
    if builds:
        model.build_vocab(more, update=True)
        assert model.wv.index_to_key[: len(before)] == before
    model.train(more, freeze=freeze)
    assert model.wv.index_to_key[: len(before) + 1] == [*before, "new"]


@pytest.mark.parametrize("wrap", [list, Records])
def test_other_sentences_with_the_same_counts_are_new(topics, wrap):
    first = [list(dict.fromkeys(words))[:4] for words in topics.sentences[:400]]
    second = [a[:2] + b[2:] for a, b in zip(first, [*first[1:], first[0]], strict=True)]
    model = BioWord(wrap(first), min_count=1, **SMALL)
    total = sum(counts(model).values())
    model.train(wrap(second))
    assert sum(counts(model).values()) > 1.9 * total


def test_a_growing_folder_counts_each_file_once(topics, tmp_path):
    (folder := tmp_path / "texts").mkdir()
    model, lines = BioWord(**SMALL), topics.text().splitlines(keepends=True)
    for number in range(6):
        written(folder / f"{number}.txt", "".join(lines[number:300:6]) + "once\n" * (number == 0))
        model.train(folder)
    assert "once" not in model.wv
    assert counts(model) == counts(BioWord(folder, **SMALL))


@pytest.mark.parametrize("start", ["vote", "paper", "base"])
@pytest.mark.parametrize("corpus", ["topics", "many_topics"])
def test_updates_of_unknown_words_alone_count(request, corpus, start):
    text = request.getfixturevalue(corpus).sentences[:1500]
    model = BioWord(text, rule=start.replace("base", "vote"), **SMALL)
    model = BioWord(base=model.wv) if start == "base" else model
    for number in range(12):
        model.train([["newcoin", f"ticket{number}"]])
    assert model.wv.get_vecattr("newcoin", "count") == 12
    assert model.wv["newcoin"].sum() == model.hash_length


@pytest.mark.parametrize("rule", ["vote", "paper"])
@pytest.mark.parametrize("empty", [[], [[]], (), "a file"], ids=repr)
def test_an_empty_update_does_nothing(topics, tmp_path, rule, empty):
    model = BioWord(topics.sentences[:99], rule=rule, **SMALL)
    before = file_bytes(model)
    assert model.train(written(tmp_path / "empty", "\n") if empty == "a file" else empty) == (0, 0)
    assert file_bytes(model) == before


@pytest.mark.parametrize("trained", ["model", "paper_model"])
def test_an_update_logs_how_many_bits_were_kept(request, topics, caplog, trained):
    model = copy.deepcopy(request.getfixturevalue(trained))
    before = model.wv
    with caplog.at_level(logging.INFO):
        model.train(topics.sentences[:900])
    kept = sum(model.wv.overlap(word, before.get_hash(word)) for word in before) / len(before)
    assert f"kept {kept:.1f} of their {model.hash_length} bits" in caplog.text
