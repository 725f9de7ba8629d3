"""Telling a misspelled word from a new form or compound, by which of them is likelier."""

import weakref
from collections import Counter

from flyvec.embedding.data import Model
from flyvec.embedding.spelling.folding import fold
from flyvec.queries.sentences import spelling_features
from flyvec.runtime.checks import flag

#: So many of the first words show how often each affix joins a known stem.
_SAMPLE = 20_000
_SHORTEST_STEM = 3
#: The share of all words that another word is taken to join, in a compound.
_COMPOUNDS = 2.5e-4
#: What a form's probability is multiplied by, since most forms of a stem are known already.
_UNSEEN = 0.1
#: The probability of a word that is neither a slip nor a form, such as a name.
_NEW_WORD = 1e-14
_affixes: weakref.WeakKeyDictionary[Model, Counter[str]] = weakref.WeakKeyDictionary()


def meant(model: Model, word: str, correct: bool | None = None) -> int:
    """The row of the word that the unknown `word` misspells, or -1. See `hash_unseen`."""
    # A model from before 0.3 goes on giving the hashes that it gave.
    if not (model.formulas.distinctive_by_default if correct is None else flag("correct", correct)):
        return -1
    if correct is None and not word.isalpha():  # Folding would take "<pad>" for "pad".
        return -1
    rival = 0.0 if correct else max(_NEW_WORD, _as_form(model, word.lower()))
    return spelling_features(model).words.meant(fold(word), rival)


def _as_form(model: Model, word: str) -> float:
    """The probability of `word` as a known stem with an affix or another word."""
    if model not in _affixes:
        sample = model.words[:_SAMPLE]
        _affixes[model] = Counter(affix for known in sample for _, affix in _splits(model, known))
    chances, sampled = [0.0], min(len(model.words), _SAMPLE)
    for row, affix in _splits(model, word):
        is_word = len(other := affix.strip("-")) >= _SHORTEST_STEM and other in model.rows
        share = _affixes[model][affix] / sampled + _COMPOUNDS * is_word
        chances.append(_UNSEEN * share * model.frequencies[row])
    return max(chances)


def _splits(model: Model, word: str) -> list[tuple[int, str]]:
    """Each known stem's row, with the rest of `word`, as in "-ish" or "un-"."""
    cuts, rows = range(1, min(len(word), 32) - _SHORTEST_STEM + 1), model.rows
    ends = [(rows[word[:-n]], f"-{word[-n:]}") for n in cuts if word[:-n] in rows]
    return ends + [(rows[word[n:]], f"{word[:n]}-") for n in cuts[1:] if word[n:] in rows]
