"""The SQL of docs/exchange.md, on real databases."""

import csv
import io
import os
import shutil
import subprocess
import tempfile

import numpy as np
import pytest

from flyvec import KeyedHashes
from tests.pages import blocks

AWKWARD = [
    "cat",
    "=1+1",
    "-ism",
    "'@a",
    'say "hi"',
    "a,b",
    "\\.",
    "NULL",
    " é ",
    "two\nlines",
    "007",
]


@pytest.fixture(scope="module")
def scripts():
    names = ("postgresql", "index", "sqlite")
    found = [code for language, code in blocks("docs/exchange.md") if language == "sql"]
    return dict(zip(names, found, strict=True))


@pytest.fixture
def exported(tmp_path):
    """The awkward words are the nearest to "cat", in their order."""
    bits = np.random.default_rng(0).permuted(np.tile(np.arange(512) < 64, (300, 1)), axis=1)
    bits[: len(AWKWARD)] = [np.roll(np.arange(512) >= 448, -n) for n in range(len(AWKWARD))]
    wv = KeyedHashes.from_hashes([*AWKWARD, *map(str, range(300 - len(AWKWARD)))], bits)
    wv.export(tmp_path / "hashes.csv", escape_formulas=False)
    return wv


def rows_of(command, script, folder, **options):
    done = subprocess.run(
        command, input=script, cwd=folder, capture_output=True, encoding="utf-8", **options
    )
    assert done.returncode == 0, done.stderr
    return [tuple(row) for row in csv.reader(io.StringIO(done.stdout))]


def nearest(wv):
    return [(word, str(wv.overlap("cat", word))) for word, _ in wv.most_similar("cat")]


@pytest.mark.skipif(not shutil.which("sqlite3"), reason="needs the sqlite3 shell")
def test_sqlite_holds_the_hashes_and_finds_our_neighbours(scripts, exported, tmp_path):
    command = ["sqlite3", "-bail", "-csv", "-noheader", "words.db"]
    assert rows_of(command, scripts["sqlite"], tmp_path) == nearest(exported)
    assert dict(rows_of(command, "SELECT * FROM hashes;", tmp_path)) == exported.to_bit_strings()


@pytest.fixture
def psql():
    """The command for a new PostgreSQL server, which listens only on a socket in its own folder."""
    programs = os.environ.get("FLYVEC_POSTGRES_BIN")
    if not programs:
        pytest.skip("set FLYVEC_POSTGRES_BIN to the bin folder of a PostgreSQL with pgvector")
    user = "nobody" if os.geteuid() == 0 else None  # The server does not run as root.
    with tempfile.TemporaryDirectory() as folder:

        def run(program, *arguments):
            command = [f"{programs}/{program}", "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, env={}, check=True)

        if user:
            shutil.chown(folder, user)
        run("initdb", "--username=test", "--auth=trust", "--encoding=UTF8", "--no-sync")
        run("pg_ctl", "start", "-l", "log", "-o", f"-k {folder} -c listen_addresses= -F")
        try:
            yield [f"{programs}/psql", "-Xqt", "--csv", "-vON_ERROR_STOP=1", "-h", folder, "-Utest"]
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


@pytest.mark.slow
def test_postgresql_holds_the_hashes_and_finds_our_neighbours(scripts, exported, psql, tmp_path):
    def ask(script):
        return rows_of([*psql, "postgres"], script, tmp_path, env={"PGCLIENTENCODING": "UTF8"})

    assert ask(scripts["postgresql"]) == nearest(exported)
    ask("\\copy hashes TO 'back.csv' WITH (FORMAT csv, HEADER)")
    back = KeyedHashes.import_from(tmp_path / "back.csv", escape_formulas=False)
    assert back.to_bit_strings() == exported.to_bit_strings()
    ask(scripts["index"] + "ALTER DATABASE postgres SET enable_seqscan = off;")
    query = scripts["postgresql"].partition("\n\n")[2]
    assert "Index Scan using hashes_bits_idx" in str(ask(f"EXPLAIN {query}"))
    assert len(set(ask(query)) & set(nearest(exported))) >= 8
