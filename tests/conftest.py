import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from flyvec import BioWord
from tests.server import Server
from tests.topics import Topics

# Dask's profiler samples all threads' frames, and on Python 3.11.7 that was seen to deadlock with
# a thread that is starting.
os.environ["DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED"] = "False"

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def topics():
    """Few words, so each is a cluster of its own."""
    return Topics(topics=4, words=30, sentences=2000)


@pytest.fixture(scope="session")
def many_topics():
    """Enough words for the vote rule to run its rounds."""
    return Topics(topics=30, words=50, sentences=12_000)


@pytest.fixture(scope="session")
def model(topics):
    """Shared: do not train it further."""
    return BioWord(topics.sentences, min_count=1)


@pytest.fixture(scope="session")
def wv(model):
    return model.wv


@pytest.fixture(scope="session")
def paper_model(topics):
    return BioWord(topics.sentences, rule="paper", units=64, min_count=1)


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FLYVEC_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr("flyvec.storage.http.BACKOFF_SECONDS", 0)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with Server() as running:
        yield running


@pytest.fixture(scope="module")
def s3():
    """A local S3 server with the bucket `bucket`."""
    import boto3
    from moto.server import ThreadedMotoServer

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


@pytest.fixture(scope="module")
def client():
    """A local Dask cluster."""
    from distributed import Client, LocalCluster

    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as running:
        yield running


@pytest.fixture(scope="session")
def gensim():
    return pytest.importorskip("gensim", reason="gensim has no wheels for this Python")


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("FLYVEC_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not (folder / "wikipedia").is_dir():
        pytest.skip("the benchmark data is absent; set FLYVEC_DATA (see docs/benchmarks.md)")
    return folder
