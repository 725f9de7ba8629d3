"""The golden files open for ever, and the second reader agrees with the real one."""

import json

import numpy as np
import pytest
from hypothesis import given, strategies as st

from flyvec import BioDoc, BioWord, KeyedHashes
from flyvec.hashers import Hasher, HashIndex
from flyvec.models import Doc2Vec, KeyedVectors, Word2Vec
from flyvec.storage.container import read_container
from formats.reader import Reader
from tests.helpers import ROOT

GOLDEN = ROOT / "formats" / "golden"
ANSWERS = json.loads((GOLDEN / "answers.json").read_text("utf-8"))
for later in sorted(GOLDEN.glob("answers-v*.json")):
    ANSWERS |= json.loads(later.read_text("utf-8"))


@pytest.mark.parametrize("name", ANSWERS)
def test_a_golden_file_gives_its_answers_in_both_readers(name):
    wv, second, answers = KeyedHashes.load(GOLDEN / name), Reader(GOLDEN / name), ANSWERS[name]
    assert wv.index_to_key == second.words == list(answers["hashes"])
    assert wv.to_bit_strings() == answers["hashes"]
    assert np.array_equal(wv.vectors, second.bits)
    assert wv.fingerprint == answers["fingerprint"]
    for sentence, bits in answers["first word in context"].items():
        found = wv.hash_in_context(sentence, 0)
        assert found.to01() == bits
        assert found.tolist() == second.hash_in_context(sentence.split(), 0)


@pytest.mark.parametrize("name", [name for name in ANSWERS if "trainable" in name])
def test_a_golden_file_trains_further(name):
    model = BioWord.load(GOLDEN / name)
    before = {word: model.wv.get_vecattr(word, "count") for word in model.wv}
    model.train([["the", "owl", "hoots"], ["the", "owl", "sleeps"]])
    assert model.wv.get_vecattr("owl", "count") == 2
    assert model.wv.get_vecattr("the", "count") == before["the"] + 2
    if name.startswith("v1"):  # It has counted this word once, below its `min_count`.
        assert model.wv.get_vecattr("sleeps", "count") == 2
    assert set(ANSWERS[name]["hashes"]) < set(model.wv)


def test_a_golden_file_with_both_tables_trains_further_in_its_space():
    model = BioWord.load(GOLDEN / "v2-neighbours.flyvec.xz")
    before = model.wv
    assert before.fingerprint == "f5a5cd17c6d96230f744d507be59c8d7"
    model.train([["new", *before.index_to_key[:5]]] * 5)
    assert (model.wv.space, len(model.wv)) == (before.space, len(before) + 1)


def test_a_golden_file_with_a_background_gives_its_sentence_hashes():
    wv = KeyedHashes.load(GOLDEN / "v2-neighbours.flyvec.xz")
    sentences = [wv.index_to_key[start : start + 5] for start in range(0, 25, 5)]
    assert wv.hash_sentences(sentences).tobytes().hex() == "c1002000aa00100340080320090220"


def test_golden_files_of_version_3_keep_their_word_rules_phrases_and_texts(caplog):
    wv = KeyedHashes.load(GOLDEN / "v3-factors.flyvec")
    assert wv.tokenize("\x1b[31mThe \uff23at. The. Cat \ufb01nds") == [
        "the_cat",
        "the",
        "cat",
        "finds",
    ]
    assert BioWord.load(GOLDEN / "v3-paper-trainable.flyvec").phrase_threshold == 0.9
    model = BioWord.load(GOLDEN / "v3-base-trainable.flyvec")
    assert (model.phrases, model.wv.tokenize("a dog")) == (("a dog", ("red", "gnu")), ["a", "dog"])
    model.phrases = False
    model.train([["a", "dog", "barks"]], freeze=False)
    assert model.wv.tokenize("a dog") == ["a_dog"]


