import errno
import multiprocessing
import os
import re
import tempfile
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest

from flyvec import BioWord, Callback, FlyvecError, KeyedHashes
from flyvec.errors import CorpusError, NotTrainedError, SettingsError, StorageError
from flyvec.numeric.bits import top_k
from tests.helpers import file_bytes


@pytest.mark.parametrize(
    ("corpus", "message"),
    [
        (["the cat sat", "the dog ran"], r"sentence 1 is a string.*split\(\).*TextCorpus"),
        ([["a", "b"], b"a b"], "sentence 2 is a string"),
        ([["a", 1]], r"holds 1, which is int.*str\(token\)"),
        ([["a", None]], "NoneType"),
        ([[b"a"]], "decode"),
        ([[["a", "b"]]], "flat list"),
        ([["a"], None], "sentence 2 is None"),
        ([{"text": "a b"}], "not a list of words"),
        ([{"a", "b"}], "Records"),
        (42, "the corpus is 42"),
        ([], "empty"),
        ([[], [""]], "empty"),
        ([["a"], ["b"]] * 9, "nothing to learn"),
        ([[word, f"{word}{n}"] for word in "ab" for n in range(9)], "nothing to learn"),
    ],
)
def test_a_wrong_corpus_is_explained(corpus, message):
    with pytest.raises(CorpusError, match=message):
        BioWord(corpus)


def test_text_given_as_a_path_is_explained():
    with pytest.raises(FileNotFoundError, match="tokenize"):
        BioWord("the cat sat on the mat")


def test_training_on_letters_is_warned_of(caplog):
    BioWord([list("the cat sat")] * 200)
    assert "single letter" in caplog.text


@pytest.mark.parametrize(
    "settings",
    [
        {"units": 64, "hash_length": 64},
        {"hash_length": 0},
        {"units": 1},
        {"units": 10**9},
        {"units": 64.5},
        {"units": 512, "vector_size": 256},
        {"window": 0},
        {"window": "5"},
        {"min_count": -1},
        {"max_final_vocab": 0},
        {"sample": float("nan")},
        {"epochs": 0},
        {"rule": "skipgram"},
        {"rank": 0},
        {"subwords": "no"},
        {"workers": 0},
        {"seed": None},
        {"freeze": "yes"},
        {"tokenizer": "spacy"},
    ],
    ids=str,
)
def test_a_wrong_setting_is_named_before_any_reading(settings):
    with pytest.raises(SettingsError, match=list(settings)[-1]):
        BioWord(map(pytest.fail, ["read"]), **settings)


def test_a_misspelled_setting_is_a_type_error():
    with pytest.raises(TypeError, match="widow"):
        BioWord(widow=5)


def test_what_the_machine_cannot_hold_is_refused(many_topics, monkeypatch):
    monkeypatch.setattr("flyvec.runtime.machine.memory", lambda: 10**9)
    with pytest.raises(SettingsError, match=r"1,500 words.*GB.*lower units"):
        BioWord(many_topics.sentences, rule="paper", units=40_000, workers=1)


def test_an_iterator_that_raises_gives_no_model(topics):
    def broken():
        yield from topics.sentences * 9
        raise ConnectionError("the database went away")

    model = BioWord()
    with pytest.raises(ConnectionError, match="nothing was learned"):
        model.train(broken())
    for use in (lambda: model.wv, lambda: model.save("unwritten"), lambda: model.centroids):
        with pytest.raises(NotTrainedError):
            use()


def test_a_full_disk_names_its_folder(topics, tmp_path, monkeypatch):
    def full(**_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tempfile, "TemporaryFile", full)
    folder = re.escape(str(tmp_path))
    with pytest.raises(StorageError, match=f"no space is left in {folder}.*spool_dir"):
        BioWord(topics.sentences, spool_dir=tmp_path)


@pytest.mark.skipif(os.name == "nt", reason="there a temporary file has a name until it closes")
def test_the_spool_never_shows_in_its_folder(topics, tmp_path):
    class Watcher(Callback):
        def on_epoch_end(self, model):
            seen.append(os.listdir(tmp_path))

    seen = []
    BioWord(topics.sentences, spool_dir=tmp_path, callbacks=[Watcher()])
    assert seen == [[], []]


