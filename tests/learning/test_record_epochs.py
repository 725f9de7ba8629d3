import numpy as np
import pytest

from flyvec import BioWord, Records
from tests.helpers import file_bytes


def records(length):
    rng = np.random.default_rng(0)
    return Records([[f"item{n}" for n in rng.choice(300, length, False)] for _ in range(30)])


@pytest.mark.parametrize(
    ("length", "settings", "epochs"),
    [
        (6, {}, 2),
        (40, {}, 10),
        (200, {}, 30),
        (40, {"window": 20}, 4),
        (40, {"epochs": 2}, 2),
        (40, {"rule": "paper", "units": 16}, 3),
    ],
)
def test_long_records_get_more_epochs_unless_they_are_given(length, settings, epochs):
    assert BioWord(records(length), min_count=1, **settings).epochs == epochs


def test_epochs_that_are_set_later_count_as_given():
    model, other = BioWord(), BioWord()
    model.epochs = 3
    model.train(records(40))
    other.train(records(40), epochs=2)
    assert (model.epochs, other.epochs) == (3, 2)


def test_the_first_corpus_settles_them_so_that_later_records_weigh_alike():
    model = BioWord(records(6), min_count=1)
    model.train(records(40))
    assert model.epochs == 2


def test_a_gensim_script_gets_the_same_model():
    model = BioWord()
    model.build_vocab(records(40))
    model.train(records(40), total_examples=model.corpus_count, epochs=model.epochs)
    assert file_bytes(model) == file_bytes(BioWord(records(40)))
