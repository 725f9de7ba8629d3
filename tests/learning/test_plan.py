"""Every way to start training, as a table: what is kept, and what is refused."""

import copy

import pytest

from flyvec import BioWord
from flyvec.errors import SettingsError


@pytest.fixture(scope="module")
def origins(topics, model, paper_model):
    return {
        "nothing": BioWord(),
        "base": BioWord(base=model.wv),
        "trained": model,
        "trained on a base": BioWord(topics.sentences[:99], base=model.wv),
        "paper": paper_model,
    }


#: The origin, the changed settings, and the outcome without and with `freeze`: a new space, a
#: kept one, or a part of the error.
TABLE = [
    ("nothing", {}, "new", "new"),
    ("nothing", {"rule": "paper"}, "new", "new"),
    ("nothing", {"rule": "paper", "client": "any"}, "cluster", "cluster"),
    ("base", {}, "kept", "kept"),
    ("base", {"window": 2, "seed": 5}, "kept", "kept"),
    ("base", {"rule": "paper"}, "from a base", "from a base"),
    ("base", {"units": 256}, "units is 256", "units is 256"),
    ("base", {"hash_length": 8}, "hash_length is 8", "hash_length is 8"),
    ("base", {"rank": 20}, "rank is 20", "rank is 20"),
    ("trained", {}, "kept", "kept"),
    ("trained", {"min_count": 9, "subwords": False}, "kept", "kept"),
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
    ("paper", {"client": "any"}, "cluster", "cluster"),
]


@pytest.mark.parametrize("freeze", [False, True])
@pytest.mark.parametrize(("start", "changes", "moving", "frozen"), TABLE, ids=str)
def test_what_is_kept_and_what_is_refused(
    origins, topics, wv, caplog, start, changes, moving, frozen, freeze
):
    model, outcome = copy.deepcopy(origins[start]), frozen if freeze else moving
    space = model.wv.space if start == "paper" else wv.space
    vars(model).update(changes)
    if outcome not in ("new", "kept"):
        with pytest.raises(SettingsError, match=outcome):
            model.train(map(pytest.fail, ["read"]), freeze=freeze)
        return
    model.train(topics.sentences[100:160], freeze=freeze)
    assert (model.wv.space == space) == (outcome == "kept")
    assert ("all hashes change" in caplog.text) == (start != "nothing" and outcome == "new")


@pytest.mark.parametrize("start", ["base", "trained"])
@pytest.mark.parametrize("has_phrases", [False, True])
def test_only_a_trained_model_with_phrases_finds_no_more(topics, start, has_phrases):
    first = [[*words, "hot", "dog"] for words in topics.sentences[:50]]
    model = BioWord(first, units=32, rank=8, phrases=has_phrases and [("hot", "dog")])
    model = BioWord(base=model.wv) if start == "base" else model
    model.phrases = True
    model.train([["new", "york", *words] for words in topics.sentences[50:100]])
    assert ("new_york" in model.wv) != (start == "trained" and has_phrases)
