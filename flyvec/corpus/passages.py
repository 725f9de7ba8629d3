"""Any corpus as numbered sentences that keep their text and their source, in bounded pieces."""

import bisect
import itertools
import os
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from flyvec.corpus.blocks import SOFT_BREAK, Origin, joined_tokens, text_blocks, token_runs
from flyvec.corpus.sources import expand, stored_bytes
from flyvec.corpus.text_corpus import TextCorpus, tokenizer_of
from flyvec.corpus.texts import Texts, each_text, texts_or_sentences
from flyvec.corpus.tokenizer import Tokenizer
from flyvec.runtime.progress import Report, Stage
from flyvec.storage.locations import Location

#: A path, folder, glob or URL; a `TextCorpus`; or sentences, each a text or a list of tokens.
Corpus = Location | Iterable[str | Iterable[str]]

#: A longer sentence is read in several passages, so that one endless line cannot fill memory.
MOST_CHARACTERS, MOST_TOKENS = 1 << 15, 1 << 13
_LINE = re.compile(".*\n|.+")


class Passage(NamedTuple):
    """A sentence, or a part of a very long one."""

    sentence_number: int
    #: The position of the first of `tokens` in the sentence.
    offset: int
    #: Before phrases are joined.
    tokens: list[str]
    text: str
    file: str | None = None
    #: The line of the file on which the passage begins, or the line of its row in a table.
    first_line: int | None = None
    #: The lines of a wrapped paragraph, and what split them into `tokens`.
    wrapped: tuple[str, Tokenizer] | None = None

    def line(self, index: int) -> int | None:
        """The line of the file, from 1, on which `tokens[index]` stands, if that is known."""
        if self.first_line is None or self.wrapped is None:
            return self.first_line
        text, tokenizer = self.wrapped
        counts = map(len, map(tokenizer.words, text.split(SOFT_BREAK)[:-1]))
        return self.first_line + bisect.bisect_right(list(itertools.accumulate(counts)), index)


def passages(corpus: Corpus, tokenizer: Tokenizer, report: Report) -> Iterator[Passage]:
    """The sentences of `corpus`, with texts split by `tokenizer`."""
    if isinstance(corpus, str | os.PathLike):
        corpus = TextCorpus(corpus)
    if isinstance(corpus, TextCorpus) and (own := tokenizer_of(corpus)).name:
        text = corpus.text(
            Stage(report, "reading", stored_bytes(expand(corpus.sources)), "B").advance
        )
        # Text that is split at white space is tokens already.
        return _of_files(text, own if own.name == "whitespace" else tokenizer)
    sentences = texts_or_sentences(corpus, tokenizer)
    rows = sentences.text([]) if isinstance(sentences, Texts) else each_text(sentences)
    numbered = enumerate(Stage(report, "reading", None, "sentences").track(rows))
    return (p for n, row in numbered if row is not None for p in of_sentence(row, tokenizer, n))


def of_sentence(sentence: Any, tokenizer: Tokenizer, number: int = 0) -> Iterator[Passage]:
    """The passages of one text or token list."""
    offset = 0
    if isinstance(sentence, str):
        is_short = len(sentence) <= MOST_CHARACTERS
        for text in [sentence] if is_short else text_blocks([sentence], MOST_CHARACTERS // 2):
            yield Passage(number, offset, tokens := tokenizer.words(text.rstrip()), text.strip())
            offset += len(tokens)
        return
    for tokens in token_runs(sentence, number, MOST_TOKENS):
        yield Passage(number, offset, tokens, joined_tokens(tokens, number))
        offset += len(tokens)


def _of_files(pieces: Iterable[str], tokenizer: Tokenizer) -> Iterator[Passage]:
    """The passages of `TextCorpus.text()`. A line without tokens gets no number."""
    number = offset = 0
    current = Origin(None)

    def origin_of(piece: str) -> tuple[int, Origin]:
        nonlocal current
        current = piece if isinstance(piece, Origin) else current
        return id(current), current  # As strings, all origins are equal.

    for (_, origin), text in itertools.groupby(pieces, origin_of):
        line = 1
        blocks = text_blocks(text, MOST_CHARACTERS // 2)
        for part in itertools.chain.from_iterable(map(_LINE.findall, blocks)):
            joined = part.replace(SOFT_BREAK, " ").rstrip()
            if tokens := tokenizer.words(joined):
                source = (line, (part, tokenizer)) if origin.keeps_lines else (origin.row, None)
                yield Passage(number, offset, tokens, joined.lstrip(), origin.file, *source)
            line += part.count(SOFT_BREAK) + part.endswith("\n")
            offset += len(tokens)
            if offset and part.endswith("\n"):
                number, offset = number + 1, 0
