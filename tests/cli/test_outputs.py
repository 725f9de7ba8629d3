"""No command replaces a file that it reads, under whatever name."""

import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from flyvec.cli import main
from tests.helpers import FLYVEC, written

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs links and /dev/stdout")


@pytest.fixture
def text(tmp_path, monkeypatch, topics):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    path = written(tmp_path / "texts" / "my text", topics.text())
    yield path
    assert path.read_text() == topics.text()


@linux
@pytest.mark.parametrize(
    "command",
    ["train IN", "import IN", "export IN", "dedup IN", "match x IN", "map IN", "layout IN"],
)
def test_any_two_names_of_one_file_are_refused(text, command):
    os.symlink(text, "soft")
    os.link(text, "hard")
    names = ["texts/my text", "~/texts/../texts/my text", text.as_uri(), "soft", "hard"]
    for source in [*names, "texts", "t*/**"]:
        for output in names:
            arguments = [source if part == "IN" else part for part in command.split()]
            result = CliRunner().invoke(main, [*arguments, "-o", output])
            assert "is also an input" in result.stderr, (source, output)


@pytest.mark.parametrize("source", ["s3://bucket/in/text", "s3://bucket/in/", "s3://bucket/i*"])
def test_an_object_on_s3_is_not_replaced_either(s3, source):
    s3.put_object(Bucket="bucket", Key="in/text", Body=b"text")
    result = CliRunner().invoke(main, ["train", source, "-o", "s3://bucket/in/text"])
    assert "is also an input" in result.stderr


@pytest.mark.parametrize(
    "command", ["import a.tsv -o a.labels.tsv", "export a.labels.tsv -o a.tsv"]
)
def test_a_formats_second_file_counts_too(text, command):
    os.link(text, "a.labels.tsv")
    assert "is also an input" in CliRunner().invoke(main, command).stderr


def test_two_outputs_are_two_files(text):
    result = CliRunner().invoke(main, ["dedup", str(text), "-o", "new", "--dropped", "./new"])
    assert "name one file" in result.stderr


def test_a_model_in_its_corpus_folder_may_be_replaced(text):
    for _ in range(2):
        assert not CliRunner().invoke(main, "train texts -o texts/model").exit_code


@pytest.mark.parametrize("stream", ["stdin", "stdout"])
def test_redirected_streams_are_files_too(text, stream):
    reading = ["train", "-", "-o", text] if stream == "stdin" else ["hash", "x", "--file", text]
    with text.open("a+b") as file:
        done = subprocess.run([*FLYVEC, *reading], stderr=subprocess.PIPE, **{stream: file})
    assert (done.returncode, b"is also an input" in done.stderr) == (2, True)
