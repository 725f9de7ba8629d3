"""Hashes of words in context and of sentences: scores beside skip-gram, and speed beside NumPy.

Our scores are means over seeds. Skip-gram is trained once, and its vectors are kept in `--work`.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from threadpoolctl import threadpool_limits

from flyvec import BioWord, KeyedHashes, TextCorpus, tokenize
from flyvec.evaluation.scores import Judge, evaluate
from flyvec.numeric.arrays import Array, row_blocks, unit_length
from flyvec.queries.scoring import HashJudge
from flyvec.sklearn import HashVectorizer
from tools.harness import CORPORA, THREADS, Workspace, best_times, print_table
from tools.peers import DenseJudge, vectors_file

Features = Callable[[Sequence[str]], Array]
_PENALTIES = (0.03, 0.1, 0.3, 1, 10, 100)
_PEER_WEIGHTS = (0.25, 0.5, 0.75, 1.0, 1.5)
_TIMED_PARAGRAPHS = 3000


def _questions(space: Workspace, part: str, features: Features) -> tuple[Array, Sequence[str]]:
    lines = (space.data / "trec" / f"{part}.tsv").read_text("utf-8").splitlines()
    labels, texts = zip(*(line.split("\t") for line in lines), strict=True)
    return features(texts), labels


def _scores(
    space: Workspace, judge: Judge, weights: Sequence[float | None], features: Features
) -> list[float]:
    """SCWS without context and at the best of `weights`, WiC dev, and TREC on `features`."""
    scws, wic = (space.data / name for name in ("scws/ratings.txt.xz", "wic/dev.data.txt"))
    rated = max((evaluate(judge, scws, weight) for weight in weights), key=lambda s: s.value)
    classifier = GridSearchCV(LogisticRegression(max_iter=1000), {"C": _PENALTIES}, cv=3)
    classifier.fit(*_questions(space, "train", features))
    trec = classifier.score(*_questions(space, "test", features))
    scores = rated.details["static"], rated.value, evaluate(judge, wic).value, trec
    return [100 * score for score in scores]


def _quality(space: Workspace, corpus: str, models: list[KeyedHashes]) -> Iterator[list[object]]:
    ours = [
        _scores(space, HashJudge(wv), [None], HashVectorizer(wv).fit_transform) for wv in models
    ]
    yield ["flyvec hashes", *np.mean(ours, axis=0).tolist()]
    peer = DenseJudge.of_file(vectors_file(space, "skip-gram", corpus))

    def means(texts: Sequence[str]) -> Array:
        return unit_length(np.array([peer.mean(tokenize(text)) for text in texts]))

    yield ["gensim skip-gram", *_scores(space, peer, _PEER_WEIGHTS, means)]


def numpy_contexts(wv: KeyedHashes, vectors: Array, sentences: list[list[str]]) -> Array:
    """`hash_words_batch` in batched NumPy, given the words' vectors as floats."""
    synapses, (weight, window, mixing, *_) = wv.model.synapses, wv.model.formulas
    gap = [-1] * window
    listed = ([wv.key_to_index.get(token, -1) for token in tokens] + gap for tokens in sentences)
    rows = np.array([*gap, *itertools.chain.from_iterable(listed)])
    known, steps = np.flatnonzero(rows >= 0), np.delete(np.arange(-window, window + 1), window)
    codes, boosts = (
        wv.packed[rows[known]],
        mixing.faded_boosts(synapses, slice(None), weight),
    )
    for part in row_blocks(len(known), 512):
        targets, around = rows[known[part]], rows[known[part, None] + steps]
        near, own = vectors[around], vectors[targets]
        nearness = 1 + (near @ own[:, :, None])[:, :, 0]
        weights = wv.model.word_weights[around] * (around >= 0) * (around != targets[:, None])
        weights *= math.prod([nearness] * mixing.attention)
        context = unit_length((weights[:, None, :] @ near)[:, 0])
        activity = (own + weight * context) @ synapses.frame
        activity += np.unpackbits(codes[part], axis=1) * boosts[targets, None]
        least = np.partition(activity, -wv.hash_length)[:, -wv.hash_length, None]
        codes[part] = np.packbits(activity >= least, axis=1)
    return codes


def _speed(space: Workspace, corpus: str, wv: KeyedHashes) -> Iterator[list[object]]:
    sentences = list(itertools.islice(TextCorpus(space.raw_text(corpus)), _TIMED_PARAGRAPHS))
    formulas = wv.model.formulas
    vectors = formulas.mixing.tapered(wv.model.synapses, slice(None), formulas.context_weight)
    ours = wv.hash_words_batch(sentences).packed
    assert (numpy_contexts(wv, vectors, sentences) == ours).all(axis=1).mean() > 0.99
    for threads in (1, THREADS):
        with threadpool_limits(threads):
            times = best_times(
                lambda threads=threads: wv.hash_words_batch(sentences, workers=threads),
                lambda: numpy_contexts(wv, vectors, sentences),
                repeats=3,
            )
        each = [f"{1e6 * seconds / len(ours):.2f}" for seconds in times]
        yield [f"threads: {threads}", *each, times[1] / times[0]]


def main() -> None:
    parser = Workspace.parser(__doc__)
    parser.add_argument("--corpus", choices=CORPORA, default="small")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    space, corpus = Workspace(arguments), arguments.corpus
    text, seeds = space.raw_text(corpus), range(1, arguments.seeds + 1)
    models = [BioWord(text, min_count=CORPORA[corpus][2], seed=seed).wv for seed in seeds]
    header = ["SCWS, static", "SCWS, in context", "WiC dev", "TREC"]
    print_table(f"{corpus} corpus", header, _quality(space, corpus, models))
    header = ["Our µs a word", "NumPy's µs", "Times faster"]
    print_table("`hash_words_batch`", header, _speed(space, corpus, models[0]))


if __name__ == "__main__":
    main()
