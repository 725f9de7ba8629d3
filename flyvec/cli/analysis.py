"""`flyvec senses` and `flyvec compare`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from flyvec.cli import common
from flyvec.runtime.progress import Bars

if TYPE_CHECKING:
    from flyvec.analysis.senses import Sense

_NEIGHBOURS = 5


@click.command()
@common.model_argument
@click.argument("word")
@click.argument("corpus", nargs=-1, required=True)
@click.option("--count", type=int, help="Make so many senses.  [default: as many as the uses show]")
@click.option("--like", metavar="SENTENCE", help="List the uses nearest to this one instead.")
@click.option("-n", "--topn", type=int, help="With --like: how many.  [default: 10]")
@common.encoding_option
@common.errors_option
@click.option("--field", type=common.column, help="The text's field in a table.")
@click.option("--delimiter", help="What parts a CSV table's cells, if that is in doubt.")
@common.seed_option
@common.quiet_option
@common.json_option
def senses(
    model: str,
    word: str,
    corpus: tuple[str, ...],
    count: int | None,
    like: str | None,
    topn: int | None,
    seed: int,
    quiet: bool,
    as_json: bool,
    **reading: Any,
) -> None:
    """Group a word's uses in a corpus by sense.

    CORPUS is files, folders, globs, URLs, or - for standard input.
    """
    if like is None and topn is not None:
        raise click.UsageError("--topn goes with --like; for the number of senses, use --count")
    if like is not None and count is not None:
        raise click.UsageError("--like lists uses, not senses; for their number, use --topn")

    from flyvec.analysis.senses import find_senses
    from flyvec.analysis.usages import Usage, nearest_uses
    from flyvec.corpus.text import TextCorpus

    wv, text = common.open_model(model), TextCorpus(corpus, **reading)
    with Bars(quiet) as bars:
        if like is None:
            found = find_senses(wv, word, text, count, seed=seed, callbacks=[bars])
            result = _described(found)
            lines = list(_sense_lines(result))
        else:
            nearest = nearest_uses(wv, like, word, text, 10 if topn is None else topn, [bars])
            if not nearest and topn != 0:
                common.warn(f"the corpus never uses {word!r}")
            result = [Usage(*u.place, u.passage.text, score)._asdict() for u, score in nearest]
            lines = [f"{similarity:5.2f}  {use.excerpt()}" for use, similarity in nearest]
    common.show(as_json, result, map(common.printable, lines))


def _described(found: list["Sense"]) -> list[dict[str, Any]]:
    total = sum(len(sense.uses) for sense in found)
    return [
        {"share": len(sense.uses) / total, **sense._asdict(), "hash": sense.hash.tobytes().hex()}
        for sense in found
    ]


def _sense_lines(found: list[dict[str, Any]]) -> Iterator[str]:
    for number, sense in enumerate(found, 1):
        size = f"{sense['share']:.0%}, {len(sense['uses']):,} uses"
        yield f"Sense {number} ({size}): {', '.join(sense['words'])}"
        yield from (f"  {example}" for example in sense["examples"])


@click.command()
@click.argument("a")
@click.argument("b")
@click.option("-n", "--topn", default=20, show_default=True, help="How many words to list.")
@click.option("--min-count", default=50, show_default=True, help="Leave out words rarer in either.")
@common.json_option
def compare(a: str, b: str, topn: int, min_count: int, as_json: bool) -> None:
    """List the words whose use differs most between two models.

    A and B are models of two corpora. Each word comes with its neighbours in both, and its change:
    the cosine that it loses with them, beyond noise. About 0.2 is another meaning, and under 0.1
    may be chance.
    """
    from flyvec.analysis.change import changed_words

    models = {"a": common.open_model(a), "b": common.open_model(b)}
    result, lines = [], []
    for word, change in changed_words(models["a"], models["b"], topn, min_count):
        if not change:
            break
        near = {
            side: [other for other, _ in wv.most_similar(word, topn=_NEIGHBOURS)]
            for side, wv in models.items()
        }
        result.append({"word": word, "change": change, "neighbours": near})
        lines.append(f"{word}  {change:.2f}")
        lines += [f"  {side.upper()}: {', '.join(words)}" for side, words in near.items()]
    common.show(as_json, result, map(common.printable, lines or ["No word's use differs."]))
