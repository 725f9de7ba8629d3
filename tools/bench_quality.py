"""Our hashes beside gensim's vectors: word pairs, words in context and sentences.

Our scores are means over seeds. A peer is trained once, and its vectors are kept in `--work`.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

from flyvec import BioWord, KeyedHashes, LineSentence, tokenize
from flyvec.evaluation.scores import Judge, evaluate
from flyvec.numeric.arrays import Array, unit_length
from flyvec.numeric.winners import winners
from flyvec.queries.scoring import HashJudge
from flyvec.sklearn import HashVectorizer
from tools.harness import CORPORA, WORD_PAIRS, Workspace, print_table
from tools.peers import NAMES, DenseJudge, vectors_file, word_pair_scores

Row = list[object]
Features = Callable[[Sequence[str]], Array]
_PENALTIES = (0.03, 0.1, 0.3, 1, 10, 100)
_SCWS_WEIGHTS = (0.25, 0.5, 0.75, 1.0, 1.5)


class Comparison:
    def __init__(self, space: Workspace, corpus: str, seeds: int) -> None:
        self.space, self.corpus, self.seeds = space, corpus, range(1, seeds + 1)
        self.ours = self._trained()
        self.skip_gram = self._peer("skip-gram")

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
                centred = self.skip_gram.mapped(lambda v, p=planes: (v - v.mean(axis=0)) @ p)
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

    def halves(self) -> Iterator[Row]:
        sentences, models = list(LineSentence(self.space.tokens(self.corpus))), []
        half, file = len(sentences) // 2, self.space.folder / "half"
        for seed in self.seeds:
            BioWord(sentences[:half], min_count=CORPORA[self.corpus][2], seed=seed).save(file)
            model = BioWord.load(file)
            model.train(sentences[half:])
            models.append(model.wv)
        yield self._row("flyvec, one half and then the other", 64, models)

    def paper(self) -> Iterator[Row]:
        models = self._trained(rule="paper", max_final_vocab=20_000)
        yield self._row('flyvec `rule="paper"`, 20,000 words', 64, models)

    def contexts(self) -> Iterator[Row]:
        ours = [
            self._in_context(HashJudge(wv), [None], HashVectorizer(wv).fit_transform)
            for wv in self.ours
        ]
        yield ["flyvec hashes", *np.mean(ours, axis=0).tolist()]

        def means(texts: Sequence[str]) -> Array:
            return unit_length(np.array([self.skip_gram.mean(tokenize(text)) for text in texts]))

        yield ["gensim skip-gram", *self._in_context(self.skip_gram, _SCWS_WEIGHTS, means)]

    def _in_context(
        self, judge: Judge, weights: Sequence[float | None], features: Features
    ) -> list[float]:
        scws, wic = (self.space.data / name for name in ("scws/ratings.txt.xz", "wic/dev.data.txt"))
        rated = max((evaluate(judge, scws, weight) for weight in weights), key=lambda s: s.value)
        classifier = GridSearchCV(LogisticRegression(max_iter=1000), {"C": _PENALTIES}, cv=3)
        classifier.fit(*self._questions("train", features))
        trec = classifier.score(*self._questions("test", features))
        scores = rated.details["static"], rated.value, evaluate(judge, wic).value, trec
        return [100 * score for score in scores]

    def _questions(self, part: str, features: Features) -> tuple[Array, Sequence[str]]:
        lines = (self.space.data / "trec" / f"{part}.tsv").read_text("utf-8").splitlines()
        labels, texts = zip(*(line.split("\t") for line in lines), strict=True)
        return features(texts), labels


def main() -> None:
    parser = Workspace.parser(__doc__)
    parser.add_argument("--corpus", choices=CORPORA, default="small")
    parser.add_argument("--peers", nargs="*", choices=NAMES, default=["cbow", "skip-gram"])
    parser.add_argument("--seeds", type=int, default=3)
    extras = ["imported", "halves", "paper", "sizes"]
    parser.add_argument("--also", nargs="*", choices=[*extras, "contexts"], default=[])
    arguments = parser.parse_args()
    comparison = Comparison(Workspace(arguments), arguments.corpus, arguments.seeds)

    def rows() -> Iterator[Row]:
        yield from comparison.word_pairs(arguments.peers)
        for extra in filter(arguments.also.__contains__, extras):
            yield from getattr(comparison, extra)()

    title = f"{arguments.corpus} corpus"
    print_table(title, ["Bytes a word", *WORD_PAIRS, "Mean"], rows())
    if "contexts" in arguments.also:
        header = ["SCWS static", "SCWS in context", "WiC dev", "TREC"]
        print_table(title, header, comparison.contexts())


if __name__ == "__main__":
    main()
