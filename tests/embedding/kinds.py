"""What the tests of models share."""

import numpy as np

from flyvec.embedding.contexts import hash_known, rows_around
from flyvec.embedding.file import container_of, read_model, to_bytes
from flyvec.embedding.sentences import hash_sentences

#: The keys of the fixture `models`.
KINDS = ["factors", "longer", "uncounted", "tables"]


def reloaded(model):
    return read_model(container_of(to_bytes(model)))


def answers(model, words):
    """The hashes of `words`: alone, in the context of each other, and as a sentence."""
    rows = np.array([model.rows[word] for word in words], dtype=np.int32)
    hashes = [model.codes[rows]]
    hashes += [hash_known(model, row, rows_around(rows, at, 5), 1.5) for at, row in enumerate(rows)]
    hashes += [hash_sentences(model, rows, np.array([0, len(rows)]), d) for d in (False, True)]
    return [codes.tobytes() for codes in hashes]
