from dataclasses import replace

import numpy as np
import pytest

from flyvec import KeyedHashes
from flyvec.embedding.alignment import aligned_to, rotation, shared_rows, vectors_of
from flyvec.embedding.editing import select
from flyvec.errors import QueryError
from flyvec.numeric.bits import overlaps
from tests.embedding.kinds import KINDS, reloaded

WORDS = [f"w{number}" for number in range(600)]
VECTORS = np.random.default_rng(0).standard_normal((600, 24))


def imported(vectors=VECTORS, words=WORDS, **options):
    return KeyedHashes.from_vectors(words, vectors, **options).model


@pytest.mark.parametrize("width", [24, 40])
def test_words_that_only_one_model_knows_land_where_they_belong(width):
    turn = np.linalg.qr(np.random.default_rng(1).standard_normal((width, 24)))[0].T
    whole, turned = imported(), imported(VECTORS[::-1] @ turn, WORDS[::-1], units=256, seed=2)
    aligned = reloaded(aligned_to(turned, select(whole, np.arange(300))))
    assert (aligned.words, aligned.units, aligned.space) == (turned.words, 512, whole.space)
    assert turned.space != whole.space
    assert overlaps(aligned.codes[::-1][300:], whole.codes[300:]).mean() > 48
    assert overlaps(aligned.codes[::-1][:300], whole.codes[:300]).mean() > 58
    assert aligned_to(aligned, whole) is aligned


def test_words_that_changed_do_not_bend_the_rotation():
    changed = VECTORS.copy()
    changed[:90] = np.roll(changed[:90], 1, axis=0)
    a, b = imported(), imported(changed, seed=2)
    cosines = (vectors_of(a, slice(None)) @ rotation(a, b) * vectors_of(b, slice(None))).sum(axis=1)
    assert cosines[90:].min() > 0.999
    assert abs(cosines[:90].mean()) < 0.2


@pytest.mark.parametrize("target", [*KINDS[2:], "hashes"])
@pytest.mark.parametrize("source", ["longer", "tables", "hashes"])
def test_any_kind_of_model_aligns_to_any_other(models, topics, source, target):
    kinds = {**models, "hashes": replace(models["factors"], synapses=None)}
    other = replace(kinds[target], kept_space="0" * 32)
    aligned = reloaded(aligned_to(kinds[source], other))
    nearest = [other.words[overlaps(other.codes, code).argmax()] for code in aligned.codes]
    pairs = zip(aligned.words, nearest, strict=True)
    assert np.mean([topics.topic_of[a] == topics.topic_of[b] for a, b in pairs]) > 0.95


def test_too_few_shared_words_are_refused():
    a, b = imported(), imported(words=[*WORDS[590:], *map(str, range(590))])
    assert [rows.tolist() for rows in shared_rows(a, b)] == [[*range(590, 600)], [*range(10)]]
    with pytest.raises(QueryError, match=r"share 10 words.*at least 24"):
        aligned_to(a, b)


def test_very_wide_models_are_refused_at_once():
    wide = KeyedHashes.from_hashes(WORDS[:3], np.eye(3, 50_000)).model
    with pytest.raises(QueryError, match="50,000 numbers"):
        aligned_to(imported(), wide)
