"""Each step of the rule has a test that fails without it.

Subwords have theirs in `test_rule`, and the frame and the matching in `test_binarisation`.
"""

import numpy as np

from flyvec import BioWord, Records
from flyvec.learning.settings import Recipe
from flyvec.learning.vote.pmi import principal_projection, word_projection
from flyvec.runtime.threads import Pool
from tests.learning.vote.test_counting import table_of


def test_the_rounds_gather_words_of_one_topic_in_a_cluster(many_topics):
    model = BioWord(many_topics.sentences)
    clusters = model._state.trained.state.topics
    topics = np.array([many_topics.topic_of[word] for word in model.wv])
    together = np.triu(clusters[:, None] == clusters, 1)
    assert together.sum() > 300
    assert (topics[:, None] == topics)[together].mean() > 0.95


def test_whitening_evens_out_the_principal_components():
    rng = np.random.default_rng(0)
    factors = rng.standard_normal((2000, 4)) * [1, 0.5, 0.25, 0.1]
    table = table_of(rng.poisson(50 * np.exp(0.5 * factors @ rng.standard_normal((4, 40)))))
    with Pool(1) as pool:
        projection = principal_projection(
            table, 2, np.arange(2000), 2000, np.ones(4, "f4"), 0.4, pool
        )
    pmi = projection.dense_pmi(table, np.arange(2000))
    plain = np.linalg.eigvalsh(np.cov(pmi.T))[::-1][:4]
    whitened = (pmi * projection.scales @ projection.axes).var(axis=0)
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
    table, guess = table_of((counts + counts.T)[:, members]), rng.standard_normal((1200, 8), "f4")
    with Pool(2) as pool:
        vectors = word_projection(table, members, guess, np.ones(6, "f4"), pool)(
            table, np.arange(1200)
        )
    assert ((vectors @ vectors.T > 0.6) == (topics[:, None] == topics)).all()


def trained_by(recipe, sentences):
    model = BioWord()
    model.recipe = recipe
    model.train(sentences)
    return model


def test_only_a_small_text_is_counted_by_word_and_a_model_outgrows_it_in_its_space(many_topics):
    first, second = many_topics.sentences[:9000], many_topics.sentences[9000:]
    model = trained_by(Recipe(word_table_until=120_000), first)
    before = model.wv
    assert model._state.trained.state.is_by_word
    model.train(second)
    assert not model._state.trained.state.is_by_word
    assert not trained_by(Recipe.for_corpus(10**7, False), first)._state.trained.state.is_by_word
    assert model.wv.space == before.space
    assert np.mean([model.wv.overlap(word, before.get_hash(word)) for word in before]) > 44
    assert many_topics.purity(model.wv) > 0.95


def test_a_huge_text_gets_wider_vectors_and_keeps_them(many_topics, tmp_path):
    recipe = Recipe.for_corpus(40_000_000, False)
    trained_by(recipe, many_topics.sentences[:6000]).save(tmp_path / "model")
    model = BioWord.load(tmp_path / "model")
    model.train(many_topics.sentences[6000:])
    assert model.recipe == recipe
    assert (model.wv.model.synapses.vectors.shape[1], len(model.wv.get_dense(0))) == (200, 100)
    assert many_topics.purity(model.wv) > 0.95


def test_rounds_that_read_a_sample_still_find_the_topics(many_topics):
    recipe = Recipe(word_table_until=0, round_tokens=100_000)
    assert many_topics.purity(trained_by(recipe, many_topics.sentences).wv) > 0.95


def test_a_large_text_gets_one_epoch_unless_they_are_given(topics, monkeypatch):
    monkeypatch.setattr("flyvec.bioword.LARGE_TEXT", 24_000)
    assert BioWord(topics.sentences).epochs == 1
    assert BioWord(topics.sentences, epochs=2).epochs == 2
    assert BioWord(topics.sentences[1:]).epochs == 2
