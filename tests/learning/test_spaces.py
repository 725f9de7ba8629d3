"""Hashes keep their meaning: in further training, frozen, and on top of a base."""

import copy

import numpy as np
import pytest

from flyvec import BioWord, KeyedHashes, Records
from flyvec.errors import SettingsError
from tests.helpers import ROOT, file_bytes
from tests.learning.test_further_training import without

KINDS = {
    "few words": ("topics", {}),
    "many words": ("many_topics", {}),
    "published rule": ("topics", {"rule": "paper"}),
}


def kept(before, after, words=None):
    return np.mean([after.overlap(word, before.get_hash(word)) for word in words or before])


@pytest.fixture(scope="module", params=KINDS)
def started(request):
    """A model of half the text, which lacks a word of each topic; the topics; those words."""
    corpus, settings = KINDS[request.param]
    topics = request.getfixturevalue(corpus)
    half, new = len(topics.sentences) // 2, [own[0] for own in topics.words]
    return BioWord(without(topics.sentences[:half], new), **settings), topics, new


@pytest.mark.parametrize(("share", "bits"), [(0, 63), (0.1, 55), (1, 44)])
def test_hashes_move_only_as_far_as_the_text_moves_them(started, share, bits):
    first, topics, _ = started
    model, half = copy.deepcopy(first), len(topics.sentences) // 2
    model.train(topics.sentences[half:][: max(int(share * half), 1)])
    assert kept(first.wv, model.wv) >= bits
    assert model.wv.space == first.wv.space


def test_frozen_words_keep_their_hashes_contexts_and_sentences(started):
    first, topics, new = started
    model = copy.deepcopy(first)
    model.train(topics.sentences, freeze=True)
    assert kept(first.wv, model.wv) == 64
    for sentence in without(topics.sentences[:20], new):
        assert model.wv.hash_words(sentence) == first.wv.hash_words(sentence)
        for distinctive in (False, True):
            hashes = (m.wv.hash_sentence(sentence, distinctive=distinctive) for m in (first, model))
            assert len(set(hashes)) == 1
    assert topics.purity(model.wv, new) > 0.9


def test_a_word_moves_when_its_use_does(many_topics):
    moving, target = many_topics.words[0][0], many_topics.words[1]
    model = BioWord(many_topics.sentences)
    news = [[moving, *sentence] for sentence in many_topics.sentences if sentence[0] in target]
    model.train(news * 2)
    assert {word for word, _ in model.wv.most_similar(moving, topn=3)} <= set(target)


def test_a_new_subject_is_learned_though_it_shares_no_word(many_topics):
    late = {word for own in many_topics.words[-2:] for word in own}
    model = BioWord([sentence for sentence in many_topics.sentences if sentence[0] not in late])
    model.train([sentence for sentence in many_topics.sentences if sentence[0] in late])
    assert many_topics.purity(model.wv, sorted(late)) > 0.9


@pytest.mark.parametrize("first", [0, 4])
def test_a_rare_word_keeps_its_contexts_from_before_it_joined(many_topics, first):
    use = [*many_topics.words[3][:6], "rare", *many_topics.words[3][6:12]]
    model = BioWord([*many_topics.sentences, *[use] * first])
    for _ in range(4 - first):
        model.train([use])
    model.train([["rare"], many_topics.sentences[0]])
    assert many_topics.topic_of[model.wv.most_similar("rare", topn=1)[0][0]] == 3


@pytest.mark.parametrize("rule", ["vote", "paper"])
def test_a_file_of_version_1_stays_in_its_space(rule):
    model = BioWord.load(ROOT / "formats" / "golden" / f"v1-{rule}-trainable.flyvec")
    before = model.wv
    model.train([["the", "owl"]], freeze=True)
    assert (kept(before, model.wv), model.wv.space) == (before.hash_length, before.space)


def test_another_shape_starts_a_new_space_and_says_so(topics, caplog):
    model = BioWord(topics.sentences)
    space, model.hash_length = model.wv.space, 32
    with pytest.raises(SettingsError, match="hash_length is 32, and the model has 64"):
        model.train(topics.sentences, freeze=True)
    model.train(topics.sentences)
    assert model.wv.space != space
    assert "all hashes change" in caplog.text


def bases(topics, known):
    trained = BioWord(without(topics.sentences, set(topics.topic_of) - set(known))).wv
    dense = [trained.get_dense(word)[:40] for word in trained]
    yield trained
    yield KeyedHashes.from_vectors(trained.index_to_key, dense, units=256)


@pytest.mark.parametrize("corpus", ["topics", "many_topics"])
@pytest.mark.parametrize("wrap", [list, Records])
def test_new_words_join_a_frozen_base(request, tmp_path, corpus, wrap):
    topics = request.getfixturevalue(corpus)
    new, known = [own[0] for own in topics.words], [w for own in topics.words for w in own[1:]]
    for base in bases(topics, known):
        model = BioWord(wrap(topics.sentences[::2]), base=base, freeze=True)
        assert (kept(base, model.wv), model.wv.space) == (base.hash_length, base.space)
        assert topics.purity(model.wv, new) > 0.9
        model.save(tmp_path / "model")
        for each in (model, loaded := BioWord.load(tmp_path / "model")):
            each.train(wrap(topics.sentences[1::2]))
        assert file_bytes(loaded) == file_bytes(model)
        assert kept(base, loaded.wv) == base.hash_length


def test_a_model_of_the_published_rule_is_a_base_too(topics, paper_model):
    sentences = [["new", *topics.words[2][start : start + 8]] for start in range(20)]
    wv = BioWord(sentences, base=paper_model.wv, freeze=True).wv
    assert kept(paper_model.wv, wv) == wv.hash_length
    assert topics.topic_of[wv.most_similar("new", topn=1)[0][0]] == 2


def test_a_few_lines_place_a_word_in_a_shipped_model(english):
    lines = [
        "she played the zorblat and violin in the orchestra",
        "a concerto for zorblat and cello",
    ]
    wv = BioWord(lines, tokenizer="words", base="english", min_count=1).wv
    assert wv.overlap("zorblat", "viola") > 25 > wv.overlap("zorblat", "volcano")
    assert kept(english, wv, english.index_to_key[:5000]) == 64


def test_a_bases_word_moves_as_far_as_the_evidence_warrants(topics, wv):
    often, twice, target = topics.words[0][0], topics.words[0][1], topics.words[1]
    others = [sentence for sentence in topics.sentences if sentence[0] not in topics.words[0]]
    news = [[often, *sentence] for sentence in others if sentence[0] in target]
    adapted = BioWord([*others, *news * 3, *[[twice, *target]] * 2], base=wv).wv
    assert adapted.most_similar(often, topn=1)[0][0] in target
    assert adapted.get_hash(twice) == wv.get_hash(twice)


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"units": 256}, "units is 256"), ({"rule": "paper"}, "rule='vote'"), ({}, "dense vectors")],
)
def test_a_base_that_cannot_serve_is_refused_before_any_reading(wv, settings, message):
    base = wv if settings else KeyedHashes.from_hashes(wv.index_to_key, wv.vectors)
    with pytest.raises(SettingsError, match=message):
        BioWord(map(pytest.fail, ["read"]), base=base, **settings)
