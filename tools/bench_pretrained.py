"""The shipped models on words, contexts and sentences, and their teachers on sentences."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from flyvec import KeyedHashes
from flyvec.embedding.file import NAMES, locate
from flyvec.evaluation.scores import spearman
from flyvec.numeric.arrays import Array, unit_length
from flyvec.numeric.bits import unpack
from flyvec.pretrained.teachers import load_teacher, teacher_folder
from tools.harness import WORD_PAIRS, Workspace, best_times, print_table

Row = list[object]
#: Speed is measured on about this many sentences, from all parts of the set.
_TIMED = 200
_OPTIONS = {
    "default": {},
    "`distinctive=True`": {"distinctive": True},
    "`spelling=0.7`": {"spelling": 0.7},
}


def word_scores(space: Workspace, wv: KeyedHashes) -> Row:
    pairs = [wv.evaluate(space.data / "wordsim" / file).value for file in WORD_PAIRS.values()]
    questions = space.data / "analogies" / "questions-words.txt"
    analogies = [
        wv.evaluate_word_analogies(questions, restrict_vocab=30_000, rerank=rerank)[0]
        for rerank in (False, True)
    ]
    contexts = [
        wv.evaluate(space.data / f).value for f in ("scws/ratings.txt.xz", "wic/dev.data.txt")
    ]
    return [100 * float(score) for score in (*pairs, np.mean(pairs), *analogies, *contexts)]


class Sentences:
    """The dev set of the STS Benchmark."""

    def __init__(self, space: Workspace) -> None:
        lines = (space.data / "sts" / "dev.tsv").read_text("utf-8").splitlines()
        rows = [line.split("\t") for line in lines]
        self.texts = [text for row in rows for text in row[:2]]
        self.ratings = np.array([float(row[2]) for row in rows])

    def score(self, vectors: Array) -> float:
        return 100 * spearman((vectors[::2] * vectors[1::2]).sum(axis=1), self.ratings)

    def rate(self, encode: Callable[[list[str]], Array], count: int) -> str:
        some = self.texts[:: max(len(self.texts) // count, 1)]
        (seconds,) = best_times(lambda: encode(some), repeats=2)
        return f"{len(some) / seconds:,.0f}"

    def rows(self, models: Sequence[str], teachers: Sequence[str]) -> Iterator[Row]:
        for name in models:
            wv, size = KeyedHashes.load(name), Path(locate(name)).stat().st_size
            hashes = [wv.hash_sentences(self.texts, **options) for options in _OPTIONS.values()]
            scores = [self.score(unpack(codes, wv.units)) for codes in hashes]
            rate = self.rate(wv.hash_sentences, len(self.texts))
            yield [name, *scores, size / 1e6, hashes[0].shape[1], rate]
        for name in teachers:
            encode = load_teacher(name, "cpu")
            size = sum(f.stat().st_size for f in Path(teacher_folder(name)).rglob("*.safetensors"))
            vectors = unit_length(encode(self.texts))
            rate = self.rate(encode, _TIMED)
            yield [name, self.score(vectors), "", "", size / 1e6, vectors[0].nbytes, rate]


def main() -> None:
    parser = Workspace.parser(__doc__)
    parser.add_argument("--models", nargs="*", default=NAMES, help="Shipped names, or paths.")
    parser.add_argument("--teachers", nargs="*", default=[], help="Needs the extra `distill`.")
    arguments = parser.parse_args()
    space = Workspace(arguments)
    header = [
        *WORD_PAIRS,
        "Mean",
        "Analogies, hashes alone",
        "Reranked",
        "SCWS in context",
        "WiC dev",
    ]
    rows = ([name, *word_scores(space, KeyedHashes.load(name))] for name in arguments.models)
    print_table("Words", header, rows)
    header = [*_OPTIONS, "Model, MB", "Bytes a sentence", "Sentences a second"]
    print_table("STS-B dev", header, Sentences(space).rows(arguments.models, arguments.teachers))


if __name__ == "__main__":
    main()
