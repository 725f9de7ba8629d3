"""Tables are not read as prose, whatever their names, and prose is not taken for a table."""

import pytest

from flyvec import BioWord, LineSentence, TextCorpus
from flyvec.errors import CorpusError, FormatError
from tests.helpers import written


@pytest.mark.parametrize("delimiter", [",", ";", "\t", "|", "::", " "])
@pytest.mark.parametrize("above", ["", "user item score\n", "# Ratings\n\n# user item score\n"])
def test_ratings_are_refused_under_any_name(tmp_path, delimiter, above):
    rows = [f"{n} {n * 7} {n % 5}.5\n" for n in range(60)]
    rows[9] = "NA NA NA\n"
    text = (above.replace("# ", "#") + "".join(rows)).replace(" ", delimiter)
    with pytest.raises(FormatError, match=r"is a table.*field=.*Records.*BioGraph"):
        list(TextCorpus(written(tmp_path / "ratings.txt", text)))


@pytest.mark.parametrize("text", ['[{"text": "a b"},\n{}]', '\n[\n  {\n    "text" : "a"\n  }\n]'])
def test_a_json_array_is_refused_under_any_name(tmp_path, text):
    with pytest.raises(FormatError, match=r"is JSON.*field="):
        list(TextCorpus(written(tmp_path / "dump", text)))


@pytest.mark.parametrize(
    "line", ["1 2 3 4 5 6", "order 66 shipped", '["Oh," she said]', "10:00:00,123 INFO began"]
)
def test_other_lines_with_numbers_or_brackets_are_text(tmp_path, line):
    assert len(list(TextCorpus(written(tmp_path / "f", f"{line}\n" * 20)))) == 20


def test_split_text_may_be_short_rows_of_numbers(tmp_path):
    assert list(LineSentence(written(tmp_path / "f", "1 2\n" * 9))) == [["1", "2"]] * 9


@pytest.mark.parametrize(
    ("text", "name"), [("a fox", "prose"), ("猫が好き", "icu"), ("วันนี้", "icu")]
)
def test_the_advice_for_strings_names_the_tokenizer_for_their_script(text, name):
    with pytest.raises(CorpusError, match=f'tokenizer="{name}"'):
        BioWord([text] * 9)
