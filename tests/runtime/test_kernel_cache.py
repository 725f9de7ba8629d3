import runpy

import pytest
from numba.core.caching import IndexDataCacheFile

from flyvec import compile_kernels
from flyvec.errors import StorageError
from flyvec.runtime import kernel_cache
from tests.helpers import python, written

SOURCE = "from flyvec.runtime.jit import kernel\n@kernel\ndef triple(x):\n    return 3 * x\n"


def flip_machine_code(content):
    place = content.index(b"\x7fELF" if b"\x7fELF" in content else b"object") + 100
    return content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :]


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Define a kernel anew and call it. Gives whether its machine code came from the cache."""
    path = written(tmp_path / "kernels.py", SOURCE)
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(kernel_cache, "said", set())

    def run():
        triple = runpy.run_path(str(path), run_name=__name__)["triple"]
        assert triple(2) == 6
        return bool(triple.stats.cache_hits)

    return run


@pytest.mark.parametrize(
    ("ending", "damage"),
    [
        ("nbi", lambda _: b""),
        ("nbi", lambda content: content[:-9]),
        ("nbc", lambda content: bytes(len(content))),
        ("nbc", flip_machine_code),
    ],
    ids=["empty index", "cut index", "zeroed code", "flipped bit"],
)
def test_a_damaged_cache_is_rebuilt(run, tmp_path, caplog, ending, damage):
    run()
    (path,) = tmp_path.glob(f"**/*.{ending}")
    path.write_bytes(damage(path.read_bytes()))
    assert [run(), run()] == [False, True]
    assert "damaged" in caplog.text


def test_a_full_disk_costs_only_the_cache(run, monkeypatch, caplog):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("numba.core.caching.IndexDataCacheFile.save", full)
    assert [run(), run()] == [False, False]
    assert caplog.text.count("cannot be stored") == 1


@pytest.mark.parametrize("gone", ["caching.IndexDataCacheFile", "compiler.CompileResult"])
def test_a_numba_that_does_not_fit_keeps_its_own_cache(run, tmp_path, monkeypatch, gone):
    original = kernel_cache._Cache.__init__

    def without(self, kernel):
        with monkeypatch.context() as patch:
            patch.delattr(f"numba.core.{gone}")
            original(self, kernel)

    monkeypatch.setattr(kernel_cache._Cache, "__init__", without)
    assert [run(), run()] == [False, True]
    assert not (tmp_path / "flyvec").exists()


def test_a_folder_is_read_even_if_another_is_the_one_to_write(run, tmp_path, monkeypatch):
    monkeypatch.setattr("numba.config.CACHE_DIR", "")
    assert not run()
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path / "empty"))
    assert run()


def test_a_folder_that_refuses_is_tried_only_once(run, tmp_path, monkeypatch):
    """On Windows, `tempfile` answers a refusal by trying another name, two billion times."""
    refused, save = [], IndexDataCacheFile.save

    def refuse_first_folder(self, *entry):
        if self._cache_path == str(tmp_path / "flyvec"):
            refused.append(self)
            raise PermissionError
        save(self, *entry)

    monkeypatch.setattr(IndexDataCacheFile, "save", refuse_first_folder)
    monkeypatch.setattr("tempfile.TemporaryFile", None)
    assert [run(), run(), len(refused)] == [False, True, 1]


def test_a_python_with_another_abi_does_not_share_the_cache(run, monkeypatch):
    assert [run(), run()] == [False, True]
    monkeypatch.setattr(kernel_cache, "EXTENSION_SUFFIXES", [".cpython-314t-x86_64-linux-gnu.so"])
    assert [run(), run()] == [False, True]


def test_compiling_fails_if_nothing_can_be_stored(monkeypatch):
    monkeypatch.setattr("flyvec.runtime.warmup.load", lambda _: None)
    monkeypatch.setattr(kernel_cache, "said", {kernel_cache.UNSTORED})
    with pytest.raises(StorageError, match="FLYVEC_CACHE"):
        compile_kernels()


def test_a_cached_kernel_loads_without_scipy_or_numbas_library(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    written(tmp_path / "kernels.py", SOURCE.replace("3 * x", "max(x.sum(), 1) in x"))
    code = (
        "import sys, kernels, numpy; print(kernels.triple(numpy.arange(2)))\n"
        "print(bool({'scipy.linalg', 'numba.np.arraymath'} & set(sys.modules)))"
    )
    runs = [python(code, cwd=tmp_path).split() for _ in range(2)]
    assert runs == [["True", "True"], ["True", "False"]]
