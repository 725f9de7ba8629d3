"""Simulated annealing of items among the points of a lattice, which keep them apart."""

import numpy as np

from flyvec.entropy.probabilities import Links, Pairs
from flyvec.numeric.arrays import Array, Floats, Ids
from flyvec.numeric.neighbours import nearest_neighbours
from flyvec.runtime.jit import float_kernel, roll
from flyvec.runtime.progress import Report, Stage
from flyvec.runtime.threads import Pool

#: The bases of the densest lattices with a spacing of 1: hexagonal, and face-centred cubic.
_BASES = {
    2: np.array([[1, 0], [0.5, np.sqrt(0.75)]]),
    3: np.array([[0, 1, 1], [1, 0, 1], [1, 1, 0]]) / np.sqrt(2),
}
#: A swap takes an item to one of so many points around its own, or around a co-borrowed item's.
_NEARBY = 18
#: A sweep tries one swap for each item. There are enough sweeps to read so many pairs in all.
_PAIRS_VISITED = 6e8
_FEWEST_SWEEPS, _MOST_SWEEPS = 200, 2000
_SWAPS_AT_ONCE = 1 << 13
#: The places around each place, each item's point, each item's place, and each place's item.
_Shelves = tuple[Ids, Floats, Ids, Ids]


def lattice(count: int, dimensions: int) -> Array:
    """The `count` lattice points nearest to the origin, the nearest first."""
    reach = int(0.75 * count ** (1 / dimensions)) + 2
    steps = np.indices((2 * reach + 1,) * dimensions).reshape(dimensions, -1).T - reach
    points: Array = steps @ _BASES[dimensions]
    return points[np.argsort(np.square(points).sum(axis=1).round(6), kind="stable")[:count]]


def anneal(pairs: Pairs, places: Array, rng: np.random.Generator, report: Report) -> Ids:
    """Lower the walking loss by swaps, from item i at `places[i]`, and return each item's place."""
    items = len(places)
    symmetric = pairs.symmetrised(items)
    visits = np.bincount(pairs.first, pairs.p, items)
    links = symmetric.offsets(items), symmetric.second, (2 * symmetric.p).astype(np.float32)
    points = np.zeros((items, 3), dtype=np.float32)
    points[:, : places.shape[1]] = places
    with Pool(1) as pool:
        nearby, _ = nearest_neighbours(points, min(_NEARBY, items - 1), pool)
    place_of, item_at = np.arange(items, dtype=np.int32), np.arange(items, dtype=np.int32)
    sweeps = np.clip(_PAIRS_VISITED / len(symmetric.p), _FEWEST_SWEEPS, _MOST_SWEEPS)
    rounds = max(int(sweeps * items) // _SWAPS_AT_ONCE, 20)
    # At first a typical item can cross the whole library, and at last it cannot move one shelf.
    radius = float(np.linalg.norm(places[-1]))
    temperatures = np.median(visits) * np.geomspace(0.3 * radius, 0.005, rounds)
    for temperature in Stage(report, "shelving", rounds, "rounds").track(temperatures):
        draw = int(rng.integers(2**62))
        _try_swaps(links, visits, (nearby, points, place_of, item_at), temperature, draw)
    return place_of


@float_kernel
def _gain(links: Links, visits: Array, points: Floats, item: int, other: int) -> float:
    """How far the loss of `item` falls if it swaps with `other`, whose distance to it stays.

    `links` is the symmetric probabilities as a CSR matrix, and `visits` the probability of
    each item being the first of a pair.
    """
    starts, partners, weights = links
    x, y, z = points[item, 0], points[item, 1], points[item, 2]
    a, b, c = points[other, 0], points[other, 1], points[other, 2]
    saved = np.float32(0)
    for link in range(starts[item], starts[item + 1]):
        partner = np.uint32(partners[np.uint64(link)])
        u, v, w = points[partner, 0], points[partner, 1], points[partner, 2]
        now = np.sqrt((x - u) * (x - u) + (y - v) * (y - v) + (z - w) * (z - w))
        then = np.sqrt((a - u) * (a - u) + (b - v) * (b - v) + (c - w) * (c - w))
        if partner != item and partner != other:
            saved += weights[np.uint64(link)] * (now - then)
    nearer = np.sqrt(x * x + y * y + z * z) - np.sqrt(a * a + b * b + c * c)
    return float(saved + visits[item] * nearer)


@float_kernel
def _try_swaps(
    links: Links, visits: Array, shelves: _Shelves, temperature: float, draw: int
) -> None:
    """Propose random swaps, and accept each by the Metropolis rule at this temperature."""
    (starts, partners, _), (nearby, points, place_of, item_at) = links, shelves
    for swap in range(_SWAPS_AT_ONCE):
        at = draw + 4 * swap
        anchor = item = roll(at, len(points))
        if swap % 2:
            anchor = partners[starts[item] + roll(at + 1, starts[item + 1] - starts[item])]
        other = int(item_at[nearby[place_of[anchor], roll(at + 2, nearby.shape[1])]])
        gain = _gain(links, visits, points, item, other) + _gain(links, visits, points, other, item)
        if gain > temperature * np.log((roll(at + 3, 1 << 30) + 1) / (1 << 30)):
            place_of[item], place_of[other] = place_of[other], place_of[item]
            item_at[place_of[item]], item_at[place_of[other]] = item, other
            for axis in range(3):
                points[item, axis], points[other, axis] = points[other, axis], points[item, axis]
