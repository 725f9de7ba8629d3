"""What several commands share: options and printing."""

import functools
import json
from collections.abc import Callable, Iterable
from typing import Any

import click

from flyvec.cli.outputs import check_output as check_output
from flyvec.runtime.progress import Bars
from flyvec.storage.locations import printable

Decorator = Callable[[Any], Any]


def column(text: str) -> str | int:
    """A column's name, or its position from 0."""
    from flyvec.storage.tables.columns import typed_column

    return typed_column(text)


def together(*options: Decorator) -> Decorator:
    """Several options as one decorator."""
    return lambda command: functools.reduce(lambda inner, add: add(inner), options[::-1], command)


def _switch(*names: str, help: str) -> Decorator:
    """A flag that `is_on` reads, so that no command has to pass it along."""

    def note(context: click.Context, option: click.Parameter, value: bool) -> None:
        context.meta[str(option.name)] = value

    return click.option(*names, is_flag=True, expose_value=False, callback=note, help=help)


def is_on(switch: str) -> bool:
    """Whether the running command was given `--json` or `--quiet`, by that name."""
    return bool(click.get_current_context().meta.get(switch))


model_argument = click.argument("model")
json_option = _switch("--json", help="Print the result as JSON.")
reporting_options = together(_switch("-q", "--quiet", help="Draw no progress bars."), json_option)
output_option = click.option("-o", "--output", required=True, help="The file to write.")
seed_option = click.option("--seed", default=1, show_default=True)
weight_option = click.option("--context-weight", type=float, help="How much the context counts.")
shape_options = together(
    click.option("--units", type=int, help="Bits in a hash.  [default: 512]"),
    click.option("--hash-length", type=int, help="Active bits in a hash.  [default: units / 8]"),
)
encoding_option = click.option("--encoding", help="The text's encoding.  [default: utf-8]")
decoding_options = together(
    encoding_option,
    click.option("--errors", default="strict", help="replace or ignore bad bytes, not refuse."),
)
delimiter_option = click.option("--delimiter", help="What parts a table's cells, if in doubt.")
table_options = together(
    decoding_options,
    click.option("--field", type=column, help="The text's column in a table; numbers start at 0."),
    delimiter_option,
)
_PARAGRAPHS = "Sentences end at blank lines, or at each line.  [default: the former, if wrapped]"
#: The arguments of `TextCorpus`.
corpus_options = together(
    click.option("--paragraphs/--no-paragraphs", default=None, help=_PARAGRAPHS),
    table_options,
)
records_options = together(
    click.option("--record", type=column, help="The column of who borrowed, bought or rated."),
    click.option("--item", type=column, help="The column of what they did."),
)
escape_option = click.option(
    "--escape-formulas/--no-escape-formulas",
    default=True,
    help="In CSV and TSV, words that a spreadsheet would run stand after an apostrophe. "
    "Switch that off for a database.",
)


def bars() -> Bars:
    """The running command's progress bars."""
    return Bars(is_on("quiet"))


def warn(message: object) -> None:
    click.echo(f"Warning: {printable(str(message))}", err=True)


def show(result: object, lines: Iterable[str | tuple[str, ...]]) -> None:
    """Print `result` with `--json`, and else `lines`. A tuple's cells get tabs between them."""
    for line in [json.dumps(result)] if is_on("json") else lines:
        cells = [line] if isinstance(line, str) else line
        click.echo("\t".join(map(printable, cells)), err=is_on("stdout_is_taken"))
