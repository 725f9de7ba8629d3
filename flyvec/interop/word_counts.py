"""word2vec's vocabulary file, gensim's `fvocab`: a word and its count on each line."""

import logging
import re
from collections.abc import Iterator

import numpy as np

from flyvec.errors import FormatError
from flyvec.numeric.arrays import Ints
from flyvec.storage.locations import FileOrLocation, as_file_or_text, shown
from flyvec.storage.text import bad_line, read_lines

logger = logging.getLogger(__name__)

_COUNT = re.compile(r"[0-9]{1,15}")
_MAX_TOTAL = 1 << 62


def count_lines(words: list[str], counts: Ints | None) -> Iterator[bytes]:
    """The lines of the vocabulary file."""
    if counts is None:
        raise FormatError(
            "this model has no counts to write to fvocab, since it was imported without any; "
            "leave fvocab out, or import the model with its fvocab"
        )
    return (
        f"{word} {count}\n".encode() for word, count in zip(words, counts.tolist(), strict=True)
    )


def read_counts(
    location: FileOrLocation, words: list[str], encoding: str | None, errors: str
) -> Ints:
    """The count of each of `words`. One that the file lacks gets the lowest, with a warning."""
    source = as_file_or_text(location)
    name, wanted = shown(source), set(words)
    counts: dict[str, int] = {}
    for number, line in enumerate(read_lines(source, encoding, errors), 1):
        word, _, count = line.replace("\t", " ").strip(" \n").rpartition(" ")
        if line.strip() and not _COUNT.fullmatch(count):
            remedy = "give as fvocab the vocabulary file of these vectors"
            raise bad_line(name, number, line, "a word and its count", remedy)
        if (word := word.rstrip(" ")) in wanted and count:
            counts.setdefault(word, int(count))
    if not 0 < sum(counts.values()) < _MAX_TOTAL:
        raise FormatError(
            f"{name} has no usable counts for the vectors' words, such as {words[0][:80]!r}; "
            "give as fvocab the vocabulary file of these vectors, or leave it out"
        )
    lowest = min(counts.values())
    if missing := [word for word in words if word not in counts]:
        logger.warning(
            "%s lacks %d of the words, such as %r; they get its lowest count",
            *(name, len(missing), missing[0][:80]),
        )
    return np.array([counts.get(word, lowest) for word in words], dtype=np.int64)
