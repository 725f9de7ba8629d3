"""Search beside gensim and faiss, on a model of real text."""

import dataclasses
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numba
import numpy as np
from llvmlite.binding import get_host_cpu_name
from threadpoolctl import threadpool_limits

from flyvec import BioWord, KeyedHashes
from flyvec.hashers import HashIndex
from flyvec.models import KeyedVectors
from flyvec.numeric.arrays import Array
from flyvec.numeric.bits import pack, unpack
from flyvec.search.bitmaps import with_room
from flyvec.search.counters import FEATURES
from flyvec.search.searcher import Searcher
from tools.harness import FLYVEC, THREADS, Workspace, best_times, print_table

# Calls are timed in turns, so faiss's idle threads must not spin and take a core from ours.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
import faiss

_WORDS, _QUERIES = 100_000, 1000
#: Bytes that fit in the level 1 and in the level 2 cache, and how many are read in all.
_CACHED, _READ_BYTES = (1 << 14, 1 << 17), 1 << 29
_FEATURES = ("neon", "sve", "popcnt", "avx2", "avx512f", "avx512vpopcntdq")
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
    order = "hashes alone" if wv.model.synapses is None else "ties by dense cosine"
    for threads in (1, THREADS):
        faiss.omp_set_num_threads(threads)
        yield _row(
            f"`most_similar_batch`, {len(wv):,} words, {order}, threads: {threads}",
            "faiss `IndexBinaryFlat`",
            _QUERIES,
            lambda threads=threads: wv.most_similar_batch(words, workers=threads),
            lambda: index.search(codes, 11),
        )


def _growing_index(wv: KeyedHashes) -> list[object]:
    index, codes = HashIndex().add(wv.packed), wv.packed[:: len(wv) // 200 + 1]
    return _row(
        f"`HashIndex.add` and then `search`, {len(wv):,} hashes",
        "`search` alone",
        len(codes),
        lambda: [index.add(code).search(code) for code in codes],
        lambda: [index.search(code) for code in codes],
    )


@numba.njit
def _read(words: Array, times: int) -> int:
    total = np.uint64(0)
    for turn in range(times):
        for place in range(len(words)):
            total += words[place] ^ np.uint64(turn)
    return total


def _bandwidth(wv: KeyedHashes) -> list[object]:
    """The bitmaps' bytes that one thread's search takes in, beside loops that only read."""
    queries = wv.packed[np.random.default_rng(0).choice(len(wv), 256)]
    weights, searcher = unpack(queries, wv.units).astype(np.int16), Searcher(wv.packed, wv.units)
    words = with_room(None, 1, 1024)[0]  # They start on a cache line.
    words[:] = 1
    searching, *reading = best_times(
        lambda: searcher.search(weights, 11),
        lambda: _read(words[: _CACHED[0] // 8], _READ_BYTES // _CACHED[0]),
        lambda: _read(words[: _CACHED[1] // 8], _READ_BYTES // _CACHED[1]),
    )
    ours = len(weights) * wv.hash_length * len(wv) / 8 / searching / 1e9
    peaks = [_READ_BYTES / seconds / 1e9 for seconds in reading]
    return [f"{len(wv):,} hashes", ours, *(f"{ours / peak:.0%} of {peak:.0f}" for peak in peaks)]


def _processor() -> str:
    features = [name for name in _FEATURES if f"+{name}" in FEATURES.split(",")]
    level = faiss.SIMDConfig.get_level_name() if hasattr(faiss, "SIMDConfig") else None
    return (
        f"Compiled for {numba.config.CPU_NAME or get_host_cpu_name()} "
        f"({', '.join(features)}); faiss uses {level or faiss.get_compile_options()}."
    )


def _singles(wv: KeyedHashes, vectors: KeyedVectors, theirs: Any) -> Iterator[list[object]]:
    words = wv.index_to_key[:: len(wv) // 100]

    def ask(each: Any, keys: int, **options: object) -> Callable[[], object]:
        queries = [words[at : at + keys] for at in range(len(words))]
        return lambda: [each.most_similar(query, **options) for query in queries]

    for label, ours, keys, options in [
        ("one key, ties by dense cosine", wv, 1, {}),
        ("one key, hashes alone", wv, 1, {"rerank": False}),
        ("three keys, reranked", wv, 3, {}),
        ("three keys, hashes alone", wv, 3, {"rerank": False}),
        ("`KeyedVectors`, one key", vectors, 1, {}),
        ("`KeyedVectors`, three keys", vectors, 3, {}),
    ]:
        calls = ask(ours, keys, **options), ask(theirs, keys)
        yield _row(f"`most_similar`, {len(wv):,} words, {label}", "gensim", len(words), *calls)


def _rows(space: Workspace, wv: KeyedHashes, million: KeyedHashes) -> Iterator[list[object]]:
    vectors = KeyedVectors(len(wv.get_dense(0)))
    vectors.add_vectors(wv, wv.get_dense(wv))
    theirs = vectors.to_gensim()  # Its speed depends on the vectors' shape alone, so ours serve.
    with threadpool_limits(1):
        yield from _singles(wv, vectors, theirs)
    yield from _batches(wv)
    yield from _batches(_repeated(wv, 1))
    yield from _batches(million)
    yield _growing_index(wv)
    files = space.folder / "model", space.folder / "vectors"
    wv.save(files[0])
    theirs.save(str(files[1]), separately=["vectors"])
    commands = [*FLYVEC, "similar", files[0], "cat"], [sys.executable, "-c", _ASK_GENSIM, files[1]]
    calls = [lambda c=c: subprocess.run(c, check=True, capture_output=True) for c in commands]
    yield _row("`flyvec similar`, whole process", "a gensim script", 1, *calls)


def main() -> None:
    parser = Workspace.parser(__doc__)
    parser.add_argument("--model", help="Search this model, in place of one that is trained now.")
    space = Workspace(arguments := parser.parse_args())
    if arguments.model:
        wv = KeyedHashes.load(arguments.model)
    else:
        wv = BioWord(space.raw_text("large"), max_final_vocab=_WORDS).wv
    million = _repeated(wv, 10)
    print(_processor())
    print_table("Query", ["Peer", "Our µs", "Peer's µs", "Times faster"], _rows(space, wv, million))
    header = ["GB/s", "Of level 1 cache's", "Of level 2 cache's"]
    print_table("Search of", header, map(_bandwidth, (wv, million)))


if __name__ == "__main__":
    main()
