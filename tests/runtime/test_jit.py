import compileall
import os
import shutil
import sys

import pytest

from tests.helpers import ROOT, python

SHUFFLE = """
import numpy as np
from flyvec.corpus.subsampling import shuffle_sentences
shuffle_sentences(tokens := np.arange(20, dtype=np.int32), 1)
print(tokens, len(shuffle_sentences.stats.cache_hits))
"""


@pytest.fixture
def package(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__", "*.flyvec")
    return shutil.copytree(ROOT / "flyvec", tmp_path / "flyvec", ignore=ignored)


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("runtime/jit.py", "0x94D049BB133111EB", "0x94D049BB133111E"),
        ("corpus/interning.py", "SENTENCE_END = -1", "SENTENCE_END = 9"),
    ],
    ids=["helper", "constant"],
)
def test_kernels_are_cached_until_anything_in_them_changes(package, file, old, new):
    def shuffled():
        environment = os.environ | {"NUMBA_CACHE_DIR": ""}
        return python(SHUFFLE, cwd=package.parent, env=environment).rsplit(maxsplit=1)

    order, _ = shuffled()
    assert shuffled() == [order, "1"]
    (package / file).write_text((package / file).read_text().replace(old, new))
    assert shuffled()[0] != order


@pytest.fixture
def read_only(package):
    for start in package.glob("**/__init__.py"):
        (start.parent / "__pycache__").touch()  # Permissions would not stop root.
    return package


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="uses /dev/null as a folder")
@pytest.mark.parametrize("writable", ["HOME", "FLYVEC_CACHE", "TMPDIR"])
def test_a_read_only_install_keeps_its_kernels_elsewhere(read_only, tmp_path, writable):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    environment = {"HOME": "/dev/null", writable: str(elsewhere)}
    runs = [python(SHUFFLE, cwd=read_only.parent, env=environment) for _ in range(2)]
    assert [run.split()[-1] for run in runs] == ["0", "1"]
    assert list(elsewhere.glob("**/*.nbi"))


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="uses /dev/null as a folder")
def test_a_folder_that_others_can_write_is_not_used_and_the_log_says_so(read_only, tmp_path):
    (shared := tmp_path / f"flyvec-kernels-{os.getuid()}").mkdir()
    shared.chmod(0o777)
    code = f"import logging, sys; logging.basicConfig(stream=sys.stdout){SHUFFLE}"
    said = python(code, cwd=read_only.parent, env={"HOME": "/dev/null", "TMPDIR": str(tmp_path)})
    assert said.count("set FLYVEC_CACHE") == 1
    assert not list(tmp_path.glob("**/*.nbi"))


def test_kernels_run_and_are_cached_without_their_sources(package, tmp_path):
    """As in a program that PyInstaller froze."""
    compileall.compile_dir(package, quiet=1, legacy=True)
    for source in package.glob("**/*.py"):
        source.unlink()
    runs = [python(SHUFFLE, cwd=tmp_path, env=os.environ | {"NUMBA_CACHE_DIR": ""}) for _ in "ab"]
    assert [run.split()[-1] for run in runs] == ["0", "1"]
