"""The speed of reading, and phrases beside gensim's `Phrases`."""

import re
import time
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
from gensim.models.phrases import Phrases
from gensim.models.word2vec import LineSentence

from flyvec import BioWord, KeyedHashes, TextCorpus
from flyvec.corpus.phrases.options import DEFAULT_THRESHOLD
from flyvec.corpus.reading import SpooledCorpus
from flyvec.corpus.storing import Options
from flyvec.queries.scoring import HashJudge
from flyvec.runtime.progress import silent
from flyvec.runtime.threads import Pool
from tools import peers
from tools.harness import CORPORA, THREADS, Workspace, best_times, print_table

_LINE_OF_70 = re.compile(r"(.{1,70})(?: |$)")


def _read(corpus: TextCorpus) -> None:
    with Pool(THREADS) as pool:
        SpooledCorpus(corpus, pool, silent, Options()).close()


def _train(source: object, corpus: str, **options: object) -> KeyedHashes:
    return BioWord(source, min_count=CORPORA[corpus][2], workers=THREADS, **options).wv


def _readers(space: Workspace, corpus: str) -> Iterator[list[object]]:
    text = space.raw_text(corpus)

    def wrap(path: Path) -> None:
        with open(text, encoding="utf-8") as lines, open(path, "w", encoding="utf-8") as file:
            file.writelines(_LINE_OF_70.sub("\\1\n", line) for line in lines)

    wrapped = space.made(f"{corpus}.wrapped.txt", wrap)
    readers = {f'`"{name}"`': TextCorpus(text, name) for name in ("prose", "words", "terms")}
    readers['`"whitespace"`, on split text'] = TextCorpus(space.tokens(corpus), "whitespace")
    readers["wrapped text, by paragraph"] = TextCorpus(wrapped, paragraphs=True)
    times = best_times(*(partial(_read, reader) for reader in readers.values()), repeats=3)
    for name, seconds in zip(readers, times, strict=True):
        yield [name, round(text.stat().st_size / 1e6 / seconds), f"{seconds / times[0]:.2f}"]


def _phrases(space: Workspace, corpus: str, seeds: int) -> None:
    text, options = space.raw_text(corpus), {"flyvec": {}, "with phrases": {"phrases": True}}
    times = best_times(*(partial(_train, text, corpus, **o) for o in options.values()), repeats=2)
    rows: list[list[object]] = []
    for (name, own), seconds in zip(options.items(), times, strict=True):
        scores = []
        for seed in range(1, seeds + 1):
            wv = _train(text, corpus, seed=seed, **own)
            scores.append(peers.word_pair_scores(space, HashJudge(wv))[-1])
        ratio, found = f"{seconds / times[0]:.2f}", f"{len(wv.model.tokenizer.phrases):,}"
        rows.append([name, seconds, ratio, found, float(np.mean(scores))])

    sentences, start = LineSentence(str(space.tokens(corpus))), time.perf_counter()
    model = Phrases(sentences, CORPORA[corpus][2], DEFAULT_THRESHOLD, scoring="npmi")
    seconds = time.perf_counter() - start
    theirs = {tuple(phrase.split("_")) for phrase in model.export_phrases()}
    ratio, found = f"{seconds / times[0]:.2f}", f"{len(theirs):,}"
    rows.append(["gensim's `Phrases` alone", seconds, ratio, found, ""])
    print_table("Training", ["Seconds", "Time / without", "Phrases", "Mean Spearman"], rows)

    ours = wv.model.tokenizer.phrases
    pairs = {phrase for phrase in ours if len(phrase) == 2}
    inside = {pair for phrase in ours for pair in pairwise(phrase)}
    agreement = [
        ["Our phrases of two words that gensim finds", _percent(pairs, theirs)],
        ["gensim's that are ours, or inside one of ours", _percent(theirs, inside)],
    ]
    print_table("Agreement", ["%"], agreement)


def _percent(some: set[tuple[str, ...]], others: set[tuple[str, ...]]) -> float:
    return 100 * len(some & others) / max(len(some), 1)


def main() -> None:
    parser = Workspace.parser(__doc__)
    parser.add_argument("--corpus", choices=CORPORA, default="small")
    parser.add_argument("--seeds", type=int, default=3, help="for the scores; 0 leaves phrases out")
    arguments = parser.parse_args()
    space, corpus = Workspace(arguments), arguments.corpus
    print_table("Reading with", ["MB a second", "Time / prose"], _readers(space, corpus))
    if arguments.seeds:
        _phrases(space, corpus, arguments.seeds)


if __name__ == "__main__":
    main()