@pytest.mark.parametrize("version", [3, 4])
def test_a_golden_file_with_a_table_of_words_trains_further_in_its_space(version):
    model = BioWord.load(GOLDEN / f"v{version}-neighbours.flyvec.xz")
    before = model.wv
    model.train([["new", *before.index_to_key[:5]]] * 5)
    assert (model.wv.space, len(model.wv)) == (before.space, len(before) + 1)


def test_a_golden_file_of_version_4_knows_its_rare_tokens_and_its_sources():
    model = BioWord.load(GOLDEN / "v4-vote-trainable.flyvec")
    assert model.wv.hash_sentences(["The cats won't sing"]).tobytes().hex() == "c0010800"
    text = ["The cat won't chase the dog.", "The dog won't chase a cat at 3.5 km."]
    text += ["A café sells crème and IL-6 to the cat.", "The café sells milk to a dog."]
    assert model.train([*text, "A bird sang once."] * 2 + ["The gnu sleeps."]) == (0, 0)
    model.train(["a gnu"])
    assert model.wv.get_vecattr("gnu", "count") == 2


def test_golden_files_of_records_graphs_and_documents_give_their_answers():
    records, graph = (
        KeyedHashes.load(GOLDEN / f"v4-{name}.flyvec") for name in ("records", "graph")
    )
    assert dict(records.recommend(["café"], 3)) == pytest.approx(
        {"sells": 1, "to": 1, "milk": 0.59}, abs=1e-3
    )
    assert dict(graph.recommend(["the"])) == pytest.approx({"dog": 0.783, "gnu": 0.625}, abs=1e-3)
    documents = BioDoc.load(GOLDEN / "v4-documents.flyvec")
    assert documents.hash_documents(["a cat sells milk"]).tobytes().hex() == "18c00000"


def test_golden_files_of_gensims_classes_give_their_numbers():
    vectors = KeyedVectors.load(GOLDEN / "v4-vectors.flyvec")
    assert (vectors[7].tolist(), vectors.get_vecattr("a", "count")) == ([3, 4], 5)
    wv = Word2Vec.load(GOLDEN / "v4-word2vec.flyvec").wv
    assert (set(wv.index_to_key), wv["a"].tolist()) == ({1, 2, 3, "a"}, [0.5, 0.25])
    inferred = Doc2Vec.load(GOLDEN / "v4-doc2vec.flyvec").infer_vector(["cat", "milk"])
    assert inferred == pytest.approx([2.778, -0.678, 0.131, -0.897], abs=1e-3)


def test_a_golden_hasher_that_centres_gives_its_hashes():
    rows = np.arange(12).reshape(2, 6) ** 2 % 23 + 5.0
    hashes = Hasher.load(GOLDEN / "v4-signlsh.flyvec").transform_packed(rows)
    assert hashes.tobytes().hex() == "6c8d81a0"


@pytest.mark.parametrize("path", sorted(GOLDEN.glob("v*")), ids=lambda path: path.name)
def test_a_golden_file_has_the_version_of_its_name(path):
    assert read_container(path).version == int(path.name[1])


def test_the_golden_hashers_and_index_give_their_answers():
    answers = json.loads((GOLDEN / "hashers.json").read_text("utf-8"))
    for name, hashes in answers["hashes"].items():
        assert (
            Hasher.load(GOLDEN / name).transform_packed(answers["rows"]).tobytes().hex() == hashes
        )
    index = HashIndex.load(GOLDEN / "v1-index.flyvec")
    assert index.search([0, 1, 0]) == [("é", 1, 0), ("cat", 1, 1)]


@pytest.mark.parametrize("trained", ["model", "paper_model"])
@given(rows=st.lists(st.integers(0, 119), min_size=1, max_size=50), data=st.data())
def test_the_second_reader_hashes_todays_files_alike(request, tmp_path, trained, rows, data):
    wv = request.getfixturevalue(trained).wv
    wv.save(tmp_path / "model")
    tokens, position = (
        [wv.index_to_key[row] for row in rows],
        data.draw(st.integers(0, len(rows) - 1)),
    )
    found = Reader(tmp_path / "model").hash_in_context(tokens, position)
    assert found == wv.hash_in_context(tokens, position).tolist()
