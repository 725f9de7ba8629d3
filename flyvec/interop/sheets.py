"""Hashes as text tables: bit strings for SQL columns, and TSV for the Embedding Projector."""

import csv
import itertools
import re
from collections.abc import Iterator

import numpy as np

from flyvec.embedding.data import Model
from flyvec.errors import FormatError
from flyvec.interop.building import from_codes
from flyvec.interop.limits import check_width, parsing
from flyvec.interop.words import guarded, refuse_words, unguarded
from flyvec.numeric.arrays import Floats
from flyvec.numeric.bits import to_bitarray
from flyvec.numeric.codes import as_codes
from flyvec.storage.atomic import write_together
from flyvec.storage.locations import beside, shown
from flyvec.storage.tables import read_columns, write_csv
from flyvec.storage.text import read_lines

_HOW_TO_DISABLE = "; to write them as they are, pass escape_formulas=False (--no-escape-formulas)"
#: The Projector passes over each line that JavaScript's `trim` leaves empty.
_BLANK_LABEL = r"\A[\s\ufeff]*\Z"


def bit_strings(model: Model) -> Iterator[str]:
    """Yield each hash as a string of 0s and 1s."""
    return (to_bitarray(code, model.units).to01() for code in model.codes)


def write_bits(location: str, model: Model, escape_formulas: bool) -> None:
    """Write CSV with the columns `word` and `bits`, for SQL's `COPY` and `.import`."""
    refuse_words(model.words, "[\0\r]", "CSV for a database")
    words = guarded(model.words, _HOW_TO_DISABLE) if escape_formulas else model.words
    rows = itertools.chain([("word", "bits")], zip(words, bit_strings(model), strict=True))
    write_csv(location, rows, quoting=csv.QUOTE_ALL, lineterminator="\n")


def read_bits(location: str, escape_formulas: bool) -> Model:
    """Read what `write_bits` wrote, or a database's copy of it."""
    name, words, hashes = shown(location), [], list[str]()
    for line, (word, cell) in read_columns(read_lines(location), name, ["word", "bits"]):
        text = "" if word is None else str(word)
        words.append(unguarded(text) if escape_formulas else text)
        hashes.append(bits := str(cell).strip())
        check_width(len(hashes[0]), name)
        if not re.fullmatch("[01]+", bits) or len(bits) != len(hashes[0]):
            raise FormatError(
                f"{name}, line {line}: {bits[:40]!r} is not a bit string as long as the first; "
                "export it again, without a spreadsheet or a numeric column, which turn bits "
                "into numbers"
            )
    if not words:
        raise FormatError(f"{name} holds no hashes; give a file as export writes it")
    return from_codes(words, *as_codes(hashes))


def write_projector(location: str, model: Model, escape_formulas: bool) -> None:
    """Write the vectors, and beside them the labels. A single column of labels has no header."""
    refuse_words(model.words, f"[\0-\x1f]|{_BLANK_LABEL}", "the Embedding Projector's TSV")
    words = guarded(model.words, _HOW_TO_DISABLE) if escape_formulas else model.words
    vectors = (("\t".join(bits) + "\n").encode() for bits in bit_strings(model))
    labels = (f"{word}\n".encode() for word in words)
    write_together({location: vectors, beside(location, ".labels.tsv"): labels})


def read_projector(location: str, escape_formulas: bool) -> Iterator[tuple[str, Floats]]:
    """Yield each label with its vector. Of several columns of labels, the first has the words."""
    name, labels_location, width = shown(location), beside(location, ".labels.tsv"), 0
    labels = (line.rstrip("\t\n") for line in read_lines(labels_location) if line.strip("\t\n"))
    first = [label for label in itertools.islice(labels, 1) if "\t" not in label]  # Else a header.
    rows = filter(str.strip, read_lines(location))
    for label, row in itertools.zip_longest(itertools.chain(first, labels), rows):
        if label is None or row is None:
            raise FormatError(
                f"{name} has {'more' if row else 'fewer'} vectors than {shown(labels_location)} "
                "has labels; give each vector one label that is not blank"
            )
        check_width(max(row.count("\t"), row.count(" ")), name)
        with parsing(location, "a table of numbers", "give the vectors' TSV"):
            vector = np.array(row.split(), np.float32)
            if len(vector) != (width := width or len(vector)):
                raise ValueError(f"the vector of {label[:40]!r} is not as long as the first")
        word = label.partition("\t")[0]
        yield unguarded(word) if escape_formulas else word, vector
