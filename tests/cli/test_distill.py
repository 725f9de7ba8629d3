"""`flyvec distill`. The slow tests need the extra `distill`, and download a real teacher."""

import json
import pickle
import shutil
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from click.testing import CliRunner

import flyvec
from flyvec import KeyedHashes
from flyvec.cli.distill import distill
from flyvec.errors import MissingDependencyError, MissingFileError, ModelFileError, SettingsError
from flyvec.pretrained import teachers
from tests.helpers import written

TEACHER = "sentence-transformers/all-MiniLM-L6-v2"


def run(*arguments):
    return CliRunner().invoke(distill, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="module")
def downloaded():
    pytest.importorskip("sentence_transformers", reason="the extra `distill` is not installed")
    return teachers.teacher_folder(TEACHER)


@pytest.fixture
def folder(downloaded, tmp_path):
    return shutil.copytree(downloaded, tmp_path / "teacher")


def add_layer(folder, kind):
    layers = json.loads((folder / "modules.json").read_text())
    layers.append({"idx": 3, "name": "3", "path": "3_Layer", "type": kind})
    written(folder / "modules.json", json.dumps(layers))
    written(folder / "3_Layer" / "config.json", '{"in_features": 384, "out_features": 8}')


def test_without_the_extra_it_names_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(MissingDependencyError, match='pip install "sentence-transformers'):
        run(TEACHER, "english", "-o", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_library_that_would_run_a_teachers_code_is_refused(monkeypatch):
    old = SimpleNamespace(__version__="5.10.2")
    monkeypatch.setitem(sys.modules, "sentence_transformers", old)
    with pytest.raises(MissingDependencyError, match=r"5\.10\.2 may run code.*>=6\.0"):
        teachers.load_teacher(TEACHER)


@pytest.mark.parametrize(
    ("name", "card", "given", "expected"),
    [
        ("multilingual-e5-base", None, None, "query: "),
        ("e5_small", None, None, "query: "),
        ("teacher", "---\ntags: []\n---\n\n# E5-small-v2\n", None, "query: "),
        ("models--intfloat--e5-small-v2/snapshots/ffb93f", None, None, "query: "),
        ("e5-small", None, "", ""),
        ("multilingual-e5-large-instruct", None, None, None),
        ("e5/base5", "# MiniLM\nIt is faster than e5.\n", None, None),
        ("nomic", None, "clustering: ", "clustering: "),
    ],
)
def test_a_teacher_gets_the_prefix_that_it_needs(
    tmp_path, monkeypatch, name, card, given, expected
):
    teacher = SimpleNamespace(to=str, encode=lambda words, prompt, **_: prompt)
    library = SimpleNamespace(__version__="6.0.0", SentenceTransformer=lambda *_, **__: teacher)
    monkeypatch.setitem(sys.modules, "sentence_transformers", library)
    folder = written(tmp_path / name / "model.safetensors", "").parent
    if card:
        written(folder / "README.md", card)
    assert teachers.load_teacher(str(folder), "cpu", prefix=given)(["cat"]) == expected


@pytest.mark.slow
def test_a_real_teacher_by_name_or_folder_passes_on_what_it_knows(folder, tmp_path):
    english = flyvec.load_pretrained("english")
    words = english.index_to_key[:1500]
    english.vectors_for_all(words).save(tmp_path / "few")
    result = run(TEACHER, tmp_path / "few", "-o", tmp_path / "named", "--json")
    made = KeyedHashes.load(tmp_path / "named")
    assert json.loads(result.stdout)["words"] == len(made) == 1500
    assert "encoding: 100%" in result.stderr
    assert made.model.settings["teacher"] == TEACHER
    taught = teachers.load_teacher(TEACHER)(words[:300])
    pairs = np.triu_indices(300, 1)
    before, after = (
        np.corrcoef((bits @ bits.T)[pairs], (taught @ taught.T)[pairs])[0, 1]
        for bits in (english[words[:300]], made[words[:300]])
    )
    assert after > before + 0.1
    assert "large" in dict(made.most_similar("big", topn=3))
    run(folder, tmp_path / "few", "-o", tmp_path / "local", "--device", "cpu")
    assert KeyedHashes.load(tmp_path / "local").fingerprint == made.fingerprint


@pytest.mark.slow
def test_a_teachers_own_code_is_not_run(folder, tmp_path):
    written(folder / "own.py", f"open({str(tmp_path / 'ran')!r}, 'w')\nclass Layer: ...")
    add_layer(folder, "own.Layer")
    with pytest.raises(ModelFileError, match="code of its own"):
        teachers.load_teacher(str(folder))
    assert not (tmp_path / "ran").exists()


@pytest.mark.slow
@pytest.mark.parametrize("place", [".", "3_Layer"])
def test_pickled_weights_are_refused(folder, place):
    add_layer(folder, "sentence_transformers.models.Dense")
    (folder / place / "model.safetensors").unlink(missing_ok=True)
    written(folder / place / "pytorch_model.bin", pickle.dumps({}))
    with pytest.raises(ModelFileError, match="no pickled weights"):
        teachers.load_teacher(str(folder))


@pytest.mark.slow
def test_a_wrong_path_or_device_or_a_damaged_teacher_is_named(folder, tmp_path):
    with pytest.raises(MissingFileError, match="neither a folder"):
        teachers.load_teacher(str(tmp_path / "absent"))
    with pytest.raises(SettingsError, match="'abacus'"):
        teachers.load_teacher(str(folder), "abacus")
    written(folder / "model.safetensors", "cut")
    with pytest.raises(ModelFileError, match="cannot be loaded"):
        teachers.load_teacher(str(folder))
