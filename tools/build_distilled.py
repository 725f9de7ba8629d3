"""Rebuild the shipped model `english-distilled` from the large corpus and its teacher.

It needs the extra `distill`. The teacher's vectors are kept in `--work`, so that a second run
encodes only the words that are new.
"""

import re
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from flyvec import BioWord, KeyedHashes, TextCorpus
from flyvec.cli.bars import Bars
from flyvec.model.data import Model
from flyvec.model.editing import select
from flyvec.model.shipped import FOLDER
from flyvec.numeric.arrays import Array
from flyvec.pretrained.distilling import Encoder, distill
from flyvec.pretrained.teachers import load_teacher
from tools.harness import Workspace

TEACHER = "sentence-transformers/all-mpnet-base-v2"
WORDS = 81_000  # About the most that stay under 22 MB.
#: Numbers, compounds and phrases are endless, so they need this many uses to get in.
_COMMON = 80
_CONTRACTION = re.compile(r"(it|he|she|that|there|here|what|who|where|how|let)'s")
#: Pieces of speech and of markup, which would only hide their words: "i_don't", "formula_27".
_NO_PHRASE = re.compile(r"n't|^(i|you|her|his|my)_|^._|_\d+$|^formula_")


def is_wanted(word: str, count: int) -> bool:
    if "_" in word:
        return count >= _COMMON and not _NO_PHRASE.search(word)
    if word.endswith("'s"):  # In a sentence, an unknown possessive counts as its noun.
        return bool(_CONTRACTION.fullmatch(word))
    return count >= _COMMON or not re.search(r"[\d.-]", word)


def trained(space: Workspace) -> Model:
    corpus = TextCorpus(space.raw_text("large"), "terms")
    return BioWord(corpus, min_count=10, epochs=4, phrases=True, phrase_threshold=0.4).wv.model


def trimmed(model: Model) -> KeyedHashes:
    chosen = select(model, np.flatnonzero(list(map(is_wanted, model.words, model.counts)))[:WORDS])
    return KeyedHashes(replace(chosen, tokenizer=model.tokenizer.within(chosen.words)))


class CachedTeacher:
    """Encodes the words that the file at `path` lacks."""

    def __init__(self, path: Path) -> None:
        self._path = path
        kept = np.load(path) if path.exists() else {"words": [], "vectors": []}
        self._vectors = dict(zip(kept["words"], kept["vectors"], strict=True))

    @cached_property
    def _encode(self) -> Encoder:
        return load_teacher(TEACHER, dtype="bfloat16")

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
        made = distill(teacher, trimmed(trained(space)), progress=bars.on_progress).model
    teacher.save()
    wv = KeyedHashes(replace(made, settings={"teacher": TEACHER, **made.settings}))
    wv.save(arguments.output)
    print(f"{len(wv):,} words, {arguments.output.stat().st_size:,} bytes, {wv.fingerprint}")
