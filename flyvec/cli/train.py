"""`flyvec train`."""

import inspect
import os
import time
from contextlib import ExitStack, closing, suppress
from types import SimpleNamespace
from typing import Any

import click
from click.core import ParameterSource

import flyvec
from flyvec.cli import common
from flyvec.corpus.word_rules import RULES
from flyvec.errors import MissingFileError, ModelFileError
from flyvec.storage.locations import is_url, shown
from flyvec.storage.streams import read_blocks

#: The options that are arguments of `TextCorpus`.
_READING = ("encoding", "errors", "field", "delimiter", "paragraphs")


@click.command()
@click.argument("corpus", nargs=-1, required=True)
@click.option("-o", "--output", help="The file to write.  [default with --update: that model]")
@click.option("--update", metavar="MODEL", help="Train this trainable model further.")
@click.option("--base", metavar="MODEL", help="Start from this model, in its space.")
@click.option("--freeze/--no-freeze", default=None, help="Keep the known words' hashes exactly.")
@click.option("--trainable", is_flag=True, help="Write the large file, which can train further.")
@common.shape_options
@click.option("--window", default=8, show_default=True, help="Context words on each side.")
@click.option("--min-count", default=5, show_default=True, help="Leave out rarer words.")
@click.option("--max-final-vocab", type=int, help="Keep only so many words.")
@click.option("--max-vocab-size", type=int, help="The cap on distinct tokens while reading.")
@click.option("--sample", type=float, help="Subsample words above this frequency; 0 for none.")
@click.option("--epochs", type=int, help="Passes of counting.  [default: by the corpus, 1 or 2]")
@click.option(
    "--rule",
    type=click.Choice(["vote", "paper"]),
    default="vote",
    help="`paper` is the published rule: slower, and it scores lower.  [default: vote]",
)
@click.option("--rank", type=int, help="A dense vector's length.  [default: 100, or the base's]")
@click.option("--subwords/--no-subwords", default=True, help="Let spelling help rare words.")
@click.option("--workers", type=int, help="Threads.  [default: all cores]")
@common.seed_option
@click.option(
    "--tokenizer",
    type=click.Choice(list(RULES)),
    help="`terms` keeps C++ and well-known whole; `whitespace` keeps case and punctuation.  "
    "[default: the model's; or prose, or icu for Chinese, Japanese and Thai]",
)
@click.option("--phrases", is_flag=True, help="Find collocations, and train them as tokens.")
@click.option("--phrase-threshold", type=float, help="The NPMI they need.  [default: 0.5]")
@common.corpus_options
@click.option("--records", is_flag=True, help="CORPUS is one table, with a row for each loan.")
@common.records_options
@click.option("--documents", is_flag=True, help="Hash documents: lines, or rows with --field.")
@click.option("--graph", is_flag=True, help="CORPUS is one edge list; hash its nodes.")
@click.option("--directed", is_flag=True, help="With --graph: edges have a direction.")
@click.option("--spool-dir", help="The folder for the temporary word ids.")
@click.option("--checkpoint", help="Keep progress in this file until training ends.")
@click.option("--resume", is_flag=True, help="Keep progress in OUTPUT.checkpoint; go on from it.")
@click.option("--scheduler", metavar="ADDRESS", help="Train on this Dask scheduler's workers.")
@common.reporting_options
def train(
    corpus: tuple[str, ...],
    output: str | None,
    update: str | None,
    freeze: bool | None,
    trainable: bool,
    records: bool,
    checkpoint: str | None,
    resume: bool,
    scheduler: str | None,
    **settings: Any,
) -> None:
    """Train a model on text, records, documents or a graph.

    CORPUS is files, folders, globs, URLs, or - for standard input. With --update, the settings
    that are not named stay the model's, and the result can train further too.
    """
    from flyvec.corpus.sources import expand

    started = time.perf_counter()
    if output is None:
        if update is None:
            raise click.UsageError("there is no file to write; name one with -o")
        common.check_output(output := update, corpus)
    if not (trainable or update) and _is_trainable(output):
        raise click.UsageError(
            f"{shown(output)} can train further, and its replacement could not; use --update to "
            "train it further, --trainable to start it anew, or choose another output"
        )
    documents, graph, directed = map(settings.pop, ("documents", "graph", "directed"))
    if documents or graph:
        _train_other("documents" if documents else "graph", corpus, output, started)
        return
    if directed:
        raise click.UsageError("--directed is about a graph's edges; add --graph")
    reading = {name: settings.pop(name) for name in _READING}
    text = flyvec.TextCorpus(corpus, **reading)
    columns = settings.pop("record"), settings.pop("item")
    records = records or columns != (None, None)
    if records:
        sources = expand(text.sources)
        is_text = (
            settings["tokenizer"] not in (None, "prose", "words") or reading["errors"] != "strict"
        )
        if len(sources) != 1 or is_text or reading["field"] is not None or reading["paragraphs"]:
            raise click.UsageError(
                "records come from one table, and are not text; "
                "give a single file, and leave out --tokenizer, --errors, --paragraphs and --field"
            )
        settings["tokenizer"] = None
    checkpoint = _checkpoint(checkpoint, resume, output, update)
    model = _model(update, output, freeze, settings)
    before = model.wv if update else None
    sentences: Any = text
    if records:
        table = {name: reading[name] for name in ("delimiter", "encoding")}
        sentences = flyvec.Records.from_csv(sources[0], *columns, **table)
    with ExitStack() as stack:
        if scheduler:
            from flyvec.learning.dask_driver import connect

            model.client = stack.enter_context(connect(scheduler))
        model.checkpoint = checkpoint
        bars = stack.enter_context(common.bars())
        # As a callback, so that the checkpoint outlives a save that fails.
        saver = SimpleNamespace(
            on_train_end=lambda m: (m if trainable or update else m.wv).save(output)
        )
        tokens = model.train(sentences, freeze=freeze, callbacks=[bars, saver])[1] // (
            model.epochs or 1
        )
    _report(output, model.wv, before, tokens, time.perf_counter() - started)


