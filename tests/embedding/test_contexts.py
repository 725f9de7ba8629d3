from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, strategies as st

from flyvec.embedding.contexts import hash_known, hash_unknown, rows_around
from flyvec.embedding.windows import hash_windows
from flyvec.numeric.arrays import offsets_of
from flyvec.numeric.bits import overlaps
from tests.embedding.kinds import KINDS


@pytest.mark.parametrize("kind", [*KINDS, "loose"])
@given(
    sentences=st.lists(st.lists(st.integers(-20, 119), max_size=25), max_size=4),
    weight=st.sampled_from([0.3, 3]),
    window=st.sampled_from([0, 1, 6, 1 << 40]),
    compiled=st.booleans(),
)
def test_in_bulk_words_are_hashed_as_each_alone(
    models, monkeypatch, kind, sentences, weight, window, compiled
):
    model = models.get(kind, models["factors"])
    if kind == "loose":
        frame = model.synapses.frame * np.linspace(0.2, 1, len(model.synapses.frame))[:, None]
        model = replace(model, synapses=replace(model.synapses, frame=frame.astype(np.float32)))
    monkeypatch.setattr("flyvec.embedding.windows._TASK", 23 * model.units)
    monkeypatch.setattr("flyvec.embedding.windows._STEP", 9 * model.units)
    sentences = [np.array(rows, dtype=np.int32).clip(min=-1) for rows in sentences]
    expected = [
        hash_known(model, row, rows_around(rows, at, window), weight)
        for rows in sentences
        for at, row in enumerate(rows)
        if row >= 0
    ]
    rows = np.concatenate([np.empty(0, np.int32), *sentences])
    found = hash_windows(
        model, rows, offsets_of(list(map(len, sentences))), weight, window, 1, compiled
    )
    lost = model.hash_length - overlaps(found, np.array(expected, np.uint8).reshape(found.shape))
    assert lost.sum() <= 1  # Rounding may turn a tie.


@pytest.mark.parametrize("kind", KINDS)
def test_spelling_and_context_both_place_an_unknown_word(models, topics, kind):
    model, spelling = models[kind], topics.words[0][0] + "ish"
    rows = [np.array([model.rows[word] for word in own], np.int32) for own in topics.words]

    weight = model.formulas.context_weight

    def fits(*evidence):
        code = hash_unknown(model, *evidence)
        return np.array([overlaps(model.codes[own], code).mean() for own in rows])

    assert fits(spelling).argmax() == 0
    assert fits("x1", rows[1][:5], weight).argmax() == 1
    assert fits(spelling, rows[1][:5], weight)[1] > fits(spelling)[1]
    assert fits(spelling, rows[1][:5], weight)[0] > fits("x1", rows[1][:5], weight)[0]
    assert hash_unknown(model, "x1") is None
    assert hash_unknown(model, "x1", rows[1][:5], 0.0) is None
