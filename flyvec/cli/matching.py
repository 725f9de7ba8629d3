"""The commands that match and deduplicate the rows of files."""

import functools
from typing import Any

import click

from flyvec.cli import common
from flyvec.runtime.checks import real_number
from flyvec.runtime.progress import Stage
from flyvec.storage.atomic import write_together
from flyvec.storage.locations import shown

#: The similarity from which `dedup` tells of near rows. It allows about two slips in a sentence.
_NEAR = 0.8

_field_option = functools.partial(click.option, type=common.column, multiple=True)
_shared_options = common.together(
    click.option("--model", default="english-2", show_default=True),
    _field_option("--field", help="A column to compare, by name or from 0. Repeat it for several."),
    common.delimiter_option,
    common.decoding_options,
    common.reporting_options,
)


@click.command()
@click.argument("queries")
@click.argument("catalogue")
@click.option("-o", "--output", help="The file to write.  [default: standard output]")
@click.option("-n", "--topn", type=click.IntRange(1), default=1, help="Matches for each query.")
@click.option("--threshold", type=float, help="The least similarity of a match.  [default: 0.05]")
@_field_option("--query-field", help="--field, for QUERIES alone.")
@_field_option("--catalogue-field", help="--field, for CATALOGUE alone.")
@_shared_options
def match(queries: str, catalogue: str, output: str | None, topn: int, **how: Any) -> None:
    """Write each row of QUERIES beside its best rows of CATALOGUE.

    Each is a text with a row on each line, or, with --field, CSV, JSON Lines or Parquet. Rows
    count from 0. A query without a match keeps its row.
    """
    from flyvec.matching.catalogue import RELATED
    from flyvec.matching.index import catalogue_of
    from flyvec.matching.reports import MATCHED, Pair, format_of, report
    from flyvec.storage.tables.row_files import RowFile

    model, field, threshold = map(how.pop, ["model", "field", "threshold"])
    least = RELATED if threshold is None else real_number("threshold", threshold, 0, 1)
    kind, pairs = format_of(output) or ("json" if common.is_on("json") else None), list[Pair]()
    fields = how.pop("query_field") or field, how.pop("catalogue_field") or field
    asked, listed = RowFile(queries, fields[0], **how), RowFile(catalogue, fields[1], **how)
    with common.bars() as bars:
        index = catalogue_of(listed.compared, model, bars.on_progress)
        stage = Stage(bars.on_progress, "matching", len(asked.texts), "texts")
        for number, found in enumerate(stage.track(index.search(asked.compared, topn, least))):
            matches: list[Pair] = [(row, listed.texts[row], score) for row, score in found]
            pairs += [(number, asked.texts[number], *best) for best in matches or [(None,) * 3]]
    if output is None:
        click.echo(report(MATCHED, pairs, kind, on_screen=True).decode(), nl=False)
    else:
        write_together({output: [report(MATCHED, pairs, kind)]})


@click.command()
@click.argument("file")
@common.output_option
@click.option("--dropped", help="List the dropped rows in this file, each with its kept twin.")
@click.option("--review", help="List the near rows in this file, and drop none of them.")
@click.option("--threshold", type=float, help="Drop near rows too, from this similarity: try 0.8.")
@_shared_options
def dedup(file: str, output: str, dropped: str | None, review: str | None, **how: Any) -> None:
    """Copy FILE without the rows that equal an earlier one.

    It is a text with a row on each line, or, with --field, CSV, JSON Lines or Parquet. Letter
    case, spacing and Unicode form do not count. Rows that differ in a number, a sign, a symbol or
    a negation always stay, and the rows that stay are unchanged.
    """
    from flyvec.matching.index import catalogue_of
    from flyvec.matching.reports import DROPPED, NEAR, format_of, report
    from flyvec.storage.tables.row_files import RowFile

    model, fields, threshold = map(how.pop, ["model", "field", "threshold"])
    least = real_number("threshold", _NEAR if threshold is None else threshold, 0, 1)
    texts = (rows := RowFile(file, fields, whole_lines=True, **how)).texts
    kind, near_kind, _ = format_of(dropped), format_of(review), format_of(output, rows.formats)
    with common.bars() as bars:
        index = catalogue_of(rows.compared, model, bars.on_progress)
        alike = index.twins(least, bars.on_progress)
    twins = index.twins(1) if review or threshold is None else alike
    gone = [(row, texts[row], to, texts[to], score) for row, (to, score) in twins.items()]
    near = [
        (n, texts[n], to, texts[to], score) for n, (to, score) in alike.items() if n not in twins
    ]
    kept = [row for row in range(len(texts)) if row not in twins]
    reports = [(dropped, DROPPED, gone, kind), (review, NEAR, near, near_kind)]
    lists = {path: [report(names, pairs, as_)] for path, names, pairs, as_ in reports if path}
    write_together({output: [rows.only(kept)]} | lists)
    advice = f"--review FILE lists them, and --threshold {least} drops them"
    lines = [f"Kept {len(kept):,} of {len(texts):,} rows in {shown(output)}"]
    if near or review:
        advice = f"they are listed in {shown(review)}" if review else advice
        lines.append(f"Kept rows that are near an earlier one: {len(near):,}; {advice}")
    counts = {"rows": len(texts), "kept": len(kept), "near": len(near)}
    common.show(counts | {"dropped": [dict(zip(DROPPED, x, strict=True)) for x in gone]}, lines)
