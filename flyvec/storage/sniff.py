"""Saying what a file is when it is not what was expected."""

import re

#: The first bytes of every flyvec file. As in PNG, they show a transfer that mangled line ends.
MAGIC = b"\x89FLYVEC\r\n\x1a\n\x00"
HEAD_BYTES = 4096

_KINDS = (
    (re.escape(MAGIC[:7]), "a flyvec model"),
    (rb"\x80[\x02-\x05].{0,40}gensim", "a gensim model (a pickle)"),
    (rb"\x80[\x02-\x05]", "a pickle"),
    (
        rb"(?i)(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)*"
        rb"<(!doctype\s+html|html|head|body)[\s>]",
        "a web page (HTML)",
    ),
    (rb"version https://git-lfs", "a Git LFS pointer"),
    (rb"PK\x03\x04", "a zip archive or an Office document"),
    (rb".{257}ustar[\x00 ]", "a tar archive"),
    (rb"%PDF-\d", "a PDF document"),
    (rb"\x93NUMPY", "a NumPy array"),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a", "an image"),
    (rb"PAR1\x15", "a Parquet table"),
)


def describe(head: bytes) -> str | None:
    """Name the kind of file that starts with `head`, if it is one that gets mistaken for ours."""
    return next((name for start, name in _KINDS if re.match(start, head, re.DOTALL)), None)


def looks_binary(head: bytes) -> bool:
    """Whether `head` has more control bytes than text in any 8-bit encoding would."""
    controls = len(re.findall(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]", head))
    return controls > 1 and controls * 20 > len(head)
