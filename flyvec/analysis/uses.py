"""Finding a word's uses in a corpus, and the context vector that stands for each."""

import functools
import itertools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from flyvec.corpus.passages import Passage
from flyvec.corpus.tokenizer import FUNCTION, Tokenizer
from flyvec.embedding.data import Model
from flyvec.errors import QueryError
from flyvec.keyed_hashes import KeyedHashes
from flyvec.numeric.arrays import Floats, Ids, unit_length

#: A context is so many tokens on each side of a use.
_WINDOW = 40
#: A context word weighs `_SMOOTHING / (_SMOOTHING + its frequency)` (Arora et al. 2017), times
#: 1 plus its cosine with the target, over `its distance ** _DECAY`.
_SMOOTHING, _DECAY = 1e-4, 0.6
#: When two uses are compared, an adjacent word has this weight, and the whole context has 1.
_ADJACENT = 0.3
#: Vectors are centred on the mean of so many of the most frequent words.
_FREQUENT = 10_000
#: In `Target.related`, a word weighs this plus the square of its cosine with the target.
_UNRELATED = 1e-4
_EXCERPT_SIDE = 60

#: A file, and a line of it, counted from 1.
Source = tuple[str, int]


class Use(NamedTuple):
    """An occurrence of the target word, as the tokens `start` to `stop` of a passage."""

    passage: Passage
    start: int
    stop: int
    #: The vocabulary rows of the known words around it, and the weight of each.
    rows: Ids
    weights: Floats
    #: The weighted sum of their vectors, at unit length. Zeros if there are none.
    vector: Floats
    #: The sum of the vectors of the words right before and after it, however frequent they are.
    adjacent: Floats

    @property
    def place(self) -> tuple[int, int]:
        """The number of the sentence, and the position in it."""
        return self.passage.sentence_number, self.passage.offset + self.start

    @property
    def source(self) -> Source | None:
        """The file and the line on which the word stands, if the corpus is files."""
        file, line = self.passage.file, self.passage.line(self.start)
        return None if file is None or line is None else (file, line)

    @property
    def profile(self) -> Floats:
        """The unit vector by which two uses are compared: their topic, and their phrasing."""
        return unit_length(np.append(self.vector, _ADJACENT * self.adjacent))

    def excerpt(self) -> str:
        """A short line of the text, with the word in square brackets."""
        tokens, text, start, stop = self.passage.tokens, self.passage.text, self.start, self.stop
        marked = tokens[start:stop]
        pattern = r"(?<![^\W_])" + r"\W+".join(map(re.escape, marked)) + r"(?![^\W_])"
        matches = list(re.finditer(pattern, text, re.IGNORECASE))
        starts = [at for at, token in enumerate(tokens) if token == marked[0]]
        starts = [at for at in starts if tokens[at : at + len(marked)] == marked]
        if len(matches) == len(starts):
            match = matches[starts.index(start)]
            before, word, after = text[: match.start()], match[0], text[match.end() :]
        else:  # The tokenizer has changed the spelling, so the text does not show which it is.
            before, word = " ".join([*tokens[:start], ""]), " ".join(marked)
            after = " ".join(["", *tokens[stop:]])
        if len(before) > _EXCERPT_SIDE:
            before = "…" + before[-_EXCERPT_SIDE:].split(" ", 1)[-1]
        if len(after) > _EXCERPT_SIDE:
            after = (after[:_EXCERPT_SIDE].rpartition(" ")[0] or after[:_EXCERPT_SIDE]) + "…"
        return " ".join(f"{before}[{word}]{after}".split())


def checked_model(wv: object) -> Model:
    """The arrays of `wv`. Anything but a `KeyedHashes` is refused."""
    if not isinstance(wv, KeyedHashes):
        raise QueryError(
            f"the model is {wv!r:.60}; pass a KeyedHashes, such as model.wv (of a Word2Vec, "
            "model.hashes), KeyedHashes.load(path) or load_pretrained()"
        )
    return wv.model


class Target:
    """The word whose uses are sought, with its model. It is also found inside a phrase."""

    def __init__(self, wv: KeyedHashes, word: str) -> None:
        model = checked_model(wv)
        if model.synapses is None:
            raise QueryError(
                "telling uses apart needs weights, and this model was imported as hashes alone; "
                "train a model, or import dense vectors"
            )
        self.model, self.synapses, self._rows = model, model.synapses, model.rows
        self.row = wv.get_index(word)
        self.word, self.tokenizer = model.words[self.row], wv.model.splitter
        self._phrase = next((p for p in self.tokenizer.phrases if "_".join(p) == self.word), ())
        # Without the mean, which imported vectors may have, unrelated words are at right angles.
        self._mean = self.synapses.dense(slice(_FREQUENT)).mean(axis=0)
        self._vector = self.vectors(np.array([self.row]))[0]
        #: The weight that each word has in a context by its frequency alone.
        self.rarity = (_SMOOTHING / (_SMOOTHING + self.model.frequencies)).astype(np.float32)
        self.rarity[self.row] = 0  # Another use of the word says nothing of this one's sense.
        self._keys_of = functools.lru_cache(1 << 17)(self._keys)

    def vectors(self, rows: Ids) -> Floats:
        """Words' centred dense vectors, at unit length. `full` vectors separate topics worse."""
        return unit_length(self.synapses.dense(rows) - self._mean)

    def related(self, rows: Ids) -> Floats:
        """The sum of context words' vectors, in which those related to the target count most."""
        vectors = self.vectors(rows)
        closeness = (vectors @ self._vector).clip(min=0) ** 2 + _UNRELATED
        return unit_length((self.rarity[rows] * closeness) @ vectors)

    def uses(self, passages: Iterable[Passage]) -> Iterator[Use]:
        """Yield each occurrence of the word in `passages`, in order."""
        whole, run = (self.word,), [(word,) for word in self._phrase]
        firsts = {whole, *run[:1]}
        for passage in passages:
            if firsts.isdisjoint(keys := list(map(self._keys_of, passage.tokens))):
                continue
            for start in itertools.compress(itertools.count(), map(firsts.__contains__, keys)):
                stop = start + (1 if keys[start] == whole else len(run))
                if keys[start] == whole or keys[start:stop] == run:
                    yield Use(passage, start, stop, *self._context(keys, start, stop))

    def _keys(self, token: str) -> tuple[str, ...]:
        """The model's tokens for one of the corpus: "Bank," is "bank", and "so-so" is two."""
        if token in self._rows or self.tokenizer.name == FUNCTION:
            return (token,)
        return tuple((self.tokenizer if self.tokenizer.name else Tokenizer("words")).words(token))

    def _context(
        self, keys: list[tuple[str, ...]], start: int, stop: int
    ) -> tuple[Ids, Floats, Floats, Floats]:
        """The last four fields of the `Use` at `keys[start:stop]`."""
        sides = keys[max(start - _WINDOW, 0) : start], keys[stop : stop + _WINDOW]
        before, after = (self.tokenizer.joined([*itertools.chain(*side)]) for side in sides)
        rows = np.array([self._rows.get(token, -1) for token in before + after], dtype=np.int32)
        distances = np.abs(np.arange(-len(before), len(after), dtype=np.float32) + 0.5) + 0.5
        rows, distances = rows[rows >= 0], distances[rows >= 0]
        vectors = self.vectors(rows)
        weights = self.rarity[rows] * (1 + vectors @ self._vector) / distances**_DECAY
        return rows, weights, unit_length(weights @ vectors), vectors[distances == 1].sum(axis=0)
