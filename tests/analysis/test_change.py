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
def test_swapped_words_alone_are_listed_in_either_order(halves, hashes_alone):
    a, b, swapped = halves
    b = KeyedHashes.from_hashes(b.index_to_key, b.vectors) if hashes_alone else b
    found = changed_words(a, b, min_count=20)
    assert {word for word, _ in found} == swapped
    assert found[0][1] >= found[5][1] > 0.5
    assert changed_words(a, b, topn=2, min_count=20) == found[:2]
    assert dict(changed_words(b, a, topn=6, min_count=20)) == pytest.approx(
        dict(found[:6]), abs=0.05
    )


def test_a_model_has_not_changed_from_itself(wv):
    assert changed_words(wv, wv) == []


def test_halves_of_one_text_have_no_changed_word(halves, many_topics):
    second = BioWord(many_topics.sentences[6000:], min_count=1).wv
    assert changed_words(halves[0], second, min_count=20) == []


@pytest.mark.parametrize(("size", "changed"), [(40, 0), (40, 6), (1500, 0), (1500, 30)])
def test_neither_rarity_nor_many_words_pass_for_change(size, changed):
    """Noise grows with a word's rank, and the first words move to the next topic."""
    rng, words = np.random.default_rng(0), [f"w{row}" for row in range(size)]
    topics, rows = rng.standard_normal((min(40, size // 8), 50)), np.arange(size)
    noise = np.linspace(0.1, size / 1000, size)[:, None]
    truths = (topics[(rows + (rows < moved)) % len(topics)] for moved in (0, changed))
    models = (truth + noise * rng.standard_normal(truth.shape) for truth in truths)
    found = changed_words(*(KeyedHashes.from_vectors(words, v) for v in models), topn=size)
    assert {word for word, _ in found[:changed]} == set(words[:changed])
    assert len(found) <= 1.15 * changed  # Once some have changed, about 5% may be false.


def test_min_count_leaves_words_out_and_too_few_are_refused(halves, wv, model):
    a, b, swapped = halves
    counts = {w: min(a.get_vecattr(w, "count"), b.get_vecattr(w, "count")) for w in swapped}
    least = sorted(counts.values())[2]
    found = changed_words(a, b, min_count=least)
    assert {word for word, _ in found} == {word for word in swapped if counts[word] >= least}
    with pytest.raises(QueryError, match="lower min_count"):
        changed_words(a, b, min_count=999)
    with pytest.raises(QueryError, match="same language"):
        changed_words(a, KeyedHashes.from_hashes(["x", "y"], [[0, 1], [1, 0]]))
    with pytest.raises(QueryError, match=r"model\.wv"):
        changed_words(wv, model)
