"""Reading a user's text file: decoded, without a BOM, and with lines that end in LF."""

import codecs
import io
import itertools
import json
import logging
from collections.abc import Callable, Iterable, Iterator
from typing import IO

from flyvec.errors import FormatError, SettingsError
from flyvec.storage import sniff
from flyvec.storage.locations import shown
from flyvec.storage.streams import OnRead, read_blocks, stream_blocks

logger = logging.getLogger(__name__)

Warn = Callable[[str], None]

#: The longest line, with its end, for readers that take a line at a time.
MAX_LINE_CHARS = 1 << 26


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
    on_read: OnRead = None,
    warn: Warn = logger.warning,
) -> Iterator[str]:
    """Yield the text at `location` in pieces that may end anywhere. A BOM outranks `encoding`.

    No limit applies, so the caller must not gather the pieces; `read_lines` is for that.
    """
    return decode_blocks(stream_blocks(location, on_read), shown(location), encoding, errors, warn)


def _codec(head: bytes, encoding: str | None) -> str:
    """The codec for a file that starts with `head`: that of its BOM, else `encoding`."""
    found = json.detect_encoding(head)
    return found if found in ("utf-8-sig", "utf-16", "utf-32") else encoding or "utf-8"


def byte_order_mark(head: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The BOM that `head` starts with, if any, and the encoding of what follows it."""
    name = codecs.lookup(_codec(head, encoding)).name.removesuffix("-sig")
    name += ("-le" if head[:1] == b"\xff" else "-be") * (name in ("utf-16", "utf-32"))
    mark = "\ufeff".encode(name, "ignore")
    return mark * head.startswith(mark), name


def decode_blocks(
    blocks: Iterator[bytes],
    name: str,
    encoding: str | None = None,
    errors: str = "strict",
    warn: Warn = logger.warning,
) -> Iterator[str]:
    """Decode the `blocks` of the file `name`, as `read_text` does.

    At the end, `warn` is told how many characters `errors` replaced or dropped.
    """
    check_codec(encoding, errors)
    first = next(blocks, b"")
    codec, blocks = _codec(first, encoding), itertools.chain([first], blocks)
    _refuse_other_than_text(first[: sniff.HEAD_BYTES], name, codec)
    if errors != "strict":
        blocks = _counting_invalid(blocks, name, codec, errors, warn)
    newlines, line = io.IncrementalNewlineDecoder(None, translate=True), 1
    try:
        for text in codecs.iterdecode(blocks, codec, errors):
            if "\r" in text or newlines.getstate()[1]:  # Looking is far faster than translating.
                text = newlines.decode(text)
            line += text.count("\n")
            yield text
    except UnicodeError as error:
        problem = f"{error}"
        if isinstance(error, UnicodeDecodeError):
            before = error.object[: error.start].decode(error.encoding, "replace")
            line += newlines.decode(before, final=True).count("\n")
            problem = f"byte 0x{error.object[error.start]:02x} is not valid {codec}"
        raise DecodingError(
            f"{name}, line {line}: {problem}; convert this file, or name the encoding of all that "
            "are read, as in encoding='cp1252' (--encoding), or pass errors='replace' (--errors)"
        ) from None
    yield newlines.decode("", final=True)


def _counting_invalid(
    blocks: Iterator[bytes], name: str, codec: str, errors: str, warn: Warn
) -> Iterator[bytes]:
    """Yield `blocks`, and then warn if they had invalid bytes."""
    marking, dropping = map(codecs.getincrementaldecoder(codec), ("replace", "ignore"))
    invalid = 0
    for block in itertools.chain(filter(None, blocks), [b""]):
        yield block
        invalid += len(marking.decode(block, not block)) - len(dropping.decode(block, not block))
    if invalid:
        verb = "dropped" if errors == "ignore" else "replaced"
        warn(f"{name}: {verb} {invalid:,} characters that are not valid {codec}")


def _refuse_other_than_text(head: bytes, name: str, codec: str) -> None:
    if codecs.lookup(codec).name.startswith(("utf-16", "utf-32")):
        head = head.decode(codec, "ignore").encode()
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
