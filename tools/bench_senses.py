"""`find_senses` and `find_usages` on CoarseWSD-20, beside k-means on contextual hashes."""

import lzma
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, f1_score, silhouette_score

from flyvec import KeyedHashes, TextCorpus
from flyvec.analysis.sense_induction import find_senses
from flyvec.analysis.uses import Target
from flyvec.corpus.passages import passages
from flyvec.runtime.progress import silent
from tools.harness import Workspace, print_table

#: A sense with this many uses is also clustered alone, where the right answer is one sense.
_ENOUGH = 50


class Labelled(NamedTuple):
    """Sentences that each use a word, at a position and in a sense."""

    senses: np.ndarray
    positions: list[int]
    sentences: list[list[str]]

    @classmethod
    def read(cls, path: Path) -> "Labelled":
        with lzma.open(path, "rt", encoding="utf-8") as file:
            senses, positions, texts = zip(*(line.split("\t") for line in file), strict=True)
        return cls(np.array(senses), list(map(int, positions)), [text.split() for text in texts])

    def contexts(self, target: Target) -> np.ndarray:
        """The vectors by whose cosines `find_usages` ranks."""
        uses = target.uses(passages(self.sentences, target.tokenizer, silent))
        vectors = {use.place: use.profile for use in uses}
        return np.array([vectors[place] for place in enumerate(self.positions)])

    def hashes(self, wv: KeyedHashes) -> np.ndarray:
        uses = zip(self.sentences, self.positions, strict=True)
        return np.array([wv.hash_in_context(*use, 8).tolist() for use in uses], dtype=np.float32)


def _nearest_f1(train: Labelled, known: np.ndarray, test: Labelled, asked: np.ndarray) -> float:
    scores = asked @ known.T
    if test is train:
        np.fill_diagonal(scores, -1)
    return 100 * f1_score(test.senses, train.senses[scores.argmax(axis=1)], average="macro")


def _found(wv: KeyedHashes, word: str, uses: Labelled, seed: int) -> tuple[float, int]:
    senses = find_senses(wv, word, uses.sentences, seed=seed)
    labels = {place: label for label, sense in enumerate(senses) for place in sense.uses}
    found = [labels[place] for place in enumerate(uses.positions)]
    return 100 * adjusted_rand_score(uses.senses, found), len(senses)


def _k_means(hashes: np.ndarray, senses: np.ndarray) -> float:
    trials = (KMeans(k, random_state=1).fit_predict(hashes) for k in range(2, 7))
    best = max(trials, key=lambda labels: silhouette_score(hashes[:1000], labels[:1000]))
    return 100 * adjusted_rand_score(senses, best)


def _rows(wv: KeyedHashes, folder: Path, part: str, seeds: int) -> Iterator[list[object]]:
    scores, alone = [], []
    for path in sorted(folder.glob("*.train.tsv.xz")):
        word, train = path.name.partition(".")[0], Labelled.read(path)
        test = train if part == "train" else Labelled.read(folder / f"{word}.test.tsv.xz")
        target, hashes = Target(wv, word), test.hashes(wv)
        index, count = np.mean([_found(wv, word, test, seed) for seed in range(seeds)], axis=0)
        nearest = _nearest_f1(train, train.contexts(target), test, test.contexts(target))
        by_hashes = _nearest_f1(train, train.hashes(wv), test, hashes)
        scores.append([index, _k_means(hashes, test.senses), nearest, by_hashes])
        names, sizes = np.unique(test.senses, return_counts=True)
        for name in names[sizes >= _ENOUGH]:
            sentences = [test.sentences[row] for row in np.flatnonzero(test.senses == name)]
            alone.append(len(find_senses(wv, word, sentences)) == 1)
        yield [word, len(test.senses), len(names), float(count), *map(float, scores[-1])]
    yield ["Mean", "", "", "", *np.mean(scores, axis=0).tolist()]
    print(f"\nGiven the uses of one sense alone, it finds one in {sum(alone)} of {len(alone)}.")


def _one_sense(wv: KeyedHashes, corpora: dict[str, TextCorpus]) -> Iterator[list[object]]:
    """How many words of one sense get one, and which do not."""
    lines = Path(__file__).with_name("one_sense.txt").read_text("utf-8").splitlines()
    for name, corpus in corpora.items():
        having: dict[str, list[list[str]]] = {line: [] for line in lines if line[0] != "#"}
        for sentence in corpus:
            for word in having.keys() & sentence:
                having[word].append(sentence)
        counts = {word: len(find_senses(wv, word, own)) for word, own in having.items() if own}
        several = [word for word, count in counts.items() if count > 1]
        yield [name, f"{len(counts) - len(several)} of {len(counts)}", ", ".join(several)]


def main() -> None:
    parser = Workspace.parser(__doc__)
    parser.add_argument("--models", nargs="+", default=["english", "english-distilled"])
    parser.add_argument("--part", choices=["train", "test"], default="test")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    folder = Workspace(arguments).data / "senses"
    corpora = {
        "Wikipedia": TextCorpus(folder.parent / "wikipedia" / "part1.txt.xz"),
        "Twain": TextCorpus(folder.parent / "books" / "twain"),
        "Darwin": TextCorpus(folder.parent / "books" / "darwin"),
    }
    header = ["Uses", "Senses", "Found", "ARI", "k-means on hashes", "F1", "Nearest hash"]
    for name in arguments.models:
        wv = KeyedHashes.load(name)
        print_table(f"`{name}`", header, _rows(wv, folder, arguments.part, arguments.seeds))
        print_table("Words of one sense", ["Get one", "Get more"], _one_sense(wv, corpora))


if __name__ == "__main__":
    main()
