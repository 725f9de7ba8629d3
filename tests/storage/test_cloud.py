import gzip
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import boto3
import pytest
import smart_open.transport

from flyvec import BioWord, KeyedHashes, TextCorpus
from flyvec.corpus.sources import expand
from flyvec.errors import MissingDependencyError, MissingFileError, StorageError
from flyvec.storage.atomic import check_writable, write_atomically
from flyvec.storage.cloud import cloud_errors, open_url
from tests.helpers import file_bytes, written


def test_objects_folders_and_globs_are_corpora(s3):
    for key, body in [("a.txt", b"one"), ("b.gz", gzip.compress(b"two")), (".hidden", b"no")]:
        s3.put_object(Bucket="bucket", Key=f"texts/{key}", Body=body)
    assert list(TextCorpus("s3://bucket/texts/b.gz")) == [["two"]]
    assert list(TextCorpus("s3://bucket/texts/")) == [["one"], ["two"]]
    assert list(TextCorpus("s3://bucket/texts/*.txt")) == [["one"]]


@pytest.mark.skipif(sys.platform == "win32", reason="a file's name cannot hold ? there")
def test_folders_and_globs_find_what_they_find_on_a_disk(s3, tmp_path, wv):
    files = dict.fromkeys(["a.txt", "a/b.txt", "a/c/d.txt", "a-b/e.md", "[1]/f?.txt"], b"text")
    files |= {"a/model": file_bytes(wv), "a/m.gz": gzip.compress(file_bytes(wv)), "a/empty": b""}
    for key, body in files.items():
        written(tmp_path / "g" / key, body)
        s3.put_object(Bucket="bucket", Key=f"g/{key}", Body=body)
    s3.put_object(Bucket="bucket", Key="g/a/")
    for pattern in ["g", "g/a/", "g/**/*.txt", "g/*.txt", "g/a*", "g/?/*", "g/[1]", "g/[1]/f?.txt"]:
        local = [
            path.replace(str(tmp_path), "s3://bucket") for path in expand([f"{tmp_path}/{pattern}"])
        ]
        assert expand([f"s3://bucket/{pattern}"]) == local
    with pytest.raises(MissingFileError, match="matches no object"):
        expand(["s3://bucket/g/*.none"])


def test_a_deleted_model_is_not_served_from_the_cache(s3, wv):
    wv.save(url := "s3://bucket/deleted")
    KeyedHashes.load(url)
    s3.delete_object(Bucket="bucket", Key="deleted")
    with pytest.raises(MissingFileError, match=url):
        KeyedHashes.load(url)


@pytest.mark.parametrize("start", ["s3://", "s3a://", "s3n://", "s3://test:test@"])
def test_two_versions_of_an_object_are_never_spliced(s3, start):
    s3.put_object(Bucket="bucket", Key="moving", Body=b"old " * 100_000)

    def read_across_a_change():
        with cloud_errors("read", url := f"{start}bucket/moving"), open_url(url, "rb") as file:
            s3.put_object(Bucket="bucket", Key="moving", Body=b"new " * 100_000)
            file.seek(300_000)  # It makes a new request, as a broken connection does.
            file.read()

    with pytest.raises(StorageError, match="changed while"):
        read_across_a_change()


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


def test_a_version_id_names_the_version_that_is_read(s3, wv, paper_model):
    s3.create_bucket(Bucket="versions")
    s3.put_bucket_versioning(Bucket="versions", VersioningConfiguration={"Status": "Enabled"})

    def put(key, body):
        version = s3.put_object(Bucket="versions", Key=key, Body=body)["VersionId"]
        return f"s3://versions/{key}?versionId={version}"

    texts = [put("text", body) for body in (b"old", b"new")]
    models = [put("model", file_bytes(each)) for each in (wv, paper_model.wv)]
    s3.delete_object(Bucket="versions", Key="text")
    assert list(TextCorpus(texts)) == [["old"], ["new"]]
    assert [KeyedHashes.load(url).units for url in models * 2] == [512, 64] * 2
    with pytest.raises(MissingFileError):
        list(TextCorpus("s3://versions/text?versionId=none"))
    with pytest.raises(StorageError, match=r"leave out \?versionId="):
        wv.save(models[0])


@pytest.mark.parametrize("use", [BioWord, KeyedHashes.load, check_writable])
def test_azure_is_refused_with_a_way_round(use):
    with pytest.raises(StorageError, match=r"azure:// addresses are not supported.*https://"):
        use("azure://container/blob")


def test_threads_take_turns_at_boto3s_session(s3, monkeypatch):
    inside, most, make = [], [], boto3.client

    def client(*arguments, **options):
        inside.append(None)
        time.sleep(0.02)
        most.append(len(inside))
        inside.pop()
        return make(*arguments, **options)

    def copy(number):
        with write_atomically(url := f"s3a://bucket/thread{number}") as file:
            file.write(b"text")
        return list(TextCorpus(url))

    monkeypatch.setattr(boto3, "client", client)
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(copy, range(3))) == [[["text"]]] * 3
    assert set(most) == {1}
