"""Reading several parts of a corpus at once, with results that come in the parts' order."""

import itertools
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeVar

from flyvec.corpus.blocks import BLOCK_SIZE
from flyvec.runtime.threads import Pool

Item = TypeVar("Item")

#: Each open part holds a decompressor and a few blocks.
_MOST_PARTS_AT_ONCE = 8


class Batch(NamedTuple):
    """What a thread splits at once: a block of a large source, or several small sources whole."""

    texts: list[bytes]
    #: Whether each text is the last of its source.
    ends: bool


def batches(sources: Iterable[Iterator[bytes]]) -> Iterator[Batch]:
    """The blocks of consecutive `sources`. Those that are a single block share batches."""
    small, size = list[bytes](), 0
    for blocks in sources:
        head = list(itertools.islice(blocks, 2))
        if small and (len(head) > 1 or size + len(head[0]) > BLOCK_SIZE):
            yield Batch(small, ends=True)
            small, size = [], 0
        if len(head) == 1:
            small += head
            size += len(head[0])
        else:
            yield from (Batch([block], ends=False) for block in itertools.chain(head, blocks))
            yield Batch([b""], ends=True)
    yield Batch(small or [b""], ends=True)


def side_by_side(parts: list[Iterator[Item]], pool: Pool) -> Iterator[tuple[int, Item | None]]:
    """The items of several parts in turn, so that each thread can be unpacking one.

    Each comes with its part's number, and None follows a part's last item.
    """
    if len(parts) == 1 or pool.workers == 1:
        for number, part in enumerate(parts):
            yield from zip(itertools.repeat(number), itertools.chain(part, [None]))
        return

    def start(number: int) -> Callable[[], tuple[int, Item | None]]:
        return pool.start(lambda: (number, next(parts[number], None)))

    unopened = iter(range(len(parts)))
    reading = deque(map(start, itertools.islice(unopened, min(pool.workers, _MOST_PARTS_AT_ONCE))))
    while reading:
        number, block = reading.popleft()()
        reading.extend(map(start, itertools.islice(unopened, 1) if block is None else [number]))
        yield number, block


def in_order(results: Iterable[tuple[int, Item | None]]) -> Iterator[Item]:
    """Undo `side_by_side`: all results of the first part, then those of the second.

    Those of later parts wait in memory, so they should be small.
    """
    waiting: defaultdict[int, deque[Item | None]] = defaultdict(deque)
    current = 0
    for part, result in results:
        waiting[part].append(result)
        while waiting[current]:
            if (result := waiting[current].popleft()) is None:
                del waiting[current]
                current += 1
            else:
                yield result
