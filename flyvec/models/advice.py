"""gensim's arguments that change nothing here, and what to use for its names that we lack."""

import logging
from collections.abc import Mapping
from typing import Any, NoReturn

logger = logging.getLogger(__name__)

#: gensim's defaults, which scripts read back, as in `model.alpha -= 0.002`.
GRADIENT = {"alpha": 0.025, "min_alpha": 0.0001, "sg": 0, "hs": 0, "negative": 5, "dm": 1}
GRADIENT |= {"ns_exponent": 0.75, "cbow_mean": 1, "compute_loss": False}
_WITHOUT_EFFECT = {
    *GRADIENT,
    *("shrink_windows", "start_alpha", "end_alpha"),
    *("batch_words", "queue_factor", "report_delay", "progress_per", "word_count", "comment"),
    *("hashfxn", "null_word", "sorted_vocab", "keep_raw_vocab", "min_n", "max_n", "bucket"),
    *("word_ngrams", "dm_mean", "dm_concat", "dm_tag_count", "dbow_words"),
    *("separately", "sep_limit", "ignore", "pickle_protocol", "dv_mapfile", "mapfile_path"),
}
NO_LOSS = "flyvec counts instead of following a gradient; use wv.evaluate_word_pairs(file)"
_VEC = "use fastText's .vec file, with KeyedVectors.load_word2vec_format"
#: By the names of gensim's modules, and then of its objects, that we lack: what to use.
_OF_MODULES = {
    "Phrases Phraser FrozenPhrases ENGLISH_CONNECTOR_WORDS": "use Word2Vec(corpus, phrases=True)",
    "load_facebook_model load_facebook_vectors save_facebook_model": _VEC,
    "FAST_VERSION": "there is no slow version, so leave the check out",
    "Vocab CompatVocab": "gensim 4 dropped it too; use get_vecattr and set_vecattr",
    "LabeledSentence": "gensim 4 dropped it too; use TaggedDocument",
    "LdaModel LdaMulticore LsiModel HdpModel TfidfModel CoherenceModel BrownCorpus Metric": (
        "use gensim for that, or Doc2Vec for vectors of documents"
    ),
}
_OF_OBJECTS = {
    "score min_alpha_yet_reached": NO_LOSS,
    "syn1 syn1neg cum_table make_cum_table create_binary_tree layer1_size trainables": (
        "there is no output layer; use wv.vectors"
    ),
    "init_weights prepare_weights update_weights seeded_vector reset_from": (
        "there are no random first vectors; use seed=, or base= to start from another model"
    ),
    "scan_vocab prepare_vocab raw_vocab effective_min_count add_null_word vocabulary": (
        "the vocabulary is made in one step; use build_vocab or build_vocab_from_freq"
    ),
    "add_lifecycle_event lifecycle_events total_train_time train_count": (
        "a model keeps no history; use a callback"
    ),
    "load_fasttext_format load_binary_data": _VEC,
    "most_similar similarity doesnt_match save_word2vec_format init_sims": "use that of wv or dv",
    "build_vocab_from_freq estimate_memory estimated_lookup_memory predict_output_word dbow "
    "max_final_vocab max_vocab_size workers": "use Word2Vec, or an argument of Doc2Vec(...)",
    "similarity_unseen_docs": "use that of Doc2Vec",
    "vocab index2word index2entity": "gensim 4 dropped it too; use key_to_index or index_to_key",
    "word_vec vectors_norm": "gensim dropped it too; use get_vector or get_normed_vectors",
    "log_accuracy log_evaluate_word_pairs": "use what the evaluate_ methods return",
    "vectors_vocab vectors_ngrams": "n-grams have no rows of their own; use vectors, or wv[word]",
    "resize_vectors allocate_vecattrs next_index": "rows are made as needed; use add_vectors",
    "intersect_word2vec_format vectors_lockf": "use Word2Vec(corpus, base=keyed_vectors)",
    " ".join(_WITHOUT_EFFECT): "this setting has no effect in flyvec; leave it out",
}


def with_effect(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The `arguments` that mean something here. One line of the log names the others."""
    if old := sorted({"size", "iter"} & set(arguments)):
        raise TypeError(f"{old[0]}= is gensim 3's; as in gensim 4, use vector_size= and epochs=")
    if ignored := sorted(_WITHOUT_EFFECT.intersection(arguments)):
        logger.info("flyvec has no gradient to tune, and passes over %s", ", ".join(ignored))
    return {name: value for name, value in arguments.items() if name not in ignored}


def _advice(name: str, table: Mapping[str, str]) -> str:
    return "".join(advice for names, advice in table.items() if name in names.split())


def no_attribute(owner: object, name: str) -> AttributeError:
    """The error for an object's `__getattr__` to raise."""
    missing = f"{type(owner).__name__!r} object has no attribute {name!r}"
    advice = _advice(name, _OF_OBJECTS)
    return AttributeError(f"{missing}: {advice}" if advice else missing)


def missing_name(name: str) -> NoReturn:
    """A module's `__getattr__`. `from ... import` would hide the message of an AttributeError."""
    if advice := _advice(name, _OF_MODULES):
        raise ImportError(f"flyvec has no {name}; {advice}")
    raise AttributeError(f"flyvec.models has no attribute {name!r}")
