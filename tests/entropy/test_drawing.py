import csv
import json
import shutil
import sys
import xml.etree.ElementTree as ET

import numpy as np
import pytest
from click.testing import CliRunner
from playwright.sync_api import sync_playwright

from flyvec import KeyedHashes
from flyvec.cli import main
from flyvec.entropy import WordMap
from flyvec.entropy.pictures import draw_map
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
        result = CliRunner().invoke(main, f"map {tmp_path}/model -o {tmp_path}/{name} --words 4")
        assert result.exit_code == 0, result.output
    draw_map(tmp_path / "map.svg", ODD, np.arange(8.0).reshape(4, 2))
    texts = {element.text for element in ET.parse(tmp_path / "map.svg").iter()}
    assert {word[:28] for word in ODD} <= texts
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")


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
