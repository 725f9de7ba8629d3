"""The ways in which the vote rule turns counts into vectors. A model keeps its own for good.

Another one would move every word, and so cost the bits that further training should keep.
"""

from typing import NamedTuple

from flyvec.embedding.matching import SPREAD
from flyvec.learning.rule import Job
from flyvec.learning.vote.affixes import Affixes
from flyvec.learning.vote.ngrams import Ngrams
from flyvec.learning.vote.pmi import WHITENING

#: A first text of this many tokens has more to say than `AFFIXES` has room for.
_HUGE_TEXT = 40_000_000


class Recipe(NamedTuple):
    #: Which words take in each other's vectors, if `subwords` is on.
    subwords: type[Affixes | Ngrams]
    #: Vectors are centred on a mean in which each word weighs its count to this power. Frequent
    #: words have less noise, and about the plain mean they would all seem alike.
    centring: float
    #: The whitening of each table's principal components, and of the tables' joint ones.
    whitening: tuple[float, float] = (0.3, 0.3)
    #: Bits are chosen from vectors of this many times `rank` numbers, if word order adds to them.
    widening: float = 1.6
    #: The numbers past `rank` are scaled by this, so that hashes stay true to the dense vectors.
    tail_weight: float = 0.5
    #: See `matching.SPREAD`.
    spread: float = 0.2


NGRAMS = Recipe(Ngrams, centring=0.0, whitening=(WHITENING, 0.2), spread=SPREAD)
AFFIXES = Recipe(Affixes, centring=0.75)
WIDE = Recipe(Affixes, centring=0.5, widening=2.0, tail_weight=1.0, spread=0.1)
#: A file stores the place in this list. Those of versions 1 and 2 have the first.
RECIPES = (NGRAMS, AFFIXES, WIDE)


def first_recipe(job: Job) -> Recipe:
    """The recipe for a model that has none yet."""
    # A base's vectors may be blended already, and would then vouch for every rhyme.
    if job.base is not None or job.corpus.unordered:
        return NGRAMS
    return AFFIXES if job.corpus.summary.tokens < _HUGE_TEXT else WIDE
