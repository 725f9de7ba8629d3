"""Changes of meaning in books dealt at random: false alarms, power, and time beside gensim."""

import argparse
import itertools
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from flyvec import BioWord, TextCorpus, changed_words, compare_corpora
from tools.harness import THREADS, Workspace, print_table

_SWAPPED, _FIRST_RANK, _LAST_RANK = 20, 400, 1500


def _dealt(files: list[Path], share: float, draw: int) -> tuple[list[Path], list[Path]]:
    shuffled = [files[number] for number in np.random.default_rng(draw).permutation(len(files))]
    return shuffled[: int(share * len(files))], shuffled[int(share * len(files)) :]


def _by_corpora(a: list[Path], b: list[Path]) -> set[str]:
    return {c.word for c in compare_corpora(TextCorpus(a), TextCorpus(b)) if c.q < 0.05}


def _by_models(a: list[Path], b: list[Path]) -> set[str]:
    models = [BioWord(TextCorpus(files)).wv for files in (a, b)]
    return set(dict(changed_words(models[0], models[1], topn=len(models[0]))))


_TESTS = {"compare_corpora": _by_corpora, "changed_words": _by_models}


def _with_swaps(test: str, a: list[Path], b: list[Path]) -> tuple[int, int]:
    """Swap words in pairs in `b`, and count the reported words that were swapped, and the rest."""
    counts = Counter(word for sentence in TextCorpus(a + b) for word in sentence)
    ranked = [word for word, _ in counts.most_common(_LAST_RANK + 1)]
    ranks = np.linspace(_FIRST_RANK / _LAST_RANK, 1, _SWAPPED) * (len(ranked) - 1)
    words = [ranked[round(rank)] for rank in ranks]
    swaps = {word: words[place ^ 1] for place, word in enumerate(words)}
    with tempfile.TemporaryDirectory() as folder:
        copies = [Path(folder, file.stem) for file in b]
        for file, copy in zip(b, copies, strict=True):
            lines = (" ".join(swaps.get(word, word) for word in s) for s in TextCorpus([file]))
            copy.write_text("\n\n".join(lines), encoding="utf-8")
        found = _TESTS[test](a, copies)
    return len(found & swaps.keys()), len(found - swaps.keys())


def _rows(space: Workspace, arguments: argparse.Namespace) -> Iterator[list[object]]:
    for author in arguments.authors:
        files = sorted((space.data / "books" / author).iterdir())
        for share, test in itertools.product(arguments.shares, arguments.tests):
            draws = [_dealt(files, share, draw) for draw in range(arguments.draws)]
            alarms = sum(bool(_TESTS[test](*sides)) for sides in draws)
            found = np.mean([_with_swaps(test, *sides) for sides in draws[: arguments.swaps]], 0)
            sizes = " and ".join(str(len(side)) for side in draws[0])
            yield [f"`{test}`, {author}", sizes, f"{alarms} of {len(draws)}", *found.tolist()]


def _times(files: list[Path]) -> Iterator[list[object]]:
    """gensim is given token lists, so its time leaves out reading and tokenizing."""
    from gensim.models import Word2Vec

    sides = [TextCorpus(side) for side in _dealt(files, 0.5, 0)]
    lists = list(map(list, sides))
    for name, call in {
        "`compare_corpora`": lambda: compare_corpora(*sides),
        "gensim's skip-gram on each": lambda: [Word2Vec(s, sg=1, workers=THREADS) for s in lists],
    }.items():
        wall, cpu = time.perf_counter(), time.process_time()
        call()
        yield [name, time.perf_counter() - wall, time.process_time() - cpu]


def main() -> None:
    parser = Workspace.parser(__doc__)
    parser.add_argument("--authors", nargs="*", default=["twain", "darwin"])
    parser.add_argument("--shares", nargs="+", type=float, default=[0.5, 0.25])
    parser.add_argument("--tests", nargs="+", choices=_TESTS, default=list(_TESTS))
    parser.add_argument("--untimed", action="store_true", help="leave out the times")
    parser.add_argument("--draws", type=int, default=10)
    parser.add_argument("--swaps", type=int, default=3, help="how many of the draws get swaps")
    arguments = parser.parse_args()
    space = Workspace(arguments)
    header = ["Books", "Draws with a word", f"Of {_SWAPPED} swapped words", "Others with them"]
    print_table("Reported by", header, _rows(space, arguments))
    twain = sorted((space.data / "books" / "twain").iterdir())
    if not arguments.untimed:
        print_table("Halves of Twain", ["Seconds", "CPU seconds"], _times(twain))


if __name__ == "__main__":
    main()
