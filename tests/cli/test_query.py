import json

import pytest
from click.testing import CliRunner

from flyvec.cli import query


def run(command, *arguments):
    result = CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)
    return result.stdout


@pytest.mark.parametrize(("flags", "rerank"), [([], True), (["--no-rerank"], False)])
def test_a_query_of_several_words_is_reranked_unless_that_is_refused(english, flags, rerank):
    printed = run(query.similar, "english", "his", "she", "--negative", "he", "--json", *flags)
    expected = english.most_similar(["his", "she"], "he", rerank=rerank)
    assert dict(json.loads(printed)["his she"]) == dict(expected)


def test_info_gives_each_number_of_the_recipe_a_line(wv, tmp_path):
    wv.save(tmp_path / "model")
    lines = dict(
        line.split(maxsplit=1) for line in run(query.info, tmp_path / "model").splitlines()
    )
    recipe = wv.model.settings["recipe"]
    assert recipe
    assert {name: lines[name] for name in recipe} == {k: str(v) for k, v in recipe.items()}
