import os

import pytest

from flyvec import BioWord, KeyedHashes
from tests.cli.test_commands import _files, as_json, run  # noqa: F401
from tests.helpers import file_bytes, written


@pytest.fixture
def trainable(tmp_path):
    run("train text -o big --trainable --window 3 -q")
    written(tmp_path / "more", (tmp_path / "text").read_text()[:999] + "\n" + "new word\n" * 5)
    return tmp_path / "big"


@pytest.mark.parametrize("flags", ["", "--freeze", "--min-count 9"])
def test_update_trains_on_with_the_models_settings(trainable, flags):
    expected = BioWord.load(trainable)
    expected.min_count = 9 if "9" in flags else 5
    before = len(expected.wv)
    expected.train("more", freeze="freeze" in flags)
    report = as_json(f"train more --update big {flags}")
    assert trainable.read_bytes() == file_bytes(expected)
    assert 55 < report["kept_bits"] <= 64
    assert report["new_words"] == len(expected.wv) - before


def test_a_base_keeps_its_space(trainable, wv):
    run("train more --base model --freeze -o adapted -q")
    adapted = KeyedHashes.load("adapted")
    assert (adapted.space, adapted.get_hash(wv.index_to_key[0])) == (wv.space, wv.get_hash(0))
    assert "new" in adapted


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-o big --trainable --resume", "use --update"),
        ("--update big --resume", "no checkpoint"),
        ("--update big --units 256", "name another file"),
        ("--update big --base model", "choose one"),
        ("--update model", "--base"),
        ("--update english -o big", "--base"),
        ("--base big -o ./big", "use --update"),
        ("-o big", "use --update"),
        ("-o new --freeze", "--base or --update"),
        ("", "-o"),
    ],
)
def test_what_would_lose_a_model_is_refused(trainable, flags, message):
    before = trainable.read_bytes()
    result = run(
        f"train more {flags}", code=1 if "--base" in message and "or" not in message else 2
    )
    assert message in result.stderr
    assert trainable.read_bytes() == before


@pytest.mark.parametrize("name", ["big.gz", "link"])
def test_a_trainable_model_is_known_in_any_form(trainable, tmp_path, name):
    BioWord.load(trainable).save("big.gz")
    os.link(trainable, "link")
    before = (tmp_path / name).read_bytes()
    assert "can train further" in run(f"train more -o {name}", code=2).stderr
    assert (tmp_path / name).read_bytes() == before


def test_a_base_may_be_replaced_where_nothing_is_lost(trainable):
    run("train more --base model -o model -q")
    run("train more --base big -o big --trainable -q")
    assert "new" in KeyedHashes.load("model")
    assert "new" in BioWord.load("big").wv


def test_an_update_that_another_overtakes_fails(trainable):
    def overtaken(model, *corpus, **options):
        monkeypatch.undo()
        other = BioWord.load(trainable)
        other.train([["rival", "word"]] * 5)
        other.save(trainable)
        return model.train(*corpus, **options)

    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(BioWord, "train", overtaken)
        assert "has changed since" in run("train more --update big", code=1).stderr
    assert "rival" in BioWord.load(trainable).wv


def test_terms_and_phrases_reach_the_model(tmp_path, topics):
    lines = [
        f"{' '.join(words)} IL-6. {words[0]} New York {words[1]}\n" for words in topics.sentences
    ]
    written(tmp_path / "terms", "".join(lines[:100]) + topics.text())
    run("train terms -o m --tokenizer terms --phrases -q")
    assert {"il-6", "new_york"} <= set(KeyedHashes.load("m"))
