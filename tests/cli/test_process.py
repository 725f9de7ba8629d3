"""What the command does with its process's arguments and streams."""

import os
import subprocess
import sys

from flyvec import KeyedHashes
from tests.helpers import ROOT, written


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
