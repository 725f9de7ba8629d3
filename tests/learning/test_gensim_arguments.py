import collections
import itertools

import pytest

from flyvec import BioWord
from flyvec.errors import CorpusError, SettingsError
from tests.helpers import file_bytes


def test_a_trim_rule_chooses_the_words_that_gensim_does(gensim, topics):
    def rule(word, count, min_count):
        utils = gensim.utils
        return {"a": utils.RULE_DISCARD, "b": utils.RULE_KEEP}.get(word[0], utils.RULE_DEFAULT)

    sentences = topics.sentences[:60]
    theirs = gensim.models.Word2Vec(sentences, min_count=6, trim_rule=rule, epochs=1)
    assert set(BioWord(sentences, min_count=6, trim_rule=rule).wv) == set(theirs.wv.key_to_index)
    with pytest.raises(SettingsError, match="trim_rule"):
        BioWord(sentences, trim_rule=5)


def test_counts_give_the_vocabulary_that_the_text_does(topics, model):
    counted = BioWord(min_count=1)
    counted.build_vocab_from_freq(collections.Counter(itertools.chain(*topics.sentences)))
    counted.train(topics.sentences)
    assert file_bytes(counted) == file_bytes(model)


@pytest.mark.parametrize("counts", [["a"], {"a": -1}, {"a": 1.5}, {1: 1}, {"": 9}, {}], ids=str)
def test_wrong_counts_are_refused(counts):
    with pytest.raises(CorpusError):
        BioWord().build_vocab_from_freq(counts)


def test_new_words_are_in_wv_after_an_update_of_the_vocabulary(topics):
    model = BioWord(topics.sentences, units=64)
    before, word = model.wv, topics.words[0][0]
    model.build_vocab([["new", word]] * 5, update=True)
    assert "new" in model.wv
    assert model.wv.get_hash(word) == before.get_hash(word)
    assert model.wv.vector_size == 64


def test_the_predicted_words_are_of_the_contexts_topic(topics, model, caplog):
    found = model.predict_output_word([*topics.words[1][:4], "unknown"], topn=len(model.wv))
    assert {word for word, _ in found[:30]} == set(topics.words[1])
    assert sum(probability for _, probability in found) == pytest.approx(1, abs=1e-4)
    assert model.predict_output_word(["unknown"]) is None
    assert "nothing can be predicted" in caplog.text


def test_the_estimate_of_memory_follows_the_vocabulary(model):
    own, large = model.estimate_memory(), model.estimate_memory(10**6)
    assert own["vectors"] == model.wv.packed.nbytes
    assert own["total"] < 10**8 < 10**9 < large["total"]
