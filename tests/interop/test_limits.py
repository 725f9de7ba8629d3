"""Small compressed files that unpack without end, each read under a cap on memory and time."""

import gzip
import sys

import pytest

from tests.helpers import python, written

READ = """
import resource, sys
import numpy as np
from flyvec import FlyvecError, KeyedHashes, Records
from flyvec.storage.tables import read_numbered_field

readers = {
    "import": KeyedHashes.import_from,
    "text": lambda path: list(read_numbered_field(path, "text")),
    "records": Records.from_csv,
    "pairs": KeyedHashes.from_hashes("ab", np.eye(2)).evaluate,
}
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + (600 << 20),) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
for path in sys.argv[1:]:
    try:
        readers[path.split("-")[0]](path)
    except FlyvecError as error:
        print(error)
"""
#: Each file's start, and what it then repeats.
ENDLESS = {
    "import-line.txt.gz": (b"a", b" 1"),
    "import-word.bin.gz": (b"2 2\n", b"\0"),
    "import-vector.bin.gz": (b"2 999999999999\na ", b"\0"),
    "import-lines.json.gz": (b'{"a": [', b"0,\n"),
    "import-zeros.npz.gz": (b"PK", b"\0"),
    "import-zeros.faiss.gz": (b"IBxF", b"\0"),
    "import-bits.csv.gz": (b"word,bits\na,", b"01"),
    "text-json.gz": (b'{"text": "', b"a"),
    "text-array.gz": (b"[\n", b'{"text": "' + b"a" * 200 + b'"},\n'),
    "text-quote.gz": (b'id,text\n1,"', b"a\n"),
    "records-cells.gz": (b"user,item\n", b","),
    "pairs-lines.gz": (b"", b"a b 1\n"),
}


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_an_endless_file_is_refused_by_a_limit(tmp_path):
    for name, (start, part) in ENDLESS.items():
        megabyte = gzip.compress(part * ((1 << 20) // len(part)))
        written(tmp_path / name, gzip.compress(start) + 2000 * megabyte)
    messages = python(READ, *ENDLESS, cwd=tmp_path).splitlines()
    for name, message in zip(ENDLESS, messages, strict=True):
        assert message.startswith(name)
        assert "limit" in message
