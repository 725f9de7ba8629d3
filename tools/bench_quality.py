"""Our hashes beside other tools' vectors: word pairs, analogies, rhymes, and what hashing keeps.

Our scores are means over seeds. A peer is trained once, and its vectors are kept in `--work`.
"""

import functools
import itertools
from collections.abc import Container, Iterator, Sequence

import numpy as np
from gensim.models import KeyedVectors

from flyvec import BioWord, KeyedHashes, TextCorpus, load_pretrained
from flyvec.evaluation.scores import spearman
from flyvec.numeric.arrays import Array
from flyvec.numeric.winners import winners
from flyvec.queries.scoring import HashJudge
from tools.harness import CORPORA, WORD_PAIRS, Workspace, print_table
from tools.peers import NAMES, TITLES, DenseJudge, vectors_file, word_pair_scores

Row = list[object]
#: Analogies and neighbours are sought among so many of the most frequent words.
_FREQUENT = 30_000
_AXIS = ("he", "she"), ("him", "her"), ("man", "woman"), ("father", "mother"), ("boy", "girl")


class Comparison:
    def __init__(self, space: Workspace, corpus: str, seeds: int) -> None:
        self.space, self.corpus, self.seeds = space, corpus, range(1, seeds + 1)
        self.ours = self._trained()

    def _trained(self, **settings: object) -> list[KeyedHashes]:
        text, min_count = self.space.corpus(self.corpus), CORPORA[self.corpus][2]
        return [BioWord(text, min_count=min_count, seed=s, **settings).wv for s in self.seeds]

    def _peer(self, name: str) -> DenseJudge:
        return DenseJudge.of_file(vectors_file(self.space, name, self.corpus))

    def _row(self, name: str, size: int, models: Sequence[DenseJudge | KeyedHashes]) -> Row:
        judges = [HashJudge(m) if isinstance(m, KeyedHashes) else m for m in models]
        *sets, mean = word_pair_scores(self.space, *judges)
        dense = [_bits(m) if isinstance(m, KeyedHashes) else m for m in models]
        alone = {"rerank": False} if isinstance(models[0], KeyedHashes) else {}
        analogies = np.mean([self._analogies(model, **alone) for model in models])
        rhymes: Sequence[object] = "", ""
        if self.corpus != "large":  # No judge has read more.
            rhymes = np.mean([_rhymes(model, self.ours[0], self.judge) for model in dense], axis=0)
        return [name, size, *sets, mean, analogies, *rhymes]

    def _analogies(self, model: DenseJudge | KeyedHashes, **options: bool) -> float:
        if isinstance(model, DenseJudge):
            words, vectors = list(model.rows), model.vectors
            (model := KeyedVectors(vectors.shape[1])).add_vectors(words, vectors)
        file = self.space.data / "analogies" / "questions-words.txt"
        return 100 * model.evaluate_word_analogies(str(file), _FREQUENT, **options)[0]

    @functools.cached_property
    def judge(self) -> KeyedHashes:
        """A model without subwords, which has read more text and none of the same."""
        if not CORPORA[self.corpus][0]:
            return KeyedHashes.load(self.space.data / "books" / "judge.flyvec")
        return BioWord(TextCorpus(self.space.parts("large")[1:]), min_count=10, subwords=False).wv

    def word_pairs(self, peers: Sequence[str]) -> Iterator[Row]:
        yield self._row("flyvec hashes; analogies by hashes alone", 64, self.ours)
        reranked = np.mean([self._analogies(wv) for wv in self.ours])
        yield ["analogies reranked, the default", *[""] * (len(WORD_PAIRS) + 2), reranked, "", ""]
        for name in peers:
            yield self._row(TITLES[name], 400, [self._peer(name)])

    def dense(self) -> Iterator[Row]:
        yield self._row("flyvec dense vectors", 100, list(map(DenseJudge.behind, self.ours)))

    def unblended(self) -> Iterator[Row]:
        yield self._row("flyvec hashes, `subwords=False`", 64, self._trained(subwords=False))

    def base(self) -> Iterator[Row]:
        """The rhymes of the words that the default model lacks, without it and on it."""
        known, blank = load_pretrained().key_to_index, [""] * (len(WORD_PAIRS) + 3)
        for name, models in ("no base", self.ours), ("on a base", self._trained(base="english-2")):
            rhymes = [_rhymes(_bits(wv), self.ours[0], self.judge, known, 5) for wv in models]
            yield [f"new words of 5 uses, {name}", *blank, *np.mean(rhymes, axis=0)]

    def domains(self) -> Iterator[Row]:
        """Rhymes where no model has read more, so the judge is the text's own without subwords."""
        data = self.space.data
        for name, text in {
            "SciFact": TextCorpus(data / "retrieval/scifact/corpus.jsonl.xz", field="text"),
            "German": TextCorpus(data / "multilingual/de.txt.xz"),
        }.items():
            judge, models = (
                BioWord(text, subwords=False).wv,
                [BioWord(text, seed=s).wv for s in self.seeds],
            )
            rhymes = np.mean([_rhymes(_bits(wv), wv, judge, least=20) for wv in models], axis=0)
            yield [f"{name}, words of 20 uses", *[""] * (len(WORD_PAIRS) + 3), *rhymes]

    def steadiness(self) -> Iterator[Row]:
        """How well two seeds agree on where the frequent words lie between he and she."""
        pairs = [pair for pair in _AXIS if all(word in self.ours[0] for word in pair)]
        if pairs and len(self.ours) > 1:
            words = self.ours[0].index_to_key[: np.count_nonzero(self.ours[0].model.counts >= 50)]
            places = [
                wv.get_dense(words) @ sum(wv.get_dense(a) - wv.get_dense(b) for a, b in pairs)
                for wv in self.ours
            ]
            scores = [spearman(*two) for two in itertools.combinations(places, 2)]
            yield ["A semantic axis, between seeds: Spearman", 100 * np.mean(scores)]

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

    def agreement(self) -> Iterator[Row]:
        shares = [_agreement(wv, wv.get_dense(wv.index_to_key[:_FREQUENT])) for wv in self.ours]
        yield ["Of the 10 nearest dense vectors, also nearest by hash", 100 * np.mean(shares)]


