"""gensim's `KeyedVectors`, given our hashes as 0/1 vectors, against us on generated arguments.

Both our classes answer: the hashes, and a `KeyedVectors` of the same numbers.
"""

import numpy as np
import pytest
from hypothesis import given, strategies as st

from flyvec import KeyedHashes
from flyvec.errors import QueryError
from flyvec.models import KeyedVectors

gensim = pytest.importorskip("gensim")
pytestmark = pytest.mark.filterwarnings("ignore")

NAMES = [f"w{row}" for row in range(40)]
BITS = np.random.default_rng(0).permuted(np.tile(np.arange(96) < 20, (40, 1)), axis=1)
HASHES, VECTORS = KeyedHashes.from_hashes(NAMES, BITS), KeyedVectors(96)
VECTORS.add_vectors(NAMES, BITS)
THEIRS = gensim.models.KeyedVectors(96)
THEIRS.add_vectors(NAMES, BITS)
both_classes = pytest.mark.parametrize("ours", [HASHES, VECTORS], ids=["hashes", "vectors"])

KNOWN = st.sampled_from(NAMES)
WORD = st.sampled_from([*NAMES, *["unknown"] * 4])
ROW = st.integers(0, 41)
VECTOR = st.one_of(
    st.builds(THEIRS.get_vector, KNOWN, st.booleans()),
    st.builds(lambda a, b: THEIRS[a] - THEIRS[b] / 2, KNOWN, KNOWN),
    st.builds(lambda seed: np.random.default_rng(seed).normal(size=96).astype("f") / 9, ROW),
)
SHORT = VECTOR.map(lambda vector: vector / max(np.linalg.norm(vector), 1))
KEY = WORD | ROW | VECTOR
WEIGHT = st.sampled_from([1, 2, 0.3, -1, -0.7])
WORDS, KEYS = st.lists(WORD, max_size=4), st.lists(KEY, max_size=3)
LIMIT = st.none() | st.integers(0, 45)

ARGUMENTS = {
    "__getitem__": [WORD | ROW | st.lists(WORD | ROW, min_size=1, max_size=3)],
    "get_index": [WORD | ROW, st.none() | ROW],
    "has_index_for": [WORD | ROW],
    "get_vector": [WORD | ROW, st.booleans()],
    "get_mean_vector": [KEYS, st.none() | st.lists(WEIGHT, max_size=3), *[st.booleans()] * 3],
    "similarity": [WORD | ROW, WORD | ROW],
    "distance": [WORD, WORD],
    "distances": [KEY, WORDS],
    "n_similarity": [KEYS, KEYS],
    "cosine_similarities": [VECTOR, st.lists(VECTOR, min_size=1, max_size=3).map(np.array)],
    "relative_cosine_similarity": [WORD, WORD, st.integers(0, 45)],
    "most_similar_to_given": [WORD, WORDS],
    "closer_than": [WORD, WORD],
    "rank": [WORD, WORD],
    "most_similar_cosmul": [st.lists(WORD | SHORT, min_size=1, max_size=2), WORDS, st.none()],
}


def answers(ours, method, *arguments):
    """Both answers, or None if both refuse with the same built-in error."""
    try:
        expected = getattr(THEIRS, method)(*arguments)
    except (KeyError, ValueError, ZeroDivisionError) as error:
        # A call may have two faults, and either may be the one that is named.
        with pytest.raises((type(error), KeyError, ValueError)):
            getattr(ours, method)(*arguments)
        return None
    return getattr(ours, method)(*arguments), expected


def cancels(keys, positives):
    """Whether the weighted keys sum to zero. The first `positives` are added by default."""
    total = np.zeros(96)
    for place, key in enumerate(keys):
        key, weight = key if isinstance(key, tuple) else (key, 1 if place < positives else -1)
        total += weight * (key if np.ndim(key) else THEIRS.get_vector(key, True)).astype(float)
    return np.abs(total).max() < 1e-6


@both_classes
@pytest.mark.parametrize("method", ARGUMENTS)
@given(data=st.data())
def test_each_method_answers_as_gensims(ours, method, data):
    if both := answers(ours, method, *map(data.draw, ARGUMENTS[method])):
        found, expected = both
        if np.asarray(expected).dtype.kind == "f":
            np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-5)
        else:
            assert found == expected


