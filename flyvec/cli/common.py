"""What several commands share."""

import json
import os
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from flyvec.keyed_hashes import KeyedHashes

#: Control codes, line and paragraph separators, and overrides of the direction of text.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def column(text: str) -> str | int:
    """A column's name, or its position from 0."""
    return int(text) if text.isdecimal() else text


model_argument = click.argument("model")
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
quiet_option = click.option("-q", "--quiet", is_flag=True, help="Draw no progress bars.")
output_option = click.option("-o", "--output", required=True, help="The file to write.")
units_option = click.option("--units", type=int, help="Bits in a hash.  [default: 512]")
hash_length_option = click.option(
    "--hash-length", type=int, help="Active bits in a hash.  [default: units / 8]"
)
seed_option = click.option("--seed", default=1, show_default=True)
encoding_option = click.option("--encoding", help="The text's encoding.  [default: utf-8]")
errors_option = click.option(
    "--errors", default="strict", show_default=True, help="For bad bytes: replace or ignore."
)
paragraphs_option = click.option(
    "--paragraphs", is_flag=True, help="A sentence runs up to a blank line: for wrapped text."
)
record_option = click.option(
    "--record", type=column, help="The column that tells who borrowed, bought or rated."
)
item_option = click.option("--item", type=column, help="The column that tells what.")
weight_option = click.option("--context-weight", type=float, help="How much the context counts.")


def open_model(model: str, tokenizer: str | None = None) -> "KeyedHashes":
    from flyvec.keyed_hashes import KeyedHashes

    return KeyedHashes.load(model, tokenizer=tokenizer)


def check_output(output: str, inputs: Iterable[str]) -> None:
    """Fail now, not after the work, if `output` cannot be written or would replace an input."""
    from flyvec.storage.atomic import check_writable

    for path in filter(os.path.isfile, inputs) if os.path.isfile(output) else ():
        if os.path.samefile(path, output):
            raise click.UsageError(f"{printable(output)} is also an input; choose another output")
    check_writable(output)


def printable(word: str) -> str:
    """A word that cannot break a line of output, or steer the terminal."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], word)


def warn(message: object) -> None:
    click.echo(f"Warning: {printable(str(message))}", err=True)


def show(as_json: bool, result: object, lines: Iterable[str]) -> None:
    for line in [json.dumps(result)] if as_json else lines:
        click.echo(line)
