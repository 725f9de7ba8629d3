"""word2vec's files: vectors as text or binary, and the vocabulary with its counts.

GloVe's files and fastText's `.vec` are kinds of the text format.
"""

import codecs
import itertools
import logging
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager

import numpy as np

from flyvec.errors import FormatError, SettingsError
from flyvec.interop.building import gathered
from flyvec.interop.limits import check_width
from flyvec.interop.words import refuse_words
from flyvec.numeric.arrays import Array, Floats, Ints
from flyvec.runtime.checks import whole_number
from flyvec.storage.atomic import write_together
from flyvec.storage.locations import FileOrLocation, as_file_or_text, is_url, shown
from flyvec.storage.streams import read_blocks
from flyvec.storage.text import (
    DecodingError,
    bad_line,
    check_codec,
    decode_blocks,
    read_lines,
    split_lines,
)

logger = logging.getLogger(__name__)

Entries = Iterator[tuple[str, Floats]]

_HEADER = re.compile(r"[ \t]*(\d{1,30})[ \t]+(\d{1,30})[ \t]*\r?\n", re.ASCII)
_NUMBER = re.compile(r"-?\d+(\.\d+)?([eE][-+]?\d+)?")
_ENDS_IN_NUMBER = re.compile(rf"[^\t]+ {_NUMBER.pattern}\t")
#: The longest word in the binary format.
MAX_WORD_BYTES = 1 << 16
_MAX_TOTAL_COUNT = 1 << 62


class CutOffError(FormatError, EOFError):
    """A vector file ends early. gensim raises `EOFError` for that."""


class UndecodableError(DecodingError, UnicodeDecodeError):
    """A word is not valid in the file's encoding. gensim raises `UnicodeDecodeError` for that."""

    __init__, __str__ = Exception.__init__, Exception.__str__


@contextmanager
def _decoding() -> Iterator[None]:
    try:
        yield
    except DecodingError as error:
        raise UndecodableError(str(error).replace("pass errors=", "pass unicode_errors=")) from None


@_decoding()
def read_word2vec(
    location: FileOrLocation, limit: int | None, encoding: str | None, errors: str
) -> tuple[list[str], Floats]:
    """The first `limit` words and vectors. The content shows whether it is text or binary."""
    check_codec(encoding, errors)
    source = as_file_or_text(location)
    name = shown(source)
    with closing(read_blocks(source)) as rest:
        first = next(rest, b"")
        header = _HEADER.match(first[:100].decode("latin-1"))
        if header and _is_binary(first[header.end() :]):
            blocks = itertools.chain([first[header.end() :]], rest)
            entries = _binary_entries(blocks, int(header[2]), name, encoding or "utf-8", errors)
            entries = _counted(entries, int(header[1]), name)
        else:
            pieces = decode_blocks(itertools.chain([first], rest), name, encoding, errors)
            entries = _text_entries(split_lines(pieces, name), name)
        return gathered(entries, limit, name)


def _is_binary(body: bytes) -> bool:
    """Whether the first line after the header fails to end in numbers, and has binary bytes."""
    start = body.lstrip()[: 1 << 16]
    ending = re.split(rb"[\r\n]", start, maxsplit=1)[0].split()[-2:]
    is_text = len(ending) == 2 and all(re.fullmatch(rb"[-+.,\deE]+|nan|-?inf", x) for x in ending)
    return not is_text and re.search(rb"[\x00-\x08\x0e-\x1f\x7f-\xff]", start) is not None


def _counted(entries: Entries, expected: int, name: str) -> Entries:
    """Yield `entries`, which must be as many as the header says."""
    found = 0
    for found, entry in enumerate(entries, 1):
        if found > expected:
            raise FormatError(
                f"{name} holds more vectors than the {expected:,} that its first line says; "
                "correct that line"
            )
        yield entry
    if found < expected:
        raise CutOffError(
            f"{name} holds {found:,} vectors, and its first line says {expected:,}; if it is cut "
            "off, fetch it again, and otherwise correct that line"
        )


def _binary_entries(
    blocks: Iterator[bytes], width: int, name: str, encoding: str, errors: str
) -> Entries:
    check_width(width, name)
    data = b""
    for block in blocks:
        data, start = data + block, 0
        while 0 <= (gap := data.find(b" ", start, start + MAX_WORD_BYTES)) < len(data) - 4 * width:
            try:
                word = codecs.decode(data[start:gap].lstrip(b"\n"), encoding, errors)
            except UnicodeError:
                raise DecodingError(
                    f"{name}: the word {data[start:gap][:40]!r} is not valid {encoding}; "
                    "pass encoding= (--encoding) or unicode_errors='replace' (--errors)"
                ) from None
            yield word, np.frombuffer(data, "<f4", width, gap + 1).astype(np.float32)
            start = gap + 1 + 4 * width
        data = data[start:]
        if gap < 0 and len(data) >= MAX_WORD_BYTES:
            raise FormatError(
                f"{name} has a word past the limit of {MAX_WORD_BYTES:,} bytes, which starts "
                f"{data[:20]!r}; it is damaged, so fetch or copy it again"
            )
    if data.strip():
        raise CutOffError(f"{name} ends in the middle of a vector; fetch or copy it again")


