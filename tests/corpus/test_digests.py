import gzip
from collections import Counter
from functools import partial

import pytest
from hypothesis import given, settings, strategies as st

from flyvec import LineSentence, Records, TextCorpus
from flyvec.corpus import parts, storing
from flyvec.corpus.blocks import token_blocks, utf8_blocks
from flyvec.learning.reading import read_corpus
from flyvec.runtime.progress import Stage, silent
from flyvec.runtime.threads import Pool
from flyvec.storage.container import unpack_strings
from tests.helpers import written

SENTENCES = st.lists(st.lists(st.sampled_from(["a", "b", "cc", "é"]), max_size=25), max_size=5)


def read(corpus, workers=1, **options):
    """The digests, the number of sources left out, and the tokens that a later pass gets."""
    with Pool(workers) as pool, read_corpus(corpus, pool, silent, **options) as spooled:
        summary, stage = spooled.summary, Stage(silent, "", None, "")
        words = unpack_strings(summary.words.spellings)
        spooled.use_vocabulary(summary.words, pool)
        blocks = spooled.map_blocks(lambda ids, rows, _: rows[ids[ids >= 0]], pool, stage)
        tokens = [words[row] for block in blocks for row in block]
    assert Counter(tokens) == dict(zip(words, summary.words.counts, strict=True))
    assert len(tokens) == summary.tokens
    return spooled.summary.digests, spooled.summary.skipped, tokens


def text_of(sentences):
    return "\n".join(map(" ".join, sentences)).encode()


@settings(max_examples=60)
@given(
    st.lists(st.tuples(SENTENCES, st.booleans()), min_size=1, max_size=5),
    st.sampled_from([40, 150, 9999]),
    st.sampled_from([1, 9999]),
    st.sampled_from(["prose", str.split]),
    st.integers(1, 2),
)
def test_known_sources_are_left_out_however_they_are_read(
    tmp_path, monkeypatch, sources, block, part, tokenizer, workers
):
    monkeypatch.setattr(parts, "BLOCK_SIZE", block)
    monkeypatch.setattr(storing, "utf8_blocks", partial(utf8_blocks, size=block))
    monkeypatch.setattr(storing, "token_blocks", partial(token_blocks, size=block))
    monkeypatch.setattr("flyvec.corpus.sources._PART_BYTES", part)
    files = [written(tmp_path / f"{n}", text_of(text)) for n, (text, _) in enumerate(sources)]
    alone = [(read(text), is_known) for text, is_known in sources if any(text)]
    known = {digest for ((digest,), *_), is_known in alone if is_known}
    kept = [(digest, tokens) for ((digest,), _, tokens), _ in alone if digest not in known]
    assert read(TextCorpus(files, tokenizer), workers, known=known) == (
        tuple(digest for digest, _ in kept),
        len(alone) - len(kept),
        [token for _, tokens in kept for token in tokens],
    )


@settings(max_examples=60)
@given(SENTENCES, st.data())
def test_a_digest_changes_with_the_sentences_and_not_with_their_order(sentences, data):
    tokens = iter(data.draw(st.permutations([token for some in sentences for token in some])))
    other = [[next(tokens) for _ in some] for some in data.draw(st.permutations(sentences))]
    is_same = sorted(filter(None, other)) == sorted(filter(None, sentences))
    assert (read(other)[0] == read(sentences)[0]) == is_same


def test_baskets_with_the_same_counts_differ():
    assert read(Records([["a", "b"], ["c", "d"]]))[0] != read(Records([["a", "c"], ["b", "d"]]))[0]


@pytest.mark.parametrize("options", [{}, {"phrases": ["x y"]}])
def test_a_digest_is_of_the_tokens_alone_and_never_changes(tmp_path, options):
    packed = written(
        tmp_path / "a.gz", gzip.compress(b"\r\nThe cat. Sat!\r\n\r\nSixteen0123456789")
    )
    split = LineSentence(written(tmp_path / "b", "the cat sat\nsixteen0123456789\n"))
    assert read(TextCorpus(packed), **options)[0] == read(split)[0] == (6904646264728974010,)


def test_a_sentence_of_many_blocks_is_known_wherever_it_stands():
    long, short = list("abc") * 50_000, [["a", "b"]] * 150_000
    assert read([long, *short])[0] == read([*short, iter(long)])[0] != read([long[::-1], *short])[0]


def test_only_an_iterable_may_be_too_small_to_be_a_repeat(tmp_path):
    sentences, path = [["a", "b", "c"]], written(tmp_path / "f", "a b c")
    known = read(sentences)[0]
    assert read(sentences, known=known, least_repeat=4)[:2] == (known, 0)
    assert read(sentences, known=known, least_repeat=3) == ((), 1, [])
    assert read(TextCorpus(path), known=known, least_repeat=4) == ((), 1, [])
