"""`flyvec train`."""

import os
import time
from contextlib import ExitStack
from types import SimpleNamespace
from typing import Any

import click

from flyvec.cli import common


@click.command()
@click.argument("corpus", nargs=-1, required=True)
@common.output_option
@click.option("--trainable", is_flag=True, help="Write the large file, which can train further.")
@common.units_option
@common.hash_length_option
@click.option("--window", default=8, show_default=True, help="Context words on each side.")
@click.option("--min-count", default=5, show_default=True, help="Leave out rarer words.")
@click.option("--max-final-vocab", type=int, help="Keep only so many words.")
@click.option("--max-vocab-size", type=int, help="The cap on distinct tokens while reading.")
@click.option("--sample", type=float, help="Thin out words above this frequency; 0 for none.")
@click.option("--epochs", type=int, help="Passes over the corpus.")
@click.option("--rule", type=click.Choice(["vote", "paper"]), default="vote", show_default=True)
@click.option("--rank", default=100, show_default=True, help="Length of the dense vectors.")
@click.option("--subwords/--no-subwords", default=True, help="Let spelling help rare words.")
@click.option("--workers", type=int, help="Threads.  [default: all cores]")
@common.seed_option
@click.option(
    "--tokenizer",
    type=click.Choice(["words", "whitespace"]),
    default="words",
    help="`whitespace` keeps case and punctuation.",
)
@common.encoding_option
@common.errors_option
@click.option(
    "--field",
    type=common.column,
    help="The text's field in JSON Lines or CSV; a number counts from 0.",
)
@click.option("--records", is_flag=True, help="CORPUS is one table, with a row for each loan.")
@common.record_option
@common.item_option
@click.option("--spool-dir", help="The folder for the temporary word ids.")
@click.option("--checkpoint", help="Keep progress in this file until training ends.")
@click.option("--resume", is_flag=True, help="Go on from the checkpoint (OUTPUT.checkpoint).")
@click.option("--scheduler", metavar="ADDRESS", help="Train on this Dask scheduler's workers.")
@common.quiet_option
@common.json_option
def train(
    corpus: tuple[str, ...],
    output: str,
    trainable: bool,
    tokenizer: str,
    encoding: str | None,
    errors: str,
    field: str | int | None,
    records: bool,
    record: str | int | None,
    item: str | int | None,
    checkpoint: str | None,
    resume: bool,
    scheduler: str | None,
    quiet: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Train a model on text, or on a table of records.

    CORPUS is files, folders, globs, URLs, or - for standard input.
    """
    from flyvec.corpus.sources import expand
    from flyvec.corpus.text import TextCorpus

    started = time.perf_counter()
    text = TextCorpus(corpus, tokenizer, encoding=encoding, errors=errors, field=field)
    sources = expand(text.sources)
    common.check_output(output, sources)
    records = records or record is not None or item is not None
    if records and (len(sources), tokenizer, errors, field) != (1, "words", "strict", None):
        raise click.UsageError(
            "records come from one table, and are not text; "
            "give a single file, and leave out --tokenizer, --errors and --field"
        )
    if resume:
        checkpoint = checkpoint or f"{output}.checkpoint"
    elif checkpoint and os.path.exists(checkpoint):
        raise click.UsageError(f"{checkpoint} exists; add --resume to go on from it, or delete it")
    if checkpoint and os.path.abspath(checkpoint) == os.path.abspath(output):
        raise click.UsageError("the checkpoint is also the output; choose another name for it")

    from flyvec.bioword import BioWord
    from flyvec.cli.bars import Bars
    from flyvec.corpus.records import Records
    from flyvec.learning.dask_driver import connect

    sentences = Records.from_csv(sources[0], record, item, encoding=encoding) if records else text
    with ExitStack() as stack:
        client = stack.enter_context(connect(scheduler)) if scheduler else None
        bars = stack.enter_context(Bars(quiet))
        # As a callback, so that the checkpoint outlives a save that fails.
        saver = SimpleNamespace(on_train_end=lambda m: (m if trainable else m.wv).save(output))
        model = BioWord(
            sentences, callbacks=[bars, saver], checkpoint=checkpoint, client=client, **settings
        )
    _report(output, model, time.perf_counter() - started, as_json)


def _report(output: str, model: Any, seconds: float, as_json: bool) -> None:
    from flyvec.storage.locations import shown

    words, tokens = len(model.wv), model.corpus_total_words
    result = {
        "model": shown(output),
        "words": words,
        "tokens": tokens,
        "seconds": round(seconds, 2),
    }
    line = f"Learned {words:,} words from {tokens:,} tokens in {seconds:.1f} s: {shown(output)}"
    common.show(as_json, result, [line])
