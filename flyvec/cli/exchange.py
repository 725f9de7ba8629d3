"""`flyvec export` and `flyvec import`."""

from typing import Any

import click

from flyvec.cli import common

_FORMATS = "word2vec, word2vec-binary, numpy, scipy, faiss, bits, projector"
_escape_option = click.option(
    "--escape-formulas/--no-escape-formulas",
    default=True,
    help="In bits and projector, words that a spreadsheet would run stand after an apostrophe. "
    "Switch that off for a database.",
)


def _report(verb: str, words: int, output: str, as_json: bool) -> None:
    from flyvec.storage.locations import shown

    line = f"{verb} {words:,} words: {common.printable(shown(output))}"
    common.show(as_json, {"output": shown(output), "words": words}, [line])


@click.command()
@common.model_argument
@common.output_option
@click.option("--format", "format_name", help=f"{_FORMATS}.  [default: by the output's name]")
@_escape_option
@common.json_option
def export(
    model: str, output: str, format_name: str | None, escape_formulas: bool, as_json: bool
) -> None:
    """Write a model's hashes for another tool."""
    common.check_output(output, [model])
    wv = common.open_model(model)
    wv.export(output, format_name, escape_formulas=escape_formulas)
    _report("Exported", len(wv), output, as_json)


@click.command("import")
@click.argument("source")
@common.output_option
@click.option(
    "--format", "format_name", help=f"{_FORMATS}, reference, reference-json.  [default: by name]"
)
@common.units_option
@common.hash_length_option
@common.seed_option
@click.option("--limit", type=int, help="Read only the first so many vectors.")
@click.option("--fvocab", help="word2vec's vocabulary file, which has the words' counts.")
@_escape_option
@common.encoding_option
@common.errors_option
@common.json_option
def import_(
    source: str, output: str, format_name: str | None, as_json: bool, **options: Any
) -> None:
    """Make a model of another tool's vectors or hashes.

    SOURCE may come from word2vec, GloVe, fastText, the reference FlyVec, or `flyvec export`.
    """
    from flyvec.keyed_hashes import KeyedHashes

    common.check_output(output, filter(None, [source, options["fvocab"]]))
    wv = KeyedHashes.import_from(source, format_name, **options)
    wv.save(output)
    _report("Imported", len(wv), output, as_json)
