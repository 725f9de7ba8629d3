"""gensim's and fastText's models, and their scores. As a program, it trains one of gensim's."""

import json
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors, Word2Vec

from flyvec import KeyedHashes, tokenize
from flyvec.evaluation.context_files import ContextPair, Occurrence
from flyvec.evaluation.pair_files import WordPair, read_word_pairs
from flyvec.evaluation.scores import Judge, covered, spearman
from flyvec.numeric.arrays import Array, unit_length
from flyvec.storage.text import read_lines
from tools.harness import CORPORA, THREADS, WORD_PAIRS, Usage, Workspace, measure

NAMES = ("cbow", "skip-gram", "fair", "fasttext")
TITLES = {
    "cbow": "gensim CBOW",
    "skip-gram": "gensim skip-gram",
    "fair": "gensim skip-gram, tuned",
    "fasttext": "fastText skip-gram",
}
_SAMPLE = {"100k": 2.5e-4, "1m": 1e-4, "small": 2e-5, "large": 1e-5}


def settings(peer: str, corpus: str) -> dict[str, float]:
    """gensim's defaults. "fair" is skip-gram with our window and subsampling, and 15 epochs."""
    fair = {"sg": 1, "window": 8, "sample": _SAMPLE.get(corpus, 1e-4), "epochs": 15}
    own = {"cbow": {}, "skip-gram": {"sg": 1}, "fair": fair}[peer]
    return {"workers": THREADS, "min_count": CORPORA[corpus][2], **own}


def train(space: Workspace, peer: str, corpus: str, output: Path, **changes: int) -> Usage:
    """Its time leaves out tokenising, importing gensim and saving. Ours includes all three."""
    if peer == "fasttext":
        return _train_fasttext(space, corpus, output)
    arguments = space.tokens(corpus), output, json.dumps(settings(peer, corpus) | changes)
    usage = measure([sys.executable, "-m", "tools.peers", *arguments])
    return usage._replace(seconds=float(usage.output))


def _train_fasttext(space: Workspace, corpus: str, output: Path) -> Usage:
    """The program `fasttext`, with its defaults. Its time includes saving."""
    with tempfile.TemporaryDirectory() as folder:
        options = ["-thread", THREADS, "-minCount", CORPORA[corpus][2], "-verbose", 0]
        files = ["-input", space.tokens(corpus), "-output", Path(folder, "model")]
        usage = measure(["fasttext", "skipgram", *files, *options])
        vectors = KeyedVectors.load_word2vec_format(Path(folder, "model.vec"))
    vectors.save_word2vec_format(output, binary=True)
    return usage


def vectors_file(space: Workspace, peer: str, corpus: str) -> Path:
    return space.made(f"{peer}-{corpus}.bin", lambda path: train(space, peer, corpus, path))


class DenseJudge:
    """Cosines of vectors. In context, a word is its vector plus its weighted mean context."""

    def __init__(self, rows: dict[str, int], vectors: Array) -> None:
        self.rows, self.vectors = rows, unit_length(vectors)

    @classmethod
    def of_file(cls, path: Path) -> "DenseJudge":
        vectors = KeyedVectors.load_word2vec_format(path, binary=True)
        return cls(vectors.key_to_index, vectors.vectors)

    @classmethod
    def behind(cls, wv: KeyedHashes) -> "DenseJudge":
        return cls(wv.key_to_index, wv.model.synapses.dense(slice(None)))

    def mapped(self, change: Callable[[Array], Array]) -> "DenseJudge":
        return DenseJudge(self.rows, change(self.vectors))

    def mean(self, tokens: Sequence[str]) -> Array:
        rows = [self.rows[token] for token in tokens if token in self.rows]
        return self.vectors[rows].sum(axis=0) / max(len(rows), 1)

    def similarities(self, pairs: Sequence[WordPair]) -> Array:
        return np.array([self._vector(pair.first) @ self._vector(pair.second) for pair in pairs])

    def in_context(self, pairs: Sequence[ContextPair], weight: float | None) -> Array:
        def vector(word: Occurrence) -> Array:
            context = self.mean(tokenize(word.before)[-20:] + tokenize(word.after)[:20])
            return unit_length(self._vector(word.word) + (weight or 0) * unit_length(context))

        return np.array([vector(pair.first) @ vector(pair.second) for pair in pairs])

    def _vector(self, word: str) -> Array:
        row = self.rows.get(word.lower())
        return np.full(self.vectors.shape[1], np.nan) if row is None else self.vectors[row]


def word_pair_scores(space: Workspace, *judges: Judge) -> list[float]:
    """Spearman x 100 on each set, averaged over `judges`, and then the mean of the sets."""
    scores = []
    for name, file in WORD_PAIRS.items():
        pairs = read_word_pairs(read_lines(str(space.data / "wordsim" / file)), name)
        each = [spearman(*covered(judge.similarities(pairs), pairs, name)) for judge in judges]
        scores.append(100 * float(np.mean(each)))
    return [*scores, float(np.mean(scores))]


if __name__ == "__main__":
    started = time.perf_counter()
    model = Word2Vec(corpus_file=sys.argv[1], **json.loads(sys.argv[3]))
    print(time.perf_counter() - started)
    model.wv.save_word2vec_format(sys.argv[2], binary=True)
