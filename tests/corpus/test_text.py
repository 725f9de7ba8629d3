import codecs
import gzip
import io
import itertools
import json
import random
import re
import sys
import unicodedata
from functools import partial

import pytest

from flyvec import BioWord, LineSentence, TextCorpus, tokenize
from flyvec.corpus.blocks import utf8_blocks
from flyvec.errors import CorpusError, FlyvecError, FormatError, SettingsError, StorageError
from tests.helpers import COMPRESSORS, file_bytes, learned, peak_megabytes, written

CLEAN = "Der Bär isst café crème\nDie Möwe isst Fisch\nDer Bär mag Fisch\n" * 5
SAVED_AS = {
    "bom": codecs.BOM_UTF8 + CLEAN.encode(),
    "utf-16-le": codecs.BOM_UTF16_LE + CLEAN.encode("utf-16-le"),
    "utf-16-be": codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
    "utf-32": CLEAN.encode("utf-32"),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "blank lines": ("\n" + CLEAN.replace("\n", "\n \n\n")).encode(),
    "no last line end": CLEAN.rstrip().encode(),
    "nfd": unicodedata.normalize("NFD", CLEAN).encode(),
    "non-breaking spaces": CLEAN.replace(" ", "\xa0").encode(),
    "joined files": CLEAN.replace("\n", "\n\ufeff").encode(),
    **{ending: module.compress(CLEAN.encode()) for ending, module in COMPRESSORS.items()},
}


def trained(corpus, **settings):
    return file_bytes(BioWord(corpus, min_count=1, units=32, sample=0.02, **settings))


@pytest.mark.parametrize("form", SAVED_AS)
@pytest.mark.parametrize("reader", [TextCorpus, LineSentence])
@pytest.mark.parametrize("rule", ["vote", "paper"])
def test_files_as_people_save_them_give_the_clean_model(tmp_path, form, reader, rule):
    saved, clean = written(tmp_path / "a", SAVED_AS[form]), written(tmp_path / "b", CLEAN)
    assert trained(reader(saved), rule=rule) == trained(reader(clean), rule=rule)


def test_every_kind_of_source_gives_the_same_model(tmp_path, monkeypatch):
    expected = trained(written(tmp_path / "whole.txt", CLEAN))
    lines = CLEAN.splitlines(keepends=True)
    first = written(tmp_path / "parts" / "a.txt", "".join(lines[:4]).rstrip())
    second = written(
        tmp_path / "parts" / "b" / "c.txt.gz", gzip.compress("".join(lines[4:]).encode())
    )
    written(tmp_path / "parts" / ".hidden", "no no")
    written(tmp_path / "parts" / "model", expected)
    written(tmp_path / "parts" / "model.gz", gzip.compress(expected))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(SAVED_AS[".xz"])))
    for source in (tmp_path / "parts", f"{tmp_path}/parts/**", TextCorpus([first, second]), "-"):
        assert learned(trained(source)) == learned(expected)


def test_other_encodings_are_located_and_can_be_read(tmp_path):
    path = written(tmp_path / "old.txt", b"plain words\r\n" * 100_000 + "café ok".encode("cp1252"))
    with pytest.raises(FormatError, match=r"old.txt, line 100001: .*encoding=.*errors="):
        BioWord(path)
    assert list(TextCorpus(path, encoding="cp1252"))[-1] == ["café", "ok"]
    assert list(TextCorpus(path, errors="replace"))[-1] == ["caf", "ok"]


@pytest.fixture
def mixed(tmp_path, monkeypatch):
    monkeypatch.setattr("flyvec.corpus.sources._PART_BYTES", 1)
    for name, encoding in {"a": "utf-8", "b": "cp1252", "c": "utf-8", "d": "cp1252"}.items():
        written(tmp_path / f"{name}.txt", CLEAN.encode(encoding))
    return tmp_path


@pytest.mark.parametrize("read", [list, trained])
def test_in_mixed_encodings_the_error_names_a_file_to_convert(mixed, read):
    with pytest.raises(FormatError, match=r"[bd]\.txt, line 1: .*convert this file"):
        read(TextCorpus(mixed))


