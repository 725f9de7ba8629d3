import numpy as np
import pytest

from flyvec.corpus.tokenizer import Tokenizer
from flyvec.errors import NotTrainedError, UnknownWordError
from flyvec.queries.pending import PendingHashes


def test_before_training_there_are_words_and_no_hashes():
    wv = PendingHashes(["a", "b"], np.array([5, 3]), Tokenizer(), None, 12)
    assert (len(wv), "b" in wv, wv.get_vecattr("b", "count")) == (2, True, 3)
    assert not hasattr(wv, "centroids")
    for query in (lambda: wv["a"], lambda: wv.vectors, lambda: wv.most_similar("a")):
        with pytest.raises(NotTrainedError, match="call train"):
            query()


def test_after_an_update_old_words_answer_and_new_ones_wait(wv):
    pending = PendingHashes(["new", *wv][::-1], np.arange(121), Tokenizer(), wv, 512)
    assert pending.index_to_key == [*wv, "new"]
    assert pending.get_vecattr("new", "count") == 120
    assert np.array_equal(pending[wv.index_to_key], wv.vectors)
    with pytest.raises(NotTrainedError, match="call train"):
        _ = pending.vectors
    assert pending.most_similar(0) == wv.most_similar(0)
    for query in (pending.__getitem__, pending.most_similar):
        with pytest.raises(NotTrainedError, match="'new' is new"):
            query("new")
        with pytest.raises(UnknownWordError):
            query("never")