@both_classes
@given(data=st.data(), topn=st.integers(0, 45), limits=st.tuples(ROW, LIMIT, LIMIT))
def test_most_similar_orders_words_as_gensim_does(ours, data, topn, limits):
    key = KEY if ours is VECTORS else WORD | ROW | SHORT  # Hashes shorten a vector beside words.
    positive = data.draw(key | st.lists(key | st.tuples(key, WEIGHT), max_size=3))
    lowered = st.tuples(key, st.sampled_from([-1, -0.4]))
    negative = data.draw(st.none() | st.lists(key | lowered, max_size=2))
    if not (both := answers(ours, "most_similar", positive, negative, None, *limits)):
        return
    found, expected = both
    keys = [*(positive if isinstance(positive, list) else [positive]), *(negative or [])]
    if cancels(keys, len(keys) - len(negative or [])):  # gensim scales up its rounding error.
        assert not found.any()
        return
    has_vector = any(np.ndim(key[0] if isinstance(key, tuple) else key) for key in keys)
    scale = 1.0
    is_sum = not has_vector and len(keys) + isinstance(keys[0], tuple) > 1
    if ours is HASHES and is_sum and found.any():
        scale = np.abs(expected).max() / np.abs(found).max()  # Their scale is ours alone.
    np.testing.assert_allclose(found * scale, expected, atol=1e-5)
    found, expected = answers(ours, "most_similar", positive, negative, topn, *limits)
    scores = [score * scale for _, score in found]
    np.testing.assert_allclose(scores, [score for _, score in expected], atol=1e-5)
    above_ties = {word for word, score in expected if score > expected[-1][1] + 1e-5}
    assert above_ties <= dict(found).keys()


@both_classes
@given(KNOWN)
def test_a_word_less_its_own_vector_is_like_no_word(ours, word):
    assert not ours.most_similar([word], [THEIRS.get_vector(word, True)], topn=None).any()


@both_classes
@pytest.mark.parametrize("method", ["similar_by_key", "similar_by_word", "similar_by_vector"])
@given(KEY, st.integers(1, 45), LIMIT)
def test_one_key_has_gensims_similarities(ours, method, key, topn, limit):
    if both := answers(ours, method, key, topn, limit):
        np.testing.assert_allclose(*([score for _, score in each] for each in both), atol=1e-5)


@both_classes
@given(WORDS, st.booleans())
def test_words_are_as_central_as_in_gensim(ours, words, use_norm):
    if both := answers(ours, "rank_by_centrality", words, use_norm):
        found, expected = ({word: score for score, word in each} for each in both)
        assert found == pytest.approx(expected, abs=1e-5)


@both_classes
def test_a_weight_in_negative_that_gensim_would_add_is_refused(ours):
    with pytest.raises(QueryError, match="pass -2 to subtract it"):
        ours.most_similar("w0", [("w1", 2)])


@both_classes
def test_a_mean_of_no_known_word_comes_with_a_warning(ours):
    with pytest.warns(UserWarning, match="knows none of"):
        assert ours.n_similarity(["w0"], ["unknown"]) == 0
    with pytest.warns(UserWarning, match="knows none of"):
        assert not ours.get_mean_vector(["unknown"]).any()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("norm", [True, False])
def test_a_words_vector_counts_as_the_word_does(norm):
    vector = HASHES.get_vector("w1", norm)
    ratios = HASHES.most_similar(["w0", vector], topn=None) / HASHES.most_similar([0, 1], topn=None)
    assert ratios == pytest.approx(ratios[0], rel=1e-5)
    for ours in (HASHES, VECTORS):
        expected = ours.most_similar_cosmul("w1", topn=None)
        assert ours.most_similar_cosmul(vector, topn=None) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("module", ["flyvec.models", "flyvec.models.phrases"])
def test_importing_phrases_points_to_the_argument(module):
    with pytest.raises(ImportError, match="phrases=True"):
        exec(f"from {module} import Phrases")