def _text_entries(lines: Iterator[str], name: str) -> Entries:
    filled = ((number, line) for number, line in enumerate(lines, 1) if not line.isspace())
    first = list(itertools.islice(filled, 8))
    if first and (header := _HEADER.fullmatch(first[0][1])):
        rows = _text_rows(itertools.chain(first[1:], filled), int(header[2]), name)
        return _counted(rows, int(header[1]), name)
    # A line that starts with a space may be an empty word's, and then has one field less.
    line = next((line for _, line in first if line[0] != " "), first[0][1] if first else "")
    word, _, numbers = line.rstrip().partition("\t")
    # Where tabs stand between the numbers too, a space may have ended the word before the first.
    spaced = "\t" in numbers and all(_ENDS_IN_NUMBER.match(line) for _, line in first)
    tab_ends_word = word and numbers and not spaced
    width = len(_fields(numbers, name)) if tab_ends_word else len(_fields(line, name)) - 1
    return _text_rows(itertools.chain(first, filled), width, name)


def _fields(line: str, name: str) -> list[str]:
    # Not `split()`: a word may hold other white space, such as a non-breaking space.
    spaced = line.replace("\t", " ").strip(" \n")
    check_width(spaced.count(" "), name)
    return list(filter(None, spaced.split(" ")))


def _text_rows(lines: Iterator[tuple[int, str]], width: int, name: str) -> Entries:
    for number, line in lines:
        fields = _fields(line, name)
        word = fields[: max(len(fields) - width, 0)]  # A few of GloVe's words hold spaces.
        # Unless a tab ends the word, a number at its end is one too many for the vector.
        is_clear = (
            len(word) < 2
            or not _NUMBER.fullmatch(word[-1])
            or word == _fields(line.partition("\t")[0], name)
        )
        has_word = bool(word) or (len(fields) == width and line[0] in " \t")
        try:
            if not has_word or width < 1 or not is_clear:
                raise ValueError(line)
            vector = np.array(fields[-width:], dtype=np.float32)
        except ValueError:
            what = f"a word and {width or 'some'} numbers"
            remedy = "give a word2vec, GloVe or .vec file"
            raise bad_line(name, number, line, what, remedy) from None
        yield " ".join(word), vector


def write_vectors(
    location: FileOrLocation,
    keys: Sequence[object],
    rows: Iterable[Array],
    width: int,
    counts: Iterable[object] | None,
    binary: bool,
    header: bool = True,
    *,
    fvocab: FileOrLocation | None = None,
    total_vec: int | None = None,
    prefix: str = "",
    append: bool = False,
) -> None:
    """Write each key with its row of `width` numbers, which read back exactly as float32.

    The keywords are gensim's: `fvocab` gets the counts, `total_vec` is the number for the header,
    `prefix` goes before each key, and `append` keeps what the files hold.
    """
    words = [f"{prefix}{key}" for key in keys]
    refuse_words(words, "[ \t\n\r]", "the word2vec format")
    total = len(words) if total_vec is None else whole_number("total_vec", total_vec, 0)
    first_line = [f"{total} {width}\n".encode()] if header else []
    entries = zip(words, rows, strict=True)
    lines = (b"%b %b\n" % (word.encode(), _numbers(row, binary)) for word, row in entries)
    contents = {as_file_or_text(location): itertools.chain(first_line, lines)}
    if fvocab is not None:
        if (vocabulary := as_file_or_text(fvocab)) in contents:
            raise SettingsError("fvocab is the vectors' own file; give it another name")
        if counts is None:
            raise FormatError(
                "this model has no counts to write to fvocab, since it was imported without any; "
                "leave fvocab out, or import the model with its fvocab"
            )
        pairs = zip(words, counts, strict=True)
        contents[vocabulary] = itertools.chain(f"{word} {n}\n".encode() for word, n in pairs)
    for target, pieces in contents.items():
        if append and isinstance(target, str) and (is_url(target) or os.path.isfile(target)):
            contents[target] = itertools.chain(read_blocks(target), pieces)
    write_together(contents)


def _numbers(row: Array, binary: bool) -> bytes:
    if binary:
        return row.astype("<f4").tobytes()
    if row.dtype.kind == "f":
        return " ".join(map(str, row)).encode()
    return bytes((row.astype("<u2") << 8) + 0x3020)[1:]  # For each bit, a space and a digit.


@_decoding()
def read_counts(
    location: FileOrLocation, words: list[str], encoding: str | None, errors: str
) -> Ints:
    """Each word's count in a vocabulary file. A missing word gets the lowest, with a warning."""
    source = as_file_or_text(location)
    name, wanted = shown(source), set(words)
    counts: dict[str, int] = {}
    for number, line in enumerate(read_lines(source, encoding, errors), 1):
        word, _, count = line.replace("\t", " ").strip(" \n").rpartition(" ")
        if line.strip() and not re.fullmatch("[0-9]{1,15}", count):
            remedy = "give as fvocab the vocabulary file of these vectors"
            raise bad_line(name, number, line, "a word and its count", remedy)
        if (word := word.rstrip(" ")) in wanted and count:
            counts.setdefault(word, int(count))
    if not 0 < sum(counts.values()) < _MAX_TOTAL_COUNT:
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
