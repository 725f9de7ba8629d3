import copy

import pytest

from flyvec import BioWord, Callback
from flyvec.errors import ModelFileError, SettingsError
from tests.helpers import file_bytes


class Stages(Callback):
    """Lists the stages, and stops the job at one."""

    def __init__(self, stop=None):
        self.stop, self.seen = stop, set()

    def on_progress(self, progress):
        self.seen.add(progress.stage)
        if progress.stage == self.stop:
            raise KeyboardInterrupt


@pytest.mark.parametrize("further", [False, True])
@pytest.mark.parametrize(
    ("rule", "stop", "skipped"),
    [
        ("vote", "round 2/2", "round 1/2"),
        ("vote", "epoch 1/2", "round 2/2"),
        ("vote", "epoch 2/2", "epoch 1/2"),
        ("vote", "hashing", "epoch 2/2"),
        ("paper", "epoch 2/3", "epoch 1/3"),
    ],
)
def test_resuming_gives_the_file_of_an_unbroken_run(
    many_topics, tmp_path, rule, stop, skipped, further
):
    def run(stages):
        model = BioWord(rule=rule, units=32, min_count=1, checkpoint=tmp_path / "checkpoint")
        if further:
            model.checkpoint = None
            model.train(many_topics.sentences[:20])
            model.checkpoint = tmp_path / "checkpoint"
        model.train(many_topics.sentences[:3000], callbacks=[stages])
        return file_bytes(model)

    unbroken = run(Stages())
    with pytest.raises(KeyboardInterrupt):
        run(Stages(stop))
    assert run(resumed := Stages()) == unbroken
    assert stop in resumed.seen
    assert skipped not in resumed.seen
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("start", ["an earlier model", "a base"])
def test_a_job_in_an_earlier_space_resumes_too(many_topics, tmp_path, start):
    first = BioWord(many_topics.sentences[:4000], units=32)

    def run(stages):
        model = BioWord(base=first.wv) if start == "a base" else copy.deepcopy(first)
        model.checkpoint = tmp_path / "checkpoint"
        model.train([*many_topics.sentences[4000:7000], ["rare", "word"]], callbacks=[stages])
        return file_bytes(model)

    with pytest.raises(KeyboardInterrupt):
        run(Stages("epoch 2/2"))
    assert run(Stages()) == run(Stages())


def test_changed_input_or_settings_are_refused(topics, tmp_path):
    path = tmp_path / "checkpoint"
    with pytest.raises(KeyboardInterrupt):
        BioWord(topics.sentences, checkpoint=path, callbacks=[Stages("hashing")])
    with pytest.raises(SettingsError, match="different input"):
        BioWord(topics.sentences[::-1], checkpoint=path)
    with pytest.raises(SettingsError, match="different window"):
        BioWord(map(pytest.fail, ["read"]), checkpoint=path, window=3)
    assert path.exists()


def test_another_file_is_never_taken_for_a_checkpoint(topics, wv, tmp_path):
    wv.save(tmp_path / "model")
    with pytest.raises(ModelFileError, match="not a checkpoint"):
        BioWord(topics.sentences, checkpoint=tmp_path / "model")
    assert (tmp_path / "model").read_bytes() == file_bytes(wv)
