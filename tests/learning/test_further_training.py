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
    with pytest.raises(CorpusError, match="empty"):
        model.train([])
    with pytest.raises(CorpusError, match="no word of this corpus"):
        model.train([["never", "seen"]])
    assert file_bytes(model) == before
    assert (model.corpus_count, model.corpus_total_words) == (2000, 24_000)


def test_the_rule_cannot_change(topics):
    model = BioWord(topics.sentences)
    model.rule = "paper"
    with pytest.raises(SettingsError, match="rule='vote'"):
        model.train(topics.sentences)


def test_the_small_file_says_why_it_cannot_train(wv, tmp_path):
    wv.save(tmp_path / "small")
    with pytest.raises(ModelFileError, match=r"KeyedHashes\.load.*--trainable"):
        BioWord.load(tmp_path / "small")
