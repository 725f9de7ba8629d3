import collections
import copy
import io
import itertools
import pickle

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from flyvec import BioWord, Callback, KeyedHashes
from flyvec.errors import CorpusError, ModelFileError, SettingsError
from flyvec.models import KeyedVectors, Word2Vec
from flyvec.numeric.arrays import unit_length
from tests.helpers import ROOT, file_bytes, python


@pytest.fixture(scope="module")
def trained(topics):
    return Word2Vec(topics.sentences, vector_size=16)


@pytest.fixture
def more(topics):
    return [["new", *sentence] for sentence in topics.sentences[:50]]


def purity(topics, wv):
    near = [(word, other) for word in topics.topic_of for other, _ in wv.most_similar(word, topn=5)]
    return np.mean([topics.topic_of[word] == topics.topic_of.get(other) for word, other in near])


@pytest.mark.parametrize("size", [2, 3, 50, 1000])
def test_each_word_has_so_many_real_numbers_of_its_own(topics, size):
    wv = Word2Vec(iter(topics.sentences), vector_size=size).wv
    assert (wv.vectors.dtype, np.unique(wv.vectors, axis=0).shape) == (np.float32, (120, size))
    assert purity(topics, wv) > (0.95 if size > 2 else 0.6)


def test_no_bit_is_chosen_until_the_hashes_are_asked_for(topics, more, caplog):
    stages = set()
    listener = Callback()
    listener.on_progress = lambda progress: stages.add(progress.stage)
    BioWord(topics.sentences, callbacks=[listener])
    with_bits, stages = stages, set()
    model = Word2Vec(topics.sentences, callbacks=[listener])
    assert stages < with_bits
    assert topics.purity(model.hashes) > 0.95
    model.train(more)
    assert model.hashes.index_to_key == model.wv.index_to_key


def test_training_changes_wv_in_place_and_keeps_rows_and_edits(trained, topics, more):
    model, twin, word = copy.deepcopy(trained), copy.deepcopy(trained), topics.words[0][0]
    wv = model.wv
    wv["<pad>"] = np.zeros(16)
    wv.vectors[wv.get_index(word)] += 5
    for each in (model, twin):
        each.train(more)
    assert model.wv is wv
    assert wv.index_to_key == [*trained.wv, "<pad>", "new"]
    np.testing.assert_allclose(wv[word], twin.wv[word] + 5, atol=1e-5)
    assert np.array_equal(wv["new"], twin.wv["new"])


def test_vectors_from_elsewhere_can_be_the_base(trained, topics, more):
    model = Word2Vec(more, base=trained.wv)
    assert model.wv.index_to_key == [*trained.wv, "new"]
    assert purity(topics, model.wv) > 0.9


def test_a_file_of_walks_is_a_corpus(tmp_path):
    np.savetxt(tmp_path / "walks", np.random.default_rng(0).integers(9, size=(50, 10)), "%d")
    assert sorted(Word2Vec(corpus_file=tmp_path / "walks").wv) == list("012345678")


def test_a_second_vocabulary_replaces_the_first(topics):
    model = Word2Vec(min_count=1)
    assert len(model.wv) == 0
    model.build_vocab(topics.sentences)
    model.build_vocab_from_freq({1: 5, "b": 2})
    assert model.wv.index_to_key == [1, "b"]


def test_both_ways_to_train_give_one_model(trained, topics):
    model = Word2Vec(vector_size=16, min_count=500)
    model.min_count = 5
    model.build_vocab_from_freq(collections.Counter(itertools.chain(*topics.sentences)))
    model.train(topics.sentences, total_examples=2000, epochs=model.epochs, start_alpha=0.1)
    assert np.array_equal(model.wv.vectors, trained.wv.vectors)


def test_callbacks_see_each_epoch_and_a_failure_changes_nothing(trained, more):
    class Stop(Callback):
        def on_epoch_end(self, model):
            assert model.wv["new"].any()
            model.save(saved)
            raise KeyboardInterrupt

    model, saved = copy.deepcopy(trained), io.BytesIO()
    before = file_bytes(model)
    with pytest.raises(KeyboardInterrupt):
        model.train(more, callbacks=[Stop()])
    assert file_bytes(model) == before
    assert "new" in Word2Vec.load(io.BytesIO(saved.getvalue())).wv


