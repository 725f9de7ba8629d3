"""`flyvec export` and `flyvec import`."""

import os
from typing import Any

import click

import flyvec
from flyvec.cli import common
from flyvec.storage.locations import as_text, beside, shown

_FORMATS = "word2vec, word2vec-binary, numpy, scipy, faiss, bits, projector"


def _companions(location: str) -> list[str]:
    """The files of words that some formats keep beside `location`."""
    names = (beside(as_text(location), ending) for ending in (".labels.tsv", ".words.json"))
    return list(filter(os.path.exists, names))


def _report(verb: str, words: int, output: str) -> None:
    name = shown(output)
    common.show({"output": name, "words": words}, [f"{verb} {words:,} words: {name}"])


@click.command()
@common.model_argument
@common.output_option
@click.option("--format", "format_name", help=f"{_FORMATS}.  [default: by the output's name]")
@common.escape_option
@common.json_option
def export(model: str, output: str, format_name: str | None, escape_formulas: bool) -> None:
    """Write a model's hashes for another tool."""
    for companion in _companions(output):
        common.check_output(companion, [model])
    wv = flyvec.KeyedHashes.load(model)
    wv.export(output, format_name, escape_formulas=escape_formulas)
    _report("Exported", len(wv), output)


@click.command("import")
@click.argument("source")
@common.output_option
@click.option(
    "--format", "format_name", help=f"{_FORMATS}, reference, reference-json.  [default: by name]"
)
@common.shape_options
@common.seed_option
@click.option("--limit", type=int, help="Read only the first so many vectors.")
@click.option("--fvocab", help="word2vec's vocabulary file, which has the words' counts.")
@common.escape_option
@common.decoding_options
@common.json_option
def import_(source: str, output: str, format_name: str | None, **options: Any) -> None:
    """Make a model of another tool's vectors or hashes.

    SOURCE may come from word2vec, GloVe, fastText, the reference FlyVec, or `flyvec export`.
    """

    common.check_output(output, _companions(source))
    wv = flyvec.KeyedHashes.import_from(source, format_name, **options)
    wv.save(output)
    _report("Imported", len(wv), output)
