"""The commands that match and deduplicate the rows of files."""

import csv
import io
import json
import os
from typing import TYPE_CHECKING, Any

import click

from flyvec.cli import common
from flyvec.runtime.checks import real_number
from flyvec.runtime.progress import Bars, Stage
from flyvec.storage.atomic import write_atomically
from flyvec.storage.locations import printable, shown

if TYPE_CHECKING:
    from flyvec.matching.catalogue import Catalogue

_MATCHED = "query_row", "query", "match_row", "match", "similarity"
_DROPPED = "dropped_row", "dropped", "kept_row", "kept", "similarity"

_shared_options = common.together(
    click.option("--model", default="english-distilled", show_default=True),
    common.table_options,
    common.reporting_options,
)


@click.command()
@click.argument("queries")
@click.argument("catalogue")
@click.option("-o", "--output", help="The file to write.  [default: standard output]")
@click.option("-n", "--topn", type=click.IntRange(1), default=1, help="Matches for each query.")
@click.option("--threshold", type=float, default=0.0, help="The least similarity of a match.")
@click.option("--query-field", type=common.column, help="--field, for QUERIES alone.")
@click.option("--catalogue-field", type=common.column, help="--field, for CATALOGUE alone.")
@_shared_options
def match(
    queries: str,
    catalogue: str,
    output: str | None,
    topn: int,
    threshold: float,
    query_field: str | int | None,
    catalogue_field: str | int | None,
    field: str | int | None,
    model: str,
    **how: Any,
) -> None:
    """Write each row of QUERIES beside its best rows of CATALOGUE.

    Each is a text with a row on each line, or, with --field, CSV, JSON Lines or Parquet. Rows
    count from 0. A query without a match keeps its row.
    """
    from flyvec.storage.tables.row_files import RowFile

    real_number("threshold", threshold, 0, 1)
    if output is not None:
        common.check_output(output, [queries, catalogue, model])
    asked = RowFile(queries, field if query_field is None else query_field, **how).texts
    texts = RowFile(catalogue, field if catalogue_field is None else catalogue_field, **how).texts
    pairs: list[tuple[Any, ...]] = []
    with common.bars() as bars:
        answers = _catalogue(texts, catalogue, model, bars).search(asked, topn, threshold)
        stage = Stage(bars.on_progress, "matching", len(asked), "texts")
        for number, found in enumerate(stage.track(answers)):
            matches: list[Any] = [(row, texts[row], similarity) for row, similarity in found]
            pairs += [(number, asked[number], *best) for best in matches or [(None, None, None)]]
    _write_pairs(output, _MATCHED, pairs, common.is_on("json"))


@click.command()
@click.argument("file")
@common.output_option
@click.option("--dropped", help="List the dropped rows in this file, each with its kept twin.")
@click.option("--threshold", type=float, help="The least similarity of twins.  [default: 0.8]")
@_shared_options
def dedup(
    file: str, output: str, dropped: str | None, threshold: float | None, model: str, **how: Any
) -> None:
    """Copy FILE without the rows that repeat an earlier one.

    It is a text with a row on each line, or, with --field, CSV, JSON Lines or Parquet. The rows
    that stay are unchanged.
    """
    from flyvec.matching.catalogue import DUPLICATE_THRESHOLD
    from flyvec.storage.tables.row_files import RowFile

    least = DUPLICATE_THRESHOLD if threshold is None else real_number("threshold", threshold, 0, 1)
    if dropped is not None and os.path.realpath(dropped) == os.path.realpath(output):
        raise click.UsageError("--dropped and --output name one file; choose two")
    for path in filter(None, (output, dropped)):
        common.check_output(path, [file, model])
    texts = (rows := RowFile(file, **how)).texts
    with common.bars() as bars:
        twins = _catalogue(texts, file, model, bars).twins(least, bars.on_progress)
    pairs = [(row, texts[row], kept, texts[kept], score) for row, (kept, score) in twins.items()]
    if dropped is not None:
        _write_pairs(dropped, _DROPPED, pairs, as_json=False)
    rows.write(output, kept := [row for row in range(len(texts)) if row not in twins])
    listed = [dict(zip(_DROPPED, pair, strict=True)) for pair in pairs]
    summary = f"Kept {len(kept):,} of {len(texts):,} rows in {shown(output)}"
    common.show({"rows": len(texts), "kept": len(kept), "dropped": listed}, [summary])


def _catalogue(texts: list[str], name: str, model: str, bars: Bars) -> "Catalogue":
    from flyvec.matching.catalogue import Catalogue
    from flyvec.matching.index import features_of

    catalogue = Catalogue(features_of(model))
    forms, codes = catalogue.hashed(texts, bars.on_progress)
    if not any(forms):
        common.warn(f"no row of {name} has a letter, digit or emoji, so nothing matches")
    catalogue.append(texts, forms, codes)
    return catalogue


def _write_pairs(
    output: str | None, header: tuple[str, ...], pairs: list[tuple[Any, ...]], as_json: bool
) -> None:
    """Write JSON if that is asked for or is in the file's name, and else CSV without formulas."""
    from flyvec.interop.words import guarded

    suffixes = os.path.basename(output or "").lower().split(".")[1:]
    table = io.StringIO()
    if as_json or {"json", "jsonl"} & set(suffixes):
        records = [dict(zip(header, pair, strict=True)) for pair in pairs]
        for line in records if "jsonl" in suffixes else [records]:
            print(json.dumps(line), file=table)
    else:
        cells = guarded([text or "" for pair in pairs for text in pair[1:4:2]])
        texts = iter(cells if output else map(printable, cells))
        rows = [(row, next(texts), other, next(texts), score) for row, _, other, _, score in pairs]
        dialect = "excel-tab" if "tsv" in suffixes else "excel"
        writer = csv.writer(table, dialect, lineterminator="\r\n" if output else "\n")
        writer.writerows([header, *rows])
    if output is None:
        click.echo(table.getvalue(), nl=False)
    else:
        with write_atomically(output) as file:
            file.write(table.getvalue().encode(errors="replace"))
