"""How often each distinct token occurred, and the vocabulary chosen from that."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from flyvec.corpus.blocks import Separated
from flyvec.corpus.interning import Words, add_words, empty_slots, find_words
from flyvec.corpus.numbering import intern
from flyvec.errors import CorpusError
from flyvec.numeric.arrays import Array, Bytes, Ids, Ints, highest, offsets_of
from flyvec.runtime.jit import kernel
from flyvec.storage.container import pack_strings, unpack_strings

logger = logging.getLogger(__name__)

#: The default cap on distinct tokens. Each costs about 60 bytes.
MOST_DISTINCT = 4_000_000
_MOST_BYTES_EACH = 64


class TokenCounts:
    """A growing table of words and counts. Past `cap` words, the rarest are forgotten."""

    _size: int

    def __init__(self, words: Words | None = None, cap: int | None = None) -> None:
        self._cap = cap
        self._rebuild(Words.with_room(0, 0) if words is None else words)

    def __len__(self) -> int:
        return self._size

    @property
    def words(self) -> Words:
        return self._table.first(self._size)

    def add(self, more: Words) -> None:
        size, letters = self._size + len(more.keys), self._letters() + len(more.spellings)
        if size > len(self._table.keys) or letters > len(self._table.spellings):
            spare = size // 2 + len(more.keys), letters // 2 + len(more.spellings)
            self._rebuild(self.words, *spare)
        self._size = add_words(self._slots, self._table, self._size, more)
        if self._cap is not None and self._load() > self._cap:
            self._prune(self._cap)

    def find(self, wanted: Words) -> Ids:
        """The place of each of `wanted`, or -1."""
        found = np.empty(len(wanted.keys), dtype=np.int32)
        find_words(self._slots, self._table, wanted, found)
        return found

    def rows_of(self, strings: list[str]) -> Ids:
        """The place of each of `strings`, or -1."""
        rows = np.full(len(strings), -1, dtype=np.int32)
        ids, words = _intern_strings(strings)
        rows[[bool(string) for string in strings]] = self.find(words)[ids]
        return rows

    def _letters(self) -> int:
        return int(self._table.ends[self._size])

    def _load(self) -> int:
        """What counts against the cap: the number of words, or more if they are very long."""
        return max(self._size, self._letters() // _MOST_BYTES_EACH - (1 << 16))

    def _rebuild(self, words: Words, spare_words: int = 0, spare_letters: int = 0) -> None:
        room = len(words.keys) + spare_words
        self._table = Words.with_room(room, len(words.spellings) + spare_letters)
        self._slots = empty_slots(room)
        self._size = add_words(self._slots, self._table, 0, words)

    def _prune(self, cap: int) -> None:
        before = self._size
        while self._load() > cap * 3 // 4:
            counts = self.words.counts
            kept = np.flatnonzero(highest(counts, min(self._size, cap) * 3 // 4))
            most_seen = int(np.delete(counts, kept).max())
            self._rebuild(select(self.words, kept))
        logger.warning(
            "pruned %d rare tokens (seen at most %d times) to stay under the cap of %d distinct "
            "tokens; raise max_vocab_size to keep more",
            *(before - self._size, most_seen, cap),
        )


def select(words: Words, rows: Array) -> Words:
    """The words at `rows`, in that order."""
    starts = words.ends[rows]
    ends = offsets_of(words.ends[rows + 1] - starts)
    spellings = np.empty(ends[-1], dtype=np.uint8)
    _copy_runs(words.spellings, starts, ends, spellings)
    return Words(spellings, ends, words.keys[rows], words.counts[rows])


@kernel
def _copy_runs(source: Bytes, starts: Ints, ends: Ints, target: Bytes) -> None:
    """Fill `target[ends[run] : ends[run + 1]]` from `source[starts[run] :]`, for each run."""
    for run in range(len(starts)):
        for at in range(ends[run], ends[run + 1]):
            target[at] = source[starts[run] + at - ends[run]]


def words_of(strings: list[str], counts: Ints) -> Words:
    """The distinct ones of `strings`, each with the sum of its `counts`, if that is above 0."""
    _, words = _merged(strings, counts)
    return select(words, np.flatnonzero(words.counts))


def respell(ids: Ids, words: Words, spellings: Mapping[str, str]) -> tuple[Ids, Words]:
    """A block in which each word that is a key of `spellings` has become its value."""
    old = unpack_strings(words.spellings)
    if spellings.keys().isdisjoint(old):
        return ids, words
    new_ids, new = _merged([spellings.get(word, word) for word in old], words.counts)
    return np.where(ids < 0, ids, new_ids[ids]), new


def _merged(strings: list[str], counts: Ints) -> tuple[Ids, Words]:
    """An id for each of `strings`, and the distinct ones with the sums of their `counts`."""
    ids, words = _intern_strings(strings)
    return ids, words._replace(counts=np.bincount(ids, counts).astype(np.int64))


def _intern_strings(strings: list[str]) -> tuple[Ids, Words]:
    return intern(Separated(pack_strings(strings).tobytes(), 0xFF, 0xFE))


def words_from(spellings: Bytes, counts: Ints) -> Words:
    """Rebuild `Words` from the two arrays that a file stores."""
    _, words = intern(Separated(spellings.tobytes(), 0xFF, 0xFE))
    if len(words.keys) != len(counts):
        raise ValueError("the words and their counts differ in number")
    return words._replace(counts=np.array(counts))


def by_frequency(words: Words, rows: Array) -> Array:
    """`rows` in the order of a vocabulary: by falling count, then by their bytes."""
    data = words.spellings.tobytes()
    starts, stops = words.ends[rows].tolist(), (words.ends[rows + 1] - 1).tolist()
    spellings = [data[start:stop] for start, stop in zip(starts, stops, strict=True)]
    rows = rows[sorted(range(len(rows)), key=spellings.__getitem__)]
    return rows[np.argsort(-words.counts[rows], kind="stable")]


@dataclass(frozen=True)
class Vocabulary:
    """Every token seen so far: the vocabulary's `words`, and `others` that may join it later."""

    words: Words
    others: Words

    @classmethod
    def empty(cls) -> "Vocabulary":
        return cls(Words.with_room(0, 0), Words.with_room(0, 0))

    def grown(
        self,
        more: Words,
        min_count: int,
        most: int | None,
        cap: int,
        keep: Callable[[str, int], bool | None] | None = None,
    ) -> "Vocabulary":
        """Add the counts of `more`. Known words stay, and new ones join up to a size of `most`.

        `keep(word, count)` overrules `min_count` for a word, unless it returns None.
        """
        known = len(self.words.keys)
        words = more
        if known:
            counted = TokenCounts(self.words)
            counted.add(self.others)
            counted.add(more)
            words = counted.words
        wanted = words.counts[known:] >= min_count
        if keep is not None:
            candidates = unpack_strings(words.spellings[words.ends[known] :])
            for row, verdict in enumerate(map(keep, candidates, words.counts[known:].tolist())):
                wanted[row] = wanted[row] if verdict is None else verdict
        joining = by_frequency(words, known + np.flatnonzero(wanted))
        rows = joining if most is None else joining[: max(most - known, 0)]
        if known:
            rows = by_frequency(words, np.concatenate([np.arange(known), rows]))
        if not len(rows):
            raise CorpusError(
                f"no word occurs min_count={min_count} times (the most frequent occurs "
                f"{words.counts.max()}); lower min_count (--min-count), or give more text"
            )
        dropped, total = words.counts[known:][~wanted], words.counts.sum()
        if len(dropped):
            logger.info(
                "min_count=%d drops %d of %d distinct words (%.1f%% of the tokens)",
                *(min_count, len(dropped), len(words.keys), 100 * dropped.sum() / total),
            )
        if cut := known + len(joining) - len(rows):
            logger.info("max_final_vocab=%d drops %d more words", most, cut)
        others = select(words, np.delete(np.arange(len(words.keys)), rows))
        if len(others.keys) > cap:
            capped = TokenCounts(cap=cap)
            capped.add(others)
            others = capped.words
        return Vocabulary(select(words, rows), others)
