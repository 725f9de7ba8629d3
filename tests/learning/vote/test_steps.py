"""Each step of the rule has a test that fails without it.

Subwords have theirs in `test_rule`, and the frame and the matching in `test_binarisation`.
"""

import numpy as np

from flyvec import BioWord, Records
from flyvec.learning.vote.pmi import Projection, WordProjection, to_pmi
from flyvec.learning.vote.table import Table
from flyvec.runtime.threads import Pool


def test_the_rounds_gather_words_of_one_topic_in_a_cluster(many_topics):
    model = BioWord(many_topics.sentences)
    clusters = model._state.trained.state.clusters["topics"]
    topics = np.array([many_topics.topic_of[word] for word in model.wv])
    together = np.triu(clusters[:, None] == clusters, 1)
    assert together.sum() > 300
    assert (topics[:, None] == topics)[together].mean() > 0.95


def test_whitening_evens_out_the_principal_components():
    rng = np.random.default_rng(0)
    factors = rng.standard_normal((2000, 4)) * [1, 0.5, 0.25, 0.1]
    table = Table.of(rng.poisson(50 * np.exp(0.5 * factors @ rng.standard_normal((4, 40)))))
    with Pool(1) as pool:
        projection = Projection.principal(table, 40, 2.0, np.arange(2000), 4, pool)
    pmi = table.dense(np.arange(2000), 40)
    to_pmi(pmi, projection.shares, np.float32(2))
    plain = np.linalg.eigvalsh(np.cov(pmi.T))[::-1][:4]
    whitened = (pmi @ projection.axes).var(axis=0)
    assert plain[0] > 10 * plain[3]
    np.testing.assert_allclose(whitened / whitened[0], (plain / plain[0]) ** 0.2, rtol=0.1)


def test_word_order_parts_words_that_keep_the_same_company(many_topics):
    """The words before `of` and those after it share all their contexts but for the side."""
    rng, sentences = np.random.default_rng(0), []
    for sentence in many_topics.sentences:
        number = rng.integers(20)
        pair = [f"before{number}", "of"] if rng.random() < 0.5 else ["of", f"after{number}"]
        sentences.append([*sentence[:6], *pair, *sentence[6:]])

    def lead(wv):
        own = [wv.overlap(f"before{n}", f"before{n + 1}") for n in range(19)]
        return np.mean(own) - np.mean([wv.overlap(f"before{n}", f"after{n}") for n in range(20)])

    assert lead(BioWord(sentences).wv) > 4 > 2 > lead(BioWord(Records(sentences)).wv)


def test_dense_vectors_have_the_length_rank_whatever_the_bits_are_chosen_from(topics, many_topics):
    for corpus, rank in (topics, 100), (many_topics, 100), (many_topics, 7):
        wv = BioWord(corpus.sentences[:4000], rank=rank).wv
        assert wv.get_dense(0).shape == (rank,)


def test_subspace_iteration_finds_the_strongest_singular_vectors():
    rng = np.random.default_rng(0)
    topics = rng.integers(6, size=1200)
    counts = rng.poisson(0.02 + 0.3 * (topics[:, None] == topics))
    members = rng.permutation(1200)
    table, guess = Table.of((counts + counts.T)[:, members]), rng.standard_normal((1200, 8), "f4")
    with Pool(2) as pool:
        vectors = WordProjection.from_guess(table, members, guess, 6, pool)(table, np.arange(1200))
    assert ((vectors @ vectors.T > 0.6) == (topics[:, None] == topics)).all()


def test_only_a_small_text_is_counted_by_word_and_a_model_outgrows_it_in_its_space(
    many_topics, monkeypatch
):
    def tables(model):
        return set(model._state.trained.state.tables)

    first, second = many_topics.sentences[:9000], many_topics.sentences[9000:]
    model = BioWord(first)
    before = model.wv
    assert tables(model) == {"words", "topics", "neighbours"}
    monkeypatch.setattr("flyvec.learning.vote.rule._MOST_TOKENS_BY_WORD", 120_000)
    monkeypatch.setattr("flyvec.learning.vote.rule.LARGE_TEXT", 100_000)
    model.train(second)
    assert tables(model) == tables(BioWord(first)) == {"topics", "neighbours"}
    assert model.wv.space == before.space
    assert np.mean([model.wv.overlap(word, before.get_hash(word)) for word in before]) > 44
    assert many_topics.purity(model.wv) > 0.95


def test_a_huge_text_gets_wider_vectors_and_keeps_them(many_topics, monkeypatch, tmp_path):
    with monkeypatch.context() as patch:
        patch.setattr("flyvec.learning.vote.recipes._HUGE_TEXT", 1000)
        BioWord(many_topics.sentences[:6000]).save(tmp_path / "model")
    model = BioWord.load(tmp_path / "model")
    model.train(many_topics.sentences[6000:])
    assert (model.wv.model.synapses.vectors.shape[1], len(model.wv.get_dense(0))) == (200, 100)
    assert many_topics.purity(model.wv) > 0.95


def test_a_large_text_gets_one_epoch_unless_they_are_given(topics, monkeypatch):
    monkeypatch.setattr("flyvec.bioword.LARGE_TEXT", 24_000)
    assert BioWord(topics.sentences).epochs == 1
    assert BioWord(topics.sentences, epochs=2).epochs == 2
    assert BioWord(topics.sentences[1:]).epochs == 2
