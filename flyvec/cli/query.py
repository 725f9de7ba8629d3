"""The commands that ask a model something."""

import glob
import os
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from flyvec.cli import common
from flyvec.cli.common import open_model, printable, show
from flyvec.cli.hashing import hash_
from flyvec.errors import UnknownWordError

if TYPE_CHECKING:
    from flyvec.evaluation.scores import Score
    from flyvec.queries.lookup import Key


@click.command()
@common.model_argument
@click.argument("words", metavar="WORD...", nargs=-1, required=True)
@click.option("-n", "--topn", default=10, show_default=True, help="Neighbours to list.")
@click.option("--negative", multiple=True, help="A word to move away from; makes all one query.")
@click.option("--restrict-vocab", type=int, help="Search only so many of the most frequent words.")
@click.option("--rerank", is_flag=True, help="Order the best by their dense vectors.")
@click.option("--unseen", is_flag=True, help="Hash unknown words by their spelling.")
@common.json_option
def similar(
    model: str, words: list[str], negative: list[str], unseen: bool, as_json: bool, **options: Any
) -> None:
    """List the words most similar to each WORD.

    A WORD may also be a hash, as `flyvec hash` prints it. Unknown words are named and skipped.
    """
    from flyvec.queries.keys import is_unknown

    wv = open_model(model)

    def keys(some: Iterable[str]) -> "list[Key]":
        return [wv.hash_unseen(w) if unseen and is_unknown(wv.lookup, w) else w for w in some]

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

    def lines() -> Iterator[str]:
        for name, neighbours in found.items():
            start = f"{printable(name)}\t" if len(queries) > 1 else ""
            yield from (f"{start}{printable(word)}\t{score:.3f}" for word, score in neighbours)

    show(as_json, found, lines())


@click.command()
@common.model_argument
@click.argument("first")
@click.argument("second")
@click.option("-n", "--topn", default=5, show_default=True, help="Words to list for each unit.")
@common.json_option
def explain(model: str, first: str, second: str, topn: int, as_json: bool) -> None:
    """Show the units that two words share.

    Each comes with the words that excite it most.
    """
    wv = open_model(model)
    shared = wv.explain(first, second, topn)
    lines = [
        f"{printable(first)} and {printable(second)} share {len(shared)} of {wv.hash_length} units",
        *(f"{unit:>5}  {printable(', '.join(words))}" for unit, words in shared),
    ]
    show(as_json, [unit._asdict() for unit in shared], lines)


@click.command()
@common.model_argument
@common.json_option
def info(model: str, as_json: bool) -> None:
    """Describe a model file."""
    from flyvec.model.file import describe, locate

    facts = describe(locate(model))
    flat = {**facts, **facts["settings"]}
    del flat["settings"]
    show(as_json, facts, (printable(f"{name:<16} {value}") for name, value in flat.items()))


@click.command()
@common.model_argument
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@common.weight_option
@click.option("--tune-on", help="WiC's training set.  [default: train.data.txt beside FILE]")
@click.option("--delimiter", help="What parts the words and the score of a pair.")
@common.encoding_option
@common.json_option
def evaluate(model: str, files: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Score a model on word-pair, SCWS or WiC files.

    Each score comes with its coverage and a 95% interval.
    """
    wv = open_model(model)
    scores = [wv.evaluate(path, **options) for file in files for path in _matches(file)]
    lines = list(map(_score_line, scores))
    if len(scores) > 1:
        lines.append(f"mean\t{100 * sum(score.value for score in scores) / len(scores):.1f}")
    result = [{**asdict(s), s.measure: s.value, "coverage": s.coverage} for s in scores]
    show(as_json, result, lines)


def _matches(file: str) -> list[str]:
    """The files that a pattern stands for, since Windows's shells do not expand it."""
    return [file] if os.path.exists(file) else sorted(glob.glob(file, recursive=True)) or [file]


def _score_line(score: "Score") -> str:
    low, high = score.interval
    details = (
        f"\t{name} {100 * value:.1f}" if name == "static" else f"\t{name} {value:.3g}"
        for name, value in score.details.items()
    )
    return (
        f"{printable(score.file)}\t{score.measure.capitalize()} {100 * score.value:.1f} "
        f"({100 * low:.1f} to {100 * high:.1f})\t"
        f"coverage {score.coverage:.1%} ({score.covered} of {score.pairs}){''.join(details)}"
    )


COMMANDS = (similar, hash_, explain, info, evaluate)
