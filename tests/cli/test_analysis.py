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
    assert f"[Bank] lends money.\n         {corpus}:1\n" in shown
    assert "; stability 0." in shown
    assert "loan \\x1b[2J has" in shown
    first, second = json.loads(run(senses, "english", "bank", corpus, "--json").stdout)
    assert (second["share"], second["uses"]) == (0.4, [[3, 5], [4, 5]])
    assert second["sources"] == [[str(corpus), 5], [str(corpus), 6]]
    assert 0 < second["stability"] < 1
    wv = KeyedHashes.load("english")
    assert "river" in second["words"]
    assert wv.overlap(second["hash"], "river") > wv.overlap(first["hash"], "river")


def test_like_lists_the_nearest_uses(corpus):
    arguments = "english", "bank", corpus, "--like", "reeds on a river bank", "-n", 2
    lines = run(senses, *arguments).stdout.splitlines()
    assert [line[7:] for line in lines[:1]] == ["Reeds grow on the river [bank]."]
    found = json.loads(run(senses, *arguments, "--json").stdout)
    assert [(use["sentence_number"], use["position"]) for use in found] == [(3, 5), (4, 5)]
    assert (found[0]["source"], lines[1].strip()) == ([str(corpus), 5], f"{corpus}:5")
    wrapped = json.loads(run(senses, *arguments, "--json", "--paragraphs").stdout)
    assert {(use["sentence_number"], use["source"][1]) for use in wrapped} < {
        (1, 4),
        (1, 5),
        (1, 6),
    }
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
    assert run(compare, tmp_path / "a", tmp_path / "a").stdout.startswith("No word's use differs")


def test_compare_tests_corpora_against_chance(topics, tmp_path):
    moved, other = topics.words[0][0], topics.words[1][0]
    for number in range(12):
        swaps = {moved: other, other: moved} if number % 2 else {}
        lines = (" ".join(swaps.get(w, w) for w in s) for s in topics.sentences[number::12])
        written(tmp_path / "ab"[number % 2] / str(number), "\n\n".join(lines))
    sides = tmp_path / "a", tmp_path / "b"
    found = json.loads(run(compare, "--corpora", *sides, "--paragraphs", "-n", 2, "--json").stdout)
    assert {change["word"] for change in found if change["q"] < 0.05} == {moved, other}
    word, _, q, counts, near = found[0].values()
    lines = run(compare, "--corpora", *sides).stdout.splitlines()
    assert lines[0].endswith("of 120 words have q < 0.05.")
    assert (lines[1].split()[0], lines[1].split()[-1]) == (word, f"{q:.3f}")
    assert lines[3] == f"  B ({counts['b']} uses): {', '.join(near['b'])}"
    for arguments in (sides, ("english", "english", "--paragraphs")):
        assert "add --corpora" in run(compare, *arguments).stderr
