"""The first minute after an installation, beside gensim. Each cold run starts with no cache."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import flyvec
from tools.harness import FLYVEC, Workspace, print_table

_TRAIN = """
from {0}.models import Word2Vec
from {0}.models.word2vec import LineSentence
wv = Word2Vec(LineSentence("text")).wv
wv.save("{0}.model")
print([wv.most_similar(word) for word in wv.index_to_key[:2]])
"""
# Queries come at intervals, as to a server, so that they span the loading of the kernels.
_ASK = """
import itertools, sys, time
from {0}.models import KeyedVectors
wv = KeyedVectors.load(sys.argv[1])
words, slowest = wv.index_to_key, 0
queries = [
    lambda some: wv.most_similar(some[0]),
    lambda some: wv.most_similar(some[:2], some[2:3]),
    lambda some: wv.most_similar_cosmul(some[:2], some[2:3]),
    lambda some: wv.n_similarity(some[:2], some[2:]),
]
if hasattr(wv, "hash_words"):
    queries += [wv.hash_words, wv.hash_sentence, wv.most_similar_batch]
    queries += [lambda some: wv.hash_words_batch([some, some])]
    queries += [lambda some: wv.hash_sentence(some, spelling=0.7)]
for number, query in zip(range(1000), itertools.cycle(queries)):
    start = time.perf_counter()
    query(words[number : number + 8])
    slowest = max(slowest, time.perf_counter() - start)
    time.sleep(float(sys.argv[2]))
print(slowest)
"""
_PAUSE = 0.015


class _Installation:
    """A copy of the package, as pip leaves it, for a user with an empty home."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._package = folder, folder / "site" / "flyvec"
        caches = ("NUMBA_CACHE_DIR", "FLYVEC_CACHE", "XDG_CACHE_HOME")
        self._environment = {name: text for name, text in os.environ.items() if name not in caches}
        self._environment.update(HOME=str(folder), TMPDIR=str(folder))
        self._environment["PYTHONPATH"] = str(self._package.parent)
        ignored = shutil.ignore_patterns("__pycache__")
        shutil.copytree(Path(flyvec.__file__).parent, self._package, ignore=ignored)
        self.run(sys.executable, "-m", "compileall", "-q", self._package)

    def kernels(self) -> set[Path]:
        return set(self._package.rglob("*.nb[ic]"))

    def run(self, *command: object, cold: bool = False) -> tuple[float, str]:
        """A process's wall time and output."""
        for file in self.kernels() if cold else ():
            file.unlink()
        start, options = time.perf_counter(), {"cwd": self._folder, "env": self._environment}
        done = subprocess.run(list(map(str, command)), capture_output=True, check=True, **options)
        return time.perf_counter() - start, done.stdout.decode()


def _rows(folder: Path, quick: bool) -> Iterator[list[object]]:
    from gensim.models import KeyedVectors

    site, python = _Installation(folder), [sys.executable, "-c"]
    english, theirs = flyvec.load_pretrained(), KeyedVectors(100)
    theirs.add_vectors(english.index_to_key, english.get_dense(english.index_to_key))
    theirs.save(str(folder / "english.gensim"))
    pause = 0 if quick else _PAUSE
    tasks = {
        "Train on 1 MB, save, and ask two questions": [*python, _TRAIN.format("flyvec")],
        "Slowest of the first 1,000 queries": [
            *python,
            _ASK.format("flyvec"),
            "english",
            pause,
        ],
        "`flyvec demo`": [*FLYVEC, "demo"],
    }

    def figures(cold: bool) -> list[float]:
        train, ask, demo = (site.run(*command, cold=cold) for command in tasks.values())
        return [train[0], float(ask[1]), demo[0]]

    cold = figures(cold=not quick)
    compiling, compiled = site.run(*FLYVEC, "compile", cold=not quick)[0], site.kernels()
    warm = figures(cold=False)
    assert site.kernels() == compiled, "a kernel was compiled after `flyvec compile`"
    peer = [site.run(*python, _TRAIN.format("gensim"))[0]]
    peer.append(float(site.run(*python, _ASK.format("gensim"), "english.gensim", 0)[1]))
    for task, *seconds in zip(tasks, cold, warm, [*peer, None], strict=True):
        yield [task, *("" if value is None else f"{value:.2f}" for value in seconds)]
    yield ["`flyvec compile`", f"{compiling:.0f}", "", ""]


def main() -> None:
    space = Workspace(Workspace.parser(__doc__).parse_args())
    with tempfile.TemporaryDirectory() as name, open(space.tokens("1m"), "rb") as tokens:
        size = Path(name, "text").write_bytes(b"".join(tokens.readlines(10**6)))
        header = ["Empty cache", "After `flyvec compile`", "gensim"]
        # Made-up data only shows that this runs, so it need not compile everything four times.
        print_table("Seconds", header, _rows(Path(name), quick=size < 10**6))


if __name__ == "__main__":
    main()
