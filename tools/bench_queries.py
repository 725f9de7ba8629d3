"""Search and contextual hashing beside gensim, faiss and plain NumPy, on a model of real text."""

import dataclasses
import itertools
import subprocess
import sys
from collections.abc import Callable, Iterator

import faiss
import numpy as np
from gensim.models import KeyedVectors
from threadpoolctl import threadpool_limits

from flyvec import BioWord, KeyedHashes, TextCorpus
from flyvec.numeric.arrays import Array, row_blocks, unit_length
from flyvec.numeric.bits import pack, unpack
from tools.harness import FLYVEC, THREADS, Workspace, best_times, print_table

_WORDS, _QUERIES = 100_000, 1000
_ASK_GENSIM = (
    "import sys; from gensim.models import KeyedVectors; "
    "print(KeyedVectors.load(sys.argv[1], mmap='r').most_similar('cat'))"
)


def _row(name: str, peer: str, items: int, *calls: Callable[[], object]) -> list[object]:
    ours, theirs = (1e6 * seconds / items for seconds in best_times(*calls))
    return [name, peer, f"{ours:,.1f}", f"{theirs:,.1f}", theirs / ours]


def _repeated(wv: KeyedHashes, times: int) -> KeyedHashes:
    """`times` as many hashes: each copy has its units in another order."""
    rng, bits = np.random.default_rng(0), unpack(wv.packed, wv.units)
    copies = [pack(bits.take(rng.permutation(wv.units), axis=1)) for _ in range(times - 1)]
    codes = np.concatenate([wv.packed, *copies])
    words = list(map(str, range(len(codes))))
    return KeyedHashes(
        dataclasses.replace(wv.model, words=words, codes=codes, counts=None, synapses=None)
    )


def _batches(wv: KeyedHashes) -> Iterator[list[object]]:
    index, rows = wv.to_faiss(), np.random.default_rng(0).choice(len(wv), _QUERIES)
    words, codes = [wv.index_to_key[row] for row in rows], wv.packed[rows]
    ours = [[score for _, score in found] for found in wv.most_similar_batch(words[:50])]
    assert ours == (1 - index.search(codes[:50], 11)[0][:, 1:] / 2 / wv.hash_length).tolist()
    for threads in (1, THREADS):
        faiss.omp_set_num_threads(threads)
        yield _row(
            f"`most_similar_batch`, {len(wv):,} hashes, threads: {threads}",
            "faiss `IndexBinaryFlat`",
            _QUERIES,
            lambda threads=threads: wv.most_similar_batch(words, workers=threads),
            lambda: index.search(codes, 11),
        )


def numpy_contexts(wv: KeyedHashes, dense: Array, sentences: list[list[str]]) -> Array:
    """`hash_words_batch` in batched NumPy, given the dense vectors as floats."""
    synapses, window = wv.model.synapses, wv.model.synapses.context_window
    gap = [-1] * window
    listed = ([wv.key_to_index.get(token, -1) for token in tokens] + gap for tokens in sentences)
    rows = np.array([*gap, *itertools.chain.from_iterable(listed)])
    known, steps = np.flatnonzero(rows >= 0), np.delete(np.arange(-window, window + 1), window)
    codes = wv.packed[rows[known]]
    for part in row_blocks(len(known), 512):
        targets, around = rows[known[part]], rows[known[part, None] + steps]
        vectors, own = dense[around], dense[targets]
        akin = np.square(np.square(1 + (vectors @ own[:, :, None])[:, :, 0]))
        weights = synapses.contexts.weights[around] * (around >= 0) * akin
        context = unit_length((weights[:, None, :] @ vectors)[:, 0])
        activity = (own + synapses.context_weight * context) @ synapses.frame
        activity += np.unpackbits(codes[part], axis=1) * synapses.boosts[targets, None]
        least = np.partition(activity, -wv.hash_length)[:, -wv.hash_length, None]
        codes[part] = np.packbits(activity >= least, axis=1)
    return codes


def _contexts(space: Workspace, wv: KeyedHashes) -> Iterator[list[object]]:
    sentences = list(itertools.islice(TextCorpus(space.raw_text("small")), 3000))
    dense, ours = wv.model.synapses.dense(slice(None)), wv.hash_words_batch(sentences).packed
    assert (numpy_contexts(wv, dense, sentences) == ours).all(axis=1).mean() > 0.999
    for threads in (1, THREADS):
        with threadpool_limits(threads):
            yield _row(
                f"`hash_words_batch`, a word, threads: {threads}",
                "the formula in NumPy",
                len(ours),
                lambda threads=threads: wv.hash_words_batch(sentences, workers=threads),
                lambda: numpy_contexts(wv, dense, sentences),
            )


def _rows(space: Workspace) -> Iterator[list[object]]:
    wv = BioWord(space.raw_text("large"), max_final_vocab=_WORDS).wv
    theirs = KeyedVectors(100)  # Its speed depends on the vectors' shape alone, so ours serve.
    theirs.add_vectors(wv.index_to_key, wv.model.synapses.dense(slice(None)))
    words = wv.index_to_key[:: _WORDS // 300]
    with threadpool_limits(1):
        calls = [lambda each=each: list(map(each.most_similar, words)) for each in (wv, theirs)]
        yield _row(f"`most_similar`, {_WORDS:,} words, threads: 1", "gensim", len(words), *calls)
    yield from _batches(wv)
    yield from _batches(_repeated(wv, 10))
    yield from _contexts(space, wv)
    files = space.folder / "model", space.folder / "vectors"
    wv.save(files[0])
    theirs.save(str(files[1]), separately=["vectors"])
    commands = [*FLYVEC, "similar", files[0], "cat"], [sys.executable, "-c", _ASK_GENSIM, files[1]]
    calls = [lambda c=c: subprocess.run(c, check=True, capture_output=True) for c in commands]
    yield _row("`flyvec similar`, whole process", "a gensim script", 1, *calls)


if __name__ == "__main__":
    workspace = Workspace(Workspace.parser(__doc__).parse_args())
    print_table("Query", ["Peer", "Our µs", "Peer's µs", "Times faster"], _rows(workspace))
