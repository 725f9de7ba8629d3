"""Every way to start training, as a table: what is kept, and what is refused."""

from dataclasses import replace

import pytest

from flyvec import BioWord
from flyvec.corpus.tokenizer import Tokenizer
from flyvec.errors import SettingsError
from flyvec.learning.origin import base_origin
from flyvec.learning.plan import make_plan
from flyvec.learning.settings import Settings


@pytest.fixture(scope="module")
def origins(topics, model, paper_model):
    return {
        "nothing": None,
        "base": base_origin(model.wv.model),
        "trained": model._state.trained,
        "trained on a base": BioWord(topics.sentences[:99], base=model.wv)._state.trained,
        "paper": paper_model._state.trained,
    }


#: The origin, the changed settings, and the outcome without and with `freeze`: a new space, a
#: kept one, or a part of the error.
TABLE = [
    ("nothing", {}, "new", "new"),
    ("nothing", {"rule": "paper"}, "new", "new"),
    ("nothing", {"rule": "paper", "cluster": True}, "cluster", "cluster"),
    ("base", {}, "kept", "kept"),
    ("base", {"cluster": True, "window": 2, "seed": 5}, "kept", "kept"),
    ("base", {"rule": "paper"}, "from a base", "from a base"),
    ("base", {"units": 256}, "units is 256", "units is 256"),
    ("base", {"hash_length": 8}, "hash_length is 8", "hash_length is 8"),
    ("base", {"rank": 20}, "rank is 20", "rank is 20"),
    ("trained", {}, "kept", "kept"),
    ("trained", {"cluster": True, "min_count": 9, "subwords": False}, "kept", "kept"),
    ("trained", {"units": 256}, "new", "units is 256"),
    ("trained", {"hash_length": 8}, "new", "hash_length is 8"),
    ("trained", {"rank": 20}, "new", "rank is 20"),
    ("trained", {"rule": "paper"}, "cannot change", "cannot change"),
    ("trained on a base", {}, "kept", "kept"),
    ("trained on a base", {"units": 256}, "units is 256", "units is 256"),
    ("trained on a base", {"rule": "paper"}, "from a base", "from a base"),
    ("paper", {"rank": 20}, "kept", "kept"),
    ("paper", {"hash_length": 4}, "new", "hash_length is 4"),
    ("paper", {"units": 32}, "cannot change", "cannot change"),
    ("paper", {"rule": "vote"}, "cannot change", "cannot change"),
    ("paper", {"cluster": True}, "cluster", "cluster"),
]


@pytest.mark.parametrize("freeze", [False, True])
@pytest.mark.parametrize(("start", "changes", "moving", "frozen"), TABLE, ids=str)
def test_what_is_kept_and_what_is_refused(
    origins, model, caplog, start, changes, moving, frozen, freeze
):
    origin, changes, outcome = origins[start], dict(changes), frozen if freeze else moving
    on_cluster = changes.pop("cluster", False)
    settings = replace(Settings.of((origin or model.wv).model.settings), **changes)
    if outcome not in ("new", "kept"):
        with pytest.raises(SettingsError, match=outcome):
            make_plan(settings, origin, freeze, False, on_cluster)
        return
    plan = make_plan(settings, origin, freeze, False, on_cluster)
    assert plan.kept is (origin.model if outcome == "kept" else None)
    assert plan.number == (start not in ("nothing", "base"))
    assert len(plan.known.words.keys) == (120 if origin else 0)
    assert ("all hashes change" in caplog.text) == bool(origin and outcome == "new")


@pytest.mark.parametrize("freeze", [False, True])
@pytest.mark.parametrize("start", ["base", "trained"])
@pytest.mark.parametrize("has_phrases", [False, True])
@pytest.mark.parametrize("wanted", [False, True, ("a b",)])
def test_only_a_trained_model_with_phrases_finds_no_more(
    origins, start, has_phrases, wanted, freeze
):
    origin = replace(origins[start], tokenizer=Tokenizer(None, (("c", "d"),) * has_phrases))
    plan = make_plan(Settings.of(origin.model.settings), origin, freeze, wanted, False)
    assert plan.phrases == (
        False if (start, has_phrases, wanted) == ("trained", True, True) else wanted
    )