@pytest.mark.parametrize(
    ("remedy", "message"),
    [
        ({"errors": "replace"}, r"b\.txt: replaced 25 .*d\.txt: replaced 25 "),
        ({"errors": "ignore"}, r"b\.txt: dropped 25 .*d\.txt: dropped 25 "),
    ],
)
def test_the_harm_that_a_remedy_does_is_told_in_one_warning(mixed, caplog, remedy, message):
    trained(TextCorpus(mixed, **remedy))
    (warning,) = (text for text in caplog.messages if ".txt" in text)
    assert re.search(message, warning)
    caplog.clear()
    list(TextCorpus(mixed, **remedy))
    assert re.search(message, " ".join(caplog.messages))


def test_a_folder_as_spark_writes_it_is_read(tmp_path):
    folder = tmp_path / "out"
    parts = {"part-0": '{"id": 1}\n', "part-1": '{"id": 2}\n{"text": "a b"}\n', "part-2": ""}
    others = {"_SUCCESS": "done", "_committed_12": "{}", "_temporary/0/part-3": '{"text": "no"}'}
    for name, content in (parts | others | {"_notes": '{"text": "c"}'}).items():
        written(folder / name, content)
    for source in (folder, folder / "*"):
        assert list(TextCorpus(source, field="text")) == [["c"], ["a", "b"]]
    with pytest.raises(FormatError, match="no field 'body'"):
        list(TextCorpus(folder, field="body"))


@pytest.mark.parametrize(
    "options", [{"encoding": "utf-9"}, {"encoding": "hex"}, {"errors": "skip"}, {"tokenizer": "x"}]
)
def test_wrong_options_fail_before_reading(options):
    with pytest.raises(SettingsError):
        TextCorpus("unread.txt", **options)


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (random.Random(0).randbytes(5000), "binary data"),
        (CLEAN.encode("utf-16-le"), "UTF-16 without a BOM"),
        (b"<!doctype html><title>404</title>", "web page"),
        (b"PK\x03\x04rest", "zip archive"),
        (b'{"text": "some words"}\n', "field="),
    ],
    ids=["junk", "utf-16", "page", "zip", "jsonl"],
)
def test_what_is_not_text_is_named(tmp_path, content, named):
    with pytest.raises(FormatError, match=named):
        BioWord(TextCorpus(written(tmp_path / "file", content), errors="replace"))


@pytest.mark.parametrize("ending", COMPRESSORS)
def test_a_cut_off_archive_is_an_error(tmp_path, ending):
    with pytest.raises(StorageError, match="cut off"):
        BioWord(written(tmp_path / "file", SAVED_AS[ending][:-12]), min_count=1)


@pytest.mark.parametrize("source", ["absent.txt", "*.none", "empty"])
def test_a_source_without_files_is_named(tmp_path, source):
    (tmp_path / "empty").mkdir()
    with pytest.raises(FlyvecError, match=r"check the path"):
        BioWord(tmp_path / source)


@pytest.mark.parametrize(
    ("content", "field"),
    [
        ("\n".join(json.dumps({"id": 1, "Text": t}) for t in ["a, b", None, "c\nd"]), "text"),
        ('id,text\n1,"a, b"\n2,\n3,"c\nd"\n', "text"),
        ('\ufeffText\r\n\r\nid; TEXT \r\n1;a, b\r\n;\r\n3;"c\r\nd"\r\n', "text"),
        ("x\ta, b\ny\tc\nz\td\n", 1),
    ],
)
def test_a_named_field_is_the_text(tmp_path, content, field):
    assert list(TextCorpus(written(tmp_path / "f", content), field=field)) == [
        ["a", "b"],
        ["c"],
        ["d"],
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"body": "a"}\n{"body": "b"}', r"has no field 'text'.*body"),
        ('{"text": "a"}\n{"text": ', "line 2 is not a JSON object"),
        ('{"text": ["a"]}', "holds a list"),
        ("id,body\n1,a", "no header row with 'text'"),
        ("id,text\n1,a, b", "line 2: its 3 cells"),
        ('id,text\n1,"a\n2,b', "quote"),
    ],
)
def test_a_broken_table_is_located(tmp_path, content, message):
    with pytest.raises(FormatError, match=message):
        list(TextCorpus(written(tmp_path / "f", content), field="text"))


