"""Rebuild the shipped model `english-distilled` from the large corpus and its teacher.

It needs the extra `distill`. The counted model and the teacher's vectors are kept in `--work`.
Delete `counted.flyvec` there to train again; the teacher then encodes only the words that are new.
"""

import re
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from flyvec import BioWord, KeyedHashes, TextCorpus
from flyvec.embedding.file import FOLDER
from flyvec.numeric.arrays import Array
from flyvec.pretrained.distilling import Encoder, distill
from flyvec.pretrained.teachers import load_teacher
from flyvec.runtime.progress import Bars
from tools.harness import Workspace

TEACHER = "sentence-transformers/all-mpnet-base-v2"
WORDS = 81_000  # About the most that stay under 22 MB.
#: Numbers, compounds and phrases are endless, so they need this many uses to get in.
_COMMON = 80
_CONTRACTION = re.compile(r"(it|he|she|that|there|here|what|who|where|how|let)'s")
#: Pieces of speech and of markup, which would only hide their words: "i_don't", "formula_27".
_NO_PHRASE = re.compile(r"n't|^(i|you|her|his|my)_|^._|_\d+$|^formula_")
#: Phrases that the search misses: their words are too common, or they are rare in an encyclopaedia.
_EVERYDAY = """
    high_school middle_school primary_school secondary_school elementary_school public_school
    great_britain great_depression second_world_war first_world_war new_year new_mexico new_england
    new_delhi social_media social_network social_security social_science public_health
    public_transport public_relations public_opinion real_time real_world real_life
    machine_learning deep_learning neural_network data_mining big_data natural_language open_source
    web_site web_page hard_drive living_room dining_room swimming_pool parking_lot post_office
    police_station gas_station train_station hot_dog french_fries peanut_butter orange_juice
    olive_oil heart_attack blood_pressure mental_health free_speech free_trade small_business
    working_class national_anthem political_party power_plant power_station light_bulb
    washing_machine board_game card_game best_friend happy_birthday thank_you of_course
""".split()  # noqa: SIM905


def is_wanted(word: str, count: int) -> bool:
    if "_" in word:
        return word in _EVERYDAY or (count >= _COMMON and not _NO_PHRASE.search(word))
    if word.endswith("'s"):  # In a sentence, an unknown possessive counts as its noun.
        return bool(_CONTRACTION.fullmatch(word))
    return count >= _COMMON or not re.search(r"[\d.-]", word)


def wanted_words(wv: KeyedHashes) -> list[str]:
    return [word for word in wv if is_wanted(word, wv.get_vecattr(word, "count"))][:WORDS]


def counted_model(space: Workspace) -> KeyedHashes:
    """Trained with the wanted phrases alone, so that no others take uses from their words."""
    corpus = TextCorpus(space.raw_text("large"), "terms")
    search = BioWord(min_count=_COMMON, phrases=True, phrase_threshold=0.4)
    search.build_vocab(corpus)
    phrases = [word for word in wanted_words(search.wv) if "_" in word] + _EVERYDAY
    wv = BioWord(corpus, min_count=10, epochs=4, phrases=phrases).wv
    chosen = wv.vectors_for_all(wanted_words(wv)).model
    return KeyedHashes(replace(chosen, tokenizer=chosen.tokenizer.within(chosen.words)))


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
    counted = space.made("counted.flyvec", lambda path: counted_model(space).save(path))
    teacher = CachedTeacher(space.folder / "teacher.npz")
    with Bars() as bars:
        made = distill(teacher, KeyedHashes.load(counted), seed=2, progress=bars.on_progress).model
    teacher.save()
    wv = KeyedHashes(replace(made, settings={"teacher": TEACHER, **made.settings}))
    wv.save(arguments.output)
    print(f"{len(wv):,} words, {arguments.output.stat().st_size:,} bytes, {wv.fingerprint}")
