"""The highest numbers seen so far, as a min-heap, for kernels."""

from flyvec.numeric.arrays import Ints
from flyvec.runtime.jit import inline, kernel

#: A heap this small is kept sorted: rewriting all of it takes less time than a wrong branch.
KEPT_SORTED = 256


@inline
def replace_least(heap: Ints, value: int) -> None:
    """Replace the heap's least number with `value`, which is higher."""
    if len(heap) > KEPT_SORTED:
        _sift_down(heap, len(heap), value)
    else:
        for place in range(len(heap) - 1):
            heap[place] = min(max(heap[place], value), heap[place + 1])
        heap[-1] = max(heap[-1], value)


@kernel
def sort_best_first(heap: Ints) -> None:
    """Sort a heap in place, the highest first."""
    if len(heap) > KEPT_SORTED:
        for last in range(len(heap) - 1, 0, -1):
            value, heap[last] = heap[last], heap[0]
            _sift_down(heap, last, value)
    else:
        for place in range(len(heap) // 2):
            heap[place], heap[-1 - place] = heap[-1 - place], heap[place]


@kernel
def _sift_down(heap: Ints, size: int, value: int) -> None:
    """Put `value` in place of the least of `heap[:size]`, and restore the heap's order."""
    place = 0
    while 2 * place + 1 < size:
        child = 2 * place + 1
        child += heap[min(child + 1, size - 1)] < heap[child]  # A branch would be random.
        if heap[child] >= value:
            break
        heap[place] = heap[child]
        place = child
    heap[place] = value
