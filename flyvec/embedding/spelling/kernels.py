"""The loops over texts. They are plain Python too, so that a small job needs no compiler.

Text t has the items `items[offsets[t] : offsets[t + 1]]`, whether these are letters or trigrams.
"""

import functools
import importlib
from collections.abc import Callable
from typing import Any

import numpy as np

from flyvec.numeric.arrays import Array, Bytes, Ids, Ints
from flyvec.runtime.warmup import Warmup
from flyvec.search.searcher import INDEX_LOCK

#: A job of more letters than this, and 100 for each text, is worth waiting for the compiler.
_LARGE_JOB = 20_000
_WARMUP = Warmup(free_queries=8)
#: The activity of a unit that is already in the hash.
_CHOSEN = (1 << 31) - 1
_MASK = (1 << 32) - 1
#: From its top, an entry of a `WordTable` holds a key, the word's row, and 5 bits each of the place
#: (from 1) and of the letter that was deleted. The place is 0 if the word is whole.
KEY_MASK, KEY_SHIFT, ROW_MASK, ROW_SHIFT, SLOT_SHIFT = (1 << 36) - 1, 27, (1 << 17) - 1, 10, 17
#: The size of the table by which a word that a text repeats is counted once.
SEEN = 1 << 10
#: The shortest word that is corrected. A shorter one is one slip from too many others.
_SHORTEST = 4
_SPACE, _NINE = ord(" "), ord("9")
#: The share of meaning in the similarity of two texts whose words are all known.
_MEANING = 0.28
#: How much it counts that one text is the longer: 0.5 would give the cosine, and 0 containment.
_EXCESS = 0.375
#: The letters' order is raised to this power, so that it counts only between near copies.
_COPY_POWER = 5
#: In comparing the letters' order, the weight of a trigram that is shared or has no digit.
PLAIN = 40
#: The similarity of two texts that have the same words in a wholly different order.
_REORDERED = 0.95
#: The weight of a page of text. Beyond it, unrelated texts share ever more trigrams by chance.
_LONG = 30_000


class _Loop:
    """A kernel that Python runs until it is compiled. Only a large job waits for that."""

    def __init__(self, function: Callable[..., None]) -> None:
        self.py_func = function
        self._kernel: Any = None

    def __call__(self, items: Array, offsets: Ints, *others: Any) -> None:
        arguments = items, offsets, *others
        if self._kernel is None and len(items) + 100 * offsets.shape[-1] > _LARGE_JOB:
            with INDEX_LOCK:  # A child that was forked meanwhile would find numba's locks taken.
                self.compile(tuple(map(importlib.import_module("numba").typeof, arguments)))
        elif self._kernel is None:
            _WARMUP.use_kernels()  # After a few calls, this compiles it in the background.
        (self._kernel or self.py_func)(*arguments)

    def compile(self, types: tuple[Any, ...]) -> None:
        """Make the machine code for arguments of `types`, or load it from the cache."""
        self._dispatcher.compile(types)
        self._kernel = self._dispatcher

    @functools.cached_property
    def _dispatcher(self) -> Any:
        from flyvec.runtime.jit import kernel

        return kernel(self.py_func)


@_Loop
def sum_words(
    letters: Array, offsets: Ints, tables: tuple[Ints, Ids, Ints, Array], seen: Ints, sums: Ids
) -> None:
    """Add to each text's row of `sums` the `terms` of its distinct words, which `tables` has.

    An unknown word becomes the most frequent one that is one slip away. Failing that, it takes the
    last row of `terms`. Each text begins and ends with a space.
    """
    entries, starts, multipliers, terms = tables
    unknown, longest = len(terms) - 1, len(multipliers) - 1

    def row_of(key: int, place: int, letter: int) -> int:
        """The most frequent word that is one slip from a typed one, or else `unknown`.

        `key` is that of the typed word with `letter` deleted at `place`. A `place` of 0 means that
        nothing was deleted, and -1 asks for the typed word itself.
        """
        at = starts[key >> SLOT_SHIFT]
        while at < len(entries) and entries[at] >> KEY_SHIFT <= key:
            entry, at = int(entries[at]), at + 1
            apart = abs((entry >> 5 & 31) - place)
            is_swap = apart == 1 and entry & 31 == letter & 31
            is_slip = not apart or is_swap or not letter or not entry >> 5 & 31
            if entry >> KEY_SHIFT == key and (is_slip if place >= 0 else not entry >> 5 & 31):
                return entry >> ROW_SHIFT & ROW_MASK
        return unknown

    for text in range(len(sums)):
        key = length = digits = 0
        for at in range(offsets[text] + 1, offsets[text + 1]):
            letter = int(letters[at])
            if letter != _SPACE:
                length, digits = length + 1, digits + (letter <= _NINE)
                key = key + letter * int(multipliers[min(length, longest)]) & KEY_MASK
                continue
            if length and seen[key % SEEN] != key << KEY_SHIFT | text:
                seen[key % SEEN], row = key << KEY_SHIFT | text, row_of(key, -1, 0)
                if row == unknown and not digits and _SHORTEST <= length <= longest:
                    row, after = row_of(key, 0, 0), 0
                    for place in range(length, 0, -1):  # The deletion moves towards the start.
                        letter = int(letters[at - length + place - 1])
                        key = key + (after - letter) * int(multipliers[place]) & KEY_MASK
                        row, after = min(row, row_of(key, place, letter)), letter
                for axis in range(sums.shape[1]):
                    sums[text, axis] += terms[row, axis]
            key = length = digits = 0


