import numpy as np
import pytest
from hypothesis import given, strategies as st

from flyvec import BioWord, KeyedHashes
from flyvec.errors import QueryError
from flyvec.numeric.bits import overlaps, pack

SENTENCES = st.lists(st.lists(st.integers(-20, 119), max_size=12), max_size=8)


def test_a_stored_models_default_is_still_the_top_of_the_summed_sharpened_activity(english):
    tokens = ["the", "cat", "sat", "on", "the", "mat"]
    total = sum(np.exp(2.5 * (a - a.max()) / a.std()) for a in map(english.get_activity, tokens))
    expected = pack(total >= np.sort(total)[-64]).tobytes()
    assert english.hash_sentence([*tokens, "?"]).tobytes() == expected


@given(SENTENCES, st.booleans())
def test_many_at_once_are_hashed_as_each_alone(wv, monkeypatch, numbers, distinctive):
    sentences = [[wv.index_to_key[n] if n >= 0 else f"new{n}" for n in own] for own in numbers]
    expected = np.zeros((len(sentences), 64), dtype=np.uint8)
    for code, sentence in zip(expected, sentences, strict=True):
        if any(distinctive or word in wv for word in sentence):
            code[:] = np.asarray(wv.hash_sentence(sentence, distinctive=distinctive))
    with monkeypatch.context() as patch:
        patch.setattr("flyvec.queries.sentences._SENTENCES_AT_ONCE", 3)
        patch.setattr("flyvec.embedding.sentences._WORDS_AT_ONCE", 5)
        found = wv.hash_sentences(iter(sentences), distinctive=distinctive)
    assert np.array_equal(found.any(axis=1), expected.any(axis=1))
    assert (overlaps(found, expected)[found.any(axis=1)] >= 63).all()  # Rounding may turn a tie.


@pytest.mark.parametrize(
    ("text", "same", "other"),
    [
        ("Who invented Qwxzturf?", "Qwxzturf was invented by whom", "Who invented Vbnmfoam?"),
        ("What is the capital of Peru?", "Peru's capital", "What is the capital of Chile?"),
        ("What is a violin?", "What is the cello?", "What is a glacier?"),
    ],
    ids=["unknown words", "known words", "related words"],
)
def test_a_distinctive_hash_goes_by_the_rare_words(english, text, same, other):
    codes = english.hash_sentences([text, same, other], distinctive=True)
    _, near, far = overlaps(codes, codes[0])
    assert near > far + 4


def test_a_distinctive_hash_is_the_same_for_text_and_for_its_tokens(english):
    expected = english.hash_sentence("who invented qwxzturf", distinctive=True)
    assert english.hash_sentence(["Who", "invented", "Qwxzturf", "?"], distinctive=True) == expected


def test_a_words_signature_never_changes(english, wv):
    """Users store these hashes beside the model's fingerprint."""
    old, new = (model.hash_sentence("qwxzturf", distinctive=True) for model in (english, wv))
    assert list(old.search(1))[:5] == [4, 5, 6, 9, 15]
    assert list(new.search(1))[:5] == [5, 7, 9, 10, 14]


@pytest.fixture(scope="module", params=["vote", "paper"])
def new(request, wv, paper_model):
    return wv if request.param == "vote" else paper_model.wv


def test_a_new_models_default_is_distinctive_and_its_file_says_so(new, topics, tmp_path):
    new.save(tmp_path / "model")
    sentences = [[*sentence, "unknown"] for sentence in topics.sentences[:5]]
    found = KeyedHashes.load(tmp_path / "model").hash_sentences(sentences)
    assert np.array_equal(found, new.hash_sentences(sentences, distinctive=True))
    assert not np.array_equal(found, new.hash_sentences(sentences, distinctive=False))


def test_by_default_unknown_words_count_and_their_forms_are_near(wv):
    texts = ["metformin dosage", "metformin dosages", "metoprolol dosage", "rivaroxaban dosage"]
    codes = wv.hash_sentences([*texts, "rivaroxaban price"])
    _, form, alike, other, nothing = overlaps(codes, codes[0])
    assert form > alike + 4 > other + 4 > nothing + 8


def test_the_nearest_words_name_a_sentences_subject(wv, topics):
    for own in topics.words:
        ((nearest, _),) = wv.most_similar(wv.hash_sentence([*own[:3], "unknown"]), topn=1)
        assert nearest in own


def test_stored_sentence_hashes_find_their_sentences_after_a_toy_has_grown():
    ranks = np.random.default_rng(0).zipf(1.2, (1500, 12)) % 5000
    sentences = [[f"{rank}w" for rank in row] for row in ranks]
    model = BioWord(sentences[:150], workers=1)
    stored, words = model.wv.hash_sentences(sentences[:100]), len(model.wv)
    model.build_vocab(sentences[150:], update=True)
    model.train(sentences[150:])
    assert len(model.wv) > 3 * words
    later = model.wv.hash_sentences(sentences[:100])
    assert [overlaps(later, code).argmax() for code in stored] == list(range(100))


def test_a_sentence_without_a_hash_is_spoken_of(wv, caplog):
    assert not wv.hash_sentences([wv.index_to_key[0], "ßßßß", ""], distinctive=False)[1:].any()
    assert "2 sentences have no known word" in caplog.text
    with pytest.raises(KeyError, match="no word"):
        wv.hash_sentence("", distinctive=True)
    with pytest.raises(QueryError, match="for one"):
        wv.hash_sentences("a text")
    with pytest.raises(QueryError, match="needs weights"):
        KeyedHashes.from_hashes("ab", np.eye(2)).hash_sentences(["a"])
