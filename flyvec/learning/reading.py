"""Reading a corpus as a model needs it: by the model's tokenizer, and with its phrases."""

import logging
from collections.abc import Collection, Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Any

from flyvec.corpus.phrases.options import DEFAULT_THRESHOLD, Phrases, checked_phrases, split_phrases
from flyvec.corpus.records import Records
from flyvec.corpus.sources import is_stream
from flyvec.corpus.storing import Options
from flyvec.corpus.text_corpus import TextCorpus, tokenizer_of
from flyvec.corpus.texts import Texts, texts_or_sentences
from flyvec.corpus.tokenizer import DEFAULT, Tokenizer, TokenizerLike, is_default
from flyvec.corpus.vocabulary import MOST_DISTINCT
from flyvec.errors import CorpusError, SettingsError
from flyvec.learning.dask_driver import DaskCorpus
from flyvec.learning.phrases import add_phrases
from flyvec.learning.shares import LocalCorpus, ReadCorpus
from flyvec.runtime.progress import Report
from flyvec.runtime.threads import Pool
from flyvec.storage.locations import Location

logger = logging.getLogger(__name__)


def read_corpus(
    corpus: Iterable[Any],
    pool: Pool,
    report: Report,
    *,
    max_vocab_size: int = MOST_DISTINCT,
    spool_dir: Location | None = None,
    client: Any = None,
    min_count: int = 1,
    tokenizer: TokenizerLike | None = None,
    phrases: Phrases = False,
    phrase_threshold: float | None = None,
    earlier: Tokenizer | None = None,
    base: Tokenizer | None = None,
    base_words: Sequence[str] = (),
    known: Collection[int] = (),
    least_repeat: int = 1,
) -> "closing[ReadCorpus]":
    """Read `corpus` once: here, or on the workers of the Dask `client` if there is one.

    `earlier` is the tokenizer of a model that trains further, which must stay. `base` is that of a
    model to start from, which applies unless another is named. `base_words` are the words of either
    model, whose case is followed. A source whose digest is `known` is left out, unless it is an
    iterable of fewer than `least_repeat` tokens. The rest are `BioWord`'s arguments.
    """
    wanted = checked_phrases(phrases, phrase_threshold)
    if wanted and isinstance(corpus, Records):
        raise SettingsError("the items of Records have no order, so no phrases; leave phrases= out")
    splitter, is_guess = _models_tokenizer(corpus, tokenizer, earlier, base, base_words)
    listed, source = split_phrases(wanted, splitter), _set_to_split(corpus, splitter)
    is_files, own = isinstance(source, TextCorpus), tokenizer_of(source)
    # The script of text that can be read again is judged whole, and other text by its beginning.
    is_lasting = is_files and not any(map(is_stream, source.sources))
    peeks = is_guess and own.name is not None and not is_lasting
    options = Options(max_vocab_size, spool_dir, set(known), 1 if is_files else least_repeat, peeks)

    def read_by(tokenizer: Tokenizer) -> ReadCorpus:
        if tokenizer.name:
            source.tokenizer = replace(tokenizer, seeks_phrases=bool(wanted))
        if client is None:
            return on_failure.enter_context(closing(LocalCorpus(source, pool, report, options)))
        return on_failure.enter_context(closing(DaskCorpus(source, client, report, options)))

    with ExitStack() as on_failure:
        read = read_by(own)
        sample = "".join(read.summary.sample()) if is_guess and is_lasting and own.name else ""
        if (suited := own.for_script(sample)) is not own:
            on_failure.close()
            read = read_by(suited)
        (summary := read.summary).log(read.tokenizer)
        if read.tokenizer.name != own.name:
            splitter, listed = read.tokenizer, split_phrases(wanted, read.tokenizer)
        read.tokenizer = splitter
        if isinstance(source, Texts) and 0 < summary.tokens == summary.sentences:
            raise CorpusError(
                "each text is a single word, so there is nothing to learn; pass whole texts, or "
                "a list of token lists"
            )
        if (wanted or splitter.phrases) and summary.tokens and not read.unordered:
            npmi = DEFAULT_THRESHOLD if phrase_threshold is None else phrase_threshold
            add_phrases(read, listed, npmi if wanted is True else None, min_count, pool, report)
        on_failure.pop_all()
    return closing(read)


def _models_tokenizer(
    corpus: Any,
    given: TokenizerLike | None,
    earlier: Tokenizer | None,
    base: Tokenizer | None,
    words: Sequence[str],
) -> tuple[Tokenizer, bool]:
    """The tokenizer that the model will have, and whether it is the default, for want of any."""
    named, own = Tokenizer.of(None if is_default(given) else given), tokenizer_of(corpus)
    is_text = own.name is not None or is_default(given)
    own = own if own.name and corpus.names_tokenizer else Tokenizer()
    if named.name and own.name not in (None, named.name, "whitespace"):
        raise SettingsError(
            f"the corpus has the tokenizer {own.name!r}, and the model {named.name!r}; "
            "name it in one place"
        )
    splitter, other = earlier or base or Tokenizer(), named if named.name else own
    if earlier is None and other.name not in (None, splitter.name):
        splitter = replace(other, phrases=splitter.phrases)
    splitter = splitter.given(named)
    if splitter.name in (None, own.name) and not named.name:
        splitter = splitter.given(own)
    if is_guess := is_text and splitter.name is None:
        # A vocabulary in lower case may still have a few marks such as "UNK".
        is_cased = sum(word != word.lower() for word in words) > len(words) / 1000
        splitter = splitter.given("cased" if is_cased else DEFAULT)
    return splitter.knowing(words) if words else splitter, is_guess


def _set_to_split(corpus: Any, splitter: Tokenizer) -> Any:
    """`corpus` or a copy, set to use `splitter` unless it is split already or names another."""
    if (own := tokenizer_of(corpus)).name is None:
        is_split = splitter.name is None or isinstance(corpus, Records | TextCorpus)
        return corpus if is_split else texts_or_sentences(corpus, splitter)
    if own.name == splitter.name or not corpus.names_tokenizer:
        return corpus.replaced(tokenizer=splitter)
    if own.name != "whitespace":  # That is how text comes that was split beforehand.
        logger.warning(
            "this corpus is split by %r, and the model's earlier text was by %r, so their "
            "words differ; leave the corpus's tokenizer out",
            *(own.name, splitter.name),
        )
    return corpus.replaced()
