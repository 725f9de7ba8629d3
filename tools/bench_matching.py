"""Matching and deduplicating short texts, beside TF-IDF, MinHash and static embeddings."""

import functools
import gc
import itertools
import json
import lzma
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import rensa
from scipy.stats import spearmanr
from sklearn.feature_extraction.text import TfidfVectorizer
from sparse_dot_topn import sp_matmul_topn
from wordllama import WordLlama

import flyvec
from flyvec.hashers import HashIndex
from flyvec.matching.catalogue import DUPLICATE_THRESHOLD
from flyvec.numeric.bits import overlaps
from tools.harness import THREADS, Workspace, measure, print_table

CATALOGUES = ("amazon-google", "abt-buy", "films")
_QUERIES, _TOPN = 10_000, 10
_THRESHOLDS = DUPLICATE_THRESHOLD, 0.9, 0.95
#: A million texts are the 200,000, and each one's first half with four others' second halves.
_GROWTH = """
import itertools, json, lzma, sys, time, flyvec
some = [json.loads(line)["text"] for line in lzma.open(sys.argv[1])]
mixed = (
    a[: len(a) // 2] + b[len(b) // 2 :]
    for shift in range(1, 5) for a, b in zip(some, some[shift:] + some[:shift])
)
texts = list(itertools.islice(itertools.chain(some, mixed), int(len(some) * float(sys.argv[2]))))
flyvec.TextIndex(texts[:2000]).duplicates(0.3)
times = [time.perf_counter()]
index = flyvec.TextIndex(texts)
for step in (lambda: None, lambda: index.search(texts[:10_000]), index.duplicates):
    step()
    times.append(time.perf_counter())
print(len(texts), *(f"{later - earlier:.1f}" for earlier, later in itertools.pairwise(times)))
"""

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
    folder = Path(sys.modules["wordllama"].__file__ or "").parent
    return WordLlama.load(cache_dir=folder, disable_download=True)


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


def _quality(data: Path, peers: bool) -> Iterator[list[object]]:
    methods = {
        "`TextIndex`": _by_index("english-distilled"),
        "Hashes, `spelling=0.7`": _by_hashes("english-distilled", spelling=0.7),
    }
    if peers:
        embed = functools.partial(_wordllama().embed, norm=True)
        methods |= {
            '`TextIndex(model="english")`': _by_index("english"),
            "Hashes, `distinctive=True`": _by_hashes("english-distilled", distinctive=True),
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


def _duplicates(records: list[dict[str, Any]]) -> Iterator[list[object]]:
    texts, groups = _texts(records), defaultdict(list)
    for row, record in enumerate(records):
        groups[record["group"]].append(row)
    right = _pairs(groups.values())
    calls: dict[str, Callable[[], Any]] = {
        f"`TextIndex.duplicates({threshold})`": functools.partial(
            lambda threshold: _pairs(flyvec.TextIndex(texts).duplicates(threshold)), threshold
        )
        for threshold in _THRESHOLDS
    }
    for name, call in (calls | {"rensa": lambda: _minhash_pairs(texts)}).items():
        found, *seconds = _timed(call)
        sizes = len(found) or 1, len(right), (len(found) + len(right)) / 2
        yield [name, *(f"{len(found & right) / size:.3f}" for size in sizes), *seconds]


def _variants(data: Path) -> Iterator[list[object]]:
    """How many rows of a catalogue would be dropped, though nearly all are distinct items."""
    for name in CATALOGUES:
        index = flyvec.TextIndex(_texts(_records(data / "matching" / name / "catalogue")))
        dropped = (sum(len(group) - 1 for group in index.duplicates(t)) for t in _THRESHOLDS)
        yield [name, *(100 * count / len(index) for count in dropped)]


def _speeds(texts: Texts) -> Iterator[list[object]]:
    wv, some = flyvec.load_pretrained("english-distilled"), texts[:50_000]
    wv.hash_sentences(texts[:2000], spelling=0.7)
    queries = [text[: len(text) * 3 // 4] for text in texts[:_QUERIES]]
    hashing, matching = (
        f"Hashing {len(some):,} texts",
        f"Matching {len(queries):,} with {len(texts):,}",
    )
    calls: dict[str, Callable[[], Any]] = {
        f"{hashing}, `spelling=0.7`": lambda: wv.hash_sentences(some, spelling=0.7),
        f"{hashing}, `distinctive=True`": lambda: wv.hash_sentences(some, distinctive=True),
        f"{hashing}, TF-IDF": lambda: _tfidf().fit_transform(some),
        f"{hashing}, WordLlama": lambda: _wordllama().embed(some),
        f"{matching}, `TextIndex`": lambda: flyvec.TextIndex(texts).search(queries, _TOPN),
        f"{matching}, TF-IDF": lambda: _tfidf_search(queries, texts, _TOPN),
    }
    return ([name, *_timed(call)[1:]] for name, call in calls.items())


def _growth(path: Path) -> Iterator[list[object]]:
    for factor in (0.5, 1, 2.5, 5):
        usage = measure([sys.executable, "-c", _GROWTH, path, factor])
        yield [*usage.output.split(), round(usage.megabytes)]


def main() -> None:
    parser = Workspace.parser(__doc__)
    parts = ["quality", "duplicates", "variants", "speed", "growth"]
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--no-peers", action="store_true", help="score only flyvec's quality")
    arguments = parser.parse_args()
    data = Workspace(arguments).data
    records = _records(path := data / "matching" / "duplicates")
    flyvec.TextIndex(_texts(records[:2000])).duplicates(0.3)  # It loads the model and the kernels.
    sets, seconds = ["STS-B dev", *CATALOGUES, "Banking77", "Mean"], ["Seconds", "CPU seconds"]
    tables = {
        "quality": (sets, lambda: _quality(data, not arguments.no_peers)),
        "duplicates": (["Precision", "Recall", "F1", *seconds], lambda: _duplicates(records)),
        "variants": ([f"Dropped at {t}, %" for t in _THRESHOLDS], lambda: _variants(data)),
        "speed": (seconds, lambda: _speeds(_texts(records))),
        "growth": (
            ["Index, s", "10,000 queries, s", "Duplicates, s", "Peak MB"],
            lambda: _growth(path.with_suffix(".jsonl.xz")),
        ),
    }
    for part in arguments.only:
        print_table(part.capitalize(), tables[part][0], tables[part][1]())


if __name__ == "__main__":
    main()
