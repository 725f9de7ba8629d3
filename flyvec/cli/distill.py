"""`flyvec distill`."""

import os
from dataclasses import replace
from typing import Any

import click

from flyvec.cli import common
from flyvec.runtime.progress import Bars


@click.command()
@click.argument("teacher")
@common.model_argument
@common.output_option
@click.option(
    "--own-weight",
    type=click.FloatRange(0, 100),
    default=0.7,
    show_default=True,
    help="The weight of MODEL's own vectors, where the teacher's have 1.",
)
@click.option("--device", help="Where the teacher runs, such as cpu or cuda.  [default: the best]")
@click.option("--prefix", help="What goes before each word.  [default: 'query: ' for e5 models]")
@common.seed_option
@common.quiet_option
@common.json_option
def distill(
    teacher: str, model: str, output: str, quiet: bool, as_json: bool, **options: Any
) -> None:
    """Improve a model with a sentence transformer.

    TEACHER is a Hugging Face name, such as sentence-transformers/all-MiniLM-L6-v2, or a folder.
    """
    from flyvec.keyed_hashes import KeyedHashes
    from flyvec.pretrained import distilling
    from flyvec.pretrained.teachers import load_teacher
    from flyvec.storage.locations import shown

    common.check_output(output, [model])
    wv = common.open_model(model)
    if quiet:  # The teacher's libraries draw bars of their own.
        os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    encode = load_teacher(teacher, options.pop("device"), prefix=options.pop("prefix"))
    with Bars(quiet) as bars:
        made = distilling.distill(encode, wv, progress=bars.on_progress, **options).model
    KeyedHashes(replace(made, settings={"teacher": teacher, **made.settings})).save(output)
    result = {"output": shown(output), "words": len(wv), "teacher": teacher}
    common.show(
        as_json, result, [common.printable(f"Distilled {len(wv):,} words: {shown(output)}")]
    )
