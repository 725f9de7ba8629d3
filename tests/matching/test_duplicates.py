import itertools
import unicodedata

import numpy as np
import pytest
from hypothesis import given, strategies as st

import flyvec
from flyvec import TextIndex

#: What must never be joined, alone or inside a long text.
DIFFERENT = [
    pair.split(" / ")
    for pair in """
iPhone 14 / iPhone 15; 2.5 mg / 25 mg; 10.1.12.3 / 10.11.2.3; -500 / 500; \u2212500 / 500
500- / 500; (500.00) / 500.00; .5 / 5; 1e-5 / 1e5; 1,5 / 15; 3:45 / 3.45; 1/2 / 1-2; 10² / 102
1½ / 11/2; 5' / 5"; 12 by 30 / 30 by 12; 10 mg / 10 g; 10mg / 10mcg; flat 12a / flat 12b
a3f9c / a3f9d; ٣ / ٤; 三月 / 四月; two tablets / three tablets; one tablet / two tablets
twenty / twenty-one; Rocky II / Rocky III; Part I / Part II; size L / size XL; C++ / C#; C / C#
A+ / A-; A / A-; $50 / €50; £50 / 50; 50% / 50; x > 5 / x < 5; x = 5 / x ≠ 5; x != 5 / x = 5
x >= 5 / x > 5; x - y / x * y; 5 ± 1 / 5 + 1; 90° / 90; ls -l / ls l; 👍 / 👎; fine :) / fine :(
is safe / is not safe; can go / can't go; can go / cannot go; is not open / is now open
always / never; with sugar / without sugar; sugar / sugar-free; safe / unsafe; toxic / non-toxic
sterilised / unsterilised; typical / atypical; corded / cordless; should've / shouldn't
ein Problem / kein Problem; il vient / il ne vient pas; знаю / не знаю; 安全 / 不安全
먹었다 / 먹지 않았다; this is not safe and that is safe / this is safe and that is not safe
""".strip()
    .replace("\n", "; ")
    .split("; ")
]
LONG = (
    "According to the quarterly report of our warehouse {} was written in the margin by the clerk"
)


def sentences(count, length=8):
    words = [word for word in flyvec.load_pretrained().index_to_key[100:5000] if word.isalpha()]
    return [" ".join(row) for row in np.random.default_rng(0).choice(words, (count, length))]


@pytest.mark.parametrize("frame", ["{}", LONG])
def test_no_threshold_joins_texts_that_differ_in_a_number_a_sign_or_a_negation(frame):
    for pair in DIFFERENT:
        index = TextIndex(texts := [frame.format(text) for text in pair])
        assert index.duplicates() == index.duplicates(0.8) == index.duplicates(0) == [], pair
        assert index.similarity(*texts) < 0.99, pair
        assert [found[0].id for found in index.search(texts, 1)] == [0, 1]


@pytest.mark.parametrize(
    "pair",
    [
        ("Toy Story (1995)", "toy story, 1995"),
        ("Sony KX-TS208W phone - white", "SONY KXTS208W Phone (whte)"),
        ("Aspirin tablets, 10 mg", "aspirin tablets 10mg"),
        ("Tom & Jerry's Café®", "Tom Jerrys Cafe"),
        (LONG.format("it does not"), LONG.format("it doesn't")),
        (LONG.format("it is not"), LONG.format("it is nto")),
        (LONG.format("seven of them"), LONG.format("sevenof them")),
        ("Alice owes Bob", "Bob owes Alice"),
    ],
)
def test_near_texts_are_joined_only_with_a_threshold(pair):
    index = TextIndex(pair)
    assert index.duplicates() == index.duplicates(1) == []
    assert index.duplicates(0.8) == [[0, 1]]
    assert 0.8 <= index.similarity(*pair) < 1


@given(st.text("aBéßΩ한ﬁ?5-  ", min_size=1), st.sampled_from(["NFC", "NFD", "NFKC"]))
def test_case_spacing_and_unicode_form_make_no_difference(text, form):
    text = f"x{text}"
    other = unicodedata.normalize(form, f"\t{text.upper()}\xa0\ufeff".replace(" ", "  "))
    index = TextIndex([other, f"{text}!", text])
    assert index.duplicates() == [[0, 2]]
    assert [(m.id, m.similarity == 1) for m in index.search(text)] == [(2, 1), (0, 1), (1, 0)]


def test_missing_texts_are_no_twins():
    marks = [None, "", " ", "NA", "N/A", "NULL", "null", "\\N", "NaN", "None", "#N/A", "-", "?"]
    index = TextIndex([*marks, *marks, "Nan", "+", "+"])
    assert index.duplicates() == index.duplicates(0.5) == [[27, 28]]


@pytest.mark.parametrize("run", ["กิ", "\u0301\u0316", "1,", "(1", "not ", " | "])
def test_a_long_run_of_one_kind_is_compared_at_once(run):
    assert TextIndex([f"a{run * 20_000} qqx", f"a{run * 20_000} no"]).duplicates(0.5) == []


def test_serial_numbers_all_stay_and_hide_no_twin():
    texts = [LONG.format(f"INV-2024-{number:06}") for number in range(1000)]
    index = TextIndex([*texts, texts[500].replace("margin", "margn")])
    assert (index.duplicates(), index.duplicates(0.8)) == ([], [[500, 1000]])


def test_a_crowd_of_near_copies_is_one_group():
    notice = sentences(1, 40)[0]
    texts = [f"{notice} q{''.join(end)}" for end in itertools.product("bcdfghjk", repeat=3)]
    assert TextIndex(texts + sentences(3000)).duplicates(0.8) == [list(range(512))]


def test_a_group_does_not_grow_into_a_chain():
    words = [f"{a}{b}{c}q" for a, b, c in itertools.product("bdgkm", "aeou", "fpzwj")]
    words = np.random.default_rng(0).permutation(words)
    texts = [" ".join(words[start : start + 20]) for start in range(80)]
    groups = (index := TextIndex(texts)).duplicates(0.8)
    assert min(map(index.similarity, texts, texts[1:])) > 0.8
    assert 10 < len(groups) < 40


def test_duplicates_are_found_far_apart_in_a_long_list_with_many_copies():
    texts = sentences(20_000)
    slipped = [text[:9] + text[10:] for text in texts[:200]]
    groups = TextIndex(texts + slipped + ["one more copy"] * 30_000).duplicates(0.8)
    assert groups.pop() == list(range(20_200, 50_200))
    assert len(groups) >= 197
    assert all(second == first + 20_000 for first, second in groups)


@pytest.mark.parametrize(("units", "hash_length"), [(60, 8), (2048, 16)])
def test_duplicates_are_found_with_hashes_of_any_shape(topics, units, hash_length):
    model = flyvec.BioWord(topics.sentences, units=units, hash_length=hash_length)
    texts = sentences(3000)
    groups = TextIndex(texts + [f"{t}q" for t in texts[:100]], model=model).duplicates(0.8)
    assert len(groups) >= 95
