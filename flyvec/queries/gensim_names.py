"""Advice for gensim's attributes that we lack, and gensim's names for some of our arguments."""

import functools
from collections.abc import Callable, Mapping
from typing import ParamSpec, TypeVar

import numpy as np

from flyvec.storage.locations import FileOrLocation

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

_FIXED = "a KeyedHashes never changes"
_NO_NORMS = "all hashes are equally long; use get_normed_vectors()"
_NO_ATTRIBUTES = f"{_FIXED}, and words have only a count; keep other values in a dict"

#: For each attribute of `KeyedVectors` that we lack: why it is missing, and what to use.
KEYED_VECTORS = {
    name: reason
    for names, reason in {
        "add_vector add_vectors resize_vectors": (
            f"{_FIXED}; use with_vectors(words, dense_vectors), which returns a new one"
        ),
        "intersect_word2vec_format": (
            f"{_FIXED}; use BioWord(corpus, base=KeyedHashes.load_word2vec_format(path))"
        ),
        "allocate_vecattrs expandos set_vecattr": _NO_ATTRIBUTES,
        "sort_by_descending_frequency": (
            f"{_FIXED}; use vectors_for_all(words) for a copy in another order"
        ),
        "norms unit_normalize_all vectors_norm": _NO_NORMS,
        "index2entity index2word": "gensim 4 dropped it too; use index_to_key",
        "vocab": "gensim 4 dropped it too; use key_to_index and get_vecattr(word, 'count')",
        "word_vec": "gensim deprecates it; use get_vector",
        "next_index": f"{_FIXED}, so it has no spare rows; use len(wv)",
        "mapfile_path": "load maps a model's own file into memory; use load(path, mmap=True)",
        "add_lifecycle_event lifecycle_events": (
            "a file keeps no history, so that equal models have equal bytes; use fingerprint"
        ),
        "log_accuracy log_evaluate_word_pairs": (
            "scores are not logged; use what evaluate_word_pairs and evaluate_word_analogies return"
        ),
        "similarity_unseen_docs": (
            "it belongs to Doc2Vec; use similarity(hash_sentence(first), hash_sentence(second))"
        ),
    }.items()
    for name in names.split()
}


def takes_fname(method: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Let a method's `path` be passed as gensim's `fname` or `fname_or_handle`."""

    @functools.wraps(method)
    def renaming(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> _Result:
        for name in ("fname", "fname_or_handle"):
            if name in options and "path" not in options:
                options["path"] = options.pop(name)
        return method(*arguments, **options)

    return renaming


def fvocab_or_binary(
    fvocab: FileOrLocation | bool | None, binary: bool
) -> tuple[FileOrLocation | None, bool]:
    """Sort out the word2vec methods' second argument, which may be gensim's `fvocab` or a flag."""
    if isinstance(fvocab, int | np.integer | np.bool_):
        return None, bool(fvocab or binary)
    return fvocab, binary


def no_attribute(owner: object, name: str, reasons: Mapping[str, str]) -> AttributeError:
    """The error for `owner.__getattr__(name)` to raise. `reasons` explains gensim's names."""
    missing = f"{type(owner).__name__!r} object has no attribute {name!r}"
    if name in reasons:
        return AttributeError(f"{missing}: {reasons[name]}", name=None, obj=None)
    return AttributeError(missing, name=name, obj=owner)
