"""The search behind `find_usages`."""

import heapq
from collections.abc import Iterable

from flyvec.analysis.passages import Corpus, of_sentence, passages
from flyvec.analysis.uses import Target, Use
from flyvec.callbacks import Listeners
from flyvec.errors import QueryError
from flyvec.keyed_hashes import KeyedHashes
from flyvec.runtime.checks import whole_number


def nearest_uses(
    wv: KeyedHashes,
    sentence: str | Iterable[str],
    word: str,
    corpus: Corpus,
    topn: int,
    callbacks: Iterable[object],
) -> list[tuple[Use, float]]:
    """What `find_usages` finds, as uses that can also mark their word."""
    target, topn = Target(wv, word), whole_number("topn", topn, 0, error=QueryError)
    given = next(target.uses(of_sentence(sentence, target.tokenizer)), None)
    if given is None:
        raise QueryError(
            f"{word!r} is not in the sentence {sentence!r:.200}; give a sentence that uses it"
        )
    if not given.vector.any():
        raise QueryError(
            f"the sentence {sentence!r:.200} has no known word beside {word!r}, so nothing tells "
            "its sense; give a longer one"
        )
    wanted, report = given.profile, Listeners(wv, tuple(callbacks)).report
    uses = target.uses(passages(corpus, target.tokenizer, report))
    scored = ((use, min(float(use.profile @ wanted), 1.0)) for use in uses)
    return heapq.nlargest(topn, scored, key=lambda pair: pair[1])
