"""Training on, and starting from a base: the bits that stay, the scores, and the time.

The peer of an update is training from nothing on all the text, in the same run.
"""

import copy
import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from flyvec import BioWord, KeyedHashes, LineSentence, TextCorpus, load_pretrained
from flyvec.embedding.editing import select
from flyvec.numeric.bits import overlaps
from flyvec.queries.scoring import HashJudge
from tools.harness import Workspace, best_times, print_table
from tools.peers import word_pair_scores

_PARAGRAPHS, _FREQUENT, _UPDATES, _HIDDEN = 60_000, 10_000, 20, 500


def bits_kept(before: KeyedHashes, after: KeyedHashes) -> float:
    """The mean overlap of the most frequent words' hashes with their later ones."""
    rows = [after.key_to_index[word] for word in before.index_to_key[:_FREQUENT]]
    return float(overlaps(before.packed[: len(rows)], after.packed[rows]).mean())


def hidden_word_ranks(base: KeyedHashes, corpus: TextCorpus, seed: int) -> list[int]:
    """Hide words from `base` and learn them from `corpus`. How near is each to its true hash?"""
    counted = BioWord()
    counted.build_vocab(corpus)
    shared = [base.key_to_index[word] for word in counted.wv if word in base.key_to_index]
    hidden = np.random.default_rng(seed).permutation(shared)[: min(_HIDDEN, len(shared) // 4 + 1)]
    rest = select(base.model, np.setdiff1d(np.arange(len(base)), hidden))
    learned = BioWord(corpus, base=KeyedHashes(rest), freeze=True, seed=seed).wv
    ranks = []
    for row in hidden:
        scores = overlaps(base.packed, learned.packed[learned.key_to_index[base.index_to_key[row]]])
        ranks.append(((scores > scores[row]).sum() + (scores >= scores[row]).sum() + 1) / 2)
    return ranks


class Updates:
    def __init__(self, space: Workspace, seeds: int) -> None:
        self.space, self.seeds = space, range(1, seeds + 1)
        self.text = list(itertools.islice(LineSentence(space.tokens("small")), 2 * _PARAGRAPHS))
        self.half = len(self.text) // 2

    def score(self, models: list[KeyedHashes]) -> float:
        return word_pair_scores(self.space, *map(HashJudge, models))[-1]

    def kept(self, files: Sequence[str] = (), **settings: object) -> Iterator[list[object]]:
        models = list(map(BioWord.load, files)) or [
            BioWord(self.text[: self.half], seed=seed, **settings) for seed in self.seeds
        ]
        sizes = {"One line": 1, "A tenth more": self.half // 10, "As much again": self.half}
        for name, size in sizes.items():
            later = copy.deepcopy(models)
            for model in later:
                model.train(self.text[self.half :][:size])
            kept = np.mean([bits_kept(a.wv, b.wv) for a, b in zip(models, later, strict=True)])
            yield [name, float(kept), self.score([model.wv for model in later])]

    def in_steps(self) -> Iterator[list[object]]:
        yield ["One run", self.score([BioWord(self.text, seed=seed).wv for seed in self.seeds])]
        for name, first in (
            ("half", self.half),
            ("a twenty-first", len(self.text) // (_UPDATES + 1)),
        ):
            cuts = np.linspace(first, len(self.text), _UPDATES + 1).astype(int)
            models = [BioWord(self.text[:first], seed=seed) for seed in self.seeds]
            for model, (start, stop) in itertools.product(models, itertools.pairwise(cuts)):
                model.train(self.text[start:stop])
            yield [f"{name} of it, then {_UPDATES} updates", self.score([m.wv for m in models])]

    def cost(self) -> Iterator[list[object]]:
        model, stop = BioWord(self.text[: self.half]), self.half + self.half // 100
        copies = [copy.deepcopy(model) for _ in range(4)]
        update, anew = best_times(
            lambda: copies.pop().train(self.text[self.half : stop]),
            lambda: BioWord(self.text[:stop]),
            repeats=3,
        )
        yield ["1% more text", f"{update:.2f}", f"{anew:.2f}", f"{update / anew:.2f}"]

    def from_a_base(self) -> Iterator[list[object]]:
        english = load_pretrained("english")
        corpus = TextCorpus(self.space.data / "retrieval/scifact/corpus.jsonl.xz", field="text")
        ranks = [np.median(hidden_word_ranks(english, corpus, seed)) for seed in self.seeds]
        yield ["Median rank of a hidden word's true hash", float(np.mean(ranks))]
        yield ["Mean Spearman of `english`", self.score([english])]
        more = [BioWord(self.space.raw_text("1m"), base=english, seed=s).wv for s in self.seeds]
        same_words = [select(wv.model, np.array(list(map(wv.get_index, english)))) for wv in more]
        yield ["with a million tokens on top", self.score(list(map(KeyedHashes, same_words)))]


def main() -> None:
    parser = Workspace.parser(__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parts = ["kept", "paper", "steps", "cost", "base"]
    parser.add_argument("--only", nargs="*", choices=parts, default=parts)
    about = f"for `kept`: trainable models of the first {_PARAGRAPHS:,} paragraphs, of any version"
    parser.add_argument("--files", nargs="*", default=[], help=about)
    arguments = parser.parse_args()
    updates, kept = Updates(Workspace(arguments), arguments.seeds), ["Bits kept", "Mean Spearman"]
    tables = [
        ("New text", kept, updates.kept(arguments.files)),
        ("New text, published rule", kept, updates.kept(rule="paper", max_final_vocab=20_000)),
        ("All the text", ["Mean Spearman"], updates.in_steps()),
        ("Update", ["Seconds", "From nothing", "Ratio"], updates.cost()),
        ("From a base", ["Figure"], updates.from_a_base()),
    ]
    for part, table in zip(parts, tables, strict=True):
        if part in arguments.only:
            print_table(*table)


if __name__ == "__main__":
    main()
