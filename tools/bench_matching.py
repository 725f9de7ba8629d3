"""Matching and deduplicating short texts, beside TF-IDF, MinHash and static embeddings."""

import functools
import gc
import itertools
import json
import lzma
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import spearmanr
from sklearn.feature_extraction.text import TfidfVectorizer

import flyvec
from flyvec.hashers import HashIndex
from flyvec.numeric.bits import overlaps
from tools.harness import THREADS, Workspace, print_table

CATALOGUES = ("amazon-google", "abt-buy", "films")
_QUERIES, _TOPN = 10_000, 10
_THRESHOLDS = 0.8, 0.9, 0.95

Texts = list[str]
#: One way to compare texts: the similarities of pairs, and each query's best row of a catalogue.
Method = tuple[Callable[[Texts, Texts], Any], Callable[[Texts, Texts], Any]]


def _records(path: Path) -> list[dict[str, Any]]:
    with lzma.open(path.with_suffix(".jsonl.xz")) as file:
        return list(map(json.loads, file))


def _texts(records: Sequence[dict[str, Any]]) -> Texts:
    return [record["text"] for record in records]


def _tfidf() -> TfidfVectorizer:
    return TfidfVectorizer(
        analyzer="char_wb", ngram_range=(3, 3), sublinear_tf=True, dtype=np.float32
    )


def _tfidf_search(queries: Texts, catalogue: Texts, topn: int = 1) -> Any:
    from sparse_dot_topn import sp_matmul_topn

    stored = (vectorizer := _tfidf()).fit_transform(catalogue)
    asked = vectorizer.transform(queries)
    best = sp_matmul_topn(asked, stored.T.tocsr(), topn, n_threads=THREADS)
    return np.ravel(best.argmax(axis=1))


def _tfidf_pairs(first: Texts, second: Texts) -> Any:
    vectors = _tfidf().fit_transform(first + second)
    return np.ravel(vectors[: len(first)].multiply(vectors[len(first) :]).sum(axis=1))


@functools.cache
def _wordllama() -> Any:
    """The model that is in WordLlama's wheel."""
    import wordllama

    folder = Path(wordllama.__file__ or "").parent
    return wordllama.WordLlama.load(cache_dir=folder, disable_download=True)


def _by_hashes(model: str, **options: Any) -> Method:
    hashes = functools.partial(flyvec.load_pretrained(model).hash_sentences, **options)
    return (
        lambda first, second: overlaps(hashes(first), hashes(second)),
        lambda queries, catalogue: [
            best.id for [best] in HashIndex(512).add(hashes(catalogue)).search(hashes(queries), 1)
        ],
    )


def _by_index(model: str) -> Method:
    return (
        lambda first, second: list(map(flyvec.TextIndex(model=model).similarity, first, second)),
        lambda queries, catalogue: [
            found[0].id if found else -1
            for found in flyvec.TextIndex(catalogue, model=model).search(queries, 1)
        ],
    )


def _quality(data: Path, model: str, peers: bool) -> Iterator[list[object]]:
    methods = {
        "`TextIndex`": _by_index(model),
        "Hashes, `spelling=0.7`": _by_hashes(model, spelling=0.7),
    }
    if peers:
        embed = functools.partial(_wordllama().embed, norm=True)
        methods |= {
            "TF-IDF of character trigrams": (_tfidf_pairs, _tfidf_search),
            "WordLlama": (
                lambda first, second: (embed(first) * embed(second)).sum(axis=1),
                lambda queries, catalogue: (embed(queries) @ embed(catalogue).T).argmax(axis=1),
            ),
        }
    lines = (data / "sts" / "dev.tsv").read_text(encoding="utf-8").splitlines()
    first, second, ratings = map(list, zip(*(line.split("\t") for line in lines), strict=True))
    tasks = [
        (
            _records(data / "matching" / name / "queries"),
            _records(data / "matching" / name / "catalogue"),
        )
        for name in CATALOGUES
    ]
    train, test = (_records(data / "banking77" / part) for part in ("train", "test"))
    labelled = defaultdict(set)
    for row, record in enumerate(train):
        labelled[record["label"]].add(row)
    tasks.append(([{**record, "right": labelled[record["label"]]} for record in test], train))
    for name, (compare, search) in methods.items():
        scores = [100 * float(spearmanr(compare(first, second), np.array(ratings, float))[0])]
        for queries, catalogue in tasks:
            found = zip(search(_texts(queries), _texts(catalogue)), queries, strict=True)
            scores.append(100 * sum(row in query["right"] for row, query in found) / len(queries))
        yield [name, *scores, float(np.mean(scores))]


def _minhash_pairs(texts: Texts) -> set[tuple[int, int]]:
    """The pairs whose character 4-grams have an estimated Jaccard index of a half or more."""
    import rensa

    index, hashes, pairs = rensa.RMinHashLSH(0.5, 128, 32), [], set()
    for row, text in enumerate(map(str.lower, texts)):
        hashes.append(own := rensa.RMinHash(128, 1))
        own.update([text[at : at + 4] for at in range(len(text) - 3)])
        pairs.update(
            (other, row) for other in index.query(own) if own.jaccard(hashes[other]) >= 0.5
        )
        index.insert(row, own)
    return pairs


def _pairs(groups: Any) -> set[tuple[int, int]]:
    return {pair for group in groups for pair in itertools.combinations(group, 2)}