def test_building_the_vocabulary_first_changes_nothing(topics, model):
    stepwise = BioWord(min_count=1)
    stepwise.build_vocab(topics.sentences)
    assert stepwise.wv.index_to_key == model.wv.index_to_key
    with pytest.raises(NotTrainedError):
        stepwise.wv.most_similar(topics.words[0][0])
    assert stepwise.train(topics.sentences) == (48_000, 48_000)
    assert file_bytes(stepwise) == file_bytes(model)


def test_words_that_training_never_sees_are_warned_of(topics, caplog):
    model = BioWord()
    model.build_vocab([*topics.sentences, ["elsewhere"] * 5])
    model.train(topics.sentences)
    assert "1 words of the vocabulary are not in this corpus" in caplog.text


def test_a_spent_generator_is_explained(topics):
    model, sentences = BioWord(), iter(topics.sentences)
    model.build_vocab(sentences)
    with pytest.raises(CorpusError, match="only once"):
        model.train(sentences)


def test_callbacks_see_the_model_without_changing_it(topics, model):
    class Watcher(Callback):
        def on_epoch_end(self, model):
            purities.append(topics.purity(model.wv))

    purities = []
    assert file_bytes(BioWord(topics.sentences, min_count=1, callbacks=[Watcher()])) == file_bytes(
        model
    )
    assert len(purities) == 2
    assert min(purities) > 0.95
    with pytest.raises(FlyvecError, match="never be called"):
        BioWord(topics.sentences, callbacks=[print])


@pytest.mark.parametrize("trained", ["model", "paper_model"])
def test_the_target_half_of_the_centroids_gives_the_hashes(request, trained):
    model = request.getfixturevalue(trained)
    assert model.centroids.shape == (model.units, 2 * len(model.wv))
    targets = model.centroids[:, len(model.wv) :].T
    assert np.array_equal(top_k(targets, model.hash_length), model.wv.packed)


def test_any_word_survives_a_file(tmp_path):
    words = ["New York", "a\nb", "🙂", " ", "\0", "\ud800", "é", "e\u0301", "x" * 100_000]
    BioWord([words] * 5).save(tmp_path / "model")
    assert set(KeyedHashes.load(tmp_path / "model").index_to_key) == set(words)
    assert set(BioWord.load(tmp_path / "model").wv.index_to_key) == set(words)


def test_threads_may_train_and_query_at_once(topics, model):
    def work(_):
        wv = BioWord(topics.sentences, min_count=1).wv
        return wv.fingerprint, model.wv.most_similar(0), model.wv.hash_words(topics.sentences[0])

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(work, range(6))) == [work(0)] * 6


def test_other_threads_see_the_old_model_until_training_ends(topics):
    class Watcher(Callback):
        def on_epoch_end(self, model):
            with ThreadPoolExecutor(1) as thread:
                seen.append((thread.submit(lambda: model.fingerprint).result(), model.fingerprint))

    model, seen = BioWord(topics.sentences[:500]), []
    before = model.fingerprint
    model.train(topics.sentences[500:], callbacks=[Watcher()])
    assert seen[-1] == (before, model.fingerprint)
    assert before != model.fingerprint


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize(
    "method", sorted({"fork", "spawn"} & set(multiprocessing.get_all_start_methods()))
)
def test_both_objects_work_in_a_process_pool(topics, model, tmp_path, method):
    model.save(tmp_path / "model")
    mapped, word = BioWord.load(tmp_path / "model"), topics.words[0][0]
    with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
        assert pool.submit(mapped.wv.most_similar, word).result(120) == model.wv.most_similar(word)
        assert pool.submit(mapped.train, topics.sentences[1000:]).result(120) == (24_000, 24_000)
        trained = pool.submit(BioWord, topics.sentences, min_count=1).result(120)
        with pytest.raises(KeyError, match=word):
            pool.submit(mapped.wv.get_hash, word + "x").result(120)
    assert file_bytes(trained) == file_bytes(model)
