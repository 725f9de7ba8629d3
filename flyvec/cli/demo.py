"""`flyvec demo`, which trains on real text that every machine has: Python's own documentation."""

import os
import re
import sysconfig
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

import flyvec
from flyvec.runtime.progress import Bars

if TYPE_CHECKING:
    from flyvec.queries.terms import Key

# A pattern, because parsing the whole library would take longer than training on it.
_DOCSTRING = re.compile(r'(?::|\A(?:\s*#.*\n)*)\s*[rR]?"""((?s:.*?))"""')
_NOT_LIBRARY = {"site-packages", "dist-packages", "test", "tests", "idle_test", "encodings"}
_WORDS = ("socket", "integer", "directory", "exception", "thread")
_AMBIGUOUS = "key"
_SENTENCES = (
    "look up the key in a dictionary or mapping to get its value",
    "press a key on the keyboard or click the mouse button",
)


@click.command()
def demo() -> None:
    """Train on Python's own documentation, save, load and query."""

    click.echo("Training on the docstrings and help topics of Python's standard library.")
    started = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        text, path = os.path.join(folder, "python.txt"), os.path.join(folder, "python.flyvec")
        Path(text).write_text("\n".join(_paragraphs()), encoding="utf-8")
        with Bars() as bars:
            model = flyvec.BioWord(text, callbacks=[bars])
        model.wv.save(path)
        wv = flyvec.KeyedHashes.load(path, mmap=False)
        click.echo(
            f"Learned {len(wv):,} words from {model.corpus_total_words:,} tokens in "
            f"{time.perf_counter() - started:.1f} s; "
            f"saved and loaded {os.path.getsize(path):,} bytes."
        )
    click.echo("\nNeighbours")
    for word in filter(wv.has_index_for, _WORDS):
        click.echo(f"  {word:<10} {_neighbours(wv, word)}")
    click.echo(f"\n'{_AMBIGUOUS}' in two contexts")
    hashes = [wv.hash_in_context(text, _AMBIGUOUS, context_weight=1.5) for text in _SENTENCES]
    for sentence, bits in zip(_SENTENCES, hashes, strict=True):
        click.echo(f"  {sentence}\n    {_neighbours(wv, bits)}")
    click.echo(f"  The two hashes share {wv.overlap(*hashes)} of {wv.hash_length} active units.")


def _neighbours(wv: "flyvec.KeyedHashes", key: "Key") -> str:
    return ", ".join(word for word, _ in wv.most_similar(key, topn=7, restrict_vocab=2500))


def _texts() -> Iterator[str]:
    """The help topics and docstrings of the standard library."""
    with suppress(ImportError):  # Slim builds of Python leave it out.
        from pydoc_data.topics import topics

        yield from topics.values()
    for folder, subfolders, names in os.walk(sysconfig.get_path("stdlib")):
        subfolders[:] = sorted(set(subfolders) - _NOT_LIBRARY)
        for name in sorted(name for name in names if name.endswith(".py")):
            with suppress(OSError):
                yield from _DOCSTRING.findall(Path(folder, name).read_text("utf-8", "replace"))


def _paragraphs() -> Iterator[str]:
    """Each distinct docstring or paragraph of a help topic, on one line."""
    paragraphs = (part for text in _texts() for part in re.split(r"\n\s*\n(?=\S)", text))
    return iter(dict.fromkeys(" ".join(paragraph.split()) for paragraph in paragraphs))
