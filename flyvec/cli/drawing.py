"""`flyvec map` and `flyvec layout`."""

import os

import click

from flyvec.cli import common
from flyvec.errors import MissingDependencyError


@click.command("map")
@common.model_argument
@click.option("-o", "--output", required=True, help="A .html page, or a .png or .svg still.")
@click.option("--words", default=2000, show_default=True, help="The most frequent words to draw.")
@common.seed_option
@common.quiet_option
@common.json_option
def map_(model: str, output: str, words: int, seed: int, quiet: bool, as_json: bool) -> None:
    """Draw a model's words by t-SNE."""
    from flyvec.cli.bars import Bars
    from flyvec.entropy.maps import WordMap, check_map
    from flyvec.storage.locations import shown

    check_map(output)
    common.check_output(output, [model])
    with Bars(quiet) as bars:
        drawn = WordMap(common.open_model(model), words, seed=seed, callbacks=[bars])
    drawn.save(output)
    result = {"output": shown(output), "words": len(drawn.words), "cost": drawn.cost_}
    common.show(as_json, result, [f"Drew {len(drawn.words):,} words: {shown(output)}"])


@click.command()
@click.argument("table")
@click.option("-o", "--output", help="The CSV of places.  [default: TABLE's name + .layout.csv]")
@click.option("--plan", help="The picture, .png or .svg.  [default: the output's name + .png]")
@click.option("--no-plan", is_flag=True, help="Draw no picture.")
@common.record_option
@common.item_option
@click.option("--dimensions", default=2, show_default=True, help="2 or 3.")
@click.option("--min-distance", default=1.0, show_default=True, help="Between any two items.")
@click.option("--max-items", type=int, help="Place only so many of the most borrowed.")
@common.encoding_option
@common.seed_option
@common.quiet_option
@common.json_option
def layout(
    table: str,
    output: str | None,
    plan: str | None,
    no_plan: bool,
    record: str | int | None,
    item: str | int | None,
    dimensions: int,
    min_distance: float,
    max_items: int | None,
    encoding: str | None,
    seed: int,
    quiet: bool,
    as_json: bool,
) -> None:
    """Shelve items so that borrowers walk least.

    TABLE is a CSV with a row for each loan.
    """
    from flyvec.cli.bars import Bars
    from flyvec.corpus.records import Records
    from flyvec.entropy.layout import LibraryLayout
    from flyvec.entropy.pictures import check_picture
    from flyvec.storage.locations import beside, shown

    output = output or beside(os.path.basename(shown(table)), ".layout.csv")
    plan = None if no_plan else plan or beside(output, ".png")
    if plan:
        try:
            check_picture(plan)
        except MissingDependencyError as error:
            raise click.ClickException(f"{error}, or add --no-plan") from None
    for path in filter(None, (output, plan)):
        common.check_output(path, [table])
    with Bars(quiet) as bars:
        library = LibraryLayout(
            dimensions, min_distance, max_items=max_items, seed=seed, callbacks=[bars]
        )
        library.fit(Records.from_csv(table, record, item, encoding=encoding))
    library.save_csv(output)
    if plan:
        library.draw(plan)
    costs, files = library.costs(), [shown(path) for path in (output, plan) if path]
    lines = [
        f"Placed {len(library.positions):,} items: {', '.join(files)}",
        "Walking cost",
        *(f"  {name:<14} {cost:.3f}" for name, cost in costs.items()),
    ]
    common.show(as_json, {"items": len(library.positions), "files": files, "costs": costs}, lines)
