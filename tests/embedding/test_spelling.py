import hashlib
import unicodedata

import numpy as np
import pytest
from hypothesis import given, strategies as st

import flyvec
from flyvec import KeyedHashes
from flyvec.embedding.spelling import features, kernels
from flyvec.embedding.spelling.folding import fold
from flyvec.errors import QueryError, UnknownWordError
from flyvec.numeric.bits import overlaps
from flyvec.queries.sentences import spelling_features
from tests.helpers import python

TEXTS = st.text() | st.lists(st.sampled_from(["cat", "Café", "cta", "x-9", "水", "🙂", "?"])).map(
    " ".join
)
MISSPELLED = """
recieve receive, definately definitely, seperate separate, occured occurred, wierd weird,
accomodate accommodate, neccessary necessary, untill until, goverment government, beleive believe,
tommorow tomorrow, adress address, begining beginning, enviroment environment, freind friend,
becuase because, acheive achieve, Embarass embarrass, restaraunt restaurant, reccomend recommend
"""


@pytest.fixture(scope="module")
def english():
    return flyvec.load_pretrained("english-distilled")


def overlap(wv, first, second, spelling=0.7):
    return int(overlaps(*wv.hash_sentences([first, second], spelling=spelling)))


@given(st.text())
def test_folding_twice_or_another_normal_form_changes_nothing(text):
    assert fold(fold(text)) == fold(text)
    assert {fold(unicodedata.normalize(form, text)) for form in ("NFC", "NFKD")} == {fold(text)}


@pytest.mark.parametrize(
    "texts",
    [
        [
            "KX-TS208W phone",
            "kxts208w, PHONE!",
            "\uff2b\uff38\u2011TS\uff1208W\tphone",
            ["kx-ts208w", "phone"],
        ],
        ["Crème brûlée's ﬁnal", "creme brulees final", "CRE\u00adME BRÛLÉE\u2019S FINAL"],
        ["Straße in Łódź", "STRASSE in lodz", "\x1b[1;31mstrasse\x1b[0m in lodz"],
        ["well-known", "well known", "well known " * 8],
        ["東京タワー", "東 京 タワー", "東京ﾀﾜｰ"],
        ["❤", "❤\ufe0f"],
    ],
)
def test_how_a_text_is_typeset_does_not_change_its_hash(english, texts):
    assert len({english.hash_sentence(text, spelling=0.7) for text in texts}) == 1


@pytest.mark.parametrize(
    ("first", "second"), [("1.5 mg", "15 mg"), ("バス", "パス"), ("कल", "काल")]
)
def test_folding_keeps_what_tells_words_apart(first, second):
    assert fold(first) != fold(second)


@given(st.lists(TEXTS, max_size=5), st.floats(0, 1))
def test_a_hash_has_the_models_shape_and_depends_on_its_text_alone(wv, paper_model, texts, share):
    for model in (wv, paper_model.wv):
        codes = model.hash_sentences(texts, spelling=share)
        assert overlaps(codes, codes).tolist() == [model.hash_length * bool(fold(t)) for t in texts]
        assert (model.hash_sentences(texts[::-1], spelling=share)[::-1] == codes).all()


@given(st.lists(TEXTS, min_size=1, max_size=3))
def test_python_and_the_compiled_kernels_agree(english, texts):
    def results():
        forms = list(map(fold, texts))
        tables = spelling_features(english.model)
        return tables.hashes(forms, 0.7).tolist(), tables.comparer(forms)(forms[0], forms)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(kernels, "_LARGE_JOB", 0)
        compiled = results()
        patch.setattr(kernels, "_LARGE_JOB", 10**9)
        patch.setattr(kernels._WARMUP, "free_queries", 99)
        for loop in (kernels.sum_words, kernels.hash_texts, kernels.compare_texts):
            patch.setattr(loop, "_kernel", None)
        assert results() == compiled


