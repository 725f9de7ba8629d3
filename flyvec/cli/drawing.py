"""`flyvec map` and `flyvec layout`."""

import os
from typing import Any

import click

import flyvec
from flyvec.cli import common
from flyvec.errors import MissingDependencyError
from flyvec.storage.locations import beside, shown
from flyvec.storage.text import read_lines


def _listed(text: str) -> list[str]:
    """The words of a comma-separated list."""
    return [word for piece in text.split(",") if (word := piece.strip())]


def _count_or_words(text: str) -> int | list[str]:
    return int(text) if text.strip().lstrip("-").isdecimal() else _listed(text)


@click.command("map")
@common.model_argument
@click.option("-o", "--output", required=True, help="A .html page, or a .png or .svg picture.")
@click.option(
    "--words",
    type=_count_or_words,
    metavar="N|WORD,...",
    help="So many of the most frequent words, or these.  [default: 2,000 that tell a topic]",
)
@click.option("--words-file", metavar="FILE", help="The words to draw, one on each line.")
@click.option(
    "--around", multiple=True, metavar="WORD,...", help="Draw these words with their neighbours."
)
@click.option("--neighbours", default=40, show_default=True, help="For each word of --around.")
@common.encoding_option
@common.seed_option
@common.reporting_options
def map_(
    model: str,
    output: str,
    words: int | list[str] | None,
    words_file: str | None,
    around: tuple[str, ...],
    encoding: str | None,
    **settings: Any,
) -> None:
    """Draw a model's words by t-SNE, coloured by cluster."""
    if words is not None and words_file is not None:
        raise click.UsageError("--words and --words-file both choose the words; give one")

    from flyvec.entropy.maps import WordMap
    from flyvec.entropy.pictures import check_map

    check_map(output)
    if words_file is not None:
        words = [word for line in read_lines(words_file, encoding) if (word := line.strip())]
    wv, centres = flyvec.KeyedHashes.load(model), _listed(",".join(around))
    with common.bars() as bars:
        drawn = WordMap(wv, words, around=centres, callbacks=[bars], **settings)
    drawn.save(output)
    result = {"output": shown(output), "words": len(drawn.words), "cost": drawn.cost_}
    common.show(result, [f"Drew {len(drawn.words):,} words: {shown(output)}"])


@click.command()
@click.argument("table")
@click.option("-o", "--output", help="The CSV of places.  [default: TABLE's name + .layout.csv]")
@click.option("--plan", help="The picture, .png or .svg.  [default: the output's name + .png]")
@click.option("--no-plan", is_flag=True, help="Draw no picture.")
@common.records_options
@common.delimiter_option
@click.option("--dimensions", default=2, show_default=True, help="2 or 3.")
@click.option("--min-distance", default=1.0, show_default=True, help="Between any two items.")
@click.option("--max-items", type=int, help="Place only so many of the most borrowed.")
@common.escape_option
@common.encoding_option
@common.seed_option
@common.reporting_options
def layout(
    table: str,
    output: str | None,
    plan: str | None,
    no_plan: bool,
    escape_formulas: bool,
    **settings: Any,
) -> None:
    """Shelve items so that borrowers walk least.

    TABLE is a CSV with a row for each loan.
    """
    from flyvec.entropy.layout import LibraryLayout
    from flyvec.entropy.pictures import check_picture

    output = output or beside(os.path.basename(shown(table)), ".layout.csv")
    plan = None if no_plan else plan or beside(output, ".png")
    if plan:
        try:
            check_picture(plan)
        except MissingDependencyError as error:
            raise click.ClickException(f"{error}, or add --no-plan") from None
        common.check_output(plan, [table, output])
    common.check_output(output, [table])
    reading = {name: settings.pop(name) for name in ("record", "item", "delimiter", "encoding")}
    with common.bars() as bars:
        library = LibraryLayout(callbacks=[bars], **settings)
        library.fit(flyvec.Records.from_csv(table, **reading))
    library.save_csv(output, escape_formulas=escape_formulas)
    if plan:
        library.draw(plan)
    costs, files = library.costs(), [shown(path) for path in (output, plan) if path]
    lines = [
        f"Placed {len(library.positions):,} items: {', '.join(files)}",
        "Walking cost",
        *(f"  {name:<14} {cost:.3f}" for name, cost in costs.items()),
    ]
    common.show({"items": len(library.positions), "files": files, "costs": costs}, lines)
