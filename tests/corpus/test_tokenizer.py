import unicodedata
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flyvec import tokenize
from flyvec.corpus.blocks import text_blocks, token_blocks
from flyvec.corpus.numbering import intern
from flyvec.corpus.splitting import separate
from flyvec.corpus.tokenizer import Tokenizer
from flyvec.storage.strings import unpack_strings

AWKWARD = "aB1 \n\t.=<_'\0\x1c\x85\xa0\u0338\u0301\u2028\ufeffΣςİẞǅ北京कि²🙂"
TEXT = st.text(st.sampled_from(AWKWARD) | st.characters(exclude_categories=()), max_size=80)


def sentences_of(blocks):
    sentences = [[]]
    for block in blocks:
        ids, words = intern(block)
        spelled = unpack_strings(words.spellings)
        assert len(set(spelled)) == len(spelled)
        assert dict(enumerate(words.counts)) == Counter(ids[ids >= 0].tolist())
        for word in ids:
            sentences.append([]) if word < 0 else sentences[-1].append(spelled[word])
    return [sentence for sentence in sentences if sentence]


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Don't stop_me, 2nd-rate!", ["don", "t", "stop", "me", "2nd", "rate"]),
        ("Größere Übungen", ["größere", "übungen"]),
        (unicodedata.normalize("NFD", "Café\xa0crème"), ["café", "crème"]),
        ("हिन्दी एक भाषा है।", ["हिन्दी", "एक", "भाषा", "है"]),
        ("我爱Python3。", ["我", "爱", "python3"]),
    ],
)
def test_words_in_many_scripts(text, tokens):
    assert tokenize(text) == tokens


@pytest.mark.parametrize("tokenizer", ["words", "terms", "whitespace"])
@settings(max_examples=500)
@given(pieces=st.lists(TEXT, max_size=4), size=st.integers(200, 300))
def test_kernels_give_the_tokens_of_plain_python(tokenizer, pieces, size):
    expected = [tokenize(line, tokenizer) for line in "".join(pieces).split("\n")]
    blocks = (separate(block, Tokenizer(tokenizer)) for block in text_blocks(pieces, size))
    assert sentences_of(blocks) == [tokens for tokens in expected if tokens]


@pytest.mark.parametrize("text", ["ab cd\n" * 99, "ab\tcd" * 99, "ab,cd" * 99, "北京ab" * 99])
@given(size=st.integers(8, 40), step=st.integers(1, 100))
def test_blocks_are_bounded_and_split_no_token(text, size, step):
    blocks = list(text_blocks((text[at : at + step] for at in range(0, len(text), step)), size))
    assert max(map(len, blocks)) <= 2 * size + 1
    assert [token for block in blocks for token in tokenize(block)] == tokenize(text)


@given(
    st.lists(st.lists(TEXT.filter(bool), min_size=1, max_size=5), max_size=5), st.integers(1, 99)
)
def test_token_lists_are_taken_as_they_are(sentences, size):
    assert sentences_of(token_blocks(sentences, size)) == sentences
    assert sentences_of(token_blocks(map(iter, sentences), size)) == sentences


def test_long_words_with_one_key_stay_apart():
    # Thue-Morse strings collide under any polynomial hash modulo 2**64.
    bits = np.bitwise_count(np.arange(2048)) % 2
    words = ["".join(np.where(bits, *letters)) for letters in ("ab", "ba")]
    (block,) = token_blocks([words])
    assert len(set(intern(block)[1].keys)) == 1
    assert sentences_of([block]) == [words]


def test_a_block_may_have_very_many_distinct_words():
    sentence = [str(number) for number in range(100_000)]
    assert sentences_of(token_blocks([sentence])) == [sentence]
