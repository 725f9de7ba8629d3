"""What a call of `train` starts from, what it refuses, and what it warns of."""

import logging
from dataclasses import replace

import numpy as np

from flyvec.corpus.vocabulary import TokenCounts, Vocabulary, words_from
from flyvec.embedding.binarisation import as_factors
from flyvec.embedding.data import Model
from flyvec.embedding.formulas import Formulas
from flyvec.embedding.weights import Factors
from flyvec.errors import CorpusError, SettingsError
from flyvec.learning.job import Job
from flyvec.learning.settings import Settings
from flyvec.learning.trained import Base, Trained
from flyvec.learning.vote.counts import Counts
from flyvec.runtime.machine import require_memory
from flyvec.storage.container import pack_strings

logger = logging.getLogger(__name__)

#: A base without counts is given those of Zipf's law, down to this for its last word.
_LEAST_COUNT = 5
#: With fewer words than this in the text, a base cannot place many times as many new ones.
_SMALL_BASE = 2000
#: A new tokenizer is tried on this many of a frozen model's words.
_CHECKED_WORDS = 20_000


def untrained_on(base: Model) -> Trained:
    """A model that has the words and weights of `base`, and has read no text yet."""
    assert base.synapses is not None
    factors, words = base.synapses, len(base.words)
    if not isinstance(factors, Factors):
        factors = as_factors(factors.full(slice(None)), base.codes)
        new = Formulas.for_factors(factors, base.frequencies)
        formulas = base.formulas._replace(mixing=new.mixing, context_weight=new.context_weight)
        base = replace(base, synapses=factors, formulas=formulas, kept_space=base.space)
    counts = _LEAST_COUNT * words // np.arange(1, words + 1) if base.counts is None else base.counts
    vocabulary = Vocabulary(words_from(pack_strings(base.words), counts := counts.clip(min=1)))
    start = Base(factors.vectors, counts)
    return Trained(base, vocabulary, Counts.empty(words), base.tokenizer, counts, base=start)


def keeps_space(settings: Settings, earlier: Trained, freeze: bool) -> bool:
    """Whether `earlier` stays in its space under `settings`. If it cannot train on, an error."""
    model = earlier.model
    if earlier.base is not None and settings.rule == "paper":
        raise SettingsError("the published rule cannot start from a base; use rule='vote'")
    for name in ("rule", "units") if settings.rule == "paper" else ("rule",):
        if earlier.jobs and (before := model.settings[name]) != getattr(settings, name):
            raise SettingsError(
                f"this model was trained with {name}={before!r}, which cannot change; "
                "set it back, or start a new model"
            )
    shape = {"units": model.units, "hash_length": model.hash_length}
    if settings.rule == "vote" and "rule" in model.settings:
        shape["rank"] = model.settings.get("rank", settings.rank)
    for name, before in shape.items():
        if before == getattr(settings, name):
            continue
        change = f"{name} is {getattr(settings, name)}, and the model has {before}"
        if freeze or earlier.base is not None:
            raise SettingsError(
                f"{change}, so the hashes that base= or freeze= should keep would be lost; "
                "leave the setting as the model has it"
            )
        logger.warning("%s, so all hashes change, and cannot be compared with the old ones", change)
        return False
    return True


def memory_needed(words: int, settings: Settings, workers: int) -> int:
    """About how many bytes training takes, beside the interpreter and its libraries."""
    by_vote = 800 + 6 * settings.rank + settings.units // 4
    each = 16 * settings.units if settings.rule == "paper" else by_vote
    return words * each + settings.units * (64 * settings.rank + 16_384 * workers)


def check_memory(words: int, settings: Settings, workers: int) -> None:
    """Refuse a job that needs more memory than the machine has."""
    require_memory(
        memory_needed(words, settings, workers),
        f"training {words:,} words with {settings.units:,} units",
        "lower units, raise min_count or set max_final_vocab",
    )


def known_tokens(job: Job, known: int) -> int:
    """How many of the corpus's tokens are words. It should have all but the first `known` words."""
    tokens = job.corpus.summary.words
    rows = TokenCounts(job.vocabulary.words).find(tokens)
    if not known and rows.max() < 0:
        raise CorpusError(
            "no word of this corpus is in the vocabulary, so nothing would be learned; give train "
            "the text that build_vocab had"
        )
    if missing := len(job.counts) - known - np.count_nonzero(rows >= known):
        logger.warning(
            "%d words of the vocabulary are not in this corpus, so their hashes will mean little; "
            "give train the text that build_vocab had",
            missing,
        )
    return int(tokens.counts[rows >= 0].sum())


def warn_of_misfits(job: Job, earlier: Trained, freeze: bool) -> None:
    """Warn of a base that is too small or in another case, and of a tokenizer that unfreezes."""
    old, tokenizer, new = earlier.model, job.corpus.tokenizer, job.words[len(earlier.model.words) :]
    if freeze and tokenizer.name != old.tokenizer.name:
        words = (word for word in old.words[:_CHECKED_WORDS] if any(map(str.isalnum, word)))
        if changed := next((word for word in words if tokenizer.split(word) != [word]), None):
            logger.warning(
                "the tokenizer %r changes frozen words such as %r, so texts that have them get "
                "other hashes than before; name one that keeps them, or hash lists of tokens",
                *(tokenizer.name, changed),
            )
    if earlier.base is None or not new:
        return
    in_base = np.flatnonzero(earlier.base.counts)
    shared = int(np.count_nonzero(job.counts[in_base]))
    if shared < _SMALL_BASE and len(new) > max(4 * shared, _SMALL_BASE // 8):
        logger.warning(
            "only %d words of the base occur in the text, too few to place %d new ones, whose "
            "hashes will be poor; use a larger base, or train without one",
            *(shared, len(new)),
        )
    cased = {word.lower(): row for row in in_base if (word := old.words[row]) != word.lower()}
    if (twins := sorted(cased.keys() & new)) and not job.counts[list(cased.values())].any():
        logger.warning(
            "the text was put in lower case and the base has capitals, so %d of its words, such "
            "as %r, learn nothing and get twins in lower case; keep the text's case",
            *(len(twins), old.words[cased[twins[0]]]),
        )
