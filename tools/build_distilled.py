"""Rebuild the shipped model `english-distilled` from the large corpus and its teacher.

It needs the extra `distill`. The teacher's vectors are kept in `--work`, so that a second run
encodes only the words that are new.
"""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from flyvec import BioWord, KeyedHashes, TextCorpus
from flyvec.cli.bars import Bars
from flyvec.model.editing import select
from flyvec.model.shipped import FOLDER
from flyvec.numeric.arrays import Array
from flyvec.pretrained.distilling import distill
from flyvec.pretrained.teachers import load_teacher
from tools.harness import Workspace

TEACHER = "sentence-transformers/all-mpnet-base-v2"
WORDS = 84_000  # About the most that stay under 22 MB.
#: Numbers and compounds are endless, so they need this many uses, and words only `min_count`.
_COMMON = 100
_CONTRACTION = re.compile(r"(it|he|she|that|there|here|what|who|where|how|let)'s")


def is_wanted(word: str, count: int) -> bool:
    """Possessives are not: in a sentence, an unknown one counts as its noun."""
    if word.endswith("'s"):
        return bool(_CONTRACTION.fullmatch(word))
    return count >= _COMMON or not re.search(r"[\d_.-]", word)


def counted_model(space: Workspace) -> KeyedHashes:
    corpus = TextCorpus(space.parts("large"), "terms")
    model = BioWord(corpus, min_count=10, epochs=4, phrases=True).wv.model
    rows = np.flatnonzero(list(map(is_wanted, model.words, model.counts)))[:WORDS]
    chosen = select(model, rows)
    return KeyedHashes(replace(chosen, tokenizer=model.tokenizer.within(chosen.words)))


class CachedTeacher:
    """Encodes the words that the file at `path` lacks."""

    def __init__(self, path: Path) -> None:
        self._path, self._encode = path, load_teacher(TEACHER, dtype="bfloat16")
        kept = np.load(path) if path.exists() else {"words": [], "vectors": []}
        self._vectors = dict(zip(kept["words"], kept["vectors"], strict=True))

    def __call__(self, words: list[str]) -> Array:
        if new := [word for word in words if word not in self._vectors]:
            self._vectors.update(zip(new, self._encode(new).astype(np.float16), strict=True))
        return np.array([self._vectors[word] for word in words])

    def save(self) -> None:
        np.savez(self._path, words=list(self._vectors), vectors=list(self._vectors.values()))


if __name__ == "__main__":
    parser = Workspace.parser(__doc__)
    parser.add_argument("--output", type=Path, default=FOLDER / "english-distilled.flyvec")
    arguments = parser.parse_args()
    space = Workspace(arguments)
    teacher = CachedTeacher(space.folder / "teacher.npz")
    with Bars() as bars:
        made = distill(teacher, counted_model(space), progress=bars.on_progress).model
    teacher.save()
    wv = KeyedHashes(replace(made, settings={"teacher": TEACHER, **made.settings}))
    wv.save(arguments.output)
    print(f"{len(wv):,} words, {arguments.output.stat().st_size:,} bytes, {wv.fingerprint}")
