import pytest

from flyvec.analysis.uses import Use
from flyvec.corpus.passages import of_sentence
from flyvec.corpus.tokenizer import Tokenizer


@pytest.mark.parametrize(
    ("text", "start", "stop", "shown"),
    [
        ("Banks, the BANK;\tthe bank.", 2, 3, "Banks, the [BANK]; the bank."),
        ("Banks, the BANK; the bank.", 3, 5, "Banks, the BANK; [the bank]."),
        ("An e\u0301clair, please", 1, 2, "an [éclair] please"),
        ("far " * 99 + "bank" + " far" * 99, 99, 100, f"…{'far ' * 14}[bank]{' far' * 14}…"),
    ],
)
def test_an_excerpt_marks_the_very_use(text, start, stop, shown):
    passage = next(of_sentence(text, Tokenizer("words")))
    assert Use(passage, start, stop, *[None] * 4).excerpt() == shown
