"""Our hashes beside gensim's vectors: word pairs, analogies, and what binarising keeps.

Our scores are means over seeds. A peer is trained once, and its vectors are kept in `--work`.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from gensim.models import KeyedVectors

from flyvec import BioWord, KeyedHashes
from flyvec.evaluation.scores import Judge
from flyvec.numeric.arrays import Array
from flyvec.numeric.winners import winners
from flyvec.queries.scoring import HashJudge
from tools.harness import CORPORA, WORD_PAIRS, Workspace, print_table
from tools.peers import NAMES, DenseJudge, vectors_file, word_pair_scores

Row = list[object]
#: Analogies and neighbours are sought among so many of the most frequent words.
_FREQUENT = 30_000


class Comparison:
    def __init__(self, space: Workspace, corpus: str, seeds: int) -> None:
        self.space, self.corpus, self.seeds = space, corpus, range(1, seeds + 1)
        self.ours = self._trained()

    def _trained(self, **settings: object) -> list[KeyedHashes]:
        text, min_count = self.space.raw_text(self.corpus), CORPORA[self.corpus][2]
        return [BioWord(text, min_count=min_count, seed=s, **settings).wv for s in self.seeds]

    def _peer(self, name: str) -> DenseJudge:
        return DenseJudge.of_file(vectors_file(self.space, name, self.corpus))

    def _row(self, name: str, size: int, models: Sequence[Judge | KeyedHashes]) -> Row:
        judges = [HashJudge(m) if isinstance(m, KeyedHashes) else m for m in models]
        return [name, size, *word_pair_scores(self.space, *judges)]

    def word_pairs(self, peers: Sequence[str]) -> Iterator[Row]:
        yield self._row("flyvec hashes", 64, self.ours)
        yield self._row("flyvec dense vectors", 100, list(map(DenseJudge.behind, self.ours)))
        for name in peers:
            yield self._row(f"gensim {name}", 400, [self._peer(name)])

    def sizes(self) -> Iterator[Row]:
        for units in (256, 1024):
            signs, tops = [], []
            for seed in self.seeds:
                planes = np.random.default_rng(seed).standard_normal((100, units), np.float32)
                centred = self._peer("skip-gram").mapped(
                    lambda v, p=planes: (v - v.mean(axis=0)) @ p
                )
                words = list(centred.rows)
                signs.append(centred.mapped(np.sign))
                tops.append(KeyedHashes.from_hashes(words, winners(centred.vectors, units // 8)))
            yield self._row("flyvec hashes", units // 8, self._trained(units=units))
            yield self._row("skip-gram, centred, random signs", units // 8, signs)
            yield self._row("skip-gram, centred, random top-k", units // 8, tops)

    def imported(self) -> Iterator[Row]:
        file = vectors_file(self.space, "skip-gram", self.corpus)
        models = [KeyedHashes.import_from(file, seed=seed) for seed in self.seeds]
        yield self._row("skip-gram, imported by flyvec", 64, models)

    def paper(self) -> Iterator[Row]:
        models = self._trained(rule="paper", max_final_vocab=20_000)
        yield self._row('flyvec `rule="paper"`, 20,000 words', 64, models)

    def analogies(self, peers: Sequence[str]) -> Iterator[Row]:
        file = self.space.data / "analogies" / "questions-words.txt"
        for name, how in ("flyvec hashes", "most_similar"), ("with `rerank=True`", "rerank"):
            scores = [
                wv.evaluate_word_analogies(file, _FREQUENT, similarity_function=how)[0]
                for wv in self.ours
            ]
            yield [name, 100 * float(np.mean(scores))]
        for name in peers:
            path = vectors_file(self.space, name, self.corpus)
            theirs = KeyedVectors.load_word2vec_format(path, binary=True)
            yield [f"gensim {name}", 100 * theirs.evaluate_word_analogies(str(file), _FREQUENT)[0]]

    def agreement(self) -> Iterator[Row]:
        for name, kind in ("`get_dense`", "dense"), ("the whole stored vectors", "full"):
            shares = [
                _agreement(wv, getattr(wv.model.synapses, kind)(slice(_FREQUENT)))
                for wv in self.ours
            ]
            yield [name, 100 * float(np.mean(shares))]


def _agreement(wv: KeyedHashes, vectors: Array) -> float:
    """The share of a word's 10 nearest `vectors` that are among its 10 nearest hashes."""
    rows = np.arange(0, len(vectors), len(vectors) // 2000 + 1)
    cosines = vectors[rows] @ vectors.T
    cosines[np.arange(len(rows)), rows] = -1
    nearest = winners(cosines, 10)
    found = wv.most_similar_batch(rows.tolist(), restrict_vocab=len(vectors))
    places = [[wv.key_to_index[word] for word, _ in near] for near in found]
    return float(np.take_along_axis(nearest, np.array(places), axis=1).mean())


def main() -> None:
    parser = Workspace.parser(__doc__)
    parser.add_argument("--corpus", choices=CORPORA, default="small")
    parser.add_argument("--peers", nargs="*", choices=NAMES, default=["cbow", "skip-gram"])
    parser.add_argument("--seeds", type=int, default=3)
    extras = ["imported", "paper", "sizes"]
    parser.add_argument("--also", nargs="*", choices=extras, default=[])
    arguments = parser.parse_args()
    comparison = Comparison(Workspace(arguments), arguments.corpus, arguments.seeds)

    def rows() -> Iterator[Row]:
        yield from comparison.word_pairs(arguments.peers)
        for extra in filter(arguments.also.__contains__, extras):
            yield from getattr(comparison, extra)()

    title = f"{arguments.corpus} corpus"
    print_table(title, ["Bytes a word", *WORD_PAIRS, "Mean"], rows())
    print_table(title, ["Analogies"], comparison.analogies(arguments.peers))
    print_table("Nearest by", ["Also nearest by hash, %"], comparison.agreement())


if __name__ == "__main__":
    main()
