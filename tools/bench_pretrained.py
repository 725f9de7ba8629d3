"""The shipped models on words, contexts and sentences, and their teachers on sentences."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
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


def word_scores(space: Workspace, wv: KeyedHashes) -> Row:
    pairs = [wv.evaluate(space.data / "wordsim" / file).value for file in WORD_PAIRS.values()]
    questions = space.data / "analogies" / "questions-words.txt"
    analogies = wv.evaluate_word_analogies(questions, restrict_vocab=30_000)[0]
    contexts = [
        wv.evaluate(space.data / f).value for f in ("scws/ratings.txt.xz", "wic/dev.data.txt")
    ]
    return [100 * float(score) for score in (*pairs, np.mean(pairs), analogies, *contexts)]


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
            wv = KeyedHashes.load(name)
            encode = partial(wv.hash_sentences, distinctive=True)
            codes, size = encode(self.texts), Path(locate(name)).stat().st_size
            score = self.score(unpack(codes, wv.units))
            yield [name, score, size / 1e6, codes.shape[1], self.rate(encode, len(self.texts))]
        for name in teachers:
            encode = load_teacher(name, "cpu")
            size = sum(f.stat().st_size for f in Path(teacher_folder(name)).rglob("*.safetensors"))
            vectors = unit_length(encode(self.texts))
            yield [
                name,
                self.score(vectors),
                size / 1e6,
                vectors[0].nbytes,
                self.rate(encode, _TIMED),
            ]


def main() -> None:
    parser = Workspace.parser(__doc__)
    parser.add_argument("--models", nargs="*", default=NAMES, help="Shipped names, or paths.")
    parser.add_argument("--teachers", nargs="*", default=[], help="Needs the extra `distill`.")
    arguments = parser.parse_args()
    space = Workspace(arguments)
    header = [*WORD_PAIRS, "Mean", "Analogies", "SCWS in context", "WiC dev"]
    rows = ([name, *word_scores(space, KeyedHashes.load(name))] for name in arguments.models)
    print_table("Words", header, rows)
    header = ["STS-B dev", "Model, MB", "Bytes a sentence", "Sentences a second"]
    print_table("Sentences", header, Sentences(space).rows(arguments.models, arguments.teachers))


if __name__ == "__main__":
    main()
