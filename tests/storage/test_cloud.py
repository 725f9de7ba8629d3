import gzip
import sys

import boto3
import pytest
from moto.server import ThreadedMotoServer

from flyvec import BioWord, KeyedHashes, TextCorpus
from flyvec.errors import MissingDependencyError, StorageError
from flyvec.storage.atomic import check_writable


@pytest.fixture(scope="module")
def s3():
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    environment = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.get_host_and_port()[1]}",
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "NO_PROXY": "127.0.0.1",
    }
    with pytest.MonkeyPatch.context() as patch:
        for name, value in environment.items():
            patch.setenv(name, value)
        client = boto3.client("s3")
        client.create_bucket(Bucket="bucket")
        yield client
    server.stop()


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
