"""Checks that the readers of other tools' files share."""

from collections.abc import Iterator
from contextlib import contextmanager

from flyvec.errors import DataError, FlyvecError, FormatError
from flyvec.storage.locations import shown
from flyvec.storage.streams import read_blocks
from flyvec.storage.text import decode_blocks

#: The most numbers in a vector, or units in a hash.
MAX_WIDTH = 1 << 20


def check_width(width: int, where: str) -> None:
    """Refuse vectors or hashes that are wider than the limit."""
    if width > MAX_WIDTH:
        raise FormatError(
            f"{where} has vectors of {width:,} numbers, past the limit of {MAX_WIDTH:,}; "
            "give one row for each word, and reduce wider ones first"
        )


def whole_file(location: str, magic: bytes) -> bytes:
    """The unpacked content of a file, which must start with `magic`. For use in `parsing`."""
    blocks = read_blocks(location)
    if not (first := next(blocks, b"")).startswith(magic):
        raise ValueError(f"it starts with {first[:12]!r}")
    return b"".join([first, *blocks])


def whole_text(location: str) -> str:
    """All the text of a file, unless it is a compression bomb."""
    return "".join(decode_blocks(read_blocks(location), shown(location)))


@contextmanager
def parsing(location: str, what: str, remedy: str) -> Iterator[None]:
    """Turn a parser's complaints into a `FormatError` that says the file is not `what`.

    zipfile, NumPy and the like document few of the errors that damage makes them raise.
    """
    try:
        yield
    except Exception as error:
        if isinstance(error, FlyvecError) and not isinstance(error, DataError):
            raise
        cause = " ".join(str(error)[:200].split()) or type(error).__name__
        cause = cause if cause.isprintable() else repr(cause)
        raise FormatError(f"{shown(location)} is not {what} ({cause}); {remedy}") from None
