"""How often each distinct token occurred, and the vocabulary chosen from that."""

import hashlib
import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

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


def joined(first: Words, second: Words) -> Words:
    """The words of `first`, and then those of `second`, which has none of them."""
    second = second._replace(ends=second.ends[1:] + first.ends[-1])
    return Words(*map(np.append, list[Any](first), list[Any](second)))


def digests_of(spellings: Bytes) -> NDArray[np.uint64]:
    """A one-way hash of each of the packed `spellings`."""
    tokens = spellings.tobytes().split(b"\xff")[:-1]
    digests = b"".join([hashlib.blake2b(token, digest_size=8).digest() for token in tokens])
    return np.frombuffer(digests, dtype="<u8")


class RareTokens(NamedTuple):
    """The tokens outside a vocabulary. They may be secrets, so spelling and order are not kept."""

    #: Their `digests_of`, sorted.
    digests: NDArray[np.uint64] = np.empty(0, dtype=np.uint64)
    counts: Ints = np.empty(0, dtype=np.int64)

    def find(self, spellings: Bytes) -> Ints:
        """The place of each of the packed `spellings`, or -1."""
        if not len(self.digests):
            return np.full(np.count_nonzero(spellings == 0xFF), -1)
        return self.places(digests_of(spellings))

    def places(self, digests: Array) -> Ints:
        """The place of each of `digests`, or -1."""
        places = np.searchsorted(self.digests, digests)
        return np.where(np.append(self.digests, np.uint64(0))[places] == digests, places, -1)

    def replaced(self, gone: Array, spellings: Bytes, counts: Ints, cap: int) -> "RareTokens":
        """Without those at `gone`, with more tokens, and cut to the `cap` most frequent."""
        digests = np.concatenate([np.delete(self.digests, gone), digests_of(spellings)])
        digests, first = np.unique(digests, return_index=True)
        counts = np.concatenate([np.delete(self.counts, gone), counts])[first]
        if len(digests) > cap:
            logger.warning("forgot the rarest tokens, to stay under the cap of %d", cap)
        kept = highest(counts, cap)
        return RareTokens(digests[kept], counts[kept])


@dataclass(frozen=True)
class Vocabulary:
    """Every token seen so far: the `words`, and the `rare` ones that may join them later."""

    words: Words
    #: A function, since hashing many tokens takes time, and only further training needs it.
    rare: Callable[[], RareTokens] = RareTokens

    @classmethod
    def empty(cls) -> "Vocabulary":
        return cls(Words.with_room(0, 0))

    def grown(
        self,
        more: Words,
        min_count: int,
        most: int | None,
        cap: int,
        keep: Callable[[str, int], bool | None] | None = None,
    ) -> "Vocabulary":
        """Add the counts of `more`. Known words keep their rows, and new ones follow, up to `most`.

        `keep(word, count)` overrules `min_count` for a word, unless it returns None.
        """
        rows, counts, rare = (
            TokenCounts(self.words).find(more),
            self.words.counts.copy(),
            self.rare(),
        )
        counts[rows[rows >= 0]] += more.counts[rows >= 0]
        new = select(more, np.flatnonzero(rows < 0))
        places = rare.find(new.spellings)
        new.counts[places >= 0] += rare.counts[places[places >= 0]]
        wanted = new.counts >= min_count
        if keep is not None:
            verdicts = map(keep, unpack_strings(new.spellings), new.counts.tolist())
            for row, verdict in enumerate(verdicts):
                wanted[row] = wanted[row] if verdict is None else verdict
        joining = by_frequency(new, np.flatnonzero(wanted))
        if most is not None and (cut := len(joining[max(most - len(counts), 0) :])):
            logger.info("max_final_vocab=%d drops %d more words", most, cut)
            joining = joining[:-cut]
        if not len(counts) + len(joining):
            raise CorpusError(
                f"no word occurs min_count={min_count} times (the most frequent occurs "
                f"{new.counts.max()}); lower min_count (--min-count), or give more text"
            )
        if len(dropped := new.counts[~wanted]):
            total = counts.sum() + new.counts.sum()
            logger.info(
                "min_count=%d drops %d of %d distinct words (%.1f%% of the tokens)",
                *(min_count, len(dropped), len(counts) + len(wanted), 100 * dropped.sum() / total),
            )
        rest = select(new, np.delete(np.arange(len(wanted)), joining))
        later = partial(rare.replaced, places[places >= 0], rest.spellings, rest.counts, cap)
        words = joined(self.words._replace(counts=counts), select(new, joining))
        return Vocabulary(words, cache(later))
