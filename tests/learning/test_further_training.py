import copy
import multiprocessing
import os
import pickle
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from flyvec import BioWord, Callback
from flyvec.errors import CorpusError, ModelFileError, SettingsError
from tests.helpers import file_bytes


def without(sentences, words):
    words = set(words)
    return [[word for word in sentence if word not in words] for sentence in sentences]


@pytest.mark.parametrize(
    ("corpus", "settings"),
    [("topics", {}), ("many_topics", {}), ("topics", {"rule": "paper", "units": 64})],
)
def test_new_words_join_and_old_ones_are_kept(request, tmp_path, corpus, settings):
    topics = request.getfixturevalue(corpus)
    half, new = len(topics.sentences) // 2, [own[0] for own in topics.words[1:]]
    model = BioWord(without(topics.sentences[:half], new), **settings)
    model.save(tmp_path / "model")
    loaded, before = BioWord.load(tmp_path / "model"), model.fingerprint
    for each in (model, loaded):
        each.train(without(topics.sentences[half:], topics.words[0]))
    assert file_bytes(loaded) == file_bytes(model)
    assert model.fingerprint != before
    assert topics.purity(model.wv, new) > 0.9
    assert topics.purity(model.wv, topics.words[0]) > 0.9


def test_a_toy_start_does_not_hold_a_model_back(many_topics):
    model = BioWord(many_topics.sentences[:3], min_count=1)
    model.train(many_topics.sentences)
    assert many_topics.purity(model.wv) > 0.95


def test_a_word_joins_once_its_counts_add_up(topics, tmp_path):
    BioWord([*topics.sentences, ["rare"] * 3]).save(tmp_path / "model")
    model = BioWord.load(tmp_path / "model")
    assert "rare" not in model.wv
    model.train([["rare", "rare", *topics.sentences[0]]])
    assert model.wv.get_vecattr("rare", "count") == 5


@pytest.mark.parametrize("rule", ["vote", "paper"])
def test_a_failure_leaves_the_model_as_it_was(topics, rule):
    class Failing(Callback):
        def on_epoch_end(self, model):
            raise KeyboardInterrupt

    model = BioWord(topics.sentences, rule=rule, units=32)
    before = file_bytes(model)
    with pytest.raises(KeyboardInterrupt):
        model.train(topics.sentences[:99], callbacks=[Failing()])
    with pytest.raises(CorpusError, match="is a string"):
        model.train([*topics.sentences[:99], "never split"])
    assert file_bytes(model) == before
    assert (model.corpus_count, model.corpus_total_words) == (2000, 24_000)


@pytest.mark.parametrize("start", ["new", "with a vocabulary", "trained"])
@pytest.mark.parametrize(
    "event", ["on_progress", "on_train_begin", "on_epoch_begin", "on_epoch_end", "on_train_end"]
)
def test_a_retry_after_a_callback_failed_gives_the_model_of_an_unbroken_run(topics, start, event):
    model, text = BioWord(units=32, rank=8), topics.sentences[100:300]
    if start == "with a vocabulary":
        model.build_vocab(text)
    elif start == "trained":
        model.train(topics.sentences[:100])
    before, unbroken = pickle.dumps(model), copy.deepcopy(model)
    with pytest.raises(ZeroDivisionError):
        model.train(text, epochs=3, callbacks=[SimpleNamespace(**{event: lambda _: 1 / 0})])
    assert pickle.dumps(model) == before
    model.train(text)
    unbroken.train(text)
    assert file_bytes(model) == file_bytes(unbroken)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_a_process_that_is_forked_while_a_thread_trains_can_train(topics):
    def fork(_model):
        with ThreadPoolExecutor(1) as other_thread:
            other_thread.submit(child.start).result()
        child.join(60)
        child.kill()

    model = BioWord(topics.sentences[:100], units=32, workers=1)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: os._exit(not model.train(topics.sentences[200:300]))
    )
    model.train(topics.sentences[100:200], callbacks=[SimpleNamespace(on_train_begin=fork)])
    assert child.exitcode == 0


def test_the_rule_cannot_change(topics):
    model = BioWord(topics.sentences)
    model.rule = "paper"
    with pytest.raises(SettingsError, match="rule='vote'"):
        model.train(topics.sentences)


def test_the_small_file_says_why_it_cannot_train(wv, tmp_path):
    wv.save(tmp_path / "small")
    with pytest.raises(ModelFileError, match=r"KeyedHashes\.load.*--trainable"):
        BioWord.load(tmp_path / "small")
