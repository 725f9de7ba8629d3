import json
import pickle

import numpy as np
import pytest

from flyvec import KeyedHashes
from flyvec.errors import FormatError
from flyvec.interop.gensim_dictionary import read_dictionary
from tests.helpers import written


@pytest.mark.parametrize("protocol", [2, 4])
@pytest.mark.parametrize("size", [3, 1000, 1001, 2500])
def test_a_dictionary_is_read_as_data(gensim, tmp_path, protocol, size):
    made = gensim.corpora.Dictionary(
        [[f"w{number}" for number in range(size - 1)], ["w1", "dfs"], ["w1"]]
    )
    found = read_dictionary(str(written(tmp_path / "f", pickle.dumps(made, protocol))))
    assert found == made.token2id
    assert next(iter(found)) == "w1"


def test_a_pickle_never_runs(tmp_path):
    class Toucher:
        def __reduce__(self):
            return (tmp_path / "touched").touch, ()

    with pytest.raises(FormatError, match="not a gensim Dictionary"):
        read_dictionary(str(written(tmp_path / "f", pickle.dumps({"token2id": Toucher()}, 2))))
    assert not (tmp_path / "touched").exists()


@pytest.mark.parametrize("normalise", [True, False])
def test_a_folder_gives_the_hashes_of_the_reference(gensim, tmp_path, normalise):
    made = gensim.corpora.Dictionary([["cat", "dog", "the"], ["the", "zoo"]])
    rng = np.random.default_rng(0)
    weights = rng.standard_normal((400, 8), "f4") * rng.random((400, 1), "f4")
    weights[:, 5] = np.arange(400) < 70  # Tied around the 50th place, unless normalised.
    written(tmp_path / "data" / "words.dict", pickle.dumps(made, 2))
    np.save(tmp_path / "data" / "weights.npy", weights)
    config = (
        "synapses: ../data/weights.npy # K x 2V\r\n"
        f"tokenizer: 'words.dict'\r\nnormalize_synapses: {normalise}\r\n"
    )
    written(tmp_path / "data" / "config.yaml", config)
    KeyedHashes.import_from(tmp_path).save(tmp_path / "model")
    wv = KeyedHashes.load(tmp_path / "model")
    if normalise:
        weights = weights / (np.linalg.norm(weights, axis=1, keepdims=True) + 1e-32)
    for word, column in made.token2id.items():
        activity = weights[:, 4 + column]
        assert np.array_equal(wv[word], activity > np.sort(activity)[-51:-49].mean())
        assert np.array_equal(wv.get_activity(word), activity)
    assert wv.hash_in_context("The cat", "cat").count() == 50
    np.save(tmp_path / "data" / "weights.npy", weights[:, :6])
    with pytest.raises(FormatError, match="belong together"):
        KeyedHashes.import_from(tmp_path)


def test_the_json_gives_hashes_alone(tmp_path):
    table = {"cat": [1, 1, 0, 0], "<UNK>": [0, 0, 0, 0], "dog": [0, 1, 1, 0]}
    wv = KeyedHashes.import_from(written(tmp_path / "simple.json", json.dumps(table)))
    assert (wv.hash_length, wv.most_similar("cat")) == (2, [("dog", 0.5)])


CONFIG = "synapses: weights.npy\ntokenizer: words.dict\n"


def folder(path, config=CONFIG, ids=None, weight=0.5):
    written(path / "config.yaml", config)
    written(path / "words.dict", pickle.dumps({"token2id": ids or {"cat": 0, "dog": 1}}))
    weights = np.random.default_rng(0).random((100, 4))
    weights[0, 0] = weight
    np.save(path / "weights.npy", weights)
    return path


@pytest.mark.parametrize(
    "config",
    [
        "{synapses: weights.npy, tokenizer: words.dict}",
        '\ufeff---\n"synapses": >-\n  weights.npy\ntokenizer: words.dict\nold:\n  tokenizer: x\n',
        CONFIG + "hook: !!python/object/apply:sys.exit [1]\n",
    ],
)
def test_the_settings_are_read_as_yaml_and_never_run(tmp_path, config):
    assert KeyedHashes.import_from(folder(tmp_path, config)).index_to_key == ["cat", "dog"]


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"config": "[" * 600}, "not a YAML file"),
        ({"config": "- a\n"}, "not a YAML file"),
        ({"config": CONFIG + "#" * 70_000}, "limit of 65,536"),
        ({"config": 'synapses: a\ntokenizer: "\\0"\n'}, "does not name its tokenizer"),
        ({"ids": {1: 0, 2: 1}}, "not all strings"),
        ({"ids": {"cat": 0, "dog": 2**30}}, "skips ids"),
        ({"weight": np.nan}, "NaN"),
        ({"weight": 1e39}, "past the limit"),
    ],
)
def test_a_broken_folder_is_explained(tmp_path, wrong, message):
    with pytest.raises(FormatError, match=message):
        KeyedHashes.import_from(folder(tmp_path, **wrong))


@pytest.mark.parametrize("content", ["[" * 10_000, "{}", '{"a": 1}', '{"a": [1, 0], "b": [1]}'])
def test_a_broken_json_is_explained(tmp_path, content):
    with pytest.raises(FormatError, match="not a JSON object from tokens"):
        KeyedHashes.import_from(written(tmp_path / "a.json", content))