@_Loop
def hash_texts(
    trigrams: Array,
    offsets: Ints,
    weights: Bytes,
    meanings: Ids,
    by_meaning: Ints,
    hash_length: int,
    activity: Ids,
    bits: Bytes,
) -> None:
    """Write each text's hash to `bits`: `by_meaning[text]` units by meaning, the rest by spelling.

    The first stand for the largest numbers of the text's vector, with their signs. Then each
    trigram throws darts at random units, at a rate in proportion to its weight, and the units that
    are hit first win. As in MinHash, two texts share about as much of the hash as of their weight.
    """
    units = len(activity)
    period = (1 << 29) // units  # Between the darts of a weight of 1. All times then fit in int32.

    def count_above(level: Any) -> Any:
        count = np.int32(0)
        for unit in range(units):
            count = np.int32(count + (activity[unit] > np.int32(level)))
        return count

    def choose(wanted: int, high: int) -> None:
        """Keep the `wanted` most active units, or all active ones. Ties go to low units."""
        low = 0
        while low < high:
            middle = (low + high) >> 1
            count = int(count_above(middle))
            low = middle + (count > wanted) if count >= wanted else low
            high = middle if count <= wanted else high
        tied = wanted - count_above(high) if high else 0
        for unit in range(units if tied else 0):
            if tied and activity[unit] == high:
                activity[unit], tied = _CHOSEN, tied - 1
        for unit in range(units):
            activity[unit] = _CHOSEN if activity[unit] > np.int32(high) else 0

    for text in range(len(bits)):
        own, total, largest, horizon = trigrams[offsets[text] : offsets[text + 1]], 0, 0, 0
        for trigram in own:
            total += int(weights[trigram])
        for unit in range(units):
            activity[unit] = 0
        for axis in range(meanings.shape[1] - 2 if total else 0):
            number = int(meanings[text, axis])
            unit = 2 * axis + (number < 0)
            activity[unit if unit < units else unit % units] = abs(number)
            largest = max(largest, abs(number))
        choose(by_meaning[text], largest)
        while total and count_above(0) < hash_length:
            # Darts are thrown up to the time `horizon`, which doubles until enough units are
            # hit. Later ones would lose to these, so the first guess changes only the speed.
            horizon = 2 * horizon or hash_length * period // total + 1
            for trigram in own:
                if weights[trigram]:
                    step, draw = period // int(weights[trigram]), int(trigram) * 0x5BD1E995 & _MASK
                    draw = (draw ^ draw >> 15) * 0x2C1B3C6D & _MASK
                    time = draw * step >> 32
                    while time < horizon:
                        draw = (draw ^ draw >> 15) * 0x297A2D39 + time & _MASK
                        unit = draw * units >> 32
                        activity[unit], time = max(activity[unit], horizon - time), time + step
        choose(hash_length, horizon)
        for unit in range(units):
            bits[text, unit] = activity[unit] > 0


@_Loop
def compare_texts(
    trigrams: Array,
    offsets: Ints,
    weights: Bytes,
    meanings: Ids,
    known: Array,
    marks: Bytes,
    text: int,
    others: Ints,
    similarities: Array,
) -> None:
    """Write the similarity of `text` with each of `others`. docs/matching.md has the formula.

    The second row of `offsets` is for the texts without their spaces. `marks` is all 0, before and
    after.
    """

    def mark(row: int, part: int, bit: int) -> tuple[int, int, int]:
        """Set `bit` for a text's trigrams. Weigh them all, and weigh and count the shared."""
        total = shared = count = 0
        for trigram in trigrams[offsets[part, row] : offsets[part, row + 1]]:
            weight = int(weights[trigram]) * (int(marks[trigram]) < bit)
            total, shared = total + weight, shared + weight * int(marks[trigram])
            count += (weight > 0) * int(marks[trigram])
            marks[trigram] |= bit
        return total, shared, count

    def unmark(row: int, part: int, kept: int) -> None:
        for trigram in trigrams[offsets[part, row] : offsets[part, row + 1]]:
            marks[trigram] &= kept

    def share(other: int, part: int, own_total: int) -> float:
        total, shared, count = mark(other, part, 2)
        unmark(other, part, 1)
        # Without spaces, digits weigh much where they differ, and as letters do where they agree.
        credit = PLAIN * count if part else shared
        less = max(min(total, own_total) - shared + credit, 1)
        more = less + abs(total - own_total)
        return float((credit / less * (less / more) ** _EXCESS) ** max(less / _LONG, 1))

    spaced, joined = mark(text, 0, 1)[0], mark(text, 1, 1)[0]
    for place, other in enumerate(others):
        product = squares = other_squares = 0
        for axis in range(meanings.shape[1] - 2):
            x, y = int(meanings[text, axis]), int(meanings[other, axis])
            product += x * y
            squares, other_squares = squares + x * x, other_squares + y * y
        meaning = float(max(product, 0)) ** 2 / max(float(squares) * float(other_squares), 1)
        alike = share(other, 0, spaced)
        alike += _MEANING * float(known[text] * known[other]) * (meaning - alike)
        alike = 1 - (1 - _REORDERED * alike) * (1 - share(other, 1, joined) ** _COPY_POWER)
        similarities[place] = 1 if other == text and spaced else round(alike * 999_999) / 1e6
    unmark(text, 0, 0)
    unmark(text, 1, 0)
