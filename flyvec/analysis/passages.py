"""Reading any corpus as numbered sentences that keep their text, in pieces of bounded length."""

import itertools
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any, NamedTuple

from flyvec.corpus.text import TextCorpus
from flyvec.corpus.texts import Texts, texts_or_sentences
from flyvec.corpus.tokenizer import Tokenizer
from flyvec.errors import CorpusError
from flyvec.runtime.progress import Report, Stage
from flyvec.storage.locations import Location

#: A path, folder, glob or URL; a `TextCorpus`; or sentences, each a text or a list of tokens.
Corpus = Location | Iterable[str | Iterable[str]]

#: A longer sentence is read in several passages, so that one endless line cannot fill memory.
MOST_CHARACTERS, MOST_TOKENS = 1 << 15, 1 << 13
_EXCERPT_SIDE = 60


class Passage(NamedTuple):
    """A sentence, or a part of a very long one."""

    sentence_number: int
    #: The position of the first of `tokens` in the sentence.
    offset: int
    tokens: list[str]
    text: str

    def excerpt(self, start: int, stop: int) -> str:
        """One short line of the text around `tokens[start:stop]`, which stand in brackets."""
        marked = self.tokens[start:stop]
        pattern = r"(?<![^\W_])" + r"\W+".join(map(re.escape, marked)) + r"(?![^\W_])"
        matches = list(re.finditer(pattern, self.text, re.IGNORECASE))
        starts = [at for at, token in enumerate(self.tokens) if token == marked[0]]
        starts = [at for at in starts if self.tokens[at : at + len(marked)] == marked]
        if len(matches) == len(starts):
            match = matches[starts.index(start)]
            before, word, after = self.text[: match.start()], match[0], self.text[match.end() :]
        else:  # The tokenizer has changed the spelling, so the text does not show which it is.
            before, word = " ".join([*self.tokens[:start], ""]), " ".join(marked)
            after = " ".join(["", *self.tokens[stop:]])
        if len(before) > _EXCERPT_SIDE:
            before = "…" + before[-_EXCERPT_SIDE:].split(" ", 1)[-1]
        if len(after) > _EXCERPT_SIDE:
            after = (after[:_EXCERPT_SIDE].rpartition(" ")[0] or after[:_EXCERPT_SIDE]) + "…"
        return " ".join(f"{before}[{word}]{after}".split())


def passages(corpus: Corpus, tokenizer: Tokenizer, report: Report) -> Iterator[Passage]:
    """The sentences of `corpus`, with texts split by `tokenizer`, before phrases are joined."""
    if isinstance(corpus, str | os.PathLike):
        corpus = TextCorpus(corpus)
    if isinstance(corpus, TextCorpus) and type(corpus).__iter__ is TextCorpus.__iter__:
        if (own := Tokenizer.of(corpus.tokenizer)).name == "whitespace":  # It is tokens already.
            tokenizer = own
        stage = Stage(report, "reading", corpus.stored_bytes(), "B")
        return _of_lines(corpus.text(stage.advance), tokenizer)
    if isinstance(corpus, bytes) or not isinstance(corpus, Iterable):
        raise CorpusError(
            f"the corpus is {corpus!r:.40}; pass a path, a TextCorpus, texts or token lists"
        )
    sentences = texts_or_sentences(corpus, tokenizer)
    if isinstance(sentences, Texts):  # A missing text keeps its number.
        sentences = sentences.text()
    numbered = enumerate(Stage(report, "reading", None, "sentences").track(sentences))
    return itertools.chain.from_iterable(of_sentence(s, tokenizer, n) for n, s in numbered)


def of_sentence(sentence: Any, tokenizer: Tokenizer, number: int = 0) -> Iterator[Passage]:
    """The passages of one text or token list."""
    offset = 0
    if isinstance(sentence, str):
        for text in _cut([sentence], at_lines=False):
            yield Passage(number, offset, tokens := tokenizer.words(text.rstrip()), text.strip())
            offset += len(tokens)
        return
    ordered = isinstance(sentence, Iterable) and not isinstance(sentence, Mapping | Set)
    rest: Iterator[Any] = iter(sentence if ordered else [None])
    while tokens := list(itertools.islice(rest, MOST_TOKENS)):
        try:
            text = " ".join(tokens)
        except TypeError:
            raise CorpusError(
                f"sentence {number} is {sentence!r:.60}; pass a text, or a list of strings"
            ) from None
        yield Passage(number, offset, tokens, text)
        offset += len(tokens)


def _of_lines(pieces: Iterable[str], tokenizer: Tokenizer) -> Iterator[Passage]:
    """A line without tokens gets no number, as when a `TextCorpus` is iterated."""
    number = offset = 0
    for text in _cut(pieces, at_lines=True):
        if tokens := tokenizer.words(text.rstrip()):
            yield Passage(number, offset, tokens, text.strip())
        offset += len(tokens)
        if offset and text.endswith("\n"):
            number, offset = number + 1, 0


def _cut(pieces: Iterable[str], at_lines: bool) -> Iterator[str]:
    """Cut the text after each line if `at_lines`, and at a space before it grows too long."""
    text = ""
    for piece in pieces:
        text, start = text + piece, 0
        while True:
            limit = start + MOST_CHARACTERS
            end = text.find("\n", start, limit) + 1 if at_lines else 0
            if not end and limit >= len(text):
                break
            end = end or max(text.rfind(space, start, limit) for space in " \t\n") + 1 or limit
            yield text[start:end]
            start = end
        text = text[start:]
    yield text
