import numpy as np
import pytest

from flyvec import KeyedHashes
from flyvec.errors import FormatError, QueryError
from flyvec.evaluation import pair_files
from flyvec.evaluation.analogies import score_analogies
from flyvec.evaluation.context_files import is_scws, read_scws
from flyvec.evaluation.pair_files import read_word_pairs
from flyvec.evaluation.scores import bootstrap
from flyvec.storage.text import read_lines
from tests.helpers import written

PAIRS = [("cat", "dog", 7.5), ("car", "sea", 1.0), ("1", "2", 0.25)]


def test_the_bootstrap_interval_of_a_mean_is_the_textbook_one():
    assert bootstrap(np.mean, np.arange(400) % 2) == pytest.approx((0.451, 0.549), abs=0.01)


@pytest.mark.parametrize(
    "content",
    [
        "cat\tdog\t7.5\ncar\tsea\t1\n1\t2\t.25",
        "\ufeffcat\tdog\t7.5\r\n\r\ncar\tsea\t1\r\n\t\t\r\n1\t2\t0.25\r\n",
        "My pairs\n\nWord 1;Word 2;Human (mean)\ncat;dog;7,5\ncar;sea;1\n1;2;0,25\n",
        '# from 2020, set 3, part 2\n"cat","dog","7,5"\n"car", sea ,1\n1,2,2.5e-1\n',
        "Ratings for spring 2024\ncat dog 7.5\ncar  sea 1\n1 2 0.25\n",
        "cat\tdog\t\uff17\uff0e\uff15\ncar\tsea\t1\n1\t2\t0.25\n",
        ",word1,word2,score\n0,cat,dog,7.5\n1,car,sea,1\n2,1,2,0.25\n",
        "s\tcat\tdog\t7.5\nt\tcar\tsea\t1\nu\t1\t2\t0.25\n",
        "similar\tcat\tdog\t7.5\nsimilar\tcar\tsea\t1\nsimilar\t1\t2\t0.25\n",
        "cat\tdog\tnoun\t7.5\ncar\tsea\tnoun\t1\n1\t2\tnoun\t0.25\n",
        "Score;Word 2;Word 1\n7,5;dog;cat\n1;sea;car\n0,25;2;1\n",
        "id,word1,word2,raters,score\np1,cat,dog,9,7.5\np2,car,sea,9,1\np3,1,2,9,0.25\n",
        "word1\tword2\tPOS\tscore\tsd\ncat\tdog\tN\t7.5\t9\ncar\tsea\tN\t1\t9\n1\t2\tN\t0.25\t9\n",
    ],
)
def test_word_pairs_as_people_save_them(tmp_path, content):
    assert read_word_pairs(read_lines(str(written(tmp_path / "f", content))), "f") == PAIRS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a\tb\t1\nc\td\tn/a\ne\tf\t2\n", "line 2"),
        ("a\tb\t1\nc\t2\n", "line 2"),
        ("cat\t7.5\na\tb\t1\nc\td\t2\n", "line 1"),
        ("w1,w2,score\ncat,7\na,b,1\nc,d,2\n", "line 2"),
        ("a,b,7,5\nc,d,1\n", "inside its scores"),
        ("w1,w2,score\na,b,7,5\nc,d,1,5\n", "inside its scores"),
        ("cat 7.5\na b 1\nc d 2\n", "line 1"),
        ("p1\tcat\tdog\t1\np2\tcar\tsea\t2\n", "which two are the words.*header"),
        ("a" * 200_000, "not a word-pair"),
        ("", "not a word-pair"),
        ("some prose\n", "not a word-pair"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_pair_file_is_located(wv, tmp_path, content, message):
    with pytest.raises(FormatError, match=message):
        wv.evaluate(written(tmp_path / "f", content))


@pytest.mark.parametrize("score", ["", "NaN", "n/a", "-inf", "#DIV/0!", "about 6.5", "x\t6.5"])
@pytest.mark.parametrize("line", [1, 2, 4])
def test_a_pair_without_its_score_is_never_taken_for_a_header(score, line):
    lines = ["a\tb\t1\n"] * 4
    lines[line - 1] = f"c\td\t{score}\n"
    with pytest.raises(FormatError, match=f"line {line}"):
        read_word_pairs(lines, "file")


def test_a_line_that_is_taken_for_a_title_is_named(caplog):
    assert len(read_word_pairs(["word1\tword2\tscore", "a\tb\t1", '"\td\t2'], "file")) == 2
    assert not caplog.text
    assert len(read_word_pairs(["cat dog 7.5", "a\tb\t1", "c\td\t2"], "file")) == 2
    assert "line 1, 'cat dog 7.5', is taken for a title" in caplog.text


def test_a_delimiter_can_be_named():
    assert read_word_pairs(["new york~city~7"], "file", "~") == [("new york", "city", 7)]


def test_a_file_past_the_limit_is_refused(wv, tmp_path, monkeypatch):
    monkeypatch.setattr(pair_files, "MAX_SCORING_LINES", 5)
    with pytest.raises(FormatError, match="limit for a scoring file, 5 lines"):
        wv.evaluate(written(tmp_path / "f", "a\tb\t1\n" * 6))


@pytest.mark.parametrize("mark", [" ", "\t", ",", "; "])
def test_analogies_are_counted_by_section(tmp_path, mark):
    lines = ["# made up", ": first", "a b c é", "a b c x", "", " : second", "a b c ?"]
    content = "\r\n".join(line.replace(" ", mark) if line[:1] == "a" else line for line in lines)
    path = written(tmp_path / "f", content.encode("cp1252"))

    def solve(questions):
        return ({"é": True, "x": False}.get(question[3]) for question in questions)

    share, sections = score_analogies(path, solve, False, upper=True, encoding="cp1252")
    assert (share, [section["section"] for section in sections[:2]]) == (0.5, ["first", "second"])
    assert sections[0]["correct"] == sections[2]["correct"] == [tuple("ABCÉ")]
    assert score_analogies(path, solve, True, encoding="cp1252")[0] == 1 / 3
    with pytest.raises(FormatError, match=r"line 3.*encoding="):
        score_analogies(path, solve, False)


def test_pairs_are_scored_with_their_coverage(wv, tmp_path):
    words = wv.index_to_key[:30]
    lines = [f"{word.upper()}\t{words[0]}\t{wv.overlap(word, words[0])}\n" for word in words]
    score = wv.evaluate(written(tmp_path / "f", "".join([*lines, "no\tsuch\t1\n"])))
    assert (score.value, *score.interval) == pytest.approx((1, 1, 1))
    assert (score.measure, score.covered, score.pairs) == ("spearman", 30, 31)
    with pytest.raises(QueryError, match="0 of the 1 pairs"):
        wv.evaluate(written(tmp_path / "f", "no\tsuch\t1\n"))


@pytest.mark.parametrize("method", ["evaluate", "evaluate_word_pairs"])
def test_pairs_that_all_tie_have_no_correlation(wv, tmp_path, method):
    lines = "".join(f"{word}\t{wv.index_to_key[0]}\t5\n" for word in wv.index_to_key[:9])
    with pytest.raises(QueryError, match="all tie"):
        getattr(wv, method)(written(tmp_path / "f", lines))


SCWS_ROW = "1\tbank\tn\tshore\tn\ta, <b> bank </b> b\tc <b> shores </b>\t7.5\t9\n"


@pytest.mark.parametrize("mark", ",;\t")
def test_scws_as_a_spreadsheet_saves_it(mark):
    cells = SCWS_ROW.replace("7.5", "7,5").rstrip().split("\t")
    lines = ["Ratings\n", mark.join(f'"{cell}"' for cell in cells) + "\n", f"{mark}{mark}\n"]
    assert is_scws(lines)
    assert read_scws(lines, "f") == [(("a, ", "bank", " b"), ("c ", "shore", ""), 7.5)]


@pytest.mark.parametrize("line", [1, 2])
@pytest.mark.parametrize(("whole", "spoiled"), [("7.5", "n/a"), ("7.5", "7.5.1"), ("</b>", "")])
def test_a_spoiled_scws_row_is_never_taken_for_a_title(line, whole, spoiled):
    lines = [SCWS_ROW] * 3
    lines[line - 1] = SCWS_ROW.replace(whole, spoiled)
    with pytest.raises(FormatError, match=f"line {line}"):
        read_scws(lines, "f")


def senses(topics, start):
    """A word of topic 3 in two contexts, which are of one topic in every other pair."""
    for number in range(40):
        contexts = [topics.words[number % 2 * side][start + side :: 6] for side in (0, 1)]
        yield topics.words[3][number % 30], *map(" ".join, contexts), number % 2 == 0


def test_scws_gains_from_context(wv, topics, tmp_path):
    lines = (
        f"1\t{word}\tn\t{word}\tn\t{a} <b> {word} </b>\t<b> {word} </b> {b}\t{9 * same}\t1\n"
        for word, a, b, same in senses(topics, 0)
    )
    lines = [
        *lines,
        f"2\t{topics.words[0][0]}\tn\t{topics.words[1][0]}\tn\t<b> x </b>\t<b> y </b>\t0\n",
    ]
    score = wv.evaluate(written(tmp_path / "ratings.txt", "".join(lines)), context_weight=3)
    assert score.value > 0.8 > 0.3 > score.details["static"]


def test_wic_is_tuned_on_train_alone(wv, topics, tmp_path):
    for name, start in [("train", 0), ("dev", 2)]:
        rows = list(senses(topics, start))
        written(
            tmp_path / f"{name}.data.txt",
            "".join(f"{w}\tN\t0-5\tform {a}\t{b} form\n" for w, a, b, _ in rows),
        )
        written(tmp_path / f"{name}.gold.txt", "\r\n".join("FT"[same] for *_, same in rows))
    assert wv.evaluate(tmp_path / "dev.data.txt").value >= 0.85
    written(tmp_path / "dev.gold.txt", "F\nT\n" * 20)
    assert wv.evaluate(tmp_path / "dev.data.txt").value <= 0.15
    (tmp_path / "train.data.txt").unlink()
    with pytest.raises(QueryError, match="tune_on"):
        wv.evaluate(tmp_path / "dev.data.txt")


RATINGS = [("cat", "dog", 9, 6, 7.5), ("car", "sea", 0, 2, 1), ("sun", "sky", 3, 9, 6)]


@pytest.mark.parametrize("mark", "\t,;")
@pytest.mark.parametrize(
    ("header", "row", "is_guess"),
    [
        ("word1 word2 rater1 rater2", "{0} {1} {2} {3}", False),
        ("Word_1 Word_2 1 2", "{0} {1} {2} {3}", False),
        ("id first second Annotator_A Annotator_B sd", "5 {0} {1} {2} {3} 0.1", False),
        ("r1 r2 r3 word1 word2", "{2} NA {3} {0} {1}", False),
        ("word1 word2 rater1 rater2 rater3", "{0} {1}  {2} {3}", False),
        ("word1 word2 rater1 rater2 mean", "{0} {1} 1 {2} {4}", False),
        ("word1 word2 score avg_frequency", "{0} {1} {4} {2}", False),
        ("word1 word2 sim assoc", "{0} {1} {4} {2}", False),
        ("word1 word2 Ann Bob", "{0} {1} {2} {3}", True),
        ("", "{0} {1} {2} {3}", True),
        ("", "{0} {1} {4} {2} {3}", True),
        ("", "{0} {1} {4} 0.{2}", True),
    ],
)
def test_pairs_with_a_column_for_each_rater_get_their_mean(caplog, mark, header, row, is_guess):
    lines = [line.replace(" ", mark) for line in (header, *(row.format(*r) for r in RATINGS))]
    assert read_word_pairs(lines, "f") == [(a, b, mean) for a, b, *_, mean in RATINGS]
    assert ("columns of numbers, and is scored by" in caplog.text) == is_guess


@pytest.mark.parametrize("ratings", ["7\tseven", "\t", "NA\tNA"])
def test_a_pair_with_a_broken_rating_or_none_is_located(ratings):
    with pytest.raises(FormatError, match="line 3"):
        read_word_pairs(["word1\tword2\tr1\tr2", "a\tb\t1\t2", f"c\td\t{ratings}"], "f")


@pytest.mark.parametrize("method", ["evaluate", "evaluate_word_pairs"])
def test_words_that_differ_by_more_than_case_are_scored_apart(tmp_path, method):
    bits = [[1, 1, 0, 0], [0, 0, 1, 1], [1, 1, 0, 0], [0, 1, 1, 0]]
    wv = KeyedHashes.from_hashes(["masse", "maße", "gewicht", "größe"], bits)
    path = written(tmp_path / "f", "Masse Gewicht 9\nMaße Gewicht 1\nMaße Größe 5\n")
    found = getattr(wv, method)(path)
    assert (found.value if method == "evaluate" else found[1].statistic) == pytest.approx(1)
