import itertools
import json
import lzma
import re
import textwrap

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given, strategies as st

from flyvec import BioWord, LineSentence, TextCorpus, tokenize
from flyvec.cli import main
from flyvec.corpus.wrapping import is_wrapped, unwrapped
from tests.helpers import file_bytes, learned, peak_bytes, written

SMALL = {"min_count": 1, "units": 32}


@pytest.fixture(scope="module")
def sentences(topics):
    rng = np.random.default_rng(0)
    return [" ".join(s[: rng.integers(4, 13)]).capitalize() + "." for s in topics.sentences[:400]]


@pytest.fixture(scope="module")
def paragraphs(sentences):
    return [" ".join(sentences[at : at + 8]) for at in range(0, len(sentences), 8)]


def wrapped(paragraphs, width=70, between="\n\n"):
    return between.join(textwrap.fill(paragraph, width) for paragraph in paragraphs)


@given(st.lists(st.text("ab \t\n", max_size=9)))
def test_a_paragraph_ends_at_a_blank_line_wherever_the_pieces_end(pieces):
    text, result = "".join(pieces), "".join(unwrapped(pieces))
    expected = filter(None, map(str.split, re.split(r"\n\s*\n", text)))
    assert list(filter(None, map(str.split, result.split("\n")))) == list(expected)
    lines = list(map(str.split, result.replace("\r", "\n").rstrip().split("\n")))
    assert lines == list(map(str.split, text.rstrip().split("\n")))


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("tokenizer", ["words", "terms", "whitespace", lambda t: t.split(" ")])
def test_wrapped_files_give_the_model_of_a_paragraph_a_line(tmp_path, paragraphs, end, tokenizer):
    for name, some in (("a", paragraphs[:9]), ("b", paragraphs[9:])):
        text = wrapped(some, between="\n \n\n").replace("\n", end)
        written(tmp_path / "books" / name, text.encode("utf-8-sig"))
    corpus = TextCorpus(tmp_path / "books", tokenizer)
    lines = TextCorpus(written(tmp_path / "lines", "\n".join(paragraphs)), tokenizer)
    assert list(corpus) == list(lines)
    by_paragraph, by_line = (learned(file_bytes(BioWord(c, **SMALL))) for c in (corpus, lines))
    assert by_paragraph == by_line


def test_a_cell_ends_a_paragraph(tmp_path):
    path = written(tmp_path / "f", r'{"t": "a\r\nb\r\n\r\nc"}' + '\n{"t": null}\n{"t": "d"}')
    assert list(TextCorpus(path, field="t", paragraphs=True)) == [["a", "b"], ["c"], ["d"]]


@pytest.mark.parametrize("end", ["\n", " "])
def test_a_file_without_blank_lines_is_never_held_whole(tmp_path, end):
    path = written(tmp_path / "f", f"{'word' * 100}{end}" * 60_000)
    lengths = []
    peak = peak_bytes(lambda: lengths.extend(map(len, TextCorpus(path, paragraphs=True))))
    assert sum(lengths) == 60_000
    assert peak < path.stat().st_size / 2


def test_each_file_or_cell_is_judged_alone_unless_the_user_says(tmp_path, paragraphs, sentences):
    book, lines = wrapped(paragraphs), "\n".join(sentences)
    files = [written(tmp_path / "a", book), written(tmp_path / "b", lines)]
    table = written(tmp_path / "c", "\n".join(json.dumps({"t": text}) for text in (book, lines)))
    book_lines = len(list(filter(None, book.split("\n"))))
    for option, expected in {None: 50 + 400, True: 50 + 1, False: book_lines + 400}.items():
        assert len(list(TextCorpus(files, paragraphs=option))) == expected
        assert len(list(TextCorpus(table, field="t", paragraphs=option))) == expected
    assert len(list(LineSentence(files[0]))) == book_lines


@pytest.mark.parametrize("width", [50, 70, 100, 132])
def test_wrapping_is_seen_by_its_paragraphs_or_by_its_sentences(paragraphs, width):
    assert is_wrapped(wrapped(paragraphs, width, between="\n"))
    assert is_wrapped(wrapped([" ".join(tokenize(text)) for text in paragraphs], width))


@pytest.mark.parametrize("margin", ["> ", ">> ", "> > ", "\t"])
def test_quoted_mail_is_wrapped_too(paragraphs, margin):
    assert is_wrapped(textwrap.indent(wrapped(paragraphs), margin, bool))


@pytest.mark.parametrize("between", ["\n", "\n\n"])
def test_a_sentence_a_title_or_a_record_a_line_is_not_wrapped(
    topics, sentences, paragraphs, between
):
    even = [" ".join(sentence) for sentence in topics.sentences[:300]]
    titles = [line.title().replace(" ", ". ", 1) for line in even]
    log = [f"2020-01-01 done. {line}" for line in even]
    for lines in (sentences, paragraphs, even, [f"{line}." for line in even], titles, log, [""]):
        groups = ("\n".join(lines[at : at + 5]) for at in range(0, len(lines), 5))
        assert not is_wrapped(between.join(groups))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("books/twain/roughing-it.txt.xz", True),
        ("books/darwin/the-expression-of-emotion-in-man-and-animals.txt.xz", True),
        ("books/others.txt.xz", False),
        ("multilingual/de.txt.xz", False),
        ("multilingual/zh.txt.xz", False),
    ],
)
def test_real_text_is_told_apart(data, name, expected):
    with lzma.open(data / name, "rt", encoding="utf-8") as file:
        assert is_wrapped("".join(itertools.islice(file, 2000))) == expected


def test_the_command_line_reads_paragraphs_unless_told_not_to(tmp_path, paragraphs):
    book, model = written(tmp_path / "book", wrapped(paragraphs)), tmp_path / "model"
    for flags, option in ([], True), (["--no-paragraphs"], False):
        options = [*flags, "--min-count", "1", "--units", "32", "-o", str(model)]
        assert CliRunner().invoke(main, ["train", str(book), *options]).exit_code == 0
        expected = BioWord(TextCorpus(book, paragraphs=option), **SMALL).wv
        assert model.read_bytes() == file_bytes(expected)
