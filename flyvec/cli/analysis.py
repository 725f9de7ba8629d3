"""`flyvec senses` and `flyvec compare`."""

import os
from collections.abc import Iterator
from typing import Any

import click

import flyvec
from flyvec.cli import common
from flyvec.runtime.checks import whole_number

_NEIGHBOURS = 5


@click.command()
@common.model_argument
@click.argument("word")
@click.argument("corpus", nargs=-1, required=True)
@click.option("--count", type=int, help="Make so many senses.  [default: as many as the uses show]")
@click.option("--like", metavar="SENTENCE", help="List the uses nearest to this one instead.")
@click.option("-n", "--topn", type=int, help="With --like: how many.  [default: 10]")
@common.corpus_options
@common.seed_option
@common.reporting_options
def senses(
    model: str,
    word: str,
    corpus: tuple[str, ...],
    count: int | None,
    like: str | None,
    topn: int | None,
    seed: int,
    **reading: Any,
) -> None:
    """Group a word's uses in a corpus by sense.

    CORPUS is files, folders, globs, URLs, or - for standard input.
    """
    if like is None and topn is not None:
        raise click.UsageError("--topn goes with --like; for the number of senses, use --count")
    if like is not None and count is not None:
        raise click.UsageError("--like lists uses, not senses; for their number, use --topn")

    from flyvec.analysis.nearest_uses import nearest_uses

    wv, text = flyvec.KeyedHashes.load(model), flyvec.TextCorpus(corpus, **reading)
    with common.bars() as bars:
        if like is None:
            found = flyvec.find_senses(wv, word, text, count, seed=seed, callbacks=[bars])
            total = sum(len(sense.uses) for sense in found)
            result = [
                {"share": len(s.uses) / total, **s._asdict(), "hash": s.hash.tobytes().hex()}
                for s in found
            ]
            lines = list(_sense_lines(found, total))
        else:
            nearest = nearest_uses(wv, like, word, text, 10 if topn is None else topn, [bars])
            if not nearest and topn != 0:
                common.warn(f"the corpus never uses {word!r}")
            result = [usage._asdict() for usage, _ in nearest]
            lines = []
            for usage, excerpt in nearest:
                lines += _cited(f"{usage.similarity:5.2f}  {excerpt}", usage.source)
    common.show(result, lines)


def _cited(line: str, source: tuple[str, int] | None) -> list[str]:
    """A line of output, with `file:line` below it."""
    return [line] if source is None else [line, f"         {source[0]}:{source[1]}"]


def _sense_lines(found: list["flyvec.Sense"], total: int) -> Iterator[str]:
    for number, sense in enumerate(found, 1):
        size = f"{len(sense.uses) / total:.0%}, {len(sense.uses):,} uses"
        yield f"Sense {number} ({size}): {', '.join(sense.words)}; stability {sense.stability:.2f}"
        for example, source in zip(sense.examples, sense.example_sources, strict=True):
            yield from _cited(f"  {example}", source)


@click.command()
@click.argument("a")
@click.argument("b")
@click.option("--corpora", is_flag=True, help="A and B are corpora: test against chance.")
@click.option("-n", "--topn", default=20, show_default=True, help="How many words to list.")
@click.option("--min-count", default=50, show_default=True, help="Leave out words rarer in either.")
@click.option("--tokenizer", help="As for `flyvec train`.")
@common.corpus_options
@common.seed_option
@common.reporting_options
def compare(
    a: str, b: str, corpora: bool, topn: int, min_count: int, seed: int, **reading: Any
) -> None:
    """List the words that two models or corpora use differently.

    Each word comes with its change, and its neighbours on both sides.

    With --corpora, A and B are folders, globs or files of text, and each file is a document. A word
    then has a q-value: of those with q < 0.05, expect 5% to be there by chance. The options from
    --tokenizer on go with it.

    Of two models, only the words that stand out from chance are listed.
    """
    if corpora:
        whole_number("--topn", topn, 0)
        with common.bars() as bars:
            sides = flyvec.TextCorpus(a, **reading), flyvec.TextCorpus(b, **reading)
            found = flyvec.compare_corpora(*sides, min_count, seed, callbacks=[bars])
        result = [change._asdict() for change in found[:topn]]
        lines = [f"{sum(c.q < 0.05 for c in found):,} of {len(found):,} words have q < 0.05."]
    elif os.path.isdir(a) or set(reading.values()) - {None, False, "strict"}:
        raise click.UsageError("to compare text, and not two models, add --corpora")
    else:
        models = flyvec.KeyedHashes.load(a), flyvec.KeyedHashes.load(b)
        result = [
            {"word": word, "change": change, "neighbours": [_near(wv, word) for wv in models]}
            for word, change in flyvec.changed_words(*models, topn, min_count)
        ]
        lines = [] if result else ["No word's use differs by more than chance."]
    for entry in result:
        for pair in entry.keys() & {"counts", "neighbours"}:
            entry[pair] = dict(zip("ab", entry[pair], strict=True))
        lines += _change_lines(entry)
    common.show(result, lines)


def _near(wv: "flyvec.KeyedHashes", word: str) -> list[str]:
    return [other for other, _ in wv.most_similar(word, topn=_NEIGHBOURS)]


def _change_lines(entry: dict[str, Any]) -> Iterator[str]:
    """A changed word's lines. Between two models it has neither a q-value nor counts."""
    q = f"  q = {entry['q']:.3f}" if "q" in entry else ""
    yield f"{entry['word']}  {entry['change']:.2f}{q}"
    for side, words in entry["neighbours"].items():
        uses = f" ({entry['counts'][side]:,} uses)" if q else ""
        yield f"  {side.upper()}{uses}: {', '.join(words)}"
