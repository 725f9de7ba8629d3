"""The five hashers on MNIST, as in the BioHash paper, and on word vectors at equal bytes."""

import functools
from collections.abc import Callable, Iterator
from pathlib import Path

import flyhash
import matplotlib.pyplot as plt
import numpy as np
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

import flyvec
from flyvec.hashers import BioHash, DenseFly, FlyHash, Hasher, HashIndex, RandExp, SignLSH
from flyvec.numeric.arrays import Array
from flyvec.numeric.bits import overlaps
from tools.harness import Workspace, best_times, print_table

LENGTHS, BYTES = (2, 4, 8, 16, 32), (8, 16, 32, 64, 128)
_QUERIES, _FLY_UNITS = 1000, 7840  # For speed, ten units for each pixel.
#: `BioHash` learns from no more rows than this, so its peer gets no more.
_SAMPLE_ROWS = 8192
#: Table 1 of Ryali et al. 2020.
PAPER = {
    "LSH": [12.45, 13.77, 18.07, 20.30, 26.20],
    "FlyHash": [18.94, 20.02, 24.24, 26.29, 32.30],
    "BioHash": [44.38, 49.32, 53.42, 54.92, 55.48],
}
Maker = Callable[..., Hasher]
ON_MNIST: dict[str, Maker] = {
    "SignLSH": SignLSH,
    "FlyHash": FlyHash,
    "DenseFly": DenseFly,
    "RandExp": RandExp,
    "BioHash": BioHash,
}
VARIANTS: dict[str, Maker] = {
    f"BioHash, {solver}, {membership}, smoothing {steps}": functools.partial(
        BioHash, solver=solver, membership=membership, smoothing=steps
    )
    for steps in (12, 0)
    for solver in ("em", "sgd")
    for membership in ("normalised", "raw")
}


def mean_average_precision(codes: Array, labels: Array, queries: int) -> float:
    """The first rows query the rest by Hamming distance. Ties keep the shuffled order."""
    stored, precisions = codes[queries:], []
    sizes, columns = overlaps(stored, stored).astype(np.int16), np.ascontiguousarray(stored.T)
    for code, label in zip(codes[:queries], labels, strict=False):
        used = np.flatnonzero(code)
        shared = np.bitwise_count(columns[used] & code[used, None]).sum(axis=0, dtype=np.int16)
        ranks = np.flatnonzero(
            labels[queries:][np.argsort(sizes - 2 * shared, kind="stable")] == label
        )
        precisions.append(np.mean(np.arange(1, len(ranks) + 1) / (ranks + 1)))
    return 100 * float(np.mean(precisions))


def _mnist(
    images: Array, labels: Array, makers: dict[str, Maker], seeds: int
) -> dict[str, list[float]]:
    def score(make: Maker, length: int, seed: int) -> float:
        codes = make(length, seed=seed).fit(images[_QUERIES:]).transform_packed(images)
        return mean_average_precision(codes, labels, _QUERIES)

    return {
        name: [float(np.mean([score(make, k, seed + 1) for seed in range(seeds)])) for k in LENGTHS]
        for name, make in makers.items()
    }


def _words(seeds: int) -> dict[str, list[float]]:
    """How many of a word's 10 nearest vectors are among its 10 nearest hashes, in percent."""
    vectors = flyvec.load_pretrained("english").model.synapses.dense(slice(30_000))
    truth = np.argsort(-vectors[::30] @ vectors.T)[:, 1:11]

    def recall(make: Maker, bits: int, seed: int) -> float:
        hasher = SignLSH(bits, seed=seed) if make is SignLSH else make(bits // 8, bits, seed=seed)
        codes = hasher.fit(vectors).transform_packed(vectors)
        found = HashIndex(bits).add(codes, packed=True).search(codes[::30], 11, packed=True)
        hits = (
            len({m.id for m in near} & set(own)) for near, own in zip(found, truth, strict=True)
        )
        return 10 * sum(hits) / len(truth)

    makers: dict[str, Maker] = {
        make.__name__: make for make in (SignLSH, FlyHash, DenseFly, RandExp, BioHash)
    }
    makers["BioHash, smoothing 0"] = functools.partial(BioHash, smoothing=0)
    return {
        name: [
            float(np.mean([recall(make, 8 * size, s + 1) for s in range(seeds)])) for size in BYTES
        ]
        for name, make in makers.items()
    }


def _speeds(images: Array) -> Iterator[list[object]]:
    sample = images[:_SAMPLE_ROWS]
    for length in (2, 8):
        learners = (
            BioHash(length, workers=1),
            BioHash(length, smoothing=0, workers=1),
            KMeans(20 * length, random_state=1),
        )
        calls = (functools.partial(learner.fit, sample) for learner in learners)
        *times, theirs = best_times(*calls, repeats=2)
        for settings, ours in zip(("", "smoothing=0"), times, strict=True):
            task = f"`BioHash({settings}).fit`, {len(sample):,} images, {20 * length} units"
            yield [task, "scikit-learn `KMeans`", f"{ours:.2f}", f"{theirs:.2f}", theirs / ours]
    some, other = images[:5000], flyhash.FlyHash(784, _FLY_UNITS, sparsity=32 / _FLY_UNITS, seed=1)
    hasher = FlyHash(32, _FLY_UNITS, workers=1).fit(some)
    ours, theirs = best_times(lambda: hasher.transform(some), lambda: other(some), repeats=2)
    task = f"`FlyHash.transform`, {len(some):,} images"
    yield [task, "`flyhash`", f"{ours:.2f}", f"{theirs:.2f}", theirs / ours]


def _plot(mnist: dict[str, list[float]], words: dict[str, list[float]], path: Path) -> None:
    figure, panels = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
    labels = [
        ("MNIST: same digit", "k", "mean average precision"),
        ("Words: exact neighbours", "bytes", "recall of 10"),
    ]
    for panel, table, steps, (title, x, y) in zip(
        panels, (mnist, words), (LENGTHS, BYTES), labels, strict=True
    ):
        for name, scores in table.items():
            panel.plot(list(map(str, steps)), scores, marker="o", label=name)
        panel.set(title=title, xlabel=x, ylabel=f"{y}, %")
    figure.legend(*panels[1].get_legend_handles_labels(), loc="outside right center")
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = Workspace.parser(__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--variants", action="store_true", help="compare BioHash's settings too")
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    with np.load(Workspace(arguments).data / "mnist" / "mnist.npz") as file:
        order = np.random.default_rng(0).permutation(len(file["y"]))
        images, labels = file["x"][order].astype(np.float32), file["y"][order]
    images -= images[_QUERIES:].mean(axis=0)
    header = ["Peer", "Our seconds", "Peer's seconds", "Times faster"]
    with threadpool_limits(1):  # A second thread can slow KMeans down, and flyhash has only one.
        print_table("Speed, 1 thread", header, _speeds(images[_QUERIES:]))
    mnist, words = _mnist(images, labels, ON_MNIST, arguments.seeds), _words(arguments.seeds)
    shown = {**mnist, **{f"{name} in the paper": scores for name, scores in PAPER.items()}}
    if arguments.variants:
        shown |= _mnist(images[:20_000], labels[:20_000], VARIANTS, arguments.seeds)
    for title, steps, table in [("MNIST, k", LENGTHS, shown), ("Words, bytes", BYTES, words)]:
        print_table(title, list(map(str, steps)), ([name, *row] for name, row in table.items()))
    if arguments.plot:
        _plot(mnist, words, arguments.plot)


if __name__ == "__main__":
    main()
