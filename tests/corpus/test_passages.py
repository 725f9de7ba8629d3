import itertools

import pytest
from hypothesis import given, settings, strategies as st

from flyvec import LineSentence, TextCorpus
from flyvec.corpus import passages as module
from flyvec.corpus.gensim_corpora import Text8Corpus
from flyvec.corpus.passages import passages
from flyvec.corpus.tokenizer import Tokenizer
from flyvec.errors import CorpusError
from flyvec.runtime.progress import silent
from tests.helpers import written

WORDS = Tokenizer("words")
LINES = st.lists(st.lists(st.sampled_from(["A", "bb", "c,d", "!", "é"])).map(" ".join), min_size=1)
ENDS = st.sampled_from(["\n", "\r\n", "\r"])


def sentences(corpus):
    """The passages, put together again by their numbers and offsets."""
    whole = {}
    for passage in passages(corpus, WORDS, silent):
        tokens = whole.setdefault(passage.sentence_number, [])
        assert passage.offset == len(tokens)
        assert max(len(passage.text), len(passage.tokens)) <= 16
        tokens += passage.tokens
    return {number: tokens for number, tokens in whole.items() if tokens}


def sources(corpus):
    found = passages(corpus, WORDS, silent)
    return [(token, p.file, p.line(at)) for p in found for at, token in enumerate(p.tokens)]


@settings(max_examples=25)
@given(LINES, ENDS)
def test_short_passages_add_up_to_the_corpus_as_it_iterates(tmp_path, monkeypatch, lines, end):
    monkeypatch.setattr(module, "MOST_CHARACTERS", 16)
    monkeypatch.setattr(module, "MOST_TOKENS", 4)
    written(path := tmp_path / "text", end.join(lines).encode("utf-8-sig"))
    assert sentences(path) == dict(enumerate(TextCorpus(path)))
    for corpus in (LineSentence(path), TextCorpus(path, paragraphs=True)):
        assert sentences(corpus) == dict(enumerate(corpus))
    numbered = {n: WORDS.words(line) for n, line in enumerate(lines) if WORDS.words(line)}
    assert sentences(iter(lines)) == sentences(map(WORDS.words, lines)) == numbered


@pytest.mark.parametrize("paragraphs", [False, True])
@settings(max_examples=40)
@given(first=LINES, second=LINES, end=ENDS, most=st.sampled_from([16, 1000]))
def test_each_token_has_its_file_and_line(
    tmp_path, monkeypatch, paragraphs, first, second, end, most
):
    monkeypatch.setattr(module, "MOST_CHARACTERS", most)
    files = [(str(tmp_path / "a"), first), *[(str(tmp_path / "b"), second)] * 2]
    for path, lines in files:
        written(tmp_path / path, end.join(lines).encode("utf-8-sig"))
    assert sources(TextCorpus([path for path, _ in files], paragraphs=paragraphs)) == [
        (token, path, number)
        for path, lines in files
        for number, line in enumerate(lines, 1)
        for token in WORDS.words(line)
    ]


@pytest.mark.parametrize(
    ("content", "reader", "lines"),
    [
        ('<doc id="1">\na\n</doc>\n<doc id="2">\nb\n</doc>', TextCorpus, [2, 5]),
        ('{"t": "a\\nb"}\n\n{"t": "c"}', lambda p: TextCorpus(p, field="t"), [1, 1, 3]),
        ("n,t\n1,a\n2,\n3,b", lambda p: TextCorpus(p, field="t", paragraphs=True), [2, 4]),
        ("a\n\nb\nc", lambda p: LineSentence(p, limit=3), [1, 3]),
        ("a\nb ", Text8Corpus, [None, None]),
    ],
)
def test_other_files_give_the_right_line_or_none(tmp_path, content, reader, lines):
    path = written(tmp_path / "f", content)
    assert [source[1:] for source in sources(reader(path))] == [(str(path), n) for n in lines]


def test_texts_have_no_source():
    assert sources(["a"]) == sources([["a"], None]) == [("a", None, None)]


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


@pytest.mark.parametrize(
    "corpus", [7, b"text", [7], [b"text"], [["a", 1]], [{"a"}], [{"a": "b"}], {"a": "b"}]
)
def test_what_is_no_corpus_is_refused(corpus):
    with pytest.raises(CorpusError, match="pass"):
        sentences(corpus)
