"""The word2vec formats, text and binary. GloVe's and fastText's `.vec` are kinds of the text."""

import codecs
import itertools
import re
from collections.abc import Iterator
from contextlib import closing

import numpy as np

from flyvec.errors import FormatError
from flyvec.interop.words import refuse_words
from flyvec.model.data import Model
from flyvec.numeric.arrays import Floats, row_blocks
from flyvec.numeric.bits import unpack
from flyvec.storage.atomic import write_atomically
from flyvec.storage.locations import Location, as_text, shown
from flyvec.storage.streams import read_blocks
from flyvec.storage.text import check_codec, decode_blocks, split_lines

Entries = Iterator[tuple[str, Floats]]

_HEADER = re.compile(r"[ \t]*(\d+)[ \t]+(\d+)[ \t]*\r?\n", re.ASCII)
_NUMBER = re.compile(r"-?\d+(\.\d+)?([eE][-+]?\d+)?")
_LONGEST_WORD = 1 << 16


def write_word2vec(location: Location, model: Model, binary: bool, header: bool = True) -> None:
    """Write each hash as a 0/1 vector, so that cosines there equal similarities here."""
    refuse_words(model.words, " \t\n\r", "the word2vec format")
    with write_atomically(location) as file:
        if header:
            file.write(f"{len(model.words)} {model.units}\n".encode())
        for rows in row_blocks(len(model.words), 1024):
            bits = unpack(model.codes[rows], model.units)
            # Two bytes a unit in text: a space, and then the digit.
            vectors = bits.astype("<f4") if binary else (bits.astype("<u2") << 8) + 0x3020
            gap = b" " if binary else b""
            for word, vector in zip(model.words[rows], vectors, strict=True):
                file.write(word.encode() + gap + vector.tobytes() + b"\n")


def read_word2vec(
    location: Location, limit: int | None, encoding: str | None, errors: str
) -> tuple[list[str], Floats]:
    """The first `limit` words and vectors. The content shows whether it is text or binary."""
    check_codec(encoding, errors)
    source = as_text(location)
    name, words, numbers = shown(source), [], bytearray()
    with closing(read_blocks(source)) as rest:
        first = next(rest, b"")
        header = _HEADER.match(first[:100].decode("latin-1"))
        if header and _is_binary(first[header.end() :]):
            blocks = itertools.chain([first[header.end() :]], rest)
            entries = _binary_entries(blocks, int(header[2]), name, encoding or "utf-8", errors)
            entries = _counted(entries, int(header[1]), name)
        else:
            pieces = decode_blocks(itertools.chain([first], rest), name, encoding, errors)
            entries = _text_entries(split_lines(pieces), name)
        for word, vector in itertools.islice(entries, limit):
            words.append(word)
            numbers += vector.tobytes()
    if not words:
        raise FormatError(f"{name} holds no vectors; give a word2vec, GloVe or fastText .vec file")
    return words, np.frombuffer(numbers, dtype=np.float32).reshape(len(words), -1)


def _is_binary(body: bytes) -> bool:
    """Whether the first line after the header fails to end in numbers, and has binary bytes."""
    start = body.lstrip()[: 1 << 16]
    ending = re.split(rb"[\r\n]", start, maxsplit=1)[0].split()[-2:]
    is_text = len(ending) == 2 and all(re.fullmatch(rb"[-+.,\deE]+|nan|-?inf", x) for x in ending)
    return not is_text and re.search(rb"[\x00-\x08\x0e-\x1f\x7f-\xff]", start) is not None


def _counted(entries: Entries, expected: int, name: str) -> Entries:
    found = 0
    for entry in entries:
        found += 1
        yield entry
    if found != expected:
        raise FormatError(
            f"{name} holds {found:,} vectors, and its first line says {expected:,}; if it is cut "
            "off, fetch it again, and otherwise correct that line"
        )


def _binary_entries(
    blocks: Iterator[bytes], width: int, name: str, encoding: str, errors: str
) -> Entries:
    data = b""
    for block in blocks:
        data, start = data + block, 0
        while 0 <= (gap := data.find(b" ", start, start + _LONGEST_WORD)) < len(data) - 4 * width:
            try:
                word = codecs.decode(data[start:gap].lstrip(b"\n"), encoding, errors)
            except UnicodeError:
                raise FormatError(
                    f"{name}: the word {data[start:gap][:40]!r} is not valid {encoding}; "
                    "pass encoding= (--encoding) or unicode_errors='replace' (--errors)"
                ) from None
            yield word, np.frombuffer(data, "<f4", width, gap + 1).astype(np.float32)
            start = gap + 1 + 4 * width
        data = data[start:]
    if data.strip():
        raise FormatError(f"{name} ends in the middle of a vector; fetch or copy it again")


def _text_entries(lines: Iterator[str], name: str) -> Entries:
    filled = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    for number, line in filled:
        if header := _HEADER.fullmatch(line):
            return _counted(_text_rows(filled, int(header[2]), name), int(header[1]), name)
        width = len(_fields(line)) - 1
        return _text_rows(itertools.chain([(number, line)], filled), width, name)
    return iter(())


def _fields(line: str) -> list[str]:
    # Not `split()`: a word may hold other white space, such as a non-breaking space.
    return list(filter(None, line.rstrip("\n").replace("\t", " ").split(" ")))


def _text_rows(lines: Iterator[tuple[int, str]], width: int, name: str) -> Entries:
    for number, line in lines:
        fields = _fields(line)
        word = fields[: max(len(fields) - width, 0)]  # A few of GloVe's words hold spaces.
        try:
            if not word or not width or (len(word) > 1 and _NUMBER.fullmatch(word[-1])):
                raise ValueError(line)
            vector = np.array(fields[-width:], dtype=np.float32)
        except ValueError:
            raise FormatError(
                f"{name}, line {number}: {line[:40]!r}... is not a word and {width or 'some'} "
                "numbers; correct or remove the line, or give a word2vec, GloVe or .vec file"
            ) from None
        yield " ".join(word), vector