def test_stored_hashes_never_change_and_a_few_need_no_compiler():
    code = """
import sys, flyvec
texts = ["Sony KX-TS208W phone, 2.4 GHz", "How do I recieve my card?", "Привет, 世界 🙂", "a"]
for name in ("english", "english-distilled"):
    print(flyvec.load_pretrained(name).hash_sentences(texts, spelling=0.7).tobytes().hex())
assert "numba" not in sys.modules
"""
    printed = "".join(python(code).split())
    assert hashlib.sha256(printed.encode()).hexdigest()[:16] == "e49fa5bfaef3e879"


@pytest.fixture(scope="module")
def tables():
    words = ["abca", "ccbab", "bbb", "cabbac", "aacb", "bcacb", "acbcaab", "baac"]
    return features.Features(KeyedHashes.from_vectors(words, np.eye(8)).model)


@given(st.text("abc", min_size=4, max_size=6))
def test_an_unknown_word_means_the_most_frequent_one_a_slip_away(tables, word):
    splits = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    near = {a + c + b[n:] for a, b in splits for c in ("", *"abc") for n in (0, 1)}
    near |= {a + b[1::-1] + b[2:] for a, b in splits}
    words = tables.model.words
    meant = word if word in words else next((known for known in words if known in near), "x")
    sums = tables._meanings(*features._letters([word, meant]))[0]
    assert sums[0].tolist() == sums[1].tolist()


@pytest.mark.parametrize(
    ("text", "alike", "unlike"),
    [
        ("Москва столица России", "москва - столица росии", "сегодня хорошая погода"),
        ("北京是中国的首都", "中国的首都是北京", "今天天气很好"),
        ("วันนี้อากาศดีมาก", "วันนี้อากาศดี", "ฉันชอบกินข้าวผัด"),
        (
            "like " * 8 + "the rocket reached orbit",
            "the rocket reached orbit",
            "like " * 8 + "bake bread",
        ),
        ("заказ 7 готов к выдаче", "заказ 8 готов к выдаче", "осталось 7 минут"),
    ],
)
def test_alike_texts_share_most_units_and_unlike_ones_few(english, text, alike, unlike):
    assert overlap(english, text, alike) > 40 > 24 > overlap(english, text, unlike)


def test_long_notices_that_differ_in_a_number_stay_close(english):
    notice = " ".join(english.index_to_key[500:800])
    assert overlap(english, f"{notice} 40213", f"{notice} 77865") > 56
    assert overlap(english, f"{notice} 40213", "order 40213") < 24


def test_the_share_moves_a_hash_between_meaning_and_spelling(english):
    assert (
        overlap(english, "physician", "doctor", 0) > overlap(english, "physician", "doctor", 1) + 10
    )
    assert overlap(english, "carpet", "carpal", 1) > overlap(english, "carpet", "carpal", 0) + 10


def test_what_cannot_be_hashed_is_refused_by_name(wv):
    for share in (-0.1, 1.5, True, "0.7", float("nan")):
        with pytest.raises(QueryError, match="spelling is"):
            wv.hash_sentence("cat", spelling=share)
    with pytest.raises(UnknownWordError, match=r"'\?!' has no letter"):
        wv.hash_sentence("?!", spelling=0.7)
    with pytest.raises(UnknownWordError, match="🙂"):
        wv.hash_sentence("🙂", distinctive=False)
    with pytest.raises(QueryError, match="list"):
        wv.hash_sentences([["cat", 7]], spelling=0.7)


def test_a_misspelled_word_gets_the_hash_of_the_one_that_was_meant(english):
    for typed, meant in map(str.split, MISSPELLED.split(",")):
        assert english.hash_unseen(typed, correct=True) == english.get_hash(meant), typed
    for word in ("form", "volcanoishly"):
        assert english.hash_unseen(word, correct=True) == english.hash_unseen(word)


def test_under_freeze_a_text_of_known_words_keeps_its_hash(topics):
    model, texts = flyvec.BioWord(topics.sentences, min_count=1), topics.sentences[:20]
    before = model.wv.hash_sentences(texts, spelling=0.7)
    model.train([[f"{word}s" for word in words] + words for words in topics.sentences], freeze=True)
    assert (model.wv.hash_sentences(texts, spelling=0.7) == before).all()
