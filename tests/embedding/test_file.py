import io
import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, strategies as st

from flyvec import BioWord, KeyedHashes
from flyvec.corpus.tokenizer import Tokenizer
from flyvec.embedding.editing import select
from flyvec.embedding.file import container_of, read_model, to_bytes
from flyvec.embedding.parts import PARTS
from flyvec.errors import ModelFileError
from flyvec.storage.container import pack_strings, write_container
from formats.reader import Reader
from tests.embedding.kinds import KINDS, answers, reloaded
from tests.helpers import ROOT

GOLDEN = ROOT / "formats" / "golden"


@pytest.mark.parametrize("kind", KINDS)
def test_a_file_and_a_pickle_keep_everything(models, kind):
    tokenizer = Tokenizer("terms", (("new", "york"), ("a", "b", "c")))
    model = replace(select(models[kind], np.arange(100)), tokenizer=tokenizer)
    for again in (reloaded(model), pickle.loads(pickle.dumps(model))):
        assert to_bytes(again) == to_bytes(model)
        assert (again.fingerprint, again.space) == (model.fingerprint, models[kind].space)
        assert again.tokenizer == tokenizer
        assert answers(again, model.words[:9]) == answers(model, model.words[:9])
        assert np.array_equal(again.synapses.dense([0]), model.synapses.dense([0]))


@pytest.mark.parametrize("kind", KINDS)
@given(rows=st.lists(st.integers(0, 11), min_size=1, max_size=8))
def test_the_second_reader_gives_the_same_answers(models, tmp_path, kind, rows):
    wv = KeyedHashes(select(models[kind], np.arange(5, 120, 10)))
    (tmp_path / "model").write_bytes(to_bytes(wv.model))
    second, tokens = Reader(tmp_path / "model"), [*(wv.index_to_key[row] for row in rows), "qq"]
    assert np.allclose(second.dense(tokens[0]), wv.get_dense(tokens[0]), atol=1e-6)
    assert second.hash_in_context(tokens, 0) == wv.hash_in_context(tokens, 0).tolist()
    for distinctive in (False, True):
        found = wv.hash_sentence(tokens, distinctive=distinctive).tolist()
        assert second.hash_sentence(tokens, distinctive) == found


def test_a_pickle_keeps_a_tokenizer_that_is_a_function(wv):
    model = replace(wv.model, tokenizer=str.splitlines)
    assert pickle.loads(pickle.dumps(model)).tokenizer.split("a b\nc") == ["a b", "c"]


@pytest.mark.parametrize("name", ["v1-factors.flyvec", "v1-hashes.flyvec"])
def test_a_file_of_version_1_is_saved_again_with_the_same_arrays(name):
    old = container_of((GOLDEN / name).read_bytes())
    new = container_of(to_bytes(read_model(old)))
    assert (new.version, new.meta["weights"]) == (4, old.meta["weights"])
    assert {n: s.crc32 for n, s in new.sections.items()} == {
        n: s.crc32 for n, s in old.sections.items()
    }


def of_version_2(name):
    return Tokenizer.restored({"tokenizer": name, "word_rules": 2}, [], [])


def test_each_later_part_changes_the_fingerprint_and_survives_a_file():
    old = read_model(container_of((GOLDEN / "v1-factors.flyvec").read_bytes()))
    others = [replace(old, synapses=replace(old.synapses, rank=1))]
    others += [replace(old, fixed_frequencies=old.frequencies[::-1])]
    others += [
        replace(old, tokenizer=t) for t in (of_version_2("terms"), Tokenizer(None, (("a", "b"),)))
    ]
    assert len({model.fingerprint for model in [old, *others]}) == 1 + len(others)
    others += [replace(old, kept_space="0" * 32), replace(old, tokenizer=of_version_2("words"))]
    for model in [*others, replace(old, tokenizer="words")]:
        again = read_model(container_of(to_bytes(model)))
        assert (again.fingerprint, again.space) == (model.fingerprint, model.space)


def _set(array, place, value):
    array = array.copy()
    array[place] = value
    return array


