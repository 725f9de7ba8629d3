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
        return python(SHUFFLE, cwd=package.parent).rsplit(maxsplit=1)

    order, _ = shuffled()
    assert shuffled() == [order, "1"]
    (package / file).write_text((package / file).read_text().replace(old, new))
    assert shuffled()[0] != order


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="uses /dev/null as a folder")
def test_an_install_without_any_writable_cache_works(package):
    for start in package.glob("**/__init__.py"):
        (start.parent / "__pycache__").touch()  # Permissions would not stop root.
    code = "import flyvec; print(flyvec.__file__, len(flyvec.BioWord([['a', 'b']] * 5).wv))"
    environment = {"HOME": "/dev/null", "XDG_CACHE_HOME": "/dev/null"}
    assert python(code, cwd=package.parent, env=environment) == f"{package}/__init__.py 2\n"
    assert not list(package.glob("**/*.nbi"))
