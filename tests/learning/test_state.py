"""A trainable file is data, and is checked before it is used."""

import io
import pickle

import numpy as np
import pytest
from hypothesis import given, strategies as st

from flyvec import BioWord
from flyvec.embedding.file import container_of, read_model, write_model
from flyvec.errors import ModelFileError
from flyvec.learning.vote.state import VoteState
from tests.helpers import file_bytes
from tests.learning.vote.test_counting import whole


def rewritten(model, settings=(), **changes):
    """The file of `model`, with other settings or with functions applied to training sections."""
    file, trained = container_of(file_bytes(model)), model._state.trained
    arrays = {
        "other_words": trained.vocabulary.others.spellings,
        "other_counts": trained.vocabulary.others.counts,
        "hashed_counts": trained.hashed_counts,
        **trained.state.arrays(),
    }
    arrays.update({name: change(np.array(arrays[name])) for name, change in changes.items()})
    stored, result = read_model(file), io.BytesIO()
    stored.settings.update(settings)
    write_model(result, stored, (file.meta["training"], arrays), file.version)
    return io.BytesIO(result.getvalue())


def test_settings_in_a_file_name_no_path_to_read_or_write(model, topics, tmp_path):
    (tmp_path / "text").write_text("other words\n" * 9)
    paths = {"corpus_file": "text", "checkpoint": "written", "base": "text", "spool_dir": "none"}
    loaded = BioWord.load(rewritten(model, {k: str(tmp_path / v) for k, v in paths.items()}))
    assert loaded.fingerprint == model.fingerprint
    assert (loaded.checkpoint, loaded.spool_dir) == (None, None)


@pytest.mark.parametrize("settings", [{"units": 64}, {"rule": "paper"}, {"window": -1}], ids=str)
def test_settings_that_contradict_the_file_are_refused(model, settings):
    with pytest.raises(ModelFileError, match="do not fit"):
        BioWord.load(rewritten(model, settings))


@pytest.mark.parametrize(
    ("section", "change"),
    [
        ("topics/clusters", lambda a: a + 1000),
        ("topics/offsets", lambda a: a * 2),
        ("topics/offsets", lambda a: a[:-1]),
        ("topics/offsets", lambda a: np.where(np.arange(len(a)) == 3, 1 << 40, a)),
        ("topics/cells", lambda a: a | 1023),
        ("topics/cells", lambda a: a[::-1]),
        ("words/clusters", lambda a: a // 2),
        ("words/cells", lambda a: a | 1023),
        ("recipe", lambda a: a + 3),
        ("topics/shares", lambda a: -a),
        ("topics/axes", lambda a: a * np.nan),
        ("topics/axes", lambda a: a[1:]),
        ("topics/prior", lambda a: 0 * a),
        ("join", lambda a: a[:, 1:]),
        ("parts", lambda a: 1 - a),
        ("hashed_counts", lambda a: -a),
    ],
)
def test_a_section_out_of_range_is_refused(model, section, change):
    BioWord.load(rewritten(model, **{section: lambda a: a}))
    with pytest.raises(ModelFileError, match="damaged"):
        BioWord.load(rewritten(model, **{section: change}))


@given(st.integers(0, 99))
def test_a_table_of_version_1_is_read_whole(seed):
    counts = np.random.default_rng(seed).integers(1 << 26, size=(9, 9)) >> np.arange(0, 36, 4)
    cells = np.flatnonzero(counts >> 16)
    sections = {
        "votes": np.arange(9, dtype=np.int16),
        "low": counts.astype(np.uint16),
        "carries": np.stack([cells, counts.ravel()[cells] >> 16]),
    }
    state = VoteState.read_version_1(lambda name, *_: sections[name], 9)
    assert np.array_equal(whole(state.tables["topics"], 9), counts)


@pytest.mark.parametrize("stage", ["new", "with a vocabulary", "with a base", "trained"])
def test_a_pickle_names_no_class_of_the_training_state(topics, wv, stage):
    model = BioWord(window=3, base=wv if stage == "with a base" else None)
    if stage == "with a vocabulary":
        model.build_vocab(topics.sentences)
    elif stage == "trained":
        model.train(topics.sentences)
    data = pickle.dumps(model)
    assert b"flyvec.learning" not in data
    assert b"flyvec.corpus" not in data
    for each in (model, copy := pickle.loads(data)):
        each.train(topics.sentences[:500])
    assert file_bytes(copy) == file_bytes(model)
