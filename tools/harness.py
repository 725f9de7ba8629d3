"""What the benchmarks share: the data, measuring a process or a call, and tables."""

import argparse
import functools
import gzip
import itertools
import lzma
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from flyvec import TextCorpus

THREADS = 2
FLYVEC = [sys.executable, "-m", "flyvec"]
#: By corpus: its parts of Wikipedia, how many of their first tokens (None: all), and `min_count`.
#: One without parts is an author's folder of books.
CORPORA = {
    "100k": (1, 100_000, 5),
    "1m": (1, 1_000_000, 5),
    "small": (1, None, 5),
    "large": (4, None, 10),
    "twain": (0, None, 5),
    "darwin": (0, None, 5),
}
WORD_PAIRS = {
    "MEN": "EN-MEN-TR-3k.txt",
    "WS-353": "EN-WS-353-ALL.txt",
    "SimLex": "EN-SIMLEX-999.txt",
    "RW": "EN-RW-STANFORD.txt",
}

# A child's peak memory starts from its parent's, so a small process stands between.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Usage(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def measure(command: Sequence[object]) -> Usage:
    """The wall time and peak memory of a whole process."""
    whole = [sys.executable, "-c", _MEASURE, *map(str, command)]
    printed = subprocess.run(whole, check=True, stdout=subprocess.PIPE, text=True).stdout
    output, _, usage = printed.rstrip().rpartition("\n")
    seconds, peak = map(float, usage.split())
    return Usage(seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e6, output)


def best_times(*calls: Callable[[], object], repeats: int = 5) -> list[float]:
    """Each call's least time, taken in turns after one call to warm up."""
    times: list[list[float]] = [[] for _ in calls]
    for _, (call, own) in itertools.product(range(repeats + 1), zip(calls, times, strict=True)):
        start = time.perf_counter()
        call()
        own.append(time.perf_counter() - start)
    return [min(own[1:]) for own in times]


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n| {title} | {' | '.join(header)} |\n| --- |{' ---: |' * len(header)}", flush=True)
    for row in rows:
        cells = (f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)


class Workspace:
    """The data, and a folder that keeps prepared text and the peers' vectors between runs."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self.data: Path = arguments.data
        self.folder: Path = arguments.work
        if not (self.data / "wikipedia").is_dir():
            sys.exit(f"{self.data} lacks the data; see docs/benchmarks.md, and pass --data")
        self.folder.mkdir(parents=True, exist_ok=True)

    @staticmethod
    def parser(description: str | None) -> argparse.ArgumentParser:
        parser = argparse.ArgumentParser(description=description)
        data = os.environ.get("FLYVEC_DATA", Path(__file__).parents[2] / "shared" / "data")
        parser.add_argument("--data", type=Path, default=data)
        parser.add_argument(
            "--work", type=Path, default=Path(tempfile.gettempdir(), "flyvec-bench")
        )
        return parser

    def parts(self, corpus: str) -> list[Path]:
        if not CORPORA[corpus][0]:
            return sorted((self.data / "books" / corpus).iterdir())
        return [self.data / "wikipedia" / f"part{n + 1}.txt.xz" for n in range(CORPORA[corpus][0])]

    def made(self, name: str, make: Callable[[Path], object]) -> Path:
        """The file `name`, which `make` writes unless an earlier run did."""
        path, draft = self.folder / name, self.folder / f"draft-{name}"
        if not path.exists():
            make(draft)
            draft.replace(path)
        return path

    def raw_text(self, corpus: str) -> Path:
        def unpack(path: Path) -> None:
            with open(path, "wb") as file:
                for part in self.parts(corpus):
                    with lzma.open(part) as packed:
                        shutil.copyfileobj(packed, file)
                    file.write(b"" if CORPORA[corpus][0] else b"\n\n")

        return self.tokens(corpus) if CORPORA[corpus][1] else self.made(f"{corpus}.txt", unpack)

    def corpus(self, corpus: str) -> TextCorpus:
        return TextCorpus(self.raw_text(corpus))

    def gzipped(self, corpus: str) -> list[Path]:
        def repack(part: Path, path: Path) -> None:
            with lzma.open(part) as packed, gzip.open(path, "wb", compresslevel=6) as file:
                shutil.copyfileobj(packed, file)

        parts = self.parts(corpus)
        return [self.made(f"{part.stem}.gz", functools.partial(repack, part)) for part in parts]

    def tokens(self, corpus: str) -> Path:
        """The corpus as our tokenizer splits it, for gensim's `corpus_file`."""

        def tokenise(path: Path) -> None:
            left = CORPORA[corpus][1] or sys.maxsize
            with open(path, "w", encoding="utf-8") as file:
                for sentence in TextCorpus(self.parts(corpus)):
                    file.write(" ".join(sentence[:left]) + "\n")
                    if (left := left - len(sentence)) <= 0:
                        break

        return self.made(f"{corpus}.tokens", tokenise)
