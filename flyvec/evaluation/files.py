"""Reading a scoring file whole, which its small size allows."""

from flyvec.errors import FormatError
from flyvec.storage.locations import shown
from flyvec.storage.text import check_codec, read_lines

MAX_SCORING_LINES = 1_000_000
MAX_SCORING_CHARS = 1 << 26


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
