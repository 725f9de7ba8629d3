import json
import os
import signal
import subprocess

import pytest
from click.testing import CliRunner

from flyvec import BioWord, KeyedHashes, Records
from flyvec.cli import main
from flyvec.errors import StorageError
from tests.helpers import FLYVEC, file_bytes, written


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch, topics, wv):
    monkeypatch.chdir(tmp_path)
    written(tmp_path / "text", topics.text())
    wv.save("model")


def run(command, code=0, **options):
    result = CliRunner().invoke(main, command, catch_exceptions=False, **options)
    assert result.exit_code == code, result.output
    return result


def as_json(command):
    return json.loads(run(f"{command} --json").stdout)


def test_flags_spell_the_arguments_and_bars_go_to_stderr(topics, tmp_path):
    result = run(
        "train - -o out --trainable --min-count 2 --units 64 --no-subwords --seed 3",
        input=topics.text(),
    )
    expected = BioWord("text", min_count=2, units=64, subwords=False, seed=3)
    assert (tmp_path / "out").read_bytes() == file_bytes(expected)
    assert result.stdout.startswith("Learned 120 words from 24,000 tokens")
    assert "epoch 2/2: 100%" in result.stderr
    assert "<00:00, " in result.stderr
    assert "tokens/s" in result.stderr
    assert as_json("train text -o small -q")["words"] == 120
    assert as_json("info small")["trainable"] is False


def test_queries_print_what_the_library_gives(wv):
    first, second = wv.index_to_key[:2]
    best, score = wv.most_similar(first)[0]
    assert run(f"similar model {first} -n 1").stdout == f"{best}\t{score:.3f}\n"
    assert as_json(f"similar model {first} {second}")[second] == list(
        map(list, wv.most_similar(second))
    )
    assert as_json(f"similar model {first} --negative {second}")[first][0] == list(
        wv.most_similar(first, second)[0]
    )
    bits = wv.hash_in_context([first, second], 0)
    assert run(f"hash model '{first} {second}'").stdout.startswith(
        f"{first}\t{bits.tobytes().hex()}\n"
    )
    assert as_json(f"hash model {first} {second} --target {first}")[0]["units"] == list(
        bits.search(1)
    )
    whole = wv.hash_sentence(first).tobytes().hex()
    assert as_json(f"hash model {first} --whole")[0]["hash"] == whole
    assert len(as_json(f"explain model {first} {second}")) == wv.overlap(first, second)
    assert wv.fingerprint in run("info model").stdout
    assert as_json("info model")["space"] == wv.space


def test_an_unknown_word_is_asked_for_by_its_spelling(wv):
    word = wv.index_to_key[0]
    assert as_json(f"similar model {word}ish --unseen")[f"{word}ish"][0][0] == word
    assert as_json(f"similar model {word} --unseen") == as_json(f"similar model {word}")


def test_similar_answers_for_the_known_words_and_names_the_rest(wv):
    word = wv.index_to_key[0]
    result = run(f"similar model ßß {word} øø -n 1")
    assert result.stdout.startswith(f"{word}\t{wv.most_similar(word)[0][0]}\t")
    for said in (result.stderr, run("similar model ßß øø", code=1).stderr):
        assert "'ßß' is not in" in said
        assert "'øø' is not in" in said
    assert list(as_json(f"similar model ßß {word} --unseen")) == [word]
    assert not run(f"similar model {word} --negative ßß", code=1).stdout


@pytest.mark.parametrize("flag", ["", "--unseen"])
def test_similar_takes_the_hashes_that_hash_prints(wv, flag):
    word, printed = run(f"hash model {wv.index_to_key[0]}").stdout.split()
    assert run(f"similar model {printed} -n 1 {flag}").stdout == f"{word}\t1.000\n"


@pytest.mark.parametrize("distinctive", [False, True])
def test_each_line_of_a_file_gets_a_hash(wv, topics, tmp_path, distinctive):
    lines = [*topics.text().splitlines()[:300], "", f"{wv.index_to_key[0]}\tßß"]
    expected = [code.tobytes().hex() for code in wv.hash_sentences(lines, distinctive=distinctive)]
    written(tmp_path / "lines", "\r\n".join(lines).encode("utf-8-sig"))
    command = f"hash model --{'' if distinctive else 'no-'}distinctive --file"
    for result in (run(f"{command} lines"), run(f"{command} -", input="\n".join(lines))):
        assert [line.split("\t")[1] for line in result.stdout.splitlines()] == expected
        assert "1 of 302 lines" in result.stderr
        assert "line 301" in result.stderr
    found = as_json(f"{command} lines")
    assert [(line["word"], line["hash"]) for line in found] == list(
        zip(lines, expected, strict=True)
    )
    assert json.loads(run(f"{command} - --json", input="").stdout) == []


@pytest.mark.parametrize("flags", ["--records", "--record user --item book", "--item 1"])
def test_a_table_of_loans_trains_as_records(topics, tmp_path, flags):
    loans = topics.sentences[:200]
    rows = (f"{user},{book},5\n" for user, books in enumerate(loans) for book in books)
    written(tmp_path / "loans.csv", "".join(["user,book,stars\n", *rows]))
    run(f"train loans.csv -o out {flags}")
    assert (tmp_path / "out").read_bytes() == file_bytes(BioWord(Records(loans)).wv)


