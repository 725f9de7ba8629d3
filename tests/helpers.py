import bz2
import gzip
import io
import lzma
import subprocess
import sys
import tempfile
import tracemalloc
from pathlib import Path

from flyvec.runtime import warmup
from flyvec.storage.container import read_container

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ROOT = Path(__file__).parents[1]
COMPRESSORS = {".gz": gzip, ".bz2": bz2, ".xz": lzma, ".zst": zstd}
FLYVEC = [sys.executable, "-m", "flyvec"]


def peak_bytes(function):
    if warmup._loader.is_alive():  # It compiles for an earlier test's queries, and would count.
        warmup._loader.join()
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def file_bytes(model):
    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder, "model"))
        return Path(folder, "model").read_bytes()


def learned(saved):
    """A saved model's header and checksums, but for `sources`, which tells what files it read."""
    file = read_container(io.BytesIO(saved))
    return file.meta, {
        name: (s.shape, s.crc32) for name, s in file.sections.items() if name != "training/sources"
    }


def written(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def python(code, *arguments, **options):
    """Run `code` in a new process, and return what it printed."""
    command = [sys.executable, "-c", code, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def peak_megabytes(code, *arguments):
    """The peak memory of a new process that runs `code`. Linux only."""
    report = "\nprint(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    return int(python(code + report, *arguments).split()[-1]) / 1024