#: The kind of model, a section or an entry of the header, its damage, and what the error names.
CONTRADICTIONS = [
    ("factors", "words", lambda _: pack_strings(["a"] * 120), "'a' twice"),
    ("factors", "words", lambda words: _set(words, 0, 0xC0), "utf-8"),
    ("factors", "counts", lambda counts: _set(counts, 5, -1), "counts"),
    ("factors", "counts", lambda counts: np.full_like(counts, 2**61), "counts"),
    ("factors", "hashes", lambda codes: _set(codes, 77, 255), "512 active"),
    ("factors", "hashes", lambda codes: _set(codes, 77, 0), "0 active"),
    ("factors", "hashes", lambda codes: codes[::-1], "not those"),
    ("uncounted", "hashes", lambda codes: codes | np.uint8(1), "beyond its 99 units"),
    ("factors", "frame", lambda frame: _set(frame, (1, 1), np.nan), "frame"),
    ("factors", "frame", lambda frame: frame * np.float32(1e30), "frame"),
    ("factors", "frame", lambda frame: frame[1:], "frame"),
    ("factors", "vectors", lambda vectors: vectors[:, :0], "length"),
    ("factors", "boosts", lambda boosts: _set(boosts, 3, np.inf), "boosts"),
    ("factors", "boosts", lambda boosts: _set(boosts, 3, -1), "boosts"),
    ("factors", "frequencies", lambda shares: _set(shares, 3, 0), "frequencies"),
    ("longer", "background", lambda terms: _set(terms, 3, np.nan), "background"),
    ("longer", "sentence_frame", lambda frame: _set(frame, 3, np.inf), "sentence_frame"),
    ("longer", "weights", lambda header: {**header, "taper": -1}, "taper"),
    ("tables", "frequencies", lambda shares: _set(shares, 3, np.nan), "frequencies"),
    ("tables", "context", lambda table: _set(table, (9, 9), -np.inf), "context"),
    ("tables", "target", lambda table: _set(table, (9, 9), np.nan), "target"),
    ("tables", "target", np.negative, "not those"),
    ("factors", "hash_length", lambda length: length + 1, "hash_length is 65"),
    ("tables", "hash_length", lambda length: length - 1, "hash_length is 7"),
    ("factors", "units", lambda units: units - 1, "frame"),
    ("factors", "space", lambda _: "\x1b[2J", "space"),
    ("factors", "space", lambda _: 3, "string"),
    ("factors", "tokenizer", lambda _: "", "tokenizer"),
    ("factors", "settings", lambda _: [], "mapping"),
    ("factors", "weights", lambda _: {}, "shape"),
    ("factors", "weights", lambda _: {"shape": "factors"}, "context_weight"),
    ("factors", "weights", lambda header: {**header, "rank": 10**6}, "rank"),
    ("factors", "weights", lambda header: {**header, "context_weight": 1e300}, "context_weight"),
    ("factors", "weights", lambda header: {**header, "smoothing": 0}, "smoothing"),
]


@pytest.mark.parametrize(("kind", "part", "damage", "named"), CONTRADICTIONS)
def test_parts_that_are_out_of_range_or_contradict_each_other_are_refused(
    models, tmp_path, kind, part, damage, named
):
    (tmp_path / "model").write_bytes(to_bytes(select(models[kind], np.arange(120))))
    sound, file = Reader(tmp_path / "model"), io.BytesIO()
    parts = sound.sections if part in sound.sections else sound.meta
    parts[part] = damage(parts[part])
    write_container(file, "words", sound.meta, sound.sections)
    with pytest.raises(ModelFileError, match=f"is damaged.*{named}"):
        read_model(container_of(file.getvalue()))


@pytest.mark.parametrize("name", ["v2-base-trainable", "v1-paper-trainable", "v1-hashes"])
@pytest.mark.parametrize("place", ["meta", "weights", "section", "training", "training/section"])
def test_a_part_of_a_later_release_is_refused_by_name(name, place):
    sound, file = Reader(GOLDEN / f"{name}.flyvec"), io.BytesIO()
    if place.endswith("section"):
        sound.sections[place.replace("section", "novelty")] = np.zeros(2)
    else:
        (sound.meta.get(place) or sound.meta)["novelty"] = 1
    write_container(file, "words", sound.meta, sound.sections)
    file.getbuffer()[12] = int(name[1])  # The version.
    is_for_training = place.startswith("training") and sound.meta["training"]
    if is_for_training or place == "training/section":  # Queries do without it.
        assert KeyedHashes.load(io.BytesIO(file.getvalue())).index_to_key == sound.words
    if is_for_training or place != "training/section":
        with pytest.raises(ModelFileError, match=r"novelty.*upgrade flyvec"):
            (BioWord if is_for_training else KeyedHashes).load(io.BytesIO(file.getvalue()))


def test_settings_may_hold_anything(wv):
    assert reloaded(replace(wv.model, settings={"novelty": [1]})).settings == {"novelty": [1]}


def test_the_specification_names_every_part():
    text = (GOLDEN.parent / "README.md").read_text("utf-8")
    assert [part.key for part in PARTS if part.kind and f"`{part.key}`" not in text] == []
