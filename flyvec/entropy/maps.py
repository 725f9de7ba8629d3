"""A model's words, drawn by t-SNE."""

import json
from collections.abc import Iterable
from pathlib import Path

from flyvec.entropy import chances, pictures
from flyvec.entropy.sne import TSNE
from flyvec.keyed_hashes import KeyedHashes
from flyvec.runtime.checks import one_of, whole_number
from flyvec.storage.atomic import write_atomically
from flyvec.storage.locations import Location, as_text, suffix


def check_map(path: Location) -> bool:
    """Whether `path` names a page rather than a still. Raises if it cannot be drawn at all."""
    kind = one_of("the map's extension", suffix(as_text(path)), (".html", *pictures.STILLS))
    if kind in pictures.STILLS:
        pictures.check_picture(path)
    return kind == ".html"


class WordMap:
    """The `words` most frequent words of `wv`, placed by their hashes.

    >>> WordMap(wv, words=100).save("map.html")
    """

    def __init__(
        self, wv: KeyedHashes, words: int = 2000, *, seed: int = 1, callbacks: Iterable[object] = ()
    ) -> None:
        self.words = wv.index_to_key[: whole_number("words", words, 3)]
        perplexity = min(15, chances.highest_perplexity(len(self.words)))
        tsne = TSNE(perplexity=perplexity, seed=seed, callbacks=callbacks).fit(wv[self.words])
        self.points, self.cost_ = tsne.embedding_, tsne.cost_
        self._wv = wv

    def save(self, path: Location) -> None:
        """Write a self-contained `.html` page, or a labelled `.png` or `.svg`."""
        if not check_map(path):
            pictures.draw_map(path, self.words, self.points)
            return
        near = self._wv.most_similar_batch(self.words, restrict_vocab=len(self.words))
        rows = self._wv.key_to_index
        data = {
            "words": self.words,
            "points": self.points.astype(float).round(3).tolist(),
            "neighbours": [[[rows[word], round(score, 2)] for word, score in own] for own in near],
        }
        # Without "<", no word can end the script element that holds the data.
        text = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
        page = Path(__file__).with_name("map.html").read_text("utf-8")
        with write_atomically(path) as file:
            file.write(page.replace("MAP_DATA", text).encode())
