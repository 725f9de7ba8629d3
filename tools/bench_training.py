"""`flyvec train` beside gensim's Word2Vec: time, peak memory, size and scores, in one run."""

import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from flyvec import KeyedHashes
from flyvec.queries.scoring import HashJudge
from tools import peers
from tools.harness import CORPORA, FLYVEC, THREADS, Usage, Workspace, measure, print_table

_VOCABULARIES = 50_000, 500_000
#: Generated text: its words, in so many topics, and the tokens of a sentence and of a block.
_WORDS, _TOPICS, _SENTENCE, _BLOCK = 1_000_000, 1000, 20, 1_000_000


def _train(sources: Sequence[Path], output: Path, min_count: int, workers: int = THREADS) -> Usage:
    options = ["-o", output, "-q", "--min-count", min_count, "--workers", workers]
    return measure([*FLYVEC, "train", *sources, *options])


def _rows(space: Workspace, corpus: str, names: list[str], repeats: int) -> Iterator[list[object]]:
    text, model, min_count = space.raw_text(corpus), space.folder / "model", CORPORA[corpus][2]
    _train([space.raw_text("1m")], model, min_count)  # Compiles the kernels, if none are cached.
    runs = {f"flyvec, {THREADS} threads": ([text], THREADS), "flyvec, 1 thread": ([text], 1)}
    if corpus in ("small", "large"):
        runs[f"flyvec, {THREADS} threads, from .xz"] = (space.parts(corpus), THREADS)
        runs[f"flyvec, {THREADS} threads, from .gz"] = (space.gzipped(corpus), THREADS)
    turns = [[_train(s, model, min_count, n) for s, n in runs.values()] for _ in range(repeats)]
    medians = [sorted(usages)[repeats // 2] for usages in zip(*turns, strict=True)]

    def row(name: str, usage: Usage, file: Path, scores: list[float]) -> list[object]:
        times = f"{usage.seconds:.2f}", f"{usage.seconds / medians[0].seconds:.2f}"
        return [name, *times, round(usage.megabytes), file.stat().st_size / 1e6, scores[-1]]

    scores = peers.word_pair_scores(space, HashJudge(KeyedHashes.load(model)))
    for name, usage in zip(runs, medians, strict=True):
        yield row(name, usage, model, scores)
    # What the machine's cores give at best: the same work twice, with nothing shared.
    with ThreadPoolExecutor(THREADS) as threads:
        apart = threads.map(lambda _: _train([text], model, min_count, 1), range(THREADS))
        yield row(f"flyvec, 1 thread, {THREADS} runs at once", max(apart), model, scores)
    for peer in names:
        usage = peers.train(space, peer, corpus, draft := space.folder / "draft.bin")
        file = draft.replace(space.folder / f"{peer}-{corpus}.bin")
        scores = peers.word_pair_scores(space, peers.DenseJudge.of_file(file))
        yield row(peers.TITLES[peer], usage, file, scores)


def _growth(space: Workspace, corpus: str) -> Iterator[list[object]]:
    for times in (1, 10):  # `min_count` grows with the text, so the vocabulary stays.
        usage = _train([space.raw_text(corpus)] * times, space.folder / "model", 5 * times)
        words = len(KeyedHashes.load(space.folder / "model"))
        yield [f"{times} x", f"{words:,}", usage.seconds, round(usage.megabytes)]


def _generate(tokens: int) -> None:
    """Print text by Zipf's law, in which half of a sentence's words are of its topic."""
    rng = np.random.default_rng(0)
    letters = np.arange(_WORDS)[:, None] * 7919 // 26 ** np.arange(7) % 26 + ord("a")
    spelled = np.pad(letters, ((0, 0), (0, 1)), constant_values=ord(" ")).astype(np.uint8)
    for left in range(tokens, 0, -_BLOCK):
        draws = rng.random((min(left, _BLOCK) // _SENTENCE, _SENTENCE), dtype=np.float32)
        rows = (np.float32(_WORDS) ** draws).astype(np.int32) - 1
        topical = rows[:, ::2]
        topical += rng.integers(_TOPICS, size=(len(rows), 1)) - topical % _TOPICS
        text = spelled.view(np.uint64)[rows, 0].view(np.uint8)
        text[:, -1] = ord("\n")
        sys.stdout.buffer.write(text.data)


def _scale(space: Workspace, tokens: int) -> Iterator[list[object]]:
    """Generated text through a pipe. The generator's time counts, and shares the cores."""
    model = space.folder / "model"
    pipe = '"$0" -m tools.bench_training --generate $1 | "$0" -m flyvec train - -q -o "$2" $3'
    for size in tokens // 10, tokens:
        usage = measure(["sh", "-c", pipe, sys.executable, size, model, "--min-count=1"])
        wv = KeyedHashes.load(model)
        words = wv.index_to_key[2 * _TOPICS : 100_000 : 97]
        topics = [
            [sum((ord(c) - 97) * 26**at for at, c in enumerate(w)) // 7919 % _TOPICS for w in pair]
            for pair in ((word, wv.most_similar(word, topn=1)[0][0]) for word in words)
        ]
        right = 100 * np.mean([own == nearest for own, nearest in topics])
        yield [f"{size:,} tokens", f"{len(wv):,}", usage.seconds, round(usage.megabytes), right]


def _vocabulary(space: Workspace, corpus: str) -> Iterator[list[object]]:
    """The peak memory for each further word. gensim's does not depend on its epochs."""
    model, file, peaks = space.folder / "model", space.folder / "draft.bin", []
    for most in _VOCABULARIES:
        options = ["--min-count", 1, "--max-final-vocab", most, "--trainable", "-q", "-o", model]
        ours = measure([*FLYVEC, "train", space.raw_text(corpus), *options])
        theirs = peers.train(
            space, "cbow", corpus, file, min_count=1, max_final_vocab=most, epochs=1
        )
        words = len(KeyedHashes.load(model)), int(file.read_bytes().split(maxsplit=1)[0])
        peaks.append([(n, usage.megabytes) for n, usage in zip(words, (ours, theirs), strict=True)])
        figures = (f"{round(figure):,}" for pair in peaks[-1] for figure in pair)
        yield [f"at most {most:,} words", *figures, model.stat().st_size / 1e6]
    model.unlink()  # `flyvec train` would refuse to replace it by one that cannot train.
    slopes = [1e3 * (b[1] - a[1]) / max(b[0] - a[0], 1) for a, b in zip(*peaks, strict=True)]
    yield ["KB for each further word", "", f"{slopes[0]:.2f}", "", f"{slopes[1]:.2f}", ""]


def main() -> None:
    parser = Workspace.parser(__doc__)
    parser.add_argument("--corpus", choices=CORPORA, default="small")
    parser.add_argument("--peers", nargs="*", choices=peers.NAMES, default=["cbow"])
    parser.add_argument("--repeats", type=int, default=5, help="our runs; the median counts")
    parser.add_argument("--growth", action="store_true", help="also train on ten times the text")
    parser.add_argument("--vocabulary", action="store_true", help="memory by vocabulary, instead")
    parser.add_argument("--scale", type=int, help="so many generated tokens, and a tenth, instead")
    parser.add_argument("--generate", type=int, help="only print so many generated tokens")
    arguments = parser.parse_args()
    if arguments.generate:
        _generate(arguments.generate)
        return
    space, title = Workspace(arguments), f"{arguments.corpus} corpus"
    if arguments.scale:
        header = ["Words", "Seconds", "Peak MB", "Nearest word of its topic, %"]
        print_table("Generated", header, _scale(space, arguments.scale))
        return
    if arguments.vocabulary:
        header = ["Our words", "Our peak MB", "gensim's words", "Its peak MB", "Trainable file MB"]
        print_table(title, header, _vocabulary(space, arguments.corpus))
        return
    header = ["Seconds", "Time / ours", "Peak MB", "File MB", "Mean Spearman"]
    print_table(title, header, _rows(space, arguments.corpus, arguments.peers, arguments.repeats))
    if arguments.growth:
        print_table(title, ["Words", "Seconds", "Peak MB"], _growth(space, arguments.corpus))


if __name__ == "__main__":
    main()
