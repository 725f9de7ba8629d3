from argparse import Namespace

import numpy as np
import pytest

import flyvec
from flyvec.embedding.file import FOLDER
from flyvec.sklearn import HashVectorizer
from tools.bench_pretrained import Sentences, word_scores
from tools.harness import Workspace


@pytest.fixture(scope="module", params=["english-distilled", "english-2"])
def distilled(request):
    return flyvec.load_pretrained(request.param)


@pytest.mark.parametrize(
    ("name", "words", "size", "fingerprint"),
    [
        ("english", 50_000, 12e6, "22cd18dc0e7bc5d15eb03cf4f243332b"),
        ("english-distilled", 80_000, 22e6, "8dae669a62594b4cdacb07888b008ba6"),
        ("english-2", 80_000, 22e6, "e6849c5fc7cb1f86b06488ba1c4884cc"),
    ],
)
def test_a_shipped_model_is_large_small_sensible_and_its_cards(name, words, size, fingerprint):
    wv = flyvec.load_pretrained(name)
    assert len(wv) >= words
    assert (FOLDER / f"{name}.flyvec").stat().st_size <= size
    assert wv.similarity("cat", "dog") > 2 * wv.similarity("cat", "parliament")
    assert wv.fingerprint == fingerprint
    assert fingerprint in (FOLDER / f"{name}.md").read_text("utf-8")


def test_the_newest_model_is_the_default(default_model):
    newest = flyvec.load_pretrained("english-2").fingerprint
    assert default_model.fingerprint == HashVectorizer().fit().wv_.fingerprint == newest


@pytest.mark.parametrize(
    ("text", "paraphrase", "other"),
    [
        ("What is the price of gold?", "How much does gold cost?", "What is the name of the dog?"),
        ("A man is riding a bike", "Someone rides a bicycle", "A man is slicing an onion"),
        ("metformin dosage", "the dosage of metformin", "rivaroxaban dosage"),
    ],
)
def test_by_default_a_sentence_is_near_its_paraphrase(default_model, text, paraphrase, other):
    own, near, far = map(default_model.hash_sentence, (text, paraphrase, other))
    assert default_model.overlap(own, near) > default_model.overlap(own, far) + 8


def test_the_distilled_model_knows_phrases_and_contractions(distilled):
    keys = ["New York", "ice cream", "climate change", "don't", "they\u2019re", "it's", "e-mail"]
    assert [key for key in keys if key not in distilled] == []
    assert "won't" in dict(distilled.most_similar("don't"))


@pytest.mark.parametrize("distinctive", [False, True])
def test_possessives_and_compounds_count_as_their_words(distinctive):
    distilled = flyvec.load_pretrained("english-distilled")
    texts = ["the violinist's dog-friendly flat", "the violinist dog friendly flat"]
    written, plain = distilled.hash_sentences(texts, distinctive=distinctive)
    assert written.tolist() == plain.tolist()


def test_a_distinctive_hash_stays_near_its_words(distilled):
    sentence = distilled.hash_sentence("she plays the violin and the cello", distinctive=True)
    assert {"violin", "cello"} & set(dict(distilled.most_similar(sentence)))


@pytest.mark.slow
def test_the_default_model_keeps_its_scores(data, default_model, tmp_path):
    space = Workspace(Namespace(data=data, work=tmp_path))
    _, _, simlex, _, mean, analogies, _, scws, wic = word_scores(space, default_model)
    assert (simlex > 54, mean > 69, analogies > 72, scws > 70, wic > 62.4) == (True,) * 5
    sentences = Sentences(space)
    assert sentences.score(np.unpackbits(default_model.hash_sentences(sentences.texts), 1)) > 79


@pytest.mark.slow
def test_a_trained_models_default_sentence_hash_is_within_a_point_of_the_best(data, tmp_path):
    space = Workspace(Namespace(data=data, work=tmp_path))
    wv, sentences = flyvec.BioWord(data / "books" / "twain").wv, Sentences(space)
    default, *others = (
        sentences.score(np.unpackbits(wv.hash_sentences(sentences.texts, **options), 1))
        for options in ({}, {"distinctive": False}, {"spelling": 0.5}, {"spelling": 0.7})
    )
    assert default > max(others) - 1


def test_an_unknown_name_lists_the_known():
    with pytest.raises(flyvec.FlyvecError, match="'english'"):
        flyvec.load_pretrained("klingon")
