"""`flyvec demo`."""

import os
import tempfile
import time
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from flyvec.keyed_hashes import KeyedHashes
    from flyvec.queries.lookup import Key

_WORDS = ("socket", "integer", "directory", "exception", "thread")
_AMBIGUOUS = "key"
_SENTENCES = (
    "look up the key in a dictionary or mapping to get its value",
    "press a key on the keyboard or click the mouse button",
)


@click.command()
def demo() -> None:
    """Train on Python's own documentation, save, load and query."""
    from flyvec.bioword import BioWord
    from flyvec.cli.bars import Bars
    from flyvec.corpus.python_docs import python_docs
    from flyvec.keyed_hashes import KeyedHashes

    click.echo("Training on the docstrings and help topics of Python's standard library.")
    click.echo("The first run also compiles flyvec's kernels.", err=True)
    started = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        text, path = os.path.join(folder, "python.txt"), os.path.join(folder, "python.flyvec")
        with open(text, "w", encoding="utf-8") as file:
            file.writelines(f"{paragraph}\n" for paragraph in python_docs())
        with Bars() as bars:
            model = BioWord(text, callbacks=[bars])
        model.wv.save(path)
        wv = KeyedHashes.load(path, mmap=False)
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


def _neighbours(wv: "KeyedHashes", key: "Key") -> str:
    return ", ".join(word for word, _ in wv.most_similar(key, topn=7, restrict_vocab=2500))
