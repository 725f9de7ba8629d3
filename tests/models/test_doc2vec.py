import io
import pickle

import numpy as np
import pytest

from flyvec.errors import CorpusError, ModelFileError, NotTrainedError, SettingsError
from flyvec.models import Doc2Vec
from flyvec.models.callbacks import CallbackAny2Vec
from flyvec.models.doc2vec import TaggedDocument
from tests.helpers import file_bytes, written


@pytest.fixture(scope="module")
def documents(topics):
    return [TaggedDocument(words, [f"d{n}"]) for n, words in enumerate(topics.sentences[:300])]


@pytest.mark.parametrize("size", [2, 100])
def test_a_document_is_inferred_as_it_was_learned_also_from_a_file(documents, size):
    model = Doc2Vec(iter(documents), vector_size=size, window=0)
    model.dv["mine"] = np.ones(size)
    for each in (Doc2Vec.load(io.BytesIO(file_bytes(model))), pickle.loads(pickle.dumps(model))):
        assert np.array_equal(each.docvecs.vectors, model.dv.vectors)
        assert np.array_equal(each.wv.vectors, model.wv.vectors)
        np.testing.assert_allclose(each.infer_vector(documents[5].words), model.dv["d5"], atol=1e-6)


def test_training_again_adds_tags_and_moves_nothing(documents, topics):
    epochs, listener = [], CallbackAny2Vec()
    listener.on_epoch_end = lambda model: epochs.append(len(model.dv))
    model = Doc2Vec(documents, epochs=2, callbacks=[listener])
    before = model.dv.vectors.copy()
    model.train(
        [TaggedDocument(topics.words[0], "one tag"), TaggedDocument(topics.words[1], ["d0"])],
        epochs=1,
    )
    assert (epochs, model.dv.index_to_key[-1]) == ([300, 300, 301], "one tag")
    assert np.array_equal(model.dv.vectors[:300], before)
    same, other = (
        model.similarity_unseen_docs(topics.words[0][:9], w[9:]) for w in topics.words[:2]
    )
    assert 1 >= same > 0.5 > other


def test_a_files_lines_are_tagged_with_their_numbers(topics, tmp_path):
    model = Doc2Vec(corpus_file=written(tmp_path / "text", "\n" + topics.text()))
    assert model.dv.index_to_key == list(range(2001))
    np.testing.assert_allclose(model.infer_vector(topics.sentences[0]), model.dv[1], atol=1e-6)


def test_whole_numbers_may_be_tokens_and_large_tags():
    model = Doc2Vec([TaggedDocument([1, 2, n], [10**n]) for n in (12, 3)], min_count=1)
    assert (model.dv.index_to_key, set(model.wv)) == ([1000, 10**12], {1, 2, 3, 12})
    np.testing.assert_allclose(model.infer_vector([1, 2, 3]), model.dv[1000], atol=1e-6)


def test_mistakes_are_explained(documents, wv):
    with pytest.raises(CorpusError, match="TaggedDocument"):
        Doc2Vec([["a", "b"]])
    with pytest.raises(NotTrainedError, match="train"):
        Doc2Vec().infer_vector(["a"])
    with pytest.raises(SettingsError, match="call train"):
        Doc2Vec().build_vocab(documents, update=True)
    with pytest.raises(ModelFileError, match="no Doc2Vec"):
        Doc2Vec.load(io.BytesIO(file_bytes(wv)))
