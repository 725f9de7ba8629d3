"""A trainable file is data, and is checked before it is used."""

import io
import pickle
import zlib

import numpy as np
import pytest

from flyvec import BioWord
from flyvec.embedding.file import container_of, read_model, write_model
from flyvec.errors import ModelFileError
from tests.helpers import file_bytes


def rewritten(model, settings=(), **changes):
    """The file of `model`, with other settings or with functions applied to training sections."""
    file, result = container_of(file_bytes(model)), io.BytesIO()
    arrays = {
        name: np.array(file.section(name, layout.dtype, *layout.shape))
        for name, layout in file.sections.items()
        if name.startswith("training/")
    }
    for name, change in changes.items():
        arrays[f"training/{name}"] = change(arrays[f"training/{name}"])
    (stored := read_model(file)).settings.update(settings)
    write_model(result, stored, ({"training": file.meta["training"]}, arrays))
    return io.BytesIO(result.getvalue())


def unpacked(change):
    """`change`, for a section of cells."""
    return lambda packed: np.frombuffer(
        zlib.compress(change(np.frombuffer(zlib.decompress(packed), "<u2"))), np.uint8
    )


def test_settings_in_a_file_name_no_path_to_read_or_write(model, topics, tmp_path):
    (tmp_path / "text").write_text("other words\n" * 9)
    paths = {"corpus_file": "text", "checkpoint": "written", "base": "text", "spool_dir": "none"}
    loaded = BioWord.load(rewritten(model, {k: str(tmp_path / v) for k, v in paths.items()}))
    assert loaded.fingerprint == model.fingerprint
    assert (loaded.checkpoint, loaded.spool_dir) == (None, None)


@pytest.mark.parametrize(
    "settings", [{"units": 64}, {"rule": "paper"}, {"window": -1}, {"recipe": {}}], ids=str
)
def test_settings_that_contradict_the_file_are_refused(model, settings):
    with pytest.raises(ModelFileError, match="do not fit"):
        BioWord.load(rewritten(model, settings))


@pytest.mark.parametrize(
    ("section", "change"),
    [
        ("topics", lambda a: a + 1000),
        ("columns", lambda a: a - 2),
        ("classes", lambda a: a - 1),
        ("wide/offsets", lambda a: a * 2),
        ("wide/offsets", lambda a: a[:-1]),
        ("wide/offsets", lambda a: np.where(np.arange(len(a)) == 3, 1 << 40, a)),
        ("wide/cells", lambda a: a[::-1]),
        ("wide/cells", lambda a: a[:-99]),
        ("wide/cells", unpacked(lambda a: a | 1023)),
        ("wide/cells", unpacked(lambda a: a & 127)),
        ("wide/cells", unpacked(lambda a: np.zeros(10**7, a.dtype))),
        ("wide/shares", lambda a: -a),
        ("wide/scales", lambda a: a * np.nan),
        ("wide/axes", lambda a: a[1:]),
        ("wide/prior", lambda a: 0 * a),
        ("join", lambda a: a[:, 1:]),
        ("rare_digests", lambda a: np.zeros(2, a.dtype)),
        ("hashed_counts", lambda a: -a),
    ],
)
def test_a_section_out_of_range_is_refused(model, section, change):
    BioWord.load(rewritten(model, **{section: lambda a: a}))
    with pytest.raises(ModelFileError, match="damaged"):
        BioWord.load(rewritten(model, **{section: change}))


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
