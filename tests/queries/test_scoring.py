import numpy as np
import pytest

from flyvec import KeyedHashes
from flyvec.errors import FormatError
from tests.helpers import written


@pytest.mark.parametrize("method", ["most_similar", "most_similar_cosmul", "rerank", "hashes"])
def test_analogies_in_bulk_are_answered_as_each_alone(wv, tmp_path, method):
    ask = wv.most_similar_cosmul if method == "most_similar_cosmul" else wv.most_similar
    options = {"restrict_vocab": 100, **({"rerank": False} if method == "hashes" else {})}
    lines = [": all", " ".join(wv.index_to_key[98:102])]
    for number, (a, b, c) in enumerate(np.random.default_rng(0).choice(list(wv)[:100], (150, 3))):
        answers = ask([b, c], [a], topn=2, **options)
        lines.append(f"{a} {b} {c} {answers[number % 3 == 0][0]}")
    path = written(tmp_path / "questions", "\n".join(lines))
    named = {} if method == "hashes" else {"similarity_function": method}
    share, (section, _) = wv.evaluate_word_analogies(path, **options, **named)
    assert share == 2 / 3
    assert section["incorrect"] == [tuple(line.upper().split()) for line in lines[2::3]]


def test_an_analogy_file_may_have_another_encoding(tmp_path):
    wv = KeyedHashes.from_hashes(["a", "b", "c", "café"], np.eye(4))
    path = written(tmp_path / "questions", "a b c café\n".encode("cp1252"))
    with pytest.raises(FormatError, match="encoding="):
        wv.evaluate_word_analogies(path)
    assert wv.evaluate_word_analogies(path, encoding="cp1252")[0] == 1
