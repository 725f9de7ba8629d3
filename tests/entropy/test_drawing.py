import csv
import json
import shutil
import sys
import xml.etree.ElementTree as ET

import numpy as np
import pytest
from click.testing import CliRunner
from playwright.sync_api import sync_playwright

from flyvec import KeyedHashes, load_pretrained
from flyvec.cli import main
from flyvec.entropy import WordMap
from flyvec.entropy.pictures import cluster_colours, draw_map
from flyvec.errors import QueryError, SettingsError, UnknownWordError
from tests.helpers import written

ODD = [
    "</script><script>document.title='ran'</script>",
    "<img src=x onerror=alert(1)>",
    "$\\frac$",
    "MAP_DATA",
]


@pytest.fixture(scope="module")
def odd(wv):
    return KeyedHashes.from_hashes([*ODD, *wv.index_to_key[len(ODD) :]], wv.vectors)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_the_page_searches_zooms_and_lists_neighbours_as_text(odd, tmp_path):
    WordMap(odd).save(tmp_path / "map.html")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        problems, requests = [], []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "map.html").as_uri())
        assert page.evaluate("new Set(labels.map(label => colours[label.row])).size") >= 4
        label = page.evaluate("labels.find(label => label.x > 300)")
        page.mouse.click(label["x"], label["y"])
        assert page.text_content("#chosen") == odd.index_to_key[label["row"]]
        for word in ODD:
            page.fill("#search", word.upper())
            near = [other for other, _ in odd.most_similar(word)]
            assert page.text_content("#chosen") == word
            assert page.locator("#neighbours button").all_text_contents() == near
        page.click("#neighbours button")
        assert page.text_content("#chosen") == near[0]
        scale = page.evaluate("view.scale")
        page.mouse.move(600, 400)
        page.mouse.wheel(0, -400)
        page.wait_for_function(f"view.scale > {2 * scale}")
        page.fill("#search", "absent")
        assert "No such word" in page.text_content("#chosen")
        assert (page.title(), page.locator("img").count()) == ("A map of words", 0)
    assert (problems, len(requests)) == ([], 1)


def test_stills_label_words_as_text(odd, tmp_path):
    odd.save(tmp_path / "model")
    for name in ("map.svg", "map.png"):
        files = [str(tmp_path / "model"), "-o", str(tmp_path / name)]
        result = CliRunner().invoke(main, ["map", *files, "--words", "4"])
        assert result.exit_code == 0, result.output
    draw_map(tmp_path / "map.svg", ODD, np.arange(8.0).reshape(4, 2), ["red"] * 4, 1)
    texts = {element.text for element in ET.parse(tmp_path / "map.svg").iter()}
    assert {word[:28] for word in ODD} <= texts
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")


def test_a_cluster_is_of_one_topic_and_has_a_colour_of_its_own(wv, topics):
    drawn = WordMap(wv, 100)
    assert drawn.words == wv.index_to_key[:100]
    colours = cluster_colours(drawn.points, drawn.clusters)
    triples = set(zip(drawn.clusters, colours, map(topics.topic_of.get, drawn.words), strict=True))
    assert len(triples) == len(set(colours)) == drawn.clusters.max() + 1


def test_users_choose_a_list_or_neighbourhoods(wv, topics, caplog):
    listed, centres = topics.words[3][:4], [topics.words[0][0], topics.words[1][0]]
    assert WordMap(wv, iter([*listed, "absent", listed[0]])).words == listed
    assert "unknown words (1): ['absent']" in caplog.text
    drawn = WordMap(wv, around=centres, neighbours=5)
    assert drawn.words == centres + [w for c in centres for w, _ in wv.most_similar(c, topn=5)]
    assert drawn.clusters.tolist() == [topics.topic_of[word] for word in drawn.words]
    assert len(WordMap(wv, listed, around=centres[0], neighbours=2).words) == 7
    for error, wrong in [(UnknownWordError, ["absent"]), (SettingsError, []), (QueryError, [1])]:
        with pytest.raises(error):
            WordMap(wv, wrong)


def test_the_command_takes_words_from_flags_or_a_file_and_labels_them(wv, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    wv.save("model")
    words = wv.index_to_key[50:55]
    written(tmp_path / "list", ("\r\n\r\n".join(words) + " \r\n").encode("utf-8-sig"))
    near = [word for word, _ in wv.most_similar(words[0], topn=3)]
    # The output's name has the form of "ESC [" that Windows allows in one.
    for flags, expected in [
        (["--words", ", ".join(words)], words),
        (["--words-file", "list"], words),
        (["--around", words[0], "--neighbours", "3"], [words[0], *near]),
    ]:
        result = CliRunner().invoke(main, ["map", "model", "-o", "\x9b2J.svg", *flags])
        assert result.stdout == f"Drew {len(expected)} words: \\x9b2J.svg\n"
        assert {element.text for element in ET.parse("\x9b2J.svg").iter()} >= set(expected)


@pytest.mark.slow
def test_the_default_map_of_english_shows_telling_words():
    words = set(WordMap(load_pretrained("english")).words)
    assert len(words) == 2000
    assert words >= {"violin", "bacteria", "football", "river"}
    assert not words & {"the", "has", "s", "of", "1990"}


def test_three_words_at_one_point_are_all_labelled(tmp_path):
    points = np.array([[0, 0], [0, 0], [0, 0], [1, 1]])
    draw_map(tmp_path / "map.svg", ["cat", "dog", "fox", "tax"], points, ["red"] * 4, 4)
    assert {element.text for element in ET.parse(tmp_path / "map.svg").iter()} > {"dog", "fox"}


def test_letters_that_the_font_lacks_get_one_warning(tmp_path, caplog, recwarn):
    draw_map(tmp_path / "map.png", ["北", "京"], np.eye(2), ["red"] * 2, 0)
    assert (len(recwarn), caplog.text.count("save it as .svg")) == (0, 1)


def test_layout_takes_a_delimiter_and_can_leave_formulas_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    written(tmp_path / "loans.csv", "user#book\n1#=1+1\n1#Atlas\n2#Atlas\n")
    CliRunner().invoke(main, "layout loans.csv --no-plan --delimiter '#' --no-escape-formulas")
    with open("loans.layout.csv") as file:
        assert [row[0] for row in csv.reader(file)] == ["item", "Atlas", "=1+1"]


def test_a_layouts_plan_never_replaces_its_places(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    written(tmp_path / "loans.csv", "user,book\n1,Maps\n1,Atlas\n")
    assert "choose another" in CliRunner().invoke(main, "layout loans.csv -o out.png").output
    assert not (tmp_path / "out.png").exists()


def test_layout_writes_places_and_a_plan_and_prints_three_costs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    written(tmp_path / "loans.csv", "user,book\n1,=1+1\n1,Atlas\n2,Atlas\n2,Poems\n")
    result = json.loads(CliRunner().invoke(main, "layout loans.csv --json").stdout)
    assert list(result["costs"]) == ["layout", "by popularity", "random"]
    with open("loans.layout.csv") as file:
        rows = list(csv.reader(file))
    assert rows[:2] == [["item", "x", "y"], ["Atlas", "0.0", "0.0"]]
    assert {row[0] for row in rows[2:]} == {"'=1+1", "Poems"}
    assert (tmp_path / "loans.layout.png").stat().st_size > 1000
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    said = CliRunner().invoke(main, "layout loans.csv").stderr
    assert 'pip install "matplotlib", or add --no-plan' in said
    assert CliRunner().invoke(main, "layout loans.csv --no-plan --dimensions 3").exit_code == 0
