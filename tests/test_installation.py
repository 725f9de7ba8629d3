"""The package as a newcomer gets it: from a clone, a git URL or a wheel."""

import os
import shutil
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.helpers import ROOT, written
from tests.miniature import write_miniature_data
from tests.pages import PAGES, blocks, run_shell

pytestmark = pytest.mark.slow


@pytest.fixture
def shell(tmp_path):
    """Runs commands in a fresh clone, with an empty virtual environment activated."""
    ignored = shutil.ignore_patterns(".*", "__pycache__")
    clone = shutil.copytree(ROOT, tmp_path / "clone", ignore=ignored)
    identity = "-c user.name=test -c user.email=test@example.org"
    run_shell(f"git init && git add . && git {identity} commit -m Copy", cwd=clone)
    run_shell(f"'{sys.executable}' -m venv venv", cwd=tmp_path)
    path = os.pathsep.join([str(tmp_path / "venv" / "bin"), os.environ["PATH"]])

    def run(code, cwd=clone, **variables):
        return run_shell(code, cwd=cwd, env={**os.environ, "PATH": path, **variables})

    return run


def commands(page):
    return "".join(block.code for block in blocks(page) if block.needs_a_clone)


def test_no_page_is_left_out():
    assert list(filter(commands, PAGES)) == ["README.md", "docs/benchmarks.md"]


def test_the_readmes_commands_install_demonstrate_and_test(shell):
    printed = shell(commands("README.md"), PYTEST_ADDOPTS="tests/pretrained/test_shipped.py")
    assert "in two contexts" in printed
    assert " passed in " in printed


def test_a_git_url_brings_the_model_and_the_types(shell, tmp_path):
    shell(f"pip install --no-deps git+{(tmp_path / 'clone').as_uri()}")
    for name in ("py.typed", "pretrained/english.flyvec", "entropy/map.html"):
        assert list(tmp_path.glob(f"venv/**/flyvec/{name}"))


def test_a_wheel_without_extras_runs_the_readme_and_names_what_it_lacks(shell, topics, tmp_path):
    shell("pip wheel --no-deps . && pip install --no-compile *.whl && mv README.md ..")
    shutil.rmtree(tmp_path / "clone")
    written(tmp_path / "corpus.txt", topics.text())
    shell("python -m doctest README.md && flyvec map english -o map.html --words 300", tmp_path)
    shell("flyvec export english -o a.npz --format scipy", tmp_path)
    pq.write_table(pa.table({"text": ["cat dog"]}), tmp_path / "corpus.parquet")
    needs = {
        "map english -o map.png": "matplotlib",
        "export english -o a.faiss": "faiss-cpu",
        "train corpus.txt -o a --tokenizer icu": "icu4py",
        "train corpus.parquet -o a --field text": "pyarrow",
        "distill folder english -o a": "sentence-transformers>=6.0",
        "train s3://bucket/text -o a": "boto3",
        "train corpus.txt -o a --scheduler tcp://127.0.0.1:1": "dask[distributed]",
    }
    for command, package in needs.items():
        assert f'pip install "{package}"' in shell(f"! flyvec {command} 2>&1", tmp_path)


def test_the_benchmarks_commands_run(shell, tmp_path):
    pytest.importorskip("gensim")
    script = commands("docs/benchmarks.md")
    variables = {
        "FLYVEC_DATA": str(write_miniature_data(tmp_path / "data")),
        "TMPDIR": str(tmp_path),
    }
    printed = shell(script, **variables)
    assert printed.count("\n| --- |") >= script.count("python -m")
