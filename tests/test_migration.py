"""Trainable files of earlier versions open whole, answer as they did, and train on."""

import io
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from flyvec import BioWord, KeyedHashes
from flyvec.embedding.file import container_of, write_model
from flyvec.embedding.formulas import Attention
from flyvec.errors import ModelFileError
from flyvec.numeric.bits import top_k
from flyvec.storage.container import pack_strings, read_container
from tests.helpers import ROOT, file_bytes
from tests.learning.test_spaces import kept
from tests.learning.vote.test_counting import whole

TRAINABLE = [
    path
    for path in sorted((ROOT / "formats" / "golden").glob("v[123]*"))
    if "trainable" in path.name or "neighbours" in path.name
]


def old_file(model, version, arrays):
    header, file = {"jobs": 1, "sentences": 1, "tokens": 1}, io.BytesIO()
    arrays = {"other_words": pack_strings([]), "other_counts": np.zeros(0, np.int64), **arrays}
    write_model(
        file, model, ({"training": header}, {f"training/{n}": a for n, a in arrays.items()})
    )
    file.getbuffer()[12] = version
    return io.BytesIO(file.getvalue())


def of_version_1(model, counts, **changes):
    """A file of `model` with the dense table `counts`, in which each word is a cluster."""
    cells = np.flatnonzero(counts >> 16)
    arrays = {"votes": np.arange(len(counts), dtype=np.int16), "low": counts.astype(np.uint16)}
    arrays["carries"] = np.stack([cells, counts.ravel()[cells] >> 16])
    return old_file(model, 1, arrays | changes)


def of_version_3(model, state):
    """A file of `model` with the tables of `state`, which has one of words."""
    arrays = {"topics/clusters": state.topics, "recipe": np.ones(1, np.uint8)}
    arrays |= {"words/clusters": state.columns, "neighbours/clusters": state.classes}
    for name, table, bits in ("words", state.wide, 15), ("neighbours", state.neighbours, 10):
        rows, columns = np.nonzero(counts := whole(table))
        arrays[f"{name}/offsets"] = np.searchsorted(rows, np.arange(len(counts) + 1))
        arrays[f"{name}/cells"] = (counts[rows, columns] << bits | columns).astype(np.uint32)
    return old_file(model, 3, arrays)


@pytest.mark.parametrize("path", TRAINABLE, ids=lambda path: path.name)
def test_an_old_file_is_saved_in_the_newest_version_with_its_space_and_hashes(path):
    old, saved = KeyedHashes.load(path), file_bytes(BioWord.load(path))
    new = BioWord.load(io.BytesIO(saved)).wv
    assert container_of(saved).version == 4
    assert (new.space, new.fingerprint) == (old.space, old.fingerprint)
    assert new.hash_sentence(old.index_to_key[:3]) == old.hash_sentence(old.index_to_key[:3])


@pytest.mark.parametrize("name", ["v2-vote-trainable", "v3-vote-trainable", "v3-neighbours"])
def test_no_count_of_a_sparse_table_is_lost(name):
    file = read_container(path := next(path for path in TRAINABLE if name in path.name))
    state = BioWord.load(path)._state.trained.state
    wide = "words" if "training/words/cells" in file else "topics"
    for table, old in (state.wide, wide), (state.neighbours, "neighbours"):
        if f"training/{old}/cells" in file:
            cells = file.section(f"training/{old}/cells", np.uint32, None)
            counts, columns = np.divmod(cells, 2 ** (10 if table.columns <= 1024 else 15))
            assert np.array_equal(table.column_sums(), np.bincount(columns, counts, table.columns))


@settings(max_examples=10)
@given(st.integers(0, 99))
def test_a_dense_table_is_read_whole(wv, seed):
    counts = np.random.default_rng(seed).integers(1 << 26, size=(120, 120)) >> np.arange(120) % 30
    loaded = BioWord.load(of_version_1(wv.model, counts))
    assert np.array_equal(whole(loaded._state.trained.state.wide), counts)


@pytest.mark.parametrize(
    "change",
    [
        {"votes": np.zeros(120, np.int16) - 2},
        {"low": np.ones((120, 2000), np.uint16)},
        {"carries": np.array([[10**9], [1]])},
        {"other_counts": np.ones(3, np.int64)},
        {"later": np.ones(3)},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_damaged_old_state_is_refused(wv, change):
    with pytest.raises(ModelFileError):
        BioWord.load(of_version_1(wv.model, np.ones((120, 120), np.int64), **change))


@pytest.mark.parametrize(("as_base", "bits"), [(False, 57), (True, 59)])
def test_bits_that_version_1_chose_in_its_own_way_stay_too(many_topics, as_base, bits):
    trained = BioWord(many_topics.sentences[:6000])._state.trained
    model, synapses = trained.model, trained.model.synapses
    codes = top_k(synapses.context_activity(slice(None)), model.hash_length)
    synapses = replace(synapses, codes=codes, boosts=0 * synapses.boosts)
    formulas = model.formulas._replace(mixing=Attention(3e-3, 4, 0, 0, 1))
    old = replace(model, codes=codes, synapses=synapses, formulas=formulas)
    later = BioWord.load(of_version_3(old, trained.state))
    later = BioWord(base=later.wv) if as_base else later
    later.train(many_topics.sentences[6000:7200])
    assert kept(KeyedHashes(old), later.wv) >= bits
