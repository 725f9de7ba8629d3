"""What the examples in docstrings run with."""

import pytest

from flyvec import load_pretrained


@pytest.fixture(scope="session")
def english():
    return load_pretrained("english")


@pytest.fixture(scope="session")
def default_model():
    return load_pretrained()


@pytest.fixture(autouse=True)
def _example_setting(request, doctest_namespace, monkeypatch):
    if isinstance(request.node, pytest.DoctestItem):
        doctest_namespace["wv"] = request.getfixturevalue("default_model")
        monkeypatch.chdir(request.getfixturevalue("tmp_path"))
