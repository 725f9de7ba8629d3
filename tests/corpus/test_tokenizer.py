import itertools
import pickle
import unicodedata
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from flyvec import tokenize
from flyvec.corpus import splitting
from flyvec.corpus.blocks import text_blocks, to_utf8, token_blocks
from flyvec.corpus.numbering import intern
from flyvec.corpus.tokenizer import Tokenizer
from flyvec.corpus.word_rules import FULL_STOP, fold, normalized, without_escapes
from flyvec.errors import SettingsError
from flyvec.storage.container import unpack_strings

AWKWARD = "aB1 \n\t.=<_'-,+#$\u2019\u2011\xad"
AWKWARD += "\ufe0f\u200d\u20e3\u0307\0\x1c\x85\xa0\u0338\u0301\u2028\ufeffΣςİẞǅ北京कि²🙂"
AWKWARD += "\x1b[m;!。S\ufb01\uff0e½\r"
TEXT = st.text(st.sampled_from(AWKWARD) | st.characters(exclude_categories=()), max_size=80)


def separate(text, tokenizer):
    return splitting.separate(to_utf8(text), tokenizer)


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
        ("Zei\xadtung wo\u2060rd \u200fright", ["zeitung", "word", "right"]),
        ("zero\u200bwidth", ["zero", "width"]),
        ("☀\ufe0ftoday ❤\ufe0f #\ufe0f\u20e3 👩\u200d💻 葛\U000e0100", ["today", "葛"]),
        ("İyi I\u0307yi i\u0307yi iyi", ["iyi"] * 4),
        ("ΟΔΟΣ.ΑΣ", ["οδος", "ας"]),
        ("a -\u0301b", ["a", "b"]),
        (
            "\ufb01nal \uff26\uff4f\uff58 \U0001d401ig \u017fo m²",
            ["final", "fox", "big", "so", "m2"],
        ),
        ("ｶﾞｲﾄﾞ \u00b5g Ⅻ", ["ガイド", "\u03bcg", "xii"]),
        ("Windows™ 1½ №5 น้ำ", ["windows", "1", "1", "2", "no", "5", "น้ำ"]),
        ("\x1b[1;31mERROR\x1b[0m: \x1b[01m\x1b[Kdi\x1b[m\x1b[Ksk\x1b(B", ["error", "disk"]),
        ("\x1b]8;;file:///a b\x1b\\link\x1b]8;;\a \x1b[38:5:9mred\x1b[?25l", ["link", "red"]),
    ],
)
def test_words_in_many_scripts(text, tokens):
    assert tokenize(text, "words") == tokens


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("(IL-6, TNF-\u03b1; IL\u20116).", ["il-6", "tnf-\u03b1", "il-6"]),
        ("'Don't' don\u2019t dogs' ", ["don't", "don't", "dogs"]),
        ("3.5 1,000 a,b 1, 2 U.S. end.", ["3.5", "1,000", "a", "b", "1", "2", "u.s", "end"]),
        ("C++, C# CD4+/CD4- a+b #tag + ", ["c++", "c#", "cd4+", "cd4", "a", "b", "tag"]),
        ("max_len __init__ a__b so--then...end", ["max_len", "init", "a__b", "so", "then", "end"]),
        ("北-京", ["北", "京"]),
    ],
)
def test_terms_keep_what_holds_them_together(text, tokens):
    assert tokenize(text, "terms") == tokens
    assert sentences_of([separate(text, Tokenizer("terms"))]) == [tokens]


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("I won't; it\u2019s 5 o'clock, s'pose.", "i won't it's 5 o'clock s'pose"),
        ("IL-6, COVID-19, TNF-\u03b1, NF-κB, 5-HT", "il-6 covid-19 tnf-\u03b1 nf-κb 5-ht"),
        ("3.5 or 1,000 in U.S. C++", "3.5 or 1,000 in u.s c++"),
        ("e-mail to-day--co-operate", "e-mail to-day co-operate"),
        ("Tom's dogs' IL-6's", "tom s dogs il-6 s"),
        ("20-year state-of-the-art 1914-18", "20 year state of the art 1914 18"),
        ("IL-10-induced G-protein-coupled", "il-10 induced g-protein coupled"),
        ("L'été qu'il aujourd'hui dell'arte", "l été qu il aujourd'hui dell arte"),
    ],
)
def test_by_default_a_word_stays_whole_and_a_compound_counts_for_its_words(text, tokens):
    assert tokenize(text) == tokens.split()
    assert sentences_of([separate(text, Tokenizer("prose"))]) == [tokens.split()]


