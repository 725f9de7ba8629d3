import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flyvec import LineSentence, TextCorpus
from flyvec.analysis import passages as module
from flyvec.analysis.passages import of_sentence, passages
from flyvec.corpus.tokenizer import Tokenizer
from flyvec.errors import CorpusError
from flyvec.runtime.progress import silent
from tests.helpers import written

WORDS = Tokenizer("words")
LINES = st.lists(st.lists(st.sampled_from(["A", "bb", "c,d", "!", "é"])).map(" ".join), min_size=1)


def sentences(corpus):
    """The passages, put together again by their numbers and offsets."""
    whole = {}
    for passage in passages(corpus, WORDS, silent):
        tokens = whole.setdefault(passage.sentence_number, [])
        assert passage.offset == len(tokens)
        assert max(len(passage.text), len(passage.tokens)) <= 16
        tokens += passage.tokens
    return {number: tokens for number, tokens in whole.items() if tokens}


@settings(max_examples=25)
@given(LINES, st.sampled_from(["\n", "\r\n"]))
def test_short_passages_add_up_to_the_corpus_as_it_iterates(tmp_path, monkeypatch, lines, end):
    monkeypatch.setattr(module, "MOST_CHARACTERS", 16)
    monkeypatch.setattr(module, "MOST_TOKENS", 4)
    written(path := tmp_path / "text", end.join(lines).encode("utf-8-sig"))
    assert sentences(path) == dict(enumerate(TextCorpus(path)))
    assert sentences(LineSentence(path)) == dict(enumerate(LineSentence(path)))
    numbered = {n: WORDS.words(line) for n, line in enumerate(lines) if WORDS.words(line)}
    assert sentences(iter(lines)) == sentences(map(WORDS.words, lines)) == numbered


def test_an_endless_line_or_token_list_is_read_as_it_comes():
    class Endless(TextCorpus):
        def text(self, on_read=None):
            return itertools.repeat("word " * 1000)

    for corpus in (Endless(__file__), [itertools.repeat("word")]):
        third = list(itertools.islice(passages(corpus, WORDS, silent), 3))[-1]
        assert (third.sentence_number, set(third.tokens)) == (0, {"word"})
        assert third.offset > 10_000


def test_a_frames_column_is_numbered_by_its_rows():
    frame = pytest.importorskip("pandas").DataFrame({"text": ["a\nb", None, "c"]})
    assert sentences(frame) == sentences(frame["text"]) == {0: ["a", "b"], 2: ["c"]}


@pytest.mark.parametrize("corpus", [7, b"text", [7], [b"text"], [["a", 1]], [{"a"}], [{"a": "b"}]])
def test_what_is_no_corpus_is_refused(corpus):
    with pytest.raises(CorpusError, match="pass"):
        sentences(corpus)


@pytest.mark.parametrize(
    ("text", "start", "stop", "shown"),
    [
        ("Banks, the BANK;\tthe bank.", 2, 3, "Banks, the [BANK]; the bank."),
        ("Banks, the BANK; the bank.", 3, 5, "Banks, the BANK; [the bank]."),
        ("An e\u0301clair, please", 1, 2, "an [éclair] please"),
        ("far " * 99 + "bank" + " far" * 99, 99, 100, f"…{'far ' * 14}[bank]{' far' * 14}…"),
    ],
)
def test_an_excerpt_marks_the_very_use(text, start, stop, shown):
    assert next(of_sentence(text, WORDS)).excerpt(start, stop) == shown
