"""Every example of the README and the docs. `test_installation` runs those that need a clone."""

import gzip
import os
import pickle
import re
import sys

import numpy as np
import pytest

from tests.helpers import ROOT, written
from tests.pages import PAGES, blocks, run_session, run_shell

DATA_FOLDERS = r"\b(books(?=/twain)|movielens|multilingual|retrieval|senses|sts|trec)/"
TRAINING_ON_REAL_TEXT = ("docs/recipes.md", "docs/research.md", "docs/words.md")


def examples(page):
    return [
        block
        for block in blocks(page)
        if block.language not in ("text", "sql", "dockerfile") and not block.needs_a_clone
    ]


@pytest.fixture
def _readers_files(topics, tmp_path, monkeypatch):
    """The files that the pages speak of as the reader's own."""
    monkeypatch.chdir(tmp_path)
    for home in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(home, str(tmp_path))
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    for name in ("corpus.txt", "more.txt", "big/1.txt"):
        written(tmp_path / name, topics.text())
    written(tmp_path / "dump.gz", gzip.compress(topics.text().encode()))
    written(tmp_path / "pairs.txt", "cat dog 8\ncat piano 1\nviolin piano 7\n")
    written(tmp_path / "loans.csv", "user,book\n1,atlas\n1,maps\n2,atlas\n2,poems\n")
    written(tmp_path / "glove.6B.100d.txt", "cat 0.1 0.2 0.3\ndog 0.1 0.3 0.2\n")
    reference = tmp_path / ".cache" / "flyvec" / "data"
    written(reference / "config.yaml", "synapses: weights.npy\ntokenizer: words.dict\n")
    written(reference / "words.dict", pickle.dumps({"token2id": {"cat": 0, "dog": 1}}))
    np.save(reference / "weights.npy", np.random.default_rng(0).random((400, 4)))


def cluster_addresses(request, topics):
    s3, client = request.getfixturevalue("s3"), request.getfixturevalue("client")
    s3.put_object(Bucket="bucket", Key="news/1.txt", Body=topics.text().encode())
    settings = {k: v for k, v in os.environ.items() if k.startswith(("AWS_", "NO_PROXY"))}
    client.run(lambda: os.environ.update(settings))
    return {"s3://texts/": "s3://bucket/", "tcp://scheduler:8786": client.scheduler.address}


@pytest.mark.usefixtures("_readers_files")
@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, marks=[pytest.mark.slow] if page in TRAINING_ON_REAL_TEXT else [])
        for page in PAGES
        if examples(page)
    ],
)
def test_a_pages_examples_run_and_give_what_it_shows(page, request, topics, tmp_path):
    addresses = cluster_addresses(request, topics) if "tcp://" in read(ROOT / page) else {}
    if any(re.search(DATA_FOLDERS, code) for _, code in examples(page)):
        for folder in request.getfixturevalue("data").iterdir():
            (tmp_path / folder.name).symlink_to(folder)
    names = {}
    for language, code in examples(page):
        for shown, local in addresses.items():
            code = code.replace(shown, local)
        assert language in ("sh", "pycon")
        if language == "sh":
            run_shell(code)
        else:
            run_session(code, names)


@pytest.mark.parametrize("page", PAGES)
def test_a_pages_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", read(ROOT / page)):
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", read(target).lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]


def test_the_readme_lists_every_page():
    assert [page for page in PAGES if f"({page})" not in read(ROOT / "README.md")] == ["README.md"]


def read(path):
    return path.read_text("utf-8")
