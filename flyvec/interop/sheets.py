"""Hashes as text tables: bit strings for SQL columns, and TSV for the Embedding Projector."""

import csv
import re
from collections.abc import Iterator

import numpy as np

from flyvec.errors import FormatError
from flyvec.interop.building import from_hashes
from flyvec.interop.words import guarded, refuse_words, unguarded
from flyvec.model.data import Model
from flyvec.numeric.arrays import Floats
from flyvec.numeric.bits import to_bitarray
from flyvec.storage.atomic import write_atomically
from flyvec.storage.locations import beside, shown
from flyvec.storage.tables import read_columns, write_csv
from flyvec.storage.text import read_lines


def bit_strings(model: Model) -> Iterator[str]:
    return (to_bitarray(code, model.units).to01() for code in model.codes)


def write_bits(location: str, model: Model) -> None:
    """CSV with the columns `word` and `bits`, for `COPY` and `.import`."""
    refuse_words(model.words, "\0\r", "CSV for a database")
    rows = zip(guarded(model.words), bit_strings(model), strict=True)
    write_csv(location, [("word", "bits"), *rows], quoting=csv.QUOTE_ALL, lineterminator="\n")


def read_bits(location: str) -> Model:
    words, rows = [], []
    for line, (word, bits) in read_columns(read_lines(location), shown(location), ["word", "bits"]):
        words.append(unguarded(str(word)))
        rows.append(str(bits).strip())
        if not re.fullmatch("[01]+", rows[-1]) or len(rows[-1]) != len(rows[0]):
            raise FormatError(
                f"{shown(location)}, line {line}: {rows[-1][:40]!r} is not a bit string as long as "
                "the first; export it again, without a spreadsheet, which turns bits into numbers"
            )
    digits = np.frombuffer("".join(rows).encode(), dtype=np.uint8) - ord("0")
    return from_hashes(words, digits.reshape(len(rows), len(rows[0]) if rows else 0))


def write_projector(location: str, model: Model) -> None:
    """The vectors, and beside them the labels. A single column of labels has no header."""
    refuse_words(model.words, "\0-\x1f", "the Embedding Projector's TSV")
    with (
        write_atomically(location) as file,
        write_atomically(beside(location, ".labels.tsv")) as labels,
    ):
        file.writelines(("\t".join(bits) + "\n").encode() for bits in bit_strings(model))
        labels.writelines(f"{word}\n".encode() for word in guarded(model.words))


def read_projector(location: str) -> tuple[list[str], Floats]:
    labels = read_lines(beside(location, ".labels.tsv"))
    words = [unguarded(line.rstrip("\n")) for line in labels if line != "\n"]
    try:
        rows = [np.array(line.split(), np.float32) for line in read_lines(location) if line.strip()]
        return words, np.array(rows)
    except FormatError:
        raise
    except ValueError as error:
        raise FormatError(
            f"{shown(location)} is not a table of numbers ({error!s:.200}); give the vectors' TSV"
        ) from None
