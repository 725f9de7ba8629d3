"""A map of a model's words, by t-SNE of their hashes."""

import json
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from flyvec.embedding.editing import select
from flyvec.entropy import map_words, pictures, probabilities
from flyvec.entropy.sne import TSNE
from flyvec.keyed_hashes import KeyedHashes
from flyvec.migration.pickles import restore_word_map
from flyvec.numeric.arrays import Ints
from flyvec.runtime.checks import whole_number
from flyvec.storage.atomic import write_atomically
from flyvec.storage.locations import Location


class WordMap:
    """Words of a model on a plane, with similar ones close together, and coloured by cluster.

    Args:
        wv: The model.
        words: The words to draw, or how many of the most frequent. Unknown ones are left out, with
            a warning. With neither this nor `around`, 2,000 frequent words that tell a topic.
        around: Words to draw with their nearest neighbours. Each gives its cluster a colour.
        neighbours: How many neighbours each word of `around` brings.
        seed: Seeds t-SNE.
        callbacks: Objects whose `on_progress` hears of each step.

    Attributes:
        words: The words that are drawn.
        points: Each word's two coordinates.
        clusters: Each word's cluster, numbered from 0.
        cost_: The expected loss of t-SNE.

    Raises:
        SettingsError: If that makes under 3 or over 100,000 words.
        UnknownWordError: If no word of `words`, or none of `around`, is in the vocabulary.

    >>> WordMap(wv, around=["cat", "violin"], neighbours=20).save("map.html")
    """

    def __init__(
        self,
        wv: KeyedHashes,
        words: int | Iterable[str] | None = None,
        *,
        around: str | Iterable[str] = (),
        neighbours: int = 40,
        seed: int = 1,
        callbacks: Iterable[object] = (),
    ) -> None:
        centres = map_words.known_rows(wv, around)
        rows = map_words.chosen_rows(wv, words, centres, whole_number("neighbours", neighbours))
        # Neighbourhoods are far apart anyway, and a low perplexity spreads each one out.
        perplexity = min(5 if centres else 15, probabilities.highest_perplexity(len(rows)))
        tsne = TSNE(perplexity=perplexity, seed=seed, callbacks=callbacks).fit(wv[rows.tolist()])
        self.points, self.cost_ = tsne.embedding_, tsne.cost_
        self._label(wv, rows, len(centres))

    __setstate__ = restore_word_map

    def _label(self, wv: KeyedHashes, rows: Ints, centres: int) -> None:
        """Give the points their words, their clusters, and the order of their labels."""
        self._shown = shown = KeyedHashes(select(wv.model, rows))
        self.words = shown.index_to_key
        self.clusters = map_words.cluster(wv[rows.tolist()], self.points, centres)
        self._order, self._titles = map_words.label_order(shown, rows, self.clusters, centres)

    def save(self, path: Location) -> None:
        """Write the map.

        Args:
            path: An `.html` file for a self-contained page with search and zoom, or a `.png` or
                `.svg` file for a labelled picture.

        Raises:
            SettingsError: If `path` has another extension.
            MissingDependencyError: If a picture is asked for, and matplotlib is not installed.
            StorageError: If the file cannot be written.
        """
        colours = pictures.cluster_colours(self.points, self.clusters)
        if not pictures.check_map(path):
            order = self._order
            labels, inks = ([own[row] for row in order] for own in (self.words, colours))
            pictures.draw_map(path, labels, self.points[order], inks, self._titles)
            return
        near, rows = self._shown.most_similar_batch(self.words), self._shown.key_to_index
        data = {
            "words": self.words,
            "points": self.points.astype(np.float64).round(3).tolist(),
            "colours": colours,
            "order": self._order.tolist(),
            "titles": self._titles,
            "neighbours": [[[rows[word], round(score, 2)] for word, score in own] for own in near],
        }
        # Without "<", no word can end the script element that holds the data.
        text = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
        page = Path(__file__).with_name("map.html").read_text("utf-8")
        with write_atomically(path) as file:
            file.write(page.replace("MAP_DATA", text).encode())
