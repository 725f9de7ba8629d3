import gzip
import sys
from types import SimpleNamespace

import pytest
import smart_open.transport

from flyvec import BioWord, KeyedHashes, TextCorpus
from flyvec.errors import MissingDependencyError, StorageError
from flyvec.storage.atomic import check_writable, write_atomically
from tests.helpers import written


def test_objects_folders_and_globs_are_corpora(s3):
    for key, body in [("a.txt", b"one"), ("b.gz", gzip.compress(b"two")), (".hidden", b"no")]:
        s3.put_object(Bucket="bucket", Key=f"texts/{key}", Body=body)
    assert list(TextCorpus("s3://bucket/texts/b.gz")) == [["two"]]
    assert list(TextCorpus("s3://bucket/texts/")) == [["one"], ["two"]]
    assert list(TextCorpus("s3://bucket/texts/*.txt")) == [["one"]]


def test_models_are_saved_and_loaded(s3, model, paper_model):
    for saved in (model, paper_model):  # The second must not come from the cache.
        saved.save("s3://bucket/model.gz")
        check_writable("s3://bucket/model.gz")
        assert BioWord.load("s3://bucket/model.gz").fingerprint == saved.fingerprint


def test_a_wrong_address_is_explained(s3, wv):
    with pytest.raises(StorageError, match="s3://bucket/absent"):
        KeyedHashes.load("s3://bucket/absent")
    with pytest.raises(StorageError, match="s3://absent/model"):
        wv.save("s3://absent/model")


@pytest.mark.parametrize("opener", [BioWord, KeyedHashes.load])
def test_a_missing_extra_is_named(s3, monkeypatch, opener):
    monkeypatch.setitem(sys.modules, "boto3", None)
    with pytest.raises(MissingDependencyError, match='pip install "boto3"'):
        opener("s3://bucket/text")


@pytest.mark.parametrize("scheme", ["s3", "plain"])
def test_neither_a_check_nor_a_failed_write_touches_what_is_there(
    s3, tmp_path, monkeypatch, scheme
):
    # Like SSH and FTP, this transport empties a file as it opens it, and cannot abort.
    path = written(tmp_path / "kept", b"")
    transport = SimpleNamespace(
        parse_uri=lambda _: {"scheme": "plain"}, open_uri=lambda _, mode, *__: path.open(mode)
    )
    monkeypatch.setitem(smart_open.transport._REGISTRY, "plain", transport)
    url = f"{scheme}://bucket/kept"
    with write_atomically(url) as file:
        file.write(b"old")
    check_writable(url)
    with pytest.raises(KeyboardInterrupt), write_atomically(url):
        raise KeyboardInterrupt
    assert list(TextCorpus(url)) == [["old"]]


@pytest.mark.parametrize("url", ["s3://absent/model", "unknown://bucket/model"])
def test_a_hopeless_upload_is_refused_beforehand(s3, url):
    with pytest.raises(StorageError, match=url):
        check_writable(url)
