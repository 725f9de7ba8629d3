import itertools

import numpy as np
import pytest
from hypothesis import given, strategies as st

from flyvec import BioWord
from flyvec.learning.vote.affixes import Affixes, _pairs
from flyvec.runtime.threads import Pool


def inflected(sentences, words, *forms):
    """`sentences`, in which each of `words` takes turns with its `forms`, such as "{}s"."""
    turns = {word: itertools.cycle(["{}", *forms]) for word in words}
    return [[next(turns[w]).format(w) if w in turns else w for w in own] for own in sentences]


@given(st.lists(st.text("aß字", min_size=1, max_size=7), max_size=12, unique=True))
def test_pairs_are_those_of_nested_loops_and_share_a_rule_if_their_endings_do(words):
    expected = {}
    for (i, a), (j, b) in itertools.combinations(enumerate(words), 2):
        stem = max(n for n in range(8) if a[:n] == b[:n])
        endings = frozenset([a[stem:], b[stem:]])
        if stem >= 2 and ("" in endings or max(map(len, endings)) <= 3):
            expected[i, j] = endings
    pairs = _pairs(words, 2, 3)
    found = {
        tuple(sorted(rows)): rule for rows, rule in zip(pairs["rows"], pairs["rule"], strict=True)
    }
    assert len(found) == len(pairs)
    assert found.keys() == expected.keys()
    for one, other in itertools.combinations(found, 2):
        assert (found[one] == found[other]) == (expected[one] == expected[other])


@given(st.lists(st.text(min_size=0, max_size=70), min_size=1, max_size=8, unique=True))
def test_any_words_can_be_blended(words):
    vectors = np.full((len(words), 4), 127, dtype=np.int8)
    with Pool(1) as pool:
        affixes = Affixes(words, np.full(len(words), 50))
        affixes.blend(vectors, pool)
    assert (vectors == 127).all()


@pytest.mark.parametrize("form", ["{}ung", "ge{}", "{}に", "{}-like", "{}_disease"])
def test_an_affix_counts_only_where_the_corpus_vouches_for_it(topics, form):
    known, others = topics.words[0][0], [word for own in topics.words[1:] for word in own[:8]]
    unused = [[form.format(known)]]
    vouched = inflected(topics.sentences, others, form)
    # The same spellings, but each stands for a word of another topic.
    twins = dict(zip(others, map(form.format, np.roll(others, 8)), strict=True))
    swap = {form.format(word): twin for word, twin in twins.items()}
    rhyming = [[swap.get(word, word) for word in sentence] for sentence in vouched]
    real, false = (BioWord(text + unused, min_count=1).wv for text in (vouched, rhyming))
    assert real.most_similar(form.format(known))[0][0] == known
    assert false.overlap(known, form.format(known)) < 18


def test_a_rare_compound_takes_after_its_part(topics):
    known, others = topics.words[0][0], [word for own in topics.words[1:] for word in own[:8]]
    sentences = topics.sentences
    for word, part in zip(others, topics.words[0][1:], strict=False):
        sentences = inflected(sentences, [word], part + "{}")
    wv = BioWord([*sentences, [f"donaudampf{known}"]], min_count=1).wv
    assert wv.most_similar(f"donaudampf{known}")[0][0] == known


@pytest.mark.parametrize("start", ["a base", "an update"])
def test_a_new_word_takes_after_its_stem_and_not_after_its_rhyme(topics, start):
    stem, rhyme = topics.words[0][0], topics.words[1][0]
    others = [word for own in topics.words[2:] for word in own[:12]]
    model = BioWord(text := inflected(topics.sentences, others, "{}ung"), min_count=1)
    if start == "a base":
        model = BioWord(base=model.wv, min_count=1)
    model.train([*text[:300], [f"{stem}ung"], [f"é{rhyme[1:]}"]])
    assert model.wv.overlap(stem, f"{stem}ung") > 25
    assert model.wv.overlap(rhyme, f"é{rhyme[1:]}") < 18


@pytest.mark.parametrize("stem", ["aid", "gare", "marsh", "corner"])
@pytest.mark.parametrize("ending", ["s", "en"])
def test_a_pair_whose_contexts_disagree_takes_nothing_from_its_rule(topics, stem, ending):
    others = [word for own in topics.words[2:] for word in own[:12]]
    renamed = {topics.words[0][0]: stem, topics.words[1][0]: stem + ending}
    text = inflected(topics.sentences[:700], others, "{}" + ending)
    wv = BioWord([[renamed.get(word, word) for word in words] for words in text]).wv
    assert wv.get_dense(stem) @ wv.get_dense(stem + ending) < 0.1