RATINGS = [[user, 31 * user % 17, 4.5, 964982703 + user] for user in range(30)]


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("ratings.csv", [["user", "movie", "rating", "time"], *RATINGS]),
        ("ratings.txt", RATINGS),
        ("download", [["id", "text"], *([n, f'"Well, text {n}"'] for n in range(9))]),
        ("loans.tsv.gz", [["Loans"], ["who", "what"], ["Ann", "Emma"], ["Bo", "On Liberty"]]),
        ("a.CSV", [["id", "text"]]),
    ],
)
@pytest.mark.parametrize("delimiter", [",", ";", "\t", "|", "::"])
def test_a_table_is_not_read_as_prose(tmp_path, name, rows, delimiter):
    text = "".join(delimiter.join(map(str, row)) + "\r\n" for row in rows)
    with pytest.raises(FormatError, match=r"field=.*Records"):
        BioWord(written(tmp_path / name, text.encode("utf-8-sig")), min_count=1)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "Well, it rains\nNo, it snows\n" * 9),
        ("a.txt", "1,000 men marched\nThen 3,5 more\n" * 9),
        ("log", "2020-01-01 12:00:00,123 INFO started\n" * 9),
        ("a.csv", 'text\n"One, two"\nThree\n"Four, five, six"\n'),
        ("a.txt", '"An open quote, and \x0c more\n' + "word " * 50_000),
    ],
    ids=range(5),
)
def test_prose_is_not_taken_for_a_table(tmp_path, name, text):
    assert len(list(TextCorpus(written(tmp_path / name, text)))) == len(text.strip().split("\n"))


def test_split_text_may_have_tabs_between_numbers(tmp_path):
    assert list(LineSentence(written(tmp_path / "walks", "1\t2\n" * 9))) == [["1", "2"]] * 9


def test_the_tags_of_wikiextractor_are_no_text(tmp_path):
    page = '<doc id="12" url="https://example.org/?curid=12" title="A">\nA\n\nSome text\n</doc>\n'
    corpus = TextCorpus(written(tmp_path / "wiki_00", page.replace("\n", "\r\n") * 2))
    assert list(corpus) == [["a"], ["some", "text"]] * 2


def test_a_delimiter_is_passed_to_the_table_reader(tmp_path):
    path = written(tmp_path / "f", "Wald;Der Fuchs rennt, der Wolf ruht\n" * 2)
    assert len(next(iter(TextCorpus(path, field=1, delimiter=";")))) == 6
    with pytest.raises(SettingsError, match="field="):
        list(TextCorpus(path, delimiter=";"))


def test_parquet_gives_the_model_of_plain_text_and_one_warning(tmp_path, caplog):
    pandas = pytest.importorskip("pandas")
    for name in "ab":
        pandas.DataFrame({"text": [None, *CLEAN.splitlines()]}).to_parquet(tmp_path / f"{name}.pq")
    model = trained(TextCorpus(tmp_path / "*.pq", field="text"))
    assert [m for m in caplog.messages if "missing" in m] == ["skipped 2 missing texts"]
    assert learned(model) == learned(trained(written(tmp_path / "plain", CLEAN * 2)))


@pytest.mark.parametrize("workers", [1, 2, 5])
def test_files_that_are_read_at_once_give_the_model_of_one_file(
    tmp_path, monkeypatch, topics, workers
):
    monkeypatch.setattr("flyvec.corpus.sources._PART_BYTES", 1)
    monkeypatch.setattr("flyvec.corpus.storing.utf8_blocks", partial(utf8_blocks, size=2000))
    lines = [f"{line} rare{n}\n" for n, line in enumerate(topics.text().splitlines()[:600])]
    cuts = [0, 400, 400, 410, 550, 560, 600]
    for n, (start, stop) in enumerate(itertools.pairwise(cuts)):
        written(tmp_path / f"{n}.gz", gzip.compress("".join(lines[start:stop]).encode()))
    whole = BioWord(written(tmp_path / "whole", "".join(lines)), units=32)
    parts = BioWord(tmp_path / "*.gz", units=32, workers=workers)
    assert learned(file_bytes(parts)) == learned(file_bytes(whole))
    written(tmp_path / "4.gz", gzip.compress(b"cut off")[:-9])
    with pytest.raises(StorageError, match=r"4\.gz"):
        BioWord(tmp_path / "*.gz", workers=workers)


