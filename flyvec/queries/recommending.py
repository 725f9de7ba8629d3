"""What goes with a basket: the mean of what exact partners and what similar vectors suggest."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from flyvec.corpus.tokenizer import FUNCTION
from flyvec.embedding.partners import Partners
from flyvec.errors import QueryError
from flyvec.numeric.arrays import Array, Floats, unit_length
from flyvec.numeric.bits import unpack
from flyvec.queries.dense import DenseVectors
from flyvec.queries.terms import Neighbours, best_keys

#: A cosine is multiplied by the item's count to this power.
_POPULARITY = 0.3
#: So many nodes are searched for a triangle.
_SAMPLED_NODES = 200


class Recommendations(DenseVectors):
    """Adds `recommend`."""

    def recommend(
        self, items: Iterable[object] | str, topn: int = 10, exclude: Iterable[object] | str = ()
    ) -> Neighbours:
        """Find what goes with a basket, or whom a node should link to.

        Unlike `most_similar`, it weighs popularity and, in models of `Records` and of graphs, the
        exact pairs. Several nodes count as the neighbours of a new one.

        >>> "cello" in dict(wv.recommend(["violin", "piano"]))
        True

        Args:
            items: One item, or several. Each is looked up as `str(item)`, so a number is an id
                and never a row. Unknown ones are passed over.
            topn: How many to return.
            exclude: More items to leave out.

        Returns:
            (key, score) pairs, the best first, without the `items`, and without those that a single
            node links to already. A score is at most 1, and compares only within its list.

        Raises:
            UnknownWordError: If no item is known.
            QueryError: If there are no items.
        """
        given, unwanted = ([str(item) for item in _several(some)] for some in (items, exclude))
        if not given:
            raise QueryError("recommend got no items; pass a list with at least one")
        if not (rows := {*map(self._find, given)} - {-1}):
            raise self._missing(given[0])
        scores = self._basket_scores(np.array(sorted(rows)))
        scores[[*{*map(self._find, unwanted)} - {-1}]] = -np.inf
        return [pair for pair in best_keys(self.index_to_key, scores, topn) if pair[1] > -np.inf]

    def _basket_scores(self, basket: Array) -> Array:
        """Each key's score, at most 1. It is -inf for the `basket` and for a lone node's links."""
        table, known = self.model.partners, basket
        vectors = self._dense_vectors if self.model.synapses else self._centred_bits
        opinions = [vectors @ vectors[basket].sum(axis=0) * self._popularity]
        if table and table.kind == "partners":
            cells = table.cells(basket)[1]
            opinions += [table.sums(cells, table.weights[cells])] * 2  # They count double.
        elif table:
            amounts = np.ones(len(basket))
            if len(basket) == 1:  # A node's basket is its neighbours.
                cells = table.cells(basket)[1]
                known = np.append(basket, table.rows[cells][table.weights[cells] > 0])
                basket, amounts = table.rows[cells], np.abs(table.weights[cells])
            second = _step(table, basket, amounts)
            third = _step(table, reached := np.flatnonzero(second), second[reached])
            # Without triangles, as between users and items, no link joins two friends of a node.
            opinions += [second, third] if self._has_triangles or known is basket else [third] * 2
        for opinion in opinions:
            opinion[known] = 0
        scores: Array = np.mean([own / max(np.abs(own).max(), 1e-300) for own in opinions], axis=0)
        scores[known] = -np.inf
        return scores

    @cached_property
    def _centred_bits(self) -> Floats:
        bits = unpack(self.model.codes, self.units)
        return unit_length(bits - bits.mean(axis=0, dtype=np.float32))

    @cached_property
    def _popularity(self) -> Array:
        # In prose, the frequent words are those that say least.
        if self.model.counts is None or self.tokenizer not in (None, "whitespace", FUNCTION):
            return np.ones(1)
        return np.asarray(self.model.counts.clip(min=1) ** _POPULARITY)

    @cached_property
    def _has_triangles(self) -> bool:
        links = self.model.partners
        assert links is not None
        for node in np.linspace(0, len(links.offsets) - 2, _SAMPLED_NODES).astype(int):
            near = links.rows[links.offsets[node] : links.offsets[node + 1]]
            if np.isin(links.rows[links.cells(near[-20:])[1]], near).any():
                return True
        return False


def _several(items: object) -> Iterable[object]:
    return items if isinstance(items, Iterable) and not isinstance(items, str) else [items]


def _step(links: Partners, nodes: Array, amounts: Array) -> Array:
    """Pass the nodes' `amounts` on to their neighbours. As in Adamic-Adar, hubs count less."""
    owners, cells = links.cells(nodes)
    weights = np.abs(links.weights[cells]).clip(min=1e-30)
    totals = np.bincount(owners, weights)
    return links.sums(cells, amounts[owners] * weights / np.sqrt(totals[owners]))