def test_the_list_of_commands_cuts_no_summary_short():
    assert "..." not in run("--help", terminal_width=78).stdout.partition("Commands:")[2]


def test_evaluate_prints_spearman_and_coverage(wv, tmp_path):
    lines = [f"{word} {wv.index_to_key[0]} {wv.overlap(word, 0)}\n" for word in wv.index_to_key[:9]]
    written(tmp_path / "pairs", "".join([*lines, "a b 1\n"]))
    assert (
        "Spearman 100.0 (100.0 to 100.0)\tcoverage 90.0% (9 of 10)"
        in run("evaluate model pairs").stdout
    )
    assert as_json("evaluate model pairs")[0]["coverage"] == 0.9
    written(tmp_path / "pairs", "".join(lines).replace(" ", "@"))
    assert as_json("evaluate model pairs --delimiter @")[0]["spearman"] == pytest.approx(1)


def test_export_and_import_round_trip(wv):
    run("export model -o vectors.bin.gz")
    run("import vectors.bin.gz -o back")
    assert KeyedHashes.load("back").packed.tobytes() == wv.packed.tobytes()


def test_a_word_cannot_break_the_output():
    KeyedHashes.from_hashes(["a", "b\n\x1b[2J"], [[1, 0], [1, 0]]).save("odd")
    assert run("similar odd a").stdout == "b\\n\\x1b[2J\t1.000\n"
    odd = "b\n\x1b[2J"
    for command in (["explain", "odd", "a", odd], ["similar", "odd", "a", odd, "\x1b[1m\u202e"]):
        assert not {"\x1b", "\u202e"} & set(run(command, color=True).output)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train absent -o out", "no such file"),
        ("train text -o absent/out", "does not exist"),
        ("train text -o text", "also an input"),
        ("train text -o out --hash-length 999", "less than units"),
        ("train text -o out --checkpoint model", "--resume"),
        ("train text -o out --checkpoint out", "also the output"),
        ("train text -o out --spool-dir absent", "does not exist"),
        ("train model -o out", "a flyvec model, not plain text"),
        ("train text text -o out --records", "one table"),
        ("train text -o out --records --field 0", "leave out"),
        ("train text -o out --records", "--delimiter"),
        ("similar model ßßßß", "--unseen"),
        ("similar text word", "not a flyvec file"),
        ("similar model word", "not in the vocabulary"),
        ("hash model word", "no word of"),
        ("hash model", "SENTENCE or --file"),
        ("hash model word --file text", "SENTENCE or --file"),
        ("hash model --file text --target word", "excludes"),
        ("hash model --file absent", "no such file"),
        ("hash model --file model", "not plain text"),
        ("evaluate model text", "not a word-pair file"),
        ("export model -o out", "--format"),
        ("import text -o out", "line 1"),
    ],
)
def test_a_failure_is_a_message_and_comes_before_training(command, message):
    result = CliRunner().invoke(main, command, catch_exceptions=False)
    assert result.exit_code in (1, 2)
    assert message in result.stderr
    assert "epoch" not in result.stderr
    assert sorted(os.listdir()) == ["model", "text"]


def started(*arguments):
    """A `train` process, once its second epoch has begun."""
    command = [*FLYVEC, "train", "text", "-o", "out", "--spool-dir", ".", *arguments]
    # A shell's background job ignores Ctrl-C, and its children would inherit that.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = subprocess.Popen(command, stderr=subprocess.PIPE)
    signal.signal(signal.SIGINT, inherited)
    said = b""
    while b"epoch 2/" not in said:
        more = process.stderr.read1()
        assert more
        said += more
    return process


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot send SIGINT to one process")
def test_ctrl_c_stops_a_job_and_leaves_nothing():
    with started("--epochs", "100000000") as process:
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in process.communicate(timeout=30)[1]
    assert process.returncode == 130
    assert sorted(os.listdir()) == ["model", "text"]


def test_resume_after_a_kill_gives_the_same_file(tmp_path):
    with started("--epochs", "500", "--checkpoint", "state") as process:
        process.kill()
    assert not os.path.exists("out")
    assert (
        "epoch 1/" not in run("train text -o out --epochs 500 --checkpoint state --resume").stderr
    )
    assert (tmp_path / "out").read_bytes() == file_bytes(BioWord("text", epochs=500).wv)
    assert not os.path.exists("state")


def test_the_checkpoint_outlives_a_save_that_fails(monkeypatch):
    def full(*_):
        raise StorageError("no space is left")

    with monkeypatch.context() as patch:
        patch.setattr(KeyedHashes, "save", full)
        run("train text -o out --checkpoint state", code=1)
    assert "epoch" not in run("train text -o out --checkpoint state --resume").stderr
    assert len(KeyedHashes.load("out")) == 120


def test_the_demo_shows_sensible_neighbours():
    shown = {line.split()[0]: line for line in run("demo").stdout.splitlines() if line}
    assert "error" in shown["exception"]
    assert "lock" in shown["thread"]
    assert "active units" in shown["The"]
