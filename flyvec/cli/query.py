"""The commands that ask a model something."""

import glob
import os
from collections.abc import Iterable
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

import flyvec
from flyvec.cli import common
from flyvec.errors import UnknownWordError

if TYPE_CHECKING:
    from flyvec.evaluation.scores import Score
    from flyvec.queries.terms import Key


@click.command()
@common.model_argument
@click.argument("words", metavar="WORD...", nargs=-1, required=True)
@click.option("-n", "--topn", default=10, show_default=True, help="Neighbours to list.")
@click.option("--negative", multiple=True, help="A word to move away from; makes all one query.")
@click.option("--restrict-vocab", type=int, help="Search only so many of the first words.")
@click.option("--rerank/--no-rerank", default=None, help="Go by dense vectors, or by hashes.")
@click.option("--unseen", is_flag=True, help="Hash unknown words by their spelling.")
@common.json_option
def similar(
    model: str, words: list[str], negative: list[str], unseen: bool, **options: Any
) -> None:
    """List the words most similar to each WORD.

    A WORD may also be a hash, as `flyvec hash` prints it. Unknown words are named and skipped.
    One word gets overlaps, and a query with --negative the cosines of its dense vectors.
    """
    from flyvec.queries.hash_forms import spelled_bits

    wv = flyvec.KeyedHashes.load(model)

    def is_word(text: str) -> bool:
        return text not in wv and spelled_bits(wv.model, text) is None

    def keys(some: Iterable[str]) -> "list[Key]":
        return [wv.hash_unseen(w) if unseen and is_word(w) else w for w in some]

    queries = {" ".join(words): words} if negative else {word: [word] for word in words}
    found, unknown = {}, []
    for name, positive in queries.items():
        try:
            found[name] = wv.most_similar(keys(positive), keys(negative), **options)
        except UnknownWordError as error:
            unknown.append(error)
    last = None if found else unknown.pop()
    for skipped in unknown:
        common.warn(skipped)
    if last is not None:
        raise last

    lines = (
        (name, word, f"{score:.3f}")[len(queries) == 1 :]
        for name, neighbours in found.items()
        for word, score in neighbours
    )
    common.show(found, lines)


@click.command()
@common.model_argument
@click.argument("items", metavar="ITEM...", nargs=-1, required=True)
@click.option("-n", "--topn", default=10, show_default=True, help="Items to list.")
@click.option("--exclude", multiple=True, help="An item to leave out.")
@common.json_option
def recommend(model: str, items: list[str], **options: Any) -> None:
    """List what goes with a basket, or whom a node should link to.

    Unknown items are named and skipped.
    """
    wv = flyvec.KeyedHashes.load(model)
    found = wv.recommend(items, **options)
    if unknown := [item for item in items if item not in wv]:
        common.warn(f"skipped the unknown items {unknown!r:.200}")
    common.show(found, ((item, f"{score:.3f}") for item, score in found))


@click.command()
@common.model_argument
@click.argument("first")
@click.argument("second")
@click.option("-n", "--topn", default=5, show_default=True, help="Words to list for each unit.")
@common.json_option
def explain(model: str, first: str, second: str, topn: int) -> None:
    """Show the units that two words share.

    Each comes with the words that excite it most.
    """
    wv = flyvec.KeyedHashes.load(model)
    shared = wv.explain(first, second, topn)
    lines = [
        f"{first} and {second} share {len(shared)} of {wv.hash_length} units",
        *(f"{unit:>5}  {', '.join(words)}" for unit, words in shared),
    ]
    common.show([unit._asdict() for unit in shared], lines)


@click.command()
@common.model_argument
@common.json_option
def info(model: str) -> None:
    """Describe a model file."""
    from flyvec.embedding.file import describe, locate

    facts = describe(locate(model))
    flat = dict(facts)
    for group in ("settings", "recipe"):
        flat |= flat.pop(group, None) or {}
    common.show(facts, (f"{name:<16} {value}" for name, value in flat.items()))


@click.command()
@common.model_argument
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@common.weight_option
@click.option("--tune-on", help="WiC's training set.  [default: train.data.txt beside FILE]")
@click.option("--delimiter", help="What parts the words and the score of a pair.")
@common.encoding_option
@common.json_option
def evaluate(model: str, files: tuple[str, ...], **options: Any) -> None:
    """Score a model on word-pair, SCWS or WiC files.

    Each score comes with its coverage and a 95% interval.
    """
    wv = flyvec.KeyedHashes.load(model)
    scores = [wv.evaluate(path, **options) for file in files for path in _matches(file)]
    lines = list(map(_score_cells, scores))
    if len(scores) > 1:
        lines.append(("mean", f"{100 * sum(score.value for score in scores) / len(scores):.1f}"))
    result = [{**asdict(s), s.measure: s.value, "coverage": s.coverage} for s in scores]
    common.show(result, lines)


def _matches(file: str) -> list[str]:
    """The files that a pattern stands for, since Windows's shells do not expand it."""
    return [file] if os.path.exists(file) else sorted(glob.glob(file, recursive=True)) or [file]


def _score_cells(score: "Score") -> tuple[str, ...]:
    low, high = score.interval
    value = f"{100 * score.value:.1f} ({100 * low:.1f} to {100 * high:.1f})"
    coverage = f"coverage {score.coverage:.1%} ({score.covered} of {score.pairs})"
    details = (
        f"{name} {100 * number:.1f}" if name == "static" else f"{name} {number:.3g}"
        for name, number in score.details.items()
    )
    return score.file, f"{score.measure.capitalize()} {value}", coverage, *details
