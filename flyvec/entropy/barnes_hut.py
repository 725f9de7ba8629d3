"""The forces of SNE and t-SNE: attraction between neighbours, and repulsion by Barnes-Hut.

The kernel k(i, j) of two points at the distance d is `exp(-d^2)` if `gaussian` (SNE), and else
`1 / (1 + d^2)` (t-SNE). Points always have three coordinates here; unused ones are 0.
"""

from functools import partial
from typing import Any

import numpy as np

from flyvec.entropy.probabilities import Links
from flyvec.numeric.arrays import Array, Ids, Ints, row_blocks
from flyvec.runtime.jit import allocating_kernel, float_kernel, inline
from flyvec.runtime.threads import Pool

#: A node's points count as one, at their centre of mass, if its size is less than this share of
#: its distance.
_THETA = 0.6
#: A Gaussian falls too fast for that rule: the node must be this small, or this far away.
_SMALL, _FAR = 0.4, 2.5


#: A k-d tree, with its nodes in depth-first order; a subtree of n points has 2n - 1 nodes. For each
#: node, `bodies` has its centre of mass (3), its mass and its longest side squared, and `ranges`
#: has the range of its points in `order`.
_Tree = tuple[Array, Ids, Ints]


def kernel_sums(
    points: Array, masses: Array, gaussian: bool, exact: bool, pool: Pool
) -> tuple[Array, Array]:
    """For each point i: `sum_j mass_j k(i, j)`, and the repulsion: -1/2 of its gradient."""
    tree, sums = _build(points, masses), np.empty((len(points), 4))
    repel = partial(_repel, tree, points, gaussian, exact, sums)
    pool.run(lambda rows: repel(rows.start, rows.stop), row_blocks(len(points), 1024))
    return sums[:, 3], sums[:, :3]


@float_kernel
def attract(points: Array, links: Links, gaussian: bool, first: int, sums: Array) -> None:
    """Fill `sums` with `sum_j p(i, j) (v_i - v_j)`, for the points i from `first` on.

    Unless `gaussian`, each term is multiplied by k(i, j).
    """
    starts, others, p = links
    for item in range(first, first + len(sums)):
        x = y = z = 0.0
        for pair in range(starts[item], starts[item + 1]):
            dx, dy, dz = _difference(points, item, points, np.uint32(others[np.uint64(pair)]))
            weight = p[np.uint64(pair)] / (1.0 if gaussian else 1 + dx * dx + dy * dy + dz * dz)
            x, y, z = x + weight * dx, y + weight * dy, z + weight * dz
        sums[item - first, 0], sums[item - first, 1], sums[item - first, 2] = x, y, z


@inline
def _difference(points: Array, row: int, others: Array, other: Any) -> tuple[float, float, float]:
    dx, dy = points[row, 0] - others[other, 0], points[row, 1] - others[other, 1]
    return dx, dy, points[row, 2] - others[other, 2]


@allocating_kernel
def _build(points: Array, masses: Array) -> _Tree:
    """Build a `_Tree`, by halving each node's box across its longest side down to single points."""
    bodies = np.zeros((2 * len(points) - 1, 5))
    ranges = np.zeros((len(bodies), 2), np.int32)
    order = np.arange(len(points))
    ranges[0, 1] = len(points)
    for node in range(len(bodies)):
        start, stop = ranges[node, 0], ranges[node, 1]
        for place in range(start, stop):
            bodies[node, 3] += masses[order[place]]
        longest, middle = 0, 0.0
        for axis in range(3):
            low, high, moment = np.inf, -np.inf, 0.0
            for place in range(start, stop):
                value = points[order[place], axis]
                low, high = min(low, value), max(high, value)
                moment += masses[order[place]] * value
            bodies[node, axis] = moment / bodies[node, 3]
            if (high - low) ** 2 > bodies[node, 4]:
                bodies[node, 4], longest, middle = (high - low) ** 2, axis, (low + high) / 2
        if stop - start == 1:
            continue
        cut = start
        for place in range(start, stop):
            if points[order[place], longest] < middle:
                order[cut], order[place] = order[place], order[cut]
                cut += 1
        if not start < cut < stop:  # The points coincide.
            cut = (start + stop) // 2
        right = node + 2 * (cut - start)
        ranges[node + 1, 0], ranges[node + 1, 1] = start, cut
        ranges[right, 0], ranges[right, 1] = cut, stop
    return bodies, ranges, order


@float_kernel
def _repel(
    tree: _Tree, points: Array, gaussian: bool, exact: bool, sums: Array, first: int, stop: int
) -> None:
    """Write to `sums` the repulsion and kernel sum of the points `order[first:stop]`."""
    bodies, ranges, order = tree
    for place in range(first, stop):  # In the tree's order, so that successive walks are alike.
        item, node = order[place], np.uint64(0)
        x = y = z = total = 0.0
        while node < len(bodies):
            dx, dy, dz = _difference(points, item, bodies, node)
            square, size = dx * dx + dy * dy + dz * dz, bodies[node, 4]
            if gaussian:
                as_one = size < _SMALL**2 or np.sqrt(square) - np.sqrt(size) > _FAR
            else:
                as_one = size <= _THETA**2 * square
            if not as_one or (exact and size > 0) or ranges[node, 0] <= place < ranges[node, 1]:
                node += np.uint64(1)  # Descend to its children.
                continue
            affinity = np.exp(-square) if gaussian else 1 / (1 + square)
            weight = bodies[node, 3] * affinity
            total += weight
            weight *= 1.0 if gaussian else affinity
            x, y, z = x + weight * dx, y + weight * dy, z + weight * dz
            node += np.uint64(2 * (ranges[node, 1] - ranges[node, 0]) - 1)
        sums[item, 0], sums[item, 1], sums[item, 2], sums[item, 3] = x, y, z, total