@pytest.mark.parametrize("name", ["prose", "cased", "terms"])
@settings(max_examples=150)
@given(st.lists(st.sampled_from([*"a1ésSl ---''._,+#\n", "It", "qu"]), min_size=40).map("".join))
def test_the_kernel_trims_any_run_of_connectors_as_plain_python_does(name, text):
    expected = filter(None, (tokenize(line, name) for line in text.split("\n")))
    assert sentences_of([separate(text, Tokenizer(name))]) == list(expected)


def test_icu_finds_words_in_scripts_without_spaces():
    pytest.importorskip("icu4py")
    text = "我爱北京。\n彼がギターを弾く\nภาษาไทยง่าย, Zei\xadtung!\n"
    sentences = sentences_of([separate(text, Tokenizer("icu"))])
    assert sentences == [tokenize(line, "icu") for line in text.splitlines()]
    assert "北京" in sentences[0]
    assert "ギター" in sentences[1]
    assert sentences[2][-2:] == ["ง่าย", "zeitung"]


@pytest.mark.parametrize("tokenizer", ["prose", "cased", "words", "terms"])
@given(TEXT)
def test_a_token_is_its_own_key_in_any_composition(tokenizer, text):
    tokens = tokenize(text, tokenizer)
    assert [Tokenizer(tokenizer).key(token) for token in tokens] == tokens
    assert tokenize(unicodedata.normalize("NFC", text), tokenizer) == tokens


@pytest.mark.parametrize("pair", ["STRASSE straße", "İyi iyi", "Zei\xadtung ZEITUNG", "e\u0301 É"])
def test_folding_makes_look_alikes_equal(pair):
    first, second = pair.split()
    assert fold(first) == fold(second) != fold(first + "s")


@pytest.mark.parametrize("name", ["words", "terms", "icu"])
def test_a_stored_tokenizer_splits_as_its_edition_did(name):
    pytest.importorskip("icu4py" if name == "icu" else "re")
    text, phrases = "\ufb01nal \x1b[31merror hot. Dog", ["hot", "dog", ""]
    editions = {2: ["\ufb01nal", "31merror", "hot_dog"], 3: ["final", "error", "hot", "dog"]}
    identities = set()
    for number, expected in editions.items():
        stored = Tokenizer.restored({"tokenizer": name, "word_rules": number}, phrases, [])
        for tokenizer in (stored, stored.given(name), pickle.loads(pickle.dumps(stored))):
            assert tokenizer.split(text) == expected
            assert tokenizer.stored() == ({"tokenizer": name, "word_rules": number}, phrases)
        identities.add(stored.identity)
    assert identities > {ascii((name, (("hot", "dog"),)))}


@pytest.mark.parametrize(("old_words", "number"), [(None, 2), (["a"], 1)])
def test_a_tokenizer_pickled_before_there_were_editions_keeps_its_own(old_words, number):
    tokenizer = Tokenizer.__new__(Tokenizer)
    tokenizer.__setstate__({"name": "words", "phrases": (), "old_words": old_words})
    assert tokenizer.stored()[0]["word_rules"] == number


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@given(st.text("\u0301\u0323\u0344\u0f73\u0f71\u093f\u0334🙂", min_size=30), TEXT)
def test_long_runs_of_marks_are_normalised_as_the_library_does(form, marks, text):
    assert normalized(form, text + marks + text) == unicodedata.normalize(form, text + marks + text)


@pytest.mark.parametrize("marks", ["\u0301\u0323", "\u0f73", "\u0301\uff9e", "\u0301\xad\u0323"])
def test_the_library_never_has_to_sort_a_long_run_of_marks(monkeypatch, marks):
    def normalize(form, text, library=unicodedata.normalize):
        classes = [unicodedata.combining(c) for each in text for c in library("NFD", each)]
        assert sum(a > b > 0 for a, b in itertools.pairwise(classes)) < 32
        return library(form, text)

    monkeypatch.setattr(unicodedata, "normalize", normalize)
    text, old = "a" + marks * 500, Tokenizer.restored({"tokenizer": "words"}, [], [])
    for tokenizer in (*map(Tokenizer, ["prose", "cased", "words", "terms", "whitespace"]), old):
        assert sentences_of([separate(text, tokenizer)]) == [tokenizer.split(text)]
    assert fold(text)