def _bits(wv: KeyedHashes) -> DenseJudge:
    return DenseJudge(wv.key_to_index, wv.vectors)


def _rhymes(
    model: DenseJudge,
    counted: KeyedHashes,
    judge: KeyedHashes,
    known: Container[str] = (),
    least: int = 50,
) -> list[float]:
    """The percentage of words with a near word that shares their letters, and is far by `judge`.

    It is of words with `least` uses that are not `known`: those of five letters or more, which
    must share four in a row, and then those of three or four, which must share three.
    """
    words = [w for w in counted if w.isalpha() and w in judge.key_to_index and w in model.rows]
    words = words[:_FREQUENT]
    own, judged = model.vectors[[model.rows[word] for word in words]], judge.get_dense(words)

    def nearest(vectors: Array, places: Array, count: int) -> Array:
        cosines = vectors[places] @ vectors.T
        cosines[np.arange(len(places)), places] = -1
        return winners(cosines, count).view(bool)

    def percentage(lengths: range, run: int) -> float:
        places = np.flatnonzero(
            [
                len(w) in lengths and w not in known and counted.get_vecattr(w, "count") >= least
                for w in words
            ]
        )
        if not len(places := places[places >= 200]):
            return float("nan")
        places = places[np.linspace(0, len(places) - 1, min(len(places), 1000), dtype=int)]
        suspects = nearest(own, places, 5) & ~nearest(judged, places, min(1000, len(words) - 1))
        rhymes = [
            any(
                word[at : at + run] in words[other]
                for other in np.flatnonzero(marks)
                for at in range(len(word) - run + 1)
            )
            for word, marks in zip((words[place] for place in places), suspects, strict=True)
        ]
        return 100 * float(np.mean(rhymes))

    return [percentage(range(5, 100), 4), percentage(range(3, 5), 3)]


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
    extras = ["unblended", "dense", "imported", "paper", "sizes", "base", "domains"]
    parser.add_argument("--also", nargs="*", choices=extras, default=[])
    arguments = parser.parse_args()
    comparison = Comparison(Workspace(arguments), arguments.corpus, arguments.seeds)

    def rows() -> Iterator[Row]:
        yield from comparison.word_pairs(arguments.peers)
        for extra in filter(arguments.also.__contains__, extras):
            yield from getattr(comparison, extra)()

    title = f"{arguments.corpus} corpus"
    header = ["Bytes a word", *WORD_PAIRS, "Mean", "Analogies", "Rhymes", "Short rhymes"]
    print_table(title, header, rows())
    print_table(title, ["x 100"], [*comparison.agreement(), *comparison.steadiness()])


if __name__ == "__main__":
    main()
