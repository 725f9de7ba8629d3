"""What the readers of scoring files share. These files are small, and are read whole."""

import re

from flyvec.errors import FormatError
from flyvec.storage.locations import shown
from flyvec.storage.tables import narrowed
from flyvec.storage.text import check_codec, read_lines

MAX_SCORING_LINES = 1_000_000
MAX_SCORING_CHARS = 1 << 26
# The digits are bounded, so that the number and its square are finite.
_NUMBER = re.compile(r"[-+]?(\d{1,30}([.,]\d*)?|[.,]\d+)([eE][+-]?\d{1,2})?")


def number_in(cell: str) -> float | None:
    """The number that `cell` holds, if any. It may have a decimal comma."""
    text = narrowed(cell).strip().replace("\N{MINUS SIGN}", "-")
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def scoring_lines(location: str, encoding: str | None = None) -> list[str]:
    """All the lines of a file of pairs or analogies."""
    check_codec(encoding, "strict")
    lines, size = [], 0
    for line in read_lines(location, encoding):
        lines.append(line)
        size += len(line)
        if len(lines) > MAX_SCORING_LINES or size > MAX_SCORING_CHARS:
            raise FormatError(
                f"{shown(location)} is past the limit for a scoring file, {MAX_SCORING_LINES:,} "
                f"lines or {MAX_SCORING_CHARS:,} characters; check the name, or score a sample"
            )
    return lines