def _timed(call: Callable[[], Any]) -> tuple[Any, str, str]:
    """The result of `call`, and its seconds on the clock and of CPU."""
    gc.freeze()  # Or the collector would search the benchmark's own data, at the call's expense.
    wall, cpu = time.perf_counter(), time.process_time()
    return call(), f"{time.perf_counter() - wall:.2f}", f"{time.process_time() - cpu:.2f}"


def _scores(found: set[tuple[int, int]], labels: Sequence[Any]) -> list[str]:
    """The precision, recall and F1 of the pairs `found`, if rows of one label are duplicates."""
    groups = defaultdict(list)
    for row, label in enumerate(labels):
        groups[label].append(row)
    right = _pairs(groups.values())
    sizes = len(found) or 1, len(right) or 1, (len(found) + len(right)) / 2 or 1
    return [f"{len(found & right) / size:.3f}" for size in sizes]


def _duplicates(records: list[dict[str, Any]], peers: bool) -> Iterator[list[object]]:
    texts = _texts(records)
    calls: dict[str, Callable[[], Any]] = {
        f"`TextIndex.duplicates({threshold})`": functools.partial(
            lambda threshold: _pairs(flyvec.TextIndex(texts).duplicates(threshold)), threshold
        )
        for threshold in _THRESHOLDS
    }
    for name, call in (calls | ({"rensa": lambda: _minhash_pairs(texts)} if peers else {})).items():
        found, *seconds = _timed(call)
        yield [name, *_scores(found, [record["group"] for record in records]), *seconds]


def _variants(data: Path) -> Iterator[list[object]]:
    """How many rows of a catalogue would be dropped, though nearly all are distinct items."""
    for name in CATALOGUES:
        index = flyvec.TextIndex(_texts(_records(data / "matching" / name / "catalogue")))
        dropped = (sum(len(group) - 1 for group in index.duplicates(t)) for t in _THRESHOLDS)
        yield [name, *(100 * count / len(index) for count in dropped)]


def _speeds(texts: Texts) -> Iterator[list[object]]:
    wv, some = flyvec.load_pretrained(), texts[:50_000]
    wv.hash_sentences(texts[:2000], spelling=0.7)
    queries = [text[: len(text) * 3 // 4] for text in texts[:_QUERIES]]
    hashing, matching = (
        f"Hashing {len(some):,} texts",
        f"Matching {len(queries):,} with {len(texts):,}",
    )
    calls: dict[str, Callable[[], Any]] = {
        f"{hashing}, `spelling=0.7`": lambda: wv.hash_sentences(some, spelling=0.7),
        f"{hashing}, TF-IDF": lambda: _tfidf().fit_transform(some),
        f"{hashing}, WordLlama": lambda: _wordllama().embed(some),
        f"{matching}, `TextIndex`": lambda: flyvec.TextIndex(texts).search(queries, _TOPN),
        f"{matching}, TF-IDF": lambda: _tfidf_search(queries, texts, _TOPN),
    }
    return ([name, *_timed(call)[1:]] for name, call in calls.items())


def _growth(records: list[dict[str, Any]]) -> Iterator[list[object]]:
    """`duplicates(0.8)` on a tenth of the groups, and on all, among four times as many other texts.

    Each of those joins thirds of three sentences, so the two lists are alike but for their size.
    """
    rng, first = np.random.default_rng(0), 0.0
    for step in (10, 1):
        some = [record for record in records if record["group"] % step == 0]
        texts, labels = _texts(some), [record["group"] for record in some]
        thirds = [
            [text[len(text) * n // 3 : len(text) * (n + 1) // 3] for text in texts]
            for n in range(3)
        ]
        for picks in rng.integers(len(some), size=(4 * len(some), 3)).tolist():
            texts.append("".join(third[pick] for third, pick in zip(thirds, picks, strict=True)))
            labels.append(-len(labels))
        order = rng.permutation(len(texts)).tolist()
        index, indexing, _ = _timed(functools.partial(flyvec.TextIndex, [texts[n] for n in order]))
        groups, wall, cpu = _timed(functools.partial(index.duplicates, 0.8))
        first = first or float(cpu) or 1
        scores = _scores(_pairs(groups), [labels[n] for n in order])
        yield [f"{len(texts):,}", indexing, wall, cpu, float(cpu) / first, *scores]


def main() -> None:
    parser = Workspace.parser(__doc__)
    parts = ["quality", "duplicates", "variants", "speed", "growth"]
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--no-peers", action="store_true", help="score only flyvec")
    parser.add_argument("--model", default="english-2", help="the model whose quality is scored")
    arguments = parser.parse_args()
    data, peers = Workspace(arguments).data, not arguments.no_peers
    records = _records(data / "matching" / "duplicates")
    flyvec.TextIndex(_texts(records[:2000])).duplicates(0.3)  # It loads the model and the kernels.
    sets, seconds = ["STS-B dev", *CATALOGUES, "Banking77", "Mean"], ["Seconds", "CPU seconds"]
    tables = {
        "quality": (sets, lambda: _quality(data, arguments.model, peers)),
        "duplicates": (
            ["Precision", "Recall", "F1", *seconds],
            lambda: _duplicates(records, peers),
        ),
        "variants": ([f"Dropped at {t}, %" for t in _THRESHOLDS], lambda: _variants(data)),
        "speed": (seconds, lambda: _speeds(_texts(records))),
        "growth": (
            ["Index, s", "Duplicates, s", "CPU seconds", "Ratio", "Precision", "Recall", "F1"],
            lambda: _growth(records),
        ),
    }
    for part in arguments.only:
        print_table(part.capitalize(), tables[part][0], tables[part][1]())


if __name__ == "__main__":
    main()