def _train_other(kind: str, corpus: tuple[str, ...], output: str, started: float) -> None:
    """Train on "documents" or a "graph". Their classes have defaults of their own."""
    context, is_graph = click.get_current_context(), kind == "graph"
    given = {
        name: value
        for name, value in context.params.items()
        if context.get_parameter_source(name) is not ParameterSource.DEFAULT
        and name not in (kind, "corpus", "output")
    }
    reading = {name: given.pop(name) for name in _READING if name in given and not is_graph}
    trainer: Any = flyvec.BioGraph if is_graph else flyvec.BioDoc
    if unfit := sorted(given.keys() - inspect.signature(trainer).parameters.keys()):
        option = unfit[0].replace("_", "-")
        raise click.UsageError(f"--{option} does not go with --{kind}; leave one of them out")
    if is_graph and len(corpus) > 1:
        raise click.UsageError("a graph comes from one edge list; give a single file")
    with common.bars() as bars:
        source = corpus[0] if is_graph else flyvec.TextCorpus(corpus, **reading)
        model = trainer(source, callbacks=[bars], **given)
    (model.wv if is_graph else model).save(output)
    what, count = ("nodes", len(model.wv)) if is_graph else (kind, len(model.dv))
    name, seconds = shown(output), time.perf_counter() - started
    result = {"model": name, what: count, "seconds": round(seconds, 2)}
    common.show(result, [f"Learned {count:,} {what} in {seconds:.1f} s: {name}"])


def _checkpoint(path: str | None, resume: bool, output: str, update: str | None) -> str | None:
    """The checkpoint's path, unless using it could lose a file."""
    if resume:
        path = path or f"{output}.checkpoint"
        if not os.path.exists(path) and _exists(output):
            further = "leave out --resume" if update else "use --update to train it further"
            raise click.UsageError(
                f"{shown(output)} exists, and there is no checkpoint {shown(path)} to resume "
                f"from; {further}, or choose another output"
            )
    elif path and os.path.exists(path):
        raise click.UsageError(f"{path} exists; add --resume to go on from it, or delete it")
    if path and os.path.abspath(path) == os.path.abspath(output):
        raise click.UsageError("the checkpoint is also the output; choose another name for it")
    return path


def _is_trainable(location: str) -> bool:
    from flyvec.storage.container import read_container

    with suppress(ModelFileError):
        return _exists(location) and read_container(location).meta.get("training") is not None
    return False


def _exists(location: str) -> bool:
    if not is_url(location):
        return os.path.isfile(location)
    with suppress(MissingFileError), closing(read_blocks(location, block_bytes=1)) as blocks:
        return any(blocks)
    return False


def _model(
    update: str | None, output: str, freeze: bool | None, settings: dict[str, Any]
) -> "flyvec.BioWord":
    """A new model, or the one to `update` with the settings that the command line names."""
    from flyvec.learning.loaded_file import canonical

    base = settings["base"]
    if update is None:
        if freeze and base is None:
            raise click.UsageError("--freeze has no hashes to keep; add --base or --update")
        return flyvec.BioWord(freeze=bool(freeze), **settings)
    if base is not None:
        raise click.UsageError("--update and --base both name a model to start from; choose one")
    model, source = flyvec.BioWord.load(update), click.get_current_context().get_parameter_source
    given = {name for name in settings if source(name) is not ParameterSource.DEFAULT}
    shape = ("hash_length", "rank", "units")
    reshaping = [name for name in shape if name in given and settings[name] != vars(model)[name]]
    if reshaping and canonical(output) == canonical(update):
        raise click.UsageError(
            f"another --{reshaping[0].replace('_', '-')} changes every hash, and the model would "
            "be replaced; leave it out, or name another file with -o"
        )
    vars(model).update({name: settings[name] for name in given})
    return model


def _report(
    output: str,
    wv: "flyvec.KeyedHashes",
    before: "flyvec.KeyedHashes | None",
    tokens: int,
    seconds: float,
) -> None:
    from flyvec.learning.further import kept_bits

    name, words = shown(output), len(wv)
    result = {"model": name, "words": words, "tokens": tokens, "seconds": round(seconds, 2)}
    line = f"Learned {words:,} words from {tokens:,} tokens in {seconds:.1f} s: {name}"
    if before is not None:
        new, kept = words - len(before), kept_bits(before.model, wv.model)
        result |= {"new_words": new, "kept_bits": round(kept, 2)}
        line = (
            f"Trained on {tokens:,} more tokens in {seconds:.1f} s; {new:,} of the {words:,} words "
            f"are new, and the others kept {kept:.1f} of {wv.hash_length} bits: {name}"
        )
    common.show(result, [line])
