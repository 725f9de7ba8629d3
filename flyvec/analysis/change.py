"""Semantic change: the words whose neighbours differ most between two models."""

from flyvec.analysis.arguments import checked_model
from flyvec.analysis.neighbourhoods import centred, compared_rows, neighbour_losses, usual_losses
from flyvec.errors import QueryError
from flyvec.keyed_hashes import KeyedHashes
from flyvec.numeric.topk import ranked
from flyvec.runtime.checks import whole_number


def changed_words(
    a: KeyedHashes, b: KeyedHashes, topn: int = 20, min_count: int = 50
) -> list[tuple[str, float]]:
    """Find the words whose use differs most between two models.

    A word has changed if its nearest neighbours in each model are far from it in the other. So the
    models need not share a space or a size. Rare words have noisy neighbours, and therefore only
    what exceeds the usual difference at a word's frequency counts.

    Args:
        a: A model of one corpus.
        b: A model of another corpus, in the same language.
        topn: How many words to return.
        min_count: Compare only words that each corpus has this often. It does not apply to a
            model that was imported without counts.

    Returns:
        (word, change) pairs, the most changed first. The change is the cosine that the word loses
        with its neighbours, beyond noise: 0 for none, and about 0.2 for another meaning.

    Raises:
        QueryError: If the models share fewer than 10 such words, or an argument is out of range.

    >>> swapped = wv.with_vectors(["sea", "tax"], [wv.get_dense("tax"), wv.get_dense("sea")])
    >>> sorted(word for word, change in changed_words(wv, swapped, topn=2, min_count=5000))
    ['sea', 'tax']
    """
    models = checked_model(a), checked_model(b)
    topn = whole_number("topn", topn, 0, error=QueryError)
    rows, noise = compared_rows(*models, whole_number("min_count", min_count, 0, error=QueryError))
    losses = neighbour_losses(*map(centred, models, rows))
    changes = losses - usual_losses(losses, noise)
    words = models[0].words
    return [(words[rows[0][at]], max(float(changes[at]), 0.0)) for at in ranked(changes, topn)]