@pytest.mark.parametrize("name", ["prose", "cased", "words", "terms"])
@settings(max_examples=300)
@given(
    st.lists(
        st.sampled_from(
            [*"aaS1té.. \n\r!;”。'\u2019)", "Mr", "«", "—", "\u2059", "ü", "\x1b[0m", "ab. "]
        )
    ).map("".join)
)
def test_the_kernels_find_the_full_stops_of_plain_python(name, text):
    tokenizer = Tokenizer(name, seeks_phrases=True)
    ids, words = intern(separate(text + "\n", tokenizer))
    spelled = [*unpack_strings(words.spellings), "|", "\n"]
    found = " ".join(spelled[word] for word in ids).split("\n")[:-1]
    for line, tokens in zip(without_escapes(text).split("\n"), found, strict=True):
        expected = map(tokenizer.words, FULL_STOP.split(line))
        assert list(filter(None, map(str.split, tokens.split("|")))) == list(filter(None, expected))


def test_a_vocabulary_of_version_1_keeps_its_own_spellings():
    words = ["i\u0307yi", "iyi", "\ufe0ftoday", "zei", "tung", "news", "paper", "newspaper"]
    old = Tokenizer.restored({"tokenizer": "words"}, [], words)
    text = "İyi, iyi ☀\ufe0ftoday Zei\xadtung news\xadpaper İzmir"
    expected = [*words[:5], "newspaper", "izmir"]
    assert old.split(text) == sentences_of([separate(text, old)])[0] == expected
    assert Tokenizer.restored(*old.stored(), words).split(text) == expected
    assert old.identity == "words"


@pytest.mark.parametrize(
    ("key", "option"),
    [
        ("C++", '"terms"'),
        ("IL-6", '"terms"'),
        ("lung cancer", "phrases="),
        ("北京", '"icu"'),
        ("$5", '"whitespace"'),
        ("🙂", '"whitespace"'),
        ("Zei\xadtung", None),
        ("Breast_Cancer", None),
        ("breast cancer", None),
    ],
)
def test_a_key_that_is_split_or_loses_characters_is_explained(key, option):
    tokenizer = Tokenizer("words", (("breast", "cancer"),))
    assert tokenizer.remedy(key) is None if option is None else option in tokenizer.remedy(key)


@pytest.mark.parametrize("result", ["a b", None, [1], [b"a"]])
def test_a_function_must_return_strings(result):
    with pytest.raises(SettingsError, match="list of strings"):
        tokenize("a b", lambda _: result)


@pytest.mark.parametrize("phrases", [["a", ""], ["a", "b"], ["a"] * 17 + [""]])
def test_stored_phrases_are_checked(phrases):
    with pytest.raises(ValueError, match="phrase"):
        Tokenizer.restored({"tokenizer": "words"}, phrases, [])


@pytest.mark.parametrize("tokenizer", ["prose", "cased", "words", "terms", "whitespace"])
@settings(max_examples=300)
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


@given(st.lists(st.text("ab \n", max_size=150), max_size=4), st.text("ab \n", max_size=40))
def test_a_line_is_cut_at_places_that_depend_on_it_alone(pieces, before):
    def cut_lines(pieces):
        return [line for block in text_blocks(pieces, 8) for line in block.split("\n") if line]

    assert cut_lines([before + "\n", *pieces]) == cut_lines([before]) + cut_lines(["".join(pieces)])


@given(
    st.lists(st.lists(TEXT.filter(bool), min_size=1, max_size=5), max_size=5), st.integers(1, 99)
)
def test_token_lists_are_taken_as_they_are(sentences, size):
    assert sentences_of(token_blocks(sentences, size)) == sentences
    assert sentences_of(token_blocks(map(iter, sentences), size)) == sentences


def test_words_that_differ_in_any_byte_or_in_length_stay_apart():
    # Thue-Morse strings collide under any polynomial hash modulo 2**64.
    bits = np.bitwise_count(np.arange(2048)) % 2
    words = ["".join(np.where(bits, *letters)) for letters in ("ab", "ba")]
    for fill, size in itertools.product("a\0", range(1, 140)):
        words += [fill * size, *(fill * at + "b" + fill * (size - at) for at in range(size + 1))]
    assert sentences_of(token_blocks([words])) == [words]


def test_a_block_may_have_very_many_distinct_words():
    sentence = [str(number) for number in range(100_000)]
    assert sentences_of(token_blocks([sentence])) == [sentence]
