"""Reading a user's text file: decoded, without a BOM, and with lines that end in LF."""

import codecs
import io
import itertools
import logging
from collections.abc import Callable, Iterable, Iterator
from typing import IO

from flyvec.errors import FormatError, SettingsError
from flyvec.storage import sniff
from flyvec.storage.locations import shown
from flyvec.storage.streams import read_blocks, stream_blocks

logger = logging.getLogger(__name__)

Warn = Callable[[str], None]

#: The longest line, with its end, for readers that take a line at a time.
MAX_LINE_CHARS = 1 << 26

# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


class DecodingError(FormatError):
    """A file holds bytes that are not valid in the encoding that it is read in."""


def check_codec(encoding: str | None, errors: str) -> None:
    """Refuse an `encoding` or an `errors` that Python does not know."""
    try:
        "a".encode(encoding or "utf-8")
        codecs.lookup_error(errors)
    except (LookupError, TypeError) as error:
        raise SettingsError(
            f"{error}; pass an encoding= such as 'utf-8' or 'cp1252', "
            "and errors='strict', 'replace' or 'ignore'"
        ) from None


def read_text(
    location: str | IO[bytes],
    encoding: str | None = None,
    errors: str = "strict",
    on_read: Callable[[int], None] | None = None,
    warn: Warn = logger.warning,
) -> Iterator[str]:
    """Yield the text at `location` in pieces that may end anywhere. A BOM outranks `encoding`.

    No limit applies, so the caller must not gather the pieces; `read_lines` is for that.
    """
    return decode_blocks(stream_blocks(location, on_read), shown(location), encoding, errors, warn)


def byte_order_mark(head: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The BOM that `head` starts with, if any, and the encoding that then applies."""
    marked = (known for known in _MARKS if head.startswith(known[0]))
    return next(marked, (b"", codecs.lookup(encoding or "utf-8").name))


def decode_blocks(
    blocks: Iterator[bytes],
    name: str,
    encoding: str | None = None,
    errors: str = "strict",
    warn: Warn = logger.warning,
) -> Iterator[str]:
    """Decode the `blocks` of the file `name`, as `read_text` does.

    At the end, `warn` is told of any harm that `encoding` or `errors` did to the text.
    """
    check_codec(encoding, errors)
    first = next(blocks, b"")
    mark, encoding = byte_order_mark(first, encoding)
    first = first[len(mark) :]
    _refuse_other_than_text(first[: sniff.HEAD_BYTES], name, encoding)
    # The two decoders inside `io.TextIOWrapper`, which itself cannot tell the line of a bad byte.
    decoder = codecs.getincrementaldecoder(encoding)(errors)
    newlines, line = io.IncrementalNewlineDecoder(None, translate=True), 1
    blocks = itertools.chain([first] if first else [], blocks, [b""])
    if errors != "strict" or not encoding.startswith("utf"):
        blocks = _audited(blocks, name, encoding, errors, warn)
    for block in blocks:
        try:
            text = decoder.decode(block, final=not block)
        except UnicodeError as error:
            problem = f"{error}"
            if isinstance(error, UnicodeDecodeError):
                before = error.object[: error.start].decode(encoding, "replace")
                line += newlines.decode(before, final=True).count("\n")
                problem = f"byte 0x{error.object[error.start]:02x} is not valid {encoding}"
            raise DecodingError(
                f"{name}, line {line}: {problem}; name the file's encoding, as in "
                "encoding='cp1252' (--encoding), or pass errors='replace' (--errors)"
            ) from None
        if "\r" in text or newlines.getstate()[1]:  # Looking is far faster than translating.
            text = newlines.decode(text, final=not block)
        line += text.count("\n")
        yield text


def _audited(
    blocks: Iterator[bytes], name: str, encoding: str, errors: str, warn: Warn
) -> Iterator[bytes]:
    """Yield `blocks`, and then warn if they had invalid bytes, or were UTF-8 after all."""
    count_invalid, count_not_utf8 = _invalid_counter(encoding), _invalid_counter("utf-8")
    invalid, is_ascii, is_utf8 = 0, True, not encoding.startswith("utf")
    for block in blocks:
        yield block
        invalid += count_invalid(block) if errors != "strict" else 0
        is_ascii, is_utf8 = is_ascii and block.isascii(), is_utf8 and not count_not_utf8(block)
    if is_utf8 and not is_ascii:
        warn(f"{name} is valid UTF-8, but was read as {encoding}, which garbles all but ASCII")
    if invalid:
        verb = "dropped" if errors == "ignore" else "replaced"
        warn(f"{name}: {verb} {invalid:,} characters that are not valid {encoding}")


def _invalid_counter(encoding: str) -> Callable[[bytes], int]:
    """A function that counts the invalid sequences in each block in turn. b"" is the last block."""
    marking, dropping = map(codecs.getincrementaldecoder(encoding), ("replace", "ignore"))
    return lambda data: len(marking.decode(data, not data)) - len(dropping.decode(data, not data))


def _refuse_other_than_text(head: bytes, name: str, encoding: str) -> None:
    if encoding.startswith(("utf-16", "utf-32")):
        head = head.decode(encoding, "ignore").encode()
    if kind := sniff.describe(head):
        remedy = sniff.remedy(kind) or "extract its text, or check the name"
        raise FormatError(f"{name} is {kind}, not plain text; {remedy}")
    if sniff.looks_binary(head):
        raise FormatError(
            f"{name} is binary data, not text; check the name, or, if it is UTF-16 without a BOM, "
            "pass encoding='utf-16-le' (--encoding)"
        )


def split_lines(pieces: Iterable[str], name: str = "the text") -> Iterator[str]:
    """Yield the lines of text that comes in `pieces`, each with its LF if it has one.

    A line past `MAX_LINE_CHARS` is refused before the rest of it is read.
    """
    unfinished: list[str] = []
    length, number = 0, 1
    for piece in pieces:
        *lines, rest = piece.split("\n")
        length += len(lines[0]) + 1 if lines else len(rest)
        if length > MAX_LINE_CHARS:
            raise FormatError(
                f"{name}, line {number}: the line is longer than the limit of {MAX_LINE_CHARS:,} "
                "characters; check that this is the right file, or split the line"
            )
        if lines:
            lines[0] = "".join([*unfinished, lines[0]])
            unfinished, length, number = [], len(rest), number + len(lines)
            yield from [line + "\n" for line in lines]
        unfinished.append(rest)
    if last := "".join(unfinished):
        yield last


def bad_line(name: str, number: int, line: str, what: str, other_remedy: str = "") -> FormatError:
    """The error for a line of the file `name` that is not `what` its reader expects."""
    return FormatError(
        f"{name}, line {number}: {line.rstrip()[:80]!r} is not {what}; "
        f"correct or remove the line{other_remedy and ', or ' + other_remedy}"
    )


def read_lines(
    location: str | IO[bytes], encoding: str | None = None, errors: str = "strict"
) -> Iterator[str]:
    """Yield the lines of the text at `location`, within the limits on lines and on unpacking."""
    name = shown(location)
    return split_lines(decode_blocks(read_blocks(location), name, encoding, errors), name)
