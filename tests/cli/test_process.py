"""What the command does with its process's arguments and streams."""

import os
import shlex
import subprocess
import sys

import pytest

from flyvec import KeyedHashes
from tests.helpers import FLYVEC, ROOT, written


def run(*arguments, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONIOENCODING"}
    command = [sys.executable, "-m", "flyvec", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, cwd=ROOT, env=environment | variables)


def test_redirected_output_is_utf_8_whatever_the_code_page(tmp_path):
    KeyedHashes.from_hashes(["cat", "кот猫é"], [[1, 0], [1, 0]]).save(tmp_path / "model")
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    assert "кот猫é\t" in run("similar", tmp_path / "model", "cat", **ascii_only).stdout.decode()
    chosen = run("similar", tmp_path / "model", "cat", PYTHONIOENCODING="cp1251").stdout
    assert chosen.decode("cp1251").startswith("кот\\u732b")


def test_a_pattern_counts_each_file_once(topics, tmp_path):
    written(tmp_path / "texts" / "deep" / "deeper" / "1.txt", topics.text())
    assert not run("train", tmp_path / "texts" / "**", "-o", tmp_path / "model").returncode
    word = topics.words[0][0]
    count = KeyedHashes.load(tmp_path / "model").get_vecattr(word, "count")
    assert count == topics.text().count(word)


def test_evaluate_expands_a_pattern_that_the_shell_left_alone(tmp_path):
    for name in ("a.txt", "b.txt"):
        written(tmp_path / name, "cat dog 9\ncat car 1\nking queen 8\nking apple 0\n")
    lines = run("evaluate", "english", tmp_path / "*.txt").stdout.splitlines()
    assert [line.split(b"\t")[0][-5:] for line in lines] == [b"a.txt", b"b.txt", b"mean"]


@pytest.mark.skipif(sys.platform != "linux", reason="limits the size of files")
@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_output_that_is_cut_short_is_an_error(tmp_path, unbuffered):
    written(tmp_path / "names", "".join(f"name {number}\n" for number in range(100)))
    command = shlex.join([*FLYVEC, "match", "names", "names", "--model", "english"])
    done = subprocess.run(
        ["sh", "-c", f"ulimit -f 1; {command} > out"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONUNBUFFERED": unbuffered, "PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
    )
    assert (tmp_path / "out").stat().st_size == 512
    assert (done.returncode, b"File too large" in done.stderr) == (1, True)
    assert b"Exception ignored" not in done.stderr


def test_a_file_on_standard_output_comes_without_the_summary(wv, tmp_path):
    wv.save(tmp_path / "model")
    wv.export(tmp_path / "vectors.txt")
    done = run("export", tmp_path / "model", "-o", "-", "--format", "word2vec")
    assert done.stdout == (tmp_path / "vectors.txt").read_bytes()
    assert b"Exported 120 words" in done.stderr
