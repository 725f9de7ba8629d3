"""Recognising other kinds of file by their first bytes, so that an error can name the kind."""

import re

#: The first bytes of every flyvec file. As in PNG, they show a transfer that mangled line ends.
MAGIC = b"\x89FLYVEC\r\n\x1a\n\x00"
HEAD_BYTES = 4096

_IMPORT = "load_word2vec_format or `flyvec import`"
#: For each kind of file: how it starts, and the remedy, unless that depends on the reader.
_KINDS: dict[str, tuple[bytes, str | None]] = {
    "a flyvec model": (re.escape(MAGIC[:7]), "open it with KeyedHashes.load, or check the name"),
    "a gensim model (a pickle)": (
        rb"\x80[\x02-\x05].{0,40}gensim",
        "flyvec never unpickles: in gensim, call wv.save_word2vec_format(path), and open that "
        f"with {_IMPORT}",
    ),
    "a pickle": (
        rb"\x80[\x02-\x05]",
        "flyvec never unpickles, as that can run code: save its content in another format",
    ),
    "a fastText model (.bin or .ftz)": (
        rb"\xba\x16\x4f\x2f",
        f"open the .vec file that comes with it, with {_IMPORT}",
    ),
    "a web page (HTML)": (
        # Possessive, since backtracking over many comments takes exponential time.
        rb"(?i)(\xef\xbb\xbf)?\s*+(<\?xml[^>]*>\s*)?(?><!--.*?-->\s*)*+"
        rb"<(!doctype\s+html|html|head|body)[\s>]",
        "if an address led to a page about the file, use the direct link; if you mean the page, "
        "extract its text",
    ),
    "a Git LFS pointer": (
        rb"version https://git-lfs",
        "run `git lfs pull` to fetch the file itself",
    ),
    "a zip archive or an Office document": (
        rb"PK\x03\x04",
        "unpack the archive, or save the document as text or CSV",
    ),
    "a tar archive": (rb".{257}ustar[\x00 ]", "unpack it, and give what it holds"),
    "a PDF document": (rb"%PDF-\d", None),
    "a NumPy array": (rb"\x93NUMPY", None),
    "an image": (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a", None),
    "a Parquet table": (rb"PAR1\x15", None),
}


def describe(head: bytes) -> str | None:
    """Name the kind of file that starts with `head`, if it is one that gets mistaken for ours."""
    return next((kind for kind in _KINDS if re.match(_KINDS[kind][0], head, re.DOTALL)), None)


def remedy(kind: str | None) -> str | None:
    """The remedy for a `kind` of file that `describe` gave, if all readers share one."""
    return _KINDS[kind][1] if kind else None


def looks_binary(head: bytes) -> bool:
    """Whether `head` has more control bytes than text in any 8-bit encoding would."""
    controls = len(re.findall(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]", head))
    return controls > 1 and controls * 20 > len(head)