@pytest.mark.parametrize(
    ("text", "tokenizer", "warnings"),
    [
        ("我爱北京天安门 ok", "words", 1),
        ("彼がギターを弾いています", "terms", 1),
        ("ภาษาไทยง่ายมาก ภาษาไทยยากมาก", "whitespace", 1),
        ("我 爱 北京 天安门", "whitespace", 0),
        ("the capital of China, 北京, is written in two characters here " * 2, "words", 0),
    ],
)
def test_a_script_without_spaces_gets_one_warning(tmp_path, caplog, text, tokenizer, warnings):
    trained(TextCorpus(written(tmp_path / "f", f"{text}\n" * 9), tokenizer))
    assert caplog.text.count('tokenizer="icu"') == warnings


CHINESE = "Title\n" + "我在北京的大学学习数学。\n" * 9


def chinese_corpora(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CHINESE.encode())))
    written(tmp_path / "late" / "a", "An English preface\n" * 60_000)
    written(tmp_path / "late" / "b", CHINESE * 5000)
    return [written(tmp_path / "zh", CHINESE), "-", tmp_path / "late"]


def test_chinese_is_split_into_words_by_default(tmp_path, monkeypatch, caplog):
    pytest.importorskip("icu4py")
    corpora = chinese_corpora(tmp_path, monkeypatch)
    for corpus in corpora:
        wv = BioWord(corpus, units=32, phrases=["北京的"]).wv
        assert (wv.tokenizer, wv.tokenize("北京的大学")) == ("icu", ["北京_的", "大学"])
    assert "icu" not in caplog.text
    assert "北京" in list(TextCorpus(corpora[0]))[1]
    assert "北京" in tokenize(CHINESE)
    assert "北" in BioWord(corpora[0], tokenizer="prose", units=32).wv.key_to_index


def test_without_icu_chinese_gets_an_error_that_names_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "icu4py.breakers", None)
    for corpus in chinese_corpora(tmp_path, monkeypatch):
        with pytest.raises(ImportError, match=r'extra "icu".*icu4py'):
            BioWord(corpus)
    assert tokenize("The capital of China is 北京")[-2:] == ["北", "京"]


def test_the_log_counts_the_words_that_min_count_drops(tmp_path, caplog):
    caplog.set_level("INFO")
    BioWord(written(tmp_path / "f", CLEAN), min_count=6, units=32)
    assert "min_count=6 drops 5 of 9 distinct words" in caplog.text


def test_line_sentence_takes_the_arguments_of_gensim(tmp_path):
    path = written(tmp_path / "f", "A b, c\nd\ne\n")
    assert list(LineSentence(path, 2, 2)) == [["A", "b,"], ["c"], ["d"]]
    for mode in ("r", "rb"):
        with open(path, mode) as file:
            corpus = LineSentence(file)
            assert list(corpus) == list(corpus) == [["A", "b,", "c"], ["d"], ["e"]]
            with pytest.raises(CorpusError, match="LineSentence"):
                TextCorpus(file)


def test_a_subclass_keeps_its_own_iteration(tmp_path):
    class Shouting(TextCorpus):
        def __iter__(self):
            return ([token.upper() for token in tokens] for tokens in super().__iter__())

    assert "FISCH" in BioWord(Shouting(written(tmp_path / "f", CLEAN))).wv.key_to_index


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_one_line_of_100_megabytes_trains_whole_in_bounded_memory(tmp_path, topics):
    code = (
        "import sys, flyvec\n"
        "assert flyvec.BioWord(sys.argv[1]).corpus_total_words == int(sys.argv[2])"
    )
    line, peaks = topics.text().replace("\n", " "), []
    for times in (48, 48, 480):  # The first run may compile.
        path = written(tmp_path / "line", line * times)
        peaks.append(peak_megabytes(code, path, 24_000 * times))
    assert path.stat().st_size > 100e6
    assert peaks[2] < peaks[1] + 50
