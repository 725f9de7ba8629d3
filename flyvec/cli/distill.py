"""`flyvec distill`."""

import os
from dataclasses import replace
from typing import Any

import click

import flyvec
from flyvec.cli import common
from flyvec.storage.locations import shown

_OWN_WEIGHT = "The weight of MODEL's own vectors, where the teacher's have 1.  [default: 0.7]"


@click.command()
@click.argument("teacher")
@common.model_argument
@common.output_option
@click.option("--own-weight", type=click.FloatRange(0, 100), default=0.7, help=_OWN_WEIGHT)
@click.option("--device", help="Where the teacher runs, such as cpu or cuda.  [default: the best]")
@click.option("--prefix", help="What goes before each word.  [default: 'query: ' for e5 models]")
@common.seed_option
@common.reporting_options
def distill(teacher: str, model: str, output: str, **options: Any) -> None:
    """Improve a model with a sentence transformer.

    TEACHER is a Hugging Face name, such as sentence-transformers/all-MiniLM-L6-v2, or a folder.
    """
    from flyvec.pretrained.teachers import load_teacher

    wv = flyvec.KeyedHashes.load(model)
    if common.is_on("quiet"):  # The teacher's libraries draw bars of their own.
        os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    encode = load_teacher(teacher, options.pop("device"), prefix=options.pop("prefix"))
    with common.bars() as bars:
        made = flyvec.distill(encode, wv, progress=bars.on_progress, **options).model
    flyvec.KeyedHashes(replace(made, settings={"teacher": teacher, **made.settings})).save(output)
    result = {"output": shown(output), "words": len(wv), "teacher": teacher}
    common.show(result, [f"Distilled {len(wv):,} words: {shown(output)}"])
