import numpy as np
import pytest

from flyvec import BioWord, KeyedHashes
from flyvec.analysis.change import changed_words
from flyvec.errors import QueryError


@pytest.fixture(scope="module")
def halves(many_topics):
    """Models of two halves of a corpus, and the words that were swapped in the second."""
    pairs = [(many_topics.words[t][0], many_topics.words[t + 1][0]) for t in (0, 2, 4)]
    swaps = dict(pairs) | {second: first for first, second in pairs}
    second = [[swaps.get(word, word) for word in s] for s in many_topics.sentences[6000:]]
    a = BioWord(many_topics.sentences[:6000], min_count=1).wv
    return a, BioWord(second, min_count=1, units=256, rank=60, seed=2).wv, set(swaps)


@pytest.mark.parametrize("hashes_alone", [False, True])
def test_swapped_words_lead_by_far_in_either_order(halves, hashes_alone):
    a, b, swapped = halves
    b = KeyedHashes.from_hashes(b.index_to_key, b.vectors) if hashes_alone else b
    found = changed_words(a, b, topn=7, min_count=20)
    assert {word for word, _ in found[:6]} == swapped
    assert found[5][1] > 0.5 > 0.2 > found[6][1] >= 0
    assert dict(changed_words(b, a, topn=6, min_count=20)) == pytest.approx(
        dict(found[:6]), abs=0.05
    )


def test_a_model_has_not_changed_from_itself(wv):
    assert [change for _, change in changed_words(wv, wv)] == [0] * 20


def test_rarity_is_not_taken_for_change():
    """Nothing changes, but noise grows with a word's rank."""
    rng, words = np.random.default_rng(0), [f"w{row}" for row in range(1500)]
    truth = rng.standard_normal((40, 50))[np.arange(1500) % 40]
    noise = np.linspace(0.1, 1.5, 1500)[:, None]
    models = (truth + noise * rng.standard_normal(truth.shape) for _ in range(2))
    found = dict(changed_words(*(KeyedHashes.from_vectors(words, v) for v in models), topn=1500))
    thirds = np.array([found[word] > 0 for word in words]).reshape(3, -1).mean(axis=1)
    assert thirds.max() < 0.1
    assert thirds[2] < 2 * thirds[0]


def test_min_count_leaves_words_out_and_too_few_are_refused(halves, wv, model):
    a, b, _ = halves
    found = changed_words(a, b, topn=len(a), min_count=55)
    counts = {w: min(a.get_vecattr(w, "count"), b.get_vecattr(w, "count")) for w in a}
    assert {word for word, _ in found} == {word for word in a if counts[word] >= 55}
    with pytest.raises(QueryError, match="lower min_count"):
        changed_words(a, b, min_count=999)
    with pytest.raises(QueryError, match="same language"):
        changed_words(a, KeyedHashes.from_hashes(["x", "y"], [[0, 1], [1, 0]]))
    with pytest.raises(QueryError, match=r"model\.wv"):
        changed_words(wv, model)
