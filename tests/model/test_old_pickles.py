"""The first release pickled a model field by field, with whatever it had cached."""

import copyreg
import io
import pickle

import pytest

from flyvec.model import Model
from flyvec.model.file import container_of, read_model, to_bytes
from flyvec.model.weights import Synapses
from flyvec.synapses import ContextTable
from tests.helpers import ROOT
from tests.model.kinds import answers


class FirstPickler(pickle.Pickler):
    def reducer_override(self, value):
        if isinstance(value, Model):
            names = ["words", "counts", "codes", "units", "hash_length", "synapses", "settings"]
            self.parts = {part.name: stored for part, stored in value.parts.items()}
            extra = {"tokenizer": value.tokenizer.name}
        elif isinstance(value, Synapses):
            names = []
            extra = self.parts | {"contexts": ContextTable(None, None, None, 0)}
        else:
            return NotImplemented
        state = {name: getattr(value, name) for name in names} | extra
        return copyreg._reconstructor, (type(value), object, None), state


@pytest.mark.parametrize("name", ["v1-factors.flyvec", "v1-paper-trainable.flyvec"])
def test_a_model_that_the_first_release_pickled_is_the_same_model(name):
    model = read_model(container_of((ROOT / "formats" / "golden" / name).read_bytes()))
    FirstPickler(file := io.BytesIO(), 2).dump(model)
    old = file.getvalue().replace(b"flyvec.model.data\n", b"flyvec.model\n")
    old = old.replace(b"flyvec.model.weights\n", b"flyvec.synapses\n")
    assert b"flyvec.model\nModel" in old
    assert b"flyvec.synapses\nContextTable" in old
    loaded = pickle.loads(old)
    assert (to_bytes(loaded), loaded.space) == (to_bytes(model), model.space)
    assert answers(loaded, model.words) == answers(model, model.words)
