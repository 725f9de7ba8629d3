import json

import pytest
from click.testing import CliRunner

from flyvec import KeyedHashes
from flyvec.cli.analysis import compare, senses
from tests.helpers import written

TEXT = """The Bank lends money.
A bank loan \x1b[2J has interest.

My bank pays dividends.
Reeds grow on the river bank.
The stream flooded its muddy bank.
"""


def run(command, *arguments):
    return CliRunner().invoke(command, list(map(str, arguments)))


@pytest.fixture
def corpus(tmp_path):
    written(tmp_path / "corpus.txt", TEXT)
    return tmp_path / "corpus.txt"


def test_senses_shows_shares_words_and_marked_lines_as_text(corpus):
    shown = run(senses, "english", "bank", corpus).stdout
    assert "Sense 1 (60%, 3 uses): " in shown
    assert "  The [Bank] lends money.\n" in shown
    assert "loan \\x1b[2J has" in shown
    first, second = json.loads(run(senses, "english", "bank", corpus, "--json").stdout)
    assert (second["share"], second["uses"]) == (0.4, [[3, 5], [4, 5]])
    wv = KeyedHashes.load("english")
    assert "river" in second["words"]
    assert wv.overlap(second["hash"], "river") > wv.overlap(first["hash"], "river")


def test_like_lists_the_nearest_uses(corpus):
    arguments = "english", "bank", corpus, "--like", "reeds on a river bank", "-n", 2
    lines = run(senses, *arguments).stdout.splitlines()
    assert [line[7:] for line in lines[:1]] == ["Reeds grow on the river [bank]."]
    found = json.loads(run(senses, *arguments, "--json").stdout)
    assert [(use["sentence_number"], use["position"]) for use in found] == [(3, 5), (4, 5)]
    absent = run(senses, "english", "cat", corpus, "--like", "a cat purrs")
    assert "never uses 'cat'" in absent.stderr
    assert "use --topn" in run(senses, *arguments, "--count", 2).stderr
    assert "use --count" in run(senses, *arguments[:3], "-n", 2).stderr


def test_compare_lists_changed_words_with_their_neighbours_in_both(wv, topics, tmp_path):
    odd, moved, other = "\x1b[2J", topics.words[0][0], topics.words[1][0]
    vectors = [wv.get_dense(word) for word in wv]
    words = [odd if word == moved else word for word in wv]
    KeyedHashes.from_vectors(words, vectors).save(tmp_path / "a")
    vectors[wv.get_index(moved)] = wv.get_dense(other)
    KeyedHashes.from_vectors(words, vectors).save(tmp_path / "b")
    (found,) = json.loads(run(compare, tmp_path / "a", tmp_path / "b", "-n", 1, "--json").stdout)
    assert found["word"] == odd
    near = {side: {topics.topic_of[w] for w in own} for side, own in found["neighbours"].items()}
    assert near == {"a": {0}, "b": {1}}
    assert run(compare, tmp_path / "a", tmp_path / "b").stdout.startswith("\\x1b[2J  ")
    assert run(compare, tmp_path / "a", tmp_path / "a").stdout == "No word's use differs.\n"
