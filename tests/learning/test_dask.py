import os
import signal
import subprocess
import textwrap

import dask
import pytest
from distributed import Client, LocalCluster

from flyvec import BioWord, Callback, KeyedHashes, TextCorpus
from flyvec.errors import FormatError, SettingsError
from flyvec.learning.reading import read_corpus
from flyvec.runtime.progress import silent
from flyvec.runtime.threads import Pool
from tests.helpers import FLYVEC, file_bytes, written


@pytest.fixture
def parts(many_topics, tmp_path):
    lines = many_topics.text().splitlines(keepends=True)
    return [
        written(tmp_path / f"{n}.txt", "".join(lines[n * 4000 : (n + 1) * 4000])) for n in range(3)
    ]


def test_the_cluster_gives_the_file_of_one_machine_and_the_driver_reads_no_text(
    client, parts, monkeypatch
):
    expected = file_bytes(BioWord(TextCorpus(parts)))
    monkeypatch.delattr(TextCorpus, "parts")
    assert file_bytes(BioWord(TextCorpus(parts), client=client)) == expected


def test_the_cluster_trains_on_as_one_machine_does(client, parts):
    models = [BioWord(TextCorpus(parts[:2])) for _ in range(2)]
    models[0].client = client
    for model in models:
        model.train(TextCorpus(parts[1:]))
    assert file_bytes(models[0]) == file_bytes(models[1])


@pytest.mark.parametrize("paragraphs", [False, None])
def test_the_cluster_reads_wrapped_text_as_one_machine_does(client, parts, paragraphs):
    for part in parts:
        words = ". ".join(map(str.capitalize, part.read_text().splitlines())).split()
        wrapped = (textwrap.fill(" ".join(words[at : at + 90])) for at in range(0, 9000, 90))
        written(part, "\n\n".join(wrapped).replace("\n", "\r\n"))
    model = BioWord(TextCorpus(parts, paragraphs=paragraphs), client=client, units=32)
    assert (model.corpus_count == 300) == (paragraphs is None)
    assert file_bytes(model) == file_bytes(
        BioWord(TextCorpus(parts, paragraphs=paragraphs), units=32)
    )


def test_the_cluster_knows_the_sources_that_one_machine_does(client, parts):
    with Pool(1) as pool, read_corpus(TextCorpus(parts), pool, silent) as here:
        options = {"client": client, "known": here.summary.digests[1:2]}
        with read_corpus(TextCorpus(parts), pool, silent, **options) as there:
            assert (there.summary.digests, there.summary.skipped) == (here.summary.digests[::2], 1)


def test_the_cluster_finds_chinese_words(client, tmp_path):
    pytest.importorskip("icu4py")
    corpus = TextCorpus([written(tmp_path / n, "我在北京的大学学习。\n" * 9) for n in "ab"])
    assert "北京" in BioWord(corpus, client=client, units=32).wv.key_to_index


def test_a_large_vocabulary_draws_no_advice_from_dask(client, parts, recwarn):
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 kB"}):
        BioWord(TextCorpus(parts), client=client)
    assert [warning for warning in recwarn if "large graph" in str(warning.message)] == []


def test_a_worker_may_die(client, parts):
    victims = [next(iter(client.run(os.getpid).values()))]

    class Killer(Callback):
        def on_progress(self, progress):
            if progress.stage == "round 2/2" and victims:
                os.kill(victims.pop(), getattr(signal, "SIGKILL", signal.SIGTERM))

    model = BioWord(TextCorpus(parts), client=client, callbacks=[Killer()])
    assert not victims
    assert file_bytes(model) == file_bytes(BioWord(TextCorpus(parts)))


def test_phrases_give_the_file_of_one_machine_though_a_worker_dies(client, parts):
    for number, part in enumerate(parts):
        lines = part.read_text().splitlines()
        planted = ["New York City", "Hong Kong", f"IL-{number} level", *[""] * 20]
        written(part, "".join(f"{s} {planted[n % 23]}\n" for n, s in enumerate(lines)))
    client.wait_for_workers(2)
    victims = [next(iter(client.run(os.getpid).values()))]

    class Killer(Callback):
        def on_epoch_begin(self, model):
            if victims:
                os.kill(victims.pop(), getattr(signal, "SIGKILL", signal.SIGTERM))

    options = {"tokenizer": "terms", "phrases": True}
    model = BioWord(TextCorpus(parts), client=client, callbacks=[Killer()], **options)
    assert {"new_york_city", "il-2_level"} < set(model.wv.index_to_key)
    assert file_bytes(model) == file_bytes(BioWord(TextCorpus(parts), **options))


def test_a_cluster_without_workers_is_refused_unless_it_adapts(topics, tmp_path):
    corpus = TextCorpus([written(tmp_path / name, topics.text()) for name in "ab"])
    options = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=0, processes=False, **options) as cluster,
        Client(cluster, set_as_default=False) as empty,
    ):
        with pytest.raises(SettingsError, match="no workers"):
            BioWord(corpus, client=empty)
        cluster.adapt(minimum=0, maximum=2, interval="50ms", wait_count=1000)
        assert file_bytes(BioWord(corpus, client=empty)) == file_bytes(BioWord(corpus))


def test_the_command_takes_a_scheduler(client, parts, tmp_path):
    address = client.scheduler.address
    subprocess.run(
        [*FLYVEC, "train", *parts, "-o", tmp_path / "m", "--scheduler", address], check=True
    )
    assert KeyedHashes.load(tmp_path / "m").fingerprint == BioWord(TextCorpus(parts)).fingerprint


def test_what_a_cluster_cannot_do_is_explained(client, parts, topics):
    with pytest.raises(SettingsError, match="TextCorpus"):
        BioWord(topics.sentences, client=client)
    with pytest.raises(SettingsError, match="rule='vote'"):
        BioWord(parts[0], client=client, rule="paper")
    with pytest.raises(FormatError, match=r"2\.txt, line 1"):
        BioWord(TextCorpus([parts[0], written(parts[2], b"caf\xe9 ")]), client=client)
