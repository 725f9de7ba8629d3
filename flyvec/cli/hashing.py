"""The command that hashes new text."""

import itertools
import json
from collections.abc import Iterable, Iterator
from typing import Any

import click
from bitarray import frozenbitarray

import flyvec
from flyvec.cli import common
from flyvec.storage.locations import as_text, printable
from flyvec.storage.text import read_lines

Hashes = Iterable[tuple[str, frozenbitarray]]
_LINES_AT_ONCE = 256
_DISTINCTIVE = "Whether rare words count most in a whole hash.  [default: the model's choice]"


@click.command("hash")
@common.model_argument
@click.argument("sentence", nargs=-1)
@click.option("--target", help="Hash only this word.")
@click.option("--whole", is_flag=True, help="One hash for the whole sentence.")
@click.option("--file", help="One hash for each line of this file; - is standard input.")
@click.option("--distinctive/--no-distinctive", default=None, help=_DISTINCTIVE)
@click.option("--spelling", type=float, help="A whole hash with this share for spelling, as 0.7.")
@common.weight_option
@click.option("--window", type=int, help="Context words on each side.")
@click.option("--tokenizer", help="How to split text, for a model that has no tokenizer.")
@common.decoding_options
@common.json_option
def hash_(model: str, sentence: tuple[str, ...], target: Any, file: Any, **given: Any) -> None:
    """Hash the words of a sentence in their context, or whole lines.

    Each known word, or each line, is printed with its hash, in hexadecimal.
    """
    weighting = {name: given[name] for name in ("distinctive", "spelling")}
    context = {name: given[name] for name in ("context_weight", "window")}
    whole = given["whole"] or set(weighting.values()) != {None}
    if bool(sentence) == (file is not None):
        raise click.UsageError("give either a SENTENCE or --file")
    if target is not None and (whole or file is not None):
        raise click.UsageError("--target excludes --whole, --distinctive, --spelling and --file")
    wv, text = flyvec.KeyedHashes.load(model, tokenizer=given["tokenizer"]), " ".join(sentence)
    if file is not None:
        _show(
            _hash_lines(
                wv, read_lines(as_text(file), given["encoding"], given["errors"]), weighting
            )
        )
    elif whole:
        _show([(text, wv.hash_sentence(text, **weighting))])
    elif target is not None:
        _show([(target, wv.hash_in_context(text, target, **context))])
    elif hashes := wv.hash_words(text, **context):
        _show(hashes)
    else:
        raise click.ClickException(f"no word of {text!r} is in the vocabulary; try other words")


def _hash_lines(wv: "flyvec.KeyedHashes", lines: Iterator[str], weighting: Any) -> Hashes:
    """Each line with its hash, as it is read. A line with no word to go by keeps its place."""
    from flyvec.numeric.bits import to_bitarray
    from flyvec.queries.sentences import hash_texts

    done = blank = first_blank = 0
    while texts := [line.rstrip("\n") for line in itertools.islice(lines, _LINES_AT_ONCE)]:
        for text, code in zip(texts, hash_texts(wv.model, texts, **weighting), strict=True):
            done += 1
            if not code.any():
                blank, first_blank = blank + 1, first_blank or done
            yield text, to_bitarray(code, wv.units)
    if blank:
        common.warn(
            f"{blank:,} of {done:,} lines have no known word, so their hashes are zeros; "
            f"the first is line {first_blank:,}"
        )


def _show(hashes: Hashes) -> None:
    """Print each hash as it comes, so that a file of any length takes little memory."""
    before, as_json = "[", common.is_on("json")
    for word, bits in hashes:
        if as_json:
            entry = {"word": word, "hash": bits.tobytes().hex(), "units": list(bits.search(1))}
            click.echo(before + json.dumps(entry), nl=False)
            before = ", "
        else:
            click.echo(f"{printable(word)}\t{bits.tobytes().hex()}")
    if as_json:
        click.echo("[]" if before == "[" else "]")
