import numpy as np
import pytest
from hypothesis import given, strategies as st

from flyvec import BioWord, KeyedHashes, Records
from flyvec.errors import CorpusError
from tests.helpers import file_bytes
from tests.learning.vote.test_affixes import inflected


@pytest.mark.parametrize("corpus", ["topics", "many_topics"])
def test_training_brings_words_of_one_topic_together(request, corpus):
    topics = request.getfixturevalue(corpus)
    wv = BioWord(topics.sentences, units=128, min_count=1).wv
    shuffled = np.random.default_rng(0).permutation(wv.vectors)
    assert topics.purity(wv) > 0.95
    assert topics.purity(KeyedHashes.from_hashes(wv.index_to_key, shuffled)) < 0.4


def test_the_seed_decides_the_file_and_workers_do_not(many_topics):
    files = [file_bytes(BioWord(iter(many_topics.sentences), workers=n)) for n in (1, 2, 7)]
    assert files[0] == files[1] == files[2] != file_bytes(BioWord(many_topics.sentences, seed=2))


@given(
    st.lists(st.lists(st.sampled_from("abcdefgh"), max_size=6), max_size=5),
    st.sampled_from(["vote", "paper"]),
)
def test_any_toy_corpus_trains_or_says_why_not(sentences, rule):
    if not any(len(set(sentence)) > 1 for sentence in sentences):
        with pytest.raises(CorpusError, match=r"empty|nothing to learn"):
            BioWord(sentences, min_count=1, rule=rule, units=32)
        return
    model = BioWord(sentences, min_count=1, rule=rule, units=32, epochs=1)
    assert np.isfinite(model.centroids).all()
    assert set(model.wv.vectors.sum(axis=1)) == {4}
    assert len(model.wv.most_similar(model.wv.index_to_key[0])) == len(model.wv) - 1


def test_a_few_sentences_give_sensible_answers():
    lines = ["the cat drinks milk", "the dog drinks milk", "a car needs fuel", "a bus needs fuel"]
    wv = BioWord([line.split() for line in lines], min_count=1).wv
    assert wv.most_similar("cat")[0][0] == "dog"
    assert wv.most_similar("car")[0][0] == "bus"


def test_words_without_a_vote_do_not_share_a_hash():
    wv = BioWord([["a", "b"], ["c", "b", "d"], ["x"], ["y"], ["z"]], min_count=1).wv
    assert len({wv.get_hash(word) for word in "xyz"}) == 3


def test_the_end_of_a_very_long_sentence_is_learned(topics):
    filler = ["this", "and", "that"] * 100_000
    wv = BioWord([filler + [word for sentence in topics.sentences for word in sentence]]).wv
    assert topics.purity(wv, topics.words[0]) > 0.9


def test_spelling_helps_a_rare_word_but_not_an_id(topics):
    known = topics.words[0][0]
    others = [word for own in topics.words[1:] for word in own[:8]]
    sentences = [*inflected(topics.sentences, others, "{}s", "{}1"), [f"{known}s"], [f"{known}1"]]
    spelled, plain = (BioWord(sentences, min_count=1, subwords=on).wv for on in (True, False))
    records = BioWord(Records(sentences), min_count=1).wv
    unhelped = [wv.overlap(known, f"{known}s") for wv in (plain, records)]
    unhelped.append(spelled.overlap(known, f"{known}1"))
    assert spelled.overlap(known, f"{known}s") > 18 > max(unhelped)


def test_the_order_within_records_means_nothing(topics):
    forward = BioWord(Records(topics.sentences), window=2)
    backward = BioWord(Records(sentence[::-1] for sentence in topics.sentences), window=2)
    assert file_bytes(forward) == file_bytes(backward)
    assert topics.purity(forward.wv) > 0.95