@settings(max_examples=10)
@given(st.lists(st.integers(-9, 2**70) | st.text("ab ", min_size=1), min_size=2, unique=True))
def test_a_file_and_a_pickle_keep_keys_and_edits(keys):
    model = Word2Vec([keys] * 3, vector_size=4, min_count=1, callbacks=[Callback()])
    model.wv[keys[0]] = [1, 2, 3, 4]
    content = file_bytes(model)
    copies = Word2Vec.load(io.BytesIO(content)), pickle.loads(pickle.dumps(model))
    for wv in (*(each.wv for each in copies), KeyedVectors.load(io.BytesIO(content))):
        assert set(wv) == set(keys)
        assert np.array_equal(wv[keys], model.wv[keys])
    assert set(KeyedHashes.load(io.BytesIO(content))) == set(map(str, keys))
    assert {key for key, _ in copies[0].predict_output_word(keys, len(keys))} == set(keys)


def test_an_array_is_a_corpus_and_a_rare_number_is_not_kept():
    walks = np.random.default_rng(0).integers(9, size=(50, 10))
    walks[3, 3] = secret = 4111111111111111
    model = Word2Vec(walks)
    assert sorted(model.wv) == list(range(9))
    assert not any(
        form in pickle.dumps(model) for form in (b"%d" % secret, walks[3, 3].tobytes()[:7])
    )


def test_a_trainable_file_of_a_release_opens_and_trains_on():
    opened = 0
    for path in (ROOT / "formats").rglob("*-trainable.flyvec"):
        try:
            hashes = BioWord.load(path).wv
        except ModelFileError:
            continue
        model, words = Word2Vec.load(path), hashes.index_to_key
        assert model.hashes.fingerprint == hashes.fingerprint
        dense = unit_length(hashes.get_dense(words)[:, : model.vector_size])
        vectors = model.wv.get_normed_vectors()
        np.testing.assert_allclose(vectors @ vectors.T, dense @ dense.T, atol=1e-5)
        model.train([["quagga", *words[:3]]] * 9)
        assert model.wv.index_to_key == [*words, "quagga"]
        opened += 1
    assert opened >= 3


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"vector_size": 1}, SettingsError, "vector_size"),
        ({"vector_size": 5000}, SettingsError, "vector_size"),
        ({"size": 100}, TypeError, "vector_size="),
        ({"windw": 5}, TypeError, "windw"),
        ({"sentences": ["a text"]}, CorpusError, "is a string"),
        ({"sentences": [[1.5, 2.5]]}, CorpusError, "float"),
    ],
)
def test_a_wrong_argument_is_named(options, error, message):
    with pytest.raises(error, match=message):
        Word2Vec(**options)


def test_the_modules_need_no_gensim_and_say_what_to_use():
    printed = python(
        "import sys; sys.modules['gensim'] = None\n"
        "from flyvec.models import callbacks, doc2vec, fasttext, keyedvectors, word2vec\n"
        "try: from flyvec.models.fasttext import load_facebook_vectors\n"
        "except ImportError as error: print(error)"
    )
    assert "load_word2vec_format" in printed


def test_a_callback_that_logs_the_loss_runs_and_is_told_that_there_is_none(more):
    class Logging(Callback):
        def on_epoch_end(self, model):
            losses.append(model.get_latest_training_loss() - model.running_training_loss)

    losses = []
    with pytest.warns(UserWarning, match="no training loss"):
        model = Word2Vec(more, vector_size=4, epochs=2, compute_loss=True, callbacks=[Logging()])
    model.random.seed(0)
    assert (losses, model.compute_loss, model.cbow_mean) == ([0, 0], True, 1)
    assert np.array_equal(model.wv.get_sentence_vector(more[0]), model.wv.get_mean_vector(more[0]))
