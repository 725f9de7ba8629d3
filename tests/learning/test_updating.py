"""Two runs that update one file never lose each other's text in silence."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from flyvec import BioWord
from flyvec.errors import StorageError


def updated(path, word):
    model = BioWord.load(path)
    model.train([[word, *model.wv.index_to_key[:3]]])
    return model


@pytest.mark.parametrize("name", ["model", "model.gz", "s3://bucket/model"])
def test_the_later_of_two_updates_is_refused(request, model, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    if name.startswith("s3"):
        request.getfixturevalue("s3")
    model.save(name)
    first, second = updated(name, "first"), updated(name, "second")
    first.save(name)
    with pytest.raises(StorageError, match="has changed since"):
        second.save(name if name.startswith("s3") else os.path.abspath(name))
    first.train([["third", "first"]])
    first.save(name)
    assert {"first", "third"} <= set(BioWord.load(name).wv)
    second.save("other")
    assert "second" in BioWord.load("other").wv


def test_of_saves_at_one_moment_exactly_one_succeeds(model, tmp_path):
    model.save(path := tmp_path / "model")
    models = [updated(path, f"new{number}") for number in range(4)]
    with ThreadPoolExecutor(4) as threads:
        failures = [job.exception() for job in [threads.submit(m.save, path) for m in models]]
    assert failures.count(None) == 1
    assert f"new{failures.index(None)}" in BioWord.load(path).wv
    assert os.listdir(tmp_path) == ["model"]


def test_a_model_may_be_put_back_or_saved_where_its_file_is_gone(model, tmp_path):
    model.save(path := tmp_path / "model")
    untouched, first = BioWord.load(path), updated(path, "first")
    first.save(path)
    untouched.save(path)
    assert "first" not in BioWord.load(path).wv
    path.unlink()
    first.save(path)
    assert "first" in BioWord.load(path).wv
