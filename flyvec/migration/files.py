"""The training states of earlier versions, in files and in pickles of a `BioWord`.

A word model of any version is a sound one of the newest, since each later part is optional.
"""

import importlib
import io
from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from flyvec.corpus.vocabulary import RareTokens
from flyvec.embedding.data import Model
from flyvec.embedding.file import container_of, read_model, write_model
from flyvec.learning.job import Section
from flyvec.learning.settings import Recipe
from flyvec.learning.trained import TRAINING
from flyvec.learning.vote.counts import Counts, require
from flyvec.learning.vote.table import Table
from flyvec.migration.pickles import Fields
from flyvec.numeric.arrays import Array, row_blocks
from flyvec.runtime.threads import Pool
from flyvec.storage.container import Container, header_errors
from flyvec.storage.preamble import VERSION

#: The sections of a training state that mean what they meant.
_KEPT = "hashed_counts weights base_counts base_vectors listed_phrases joined_phrases"
#: Those that are converted or dropped, by the first part of their names.
_REPLACED = "other_words other_counts texts parts recipe mean join votes low carries"
_TABLES = "words", "topics", "neighbours", "contexts"

# The first release's pickles name these classes, which are gone.
for _module, _class in {
    "learning.paper": "PaperRule",
    "learning.vote": "VoteRule",
    "queries.lexicon": "UntrainedLexicon",
}.items():
    setattr(importlib.import_module(f"flyvec.{_module}"), _class, Fields)


def current(file: Container) -> Container:
    """`file`, or a copy in memory whose training state has the newest version."""
    if file.version == VERSION or file.kind != "words" or file.meta.get("training") is None:
        return file
    model, converted = read_model(file), io.BytesIO()
    names = [name.removeprefix(TRAINING) for name in file if name.startswith(TRAINING)]
    known = [*_KEPT.split(), *_REPLACED.split(), *_TABLES]
    file.refuse_unknown((name.partition("/")[0] for name in names), known)

    def section(name: str, dtype: Any, *shape: int | None) -> Array:
        return file.section(TRAINING + name, dtype, *shape)

    with header_errors(file):
        counts = file.section("counts", np.int64, len(model.words))
        spellings = section("other_words", np.uint8, None)
        rare = _rare_tokens(spellings, section("other_counts", np.int64, None))
        arrays = {"hashed_counts": counts, "sources": np.empty(0, dtype=np.uint64)}
        arrays |= {"rare_digests": rare.digests, "rare_counts": rare.counts}
        for name in set(names) & set(_KEPT.split()):
            layout = file.sections[TRAINING + name]
            arrays[name] = section(name, np.dtype(layout.dtype), *layout.shape)
        if model.settings["rule"] == "vote":
            rows = np.append(np.arange(len(counts)), len(counts) + np.argsort(rare.find(spellings)))
            state = _counts(section, names, len(counts), rows)
            arrays |= state.arrays()
            model.settings["recipe"] = asdict(_recipe(file, section, names, state))
        header = {"grown_at": int(counts.sum()), **file.meta["training"]}
        arrays = {TRAINING + name: arrays[name] for name in sorted(arrays)}
        write_model(converted, model, ({"training": header}, arrays))
    return replace(container_of(converted.getvalue()), name=file.name)


def _rare_tokens(spellings: Array, counts: Array) -> RareTokens:
    require(np.count_nonzero(spellings == 0xFF) == len(counts))
    return RareTokens().replaced(np.empty(0, dtype=int), spellings, counts, len(counts))


def _recipe(file: Container, section: Section, names: list[str], state: Counts) -> Recipe:
    """Today's recipe for a model that an earlier one made."""
    number = int(section("recipe", np.uint8, 1)[0]) if "recipe" in names else 0
    recipe = Recipe.for_corpus(2**62 if number == 2 else 0, unordered=False)
    if not state.is_by_word and np.count_nonzero(state.columns >= 0) > state.wide.columns:
        recipe = replace(recipe, word_table_until=0)
    # Versions 1 and 2 blended by n-grams, and version 1 chose its bits in another way too. Neither
    # is a reason for a bit to change.
    if "fading" not in file.meta["weights"]:
        return replace(recipe, loyalty=10)
    return replace(recipe, loyalty=6) if number == 0 and "neighbours/cells" in names else recipe


def _counts(section: Section, names: list[str], words: int, rows: Array) -> Counts:
    """The tables of versions 1 to 3, with their `rows` in that order."""

    def clusters(*candidates: str) -> Array:
        name = next((name for name in candidates if name in names), None)
        return section(name, np.int16, words) if name else np.full(words, -1, dtype=np.int16)

    topics, classes = clusters("topics/clusters", "votes"), clusters("neighbours/clusters")
    counts = Counts.of_clusters(
        topics, clusters("words/clusters", "topics/clusters", "votes"), classes
    )

    def converted(empty: Table, name: str) -> Table:
        read = (
            _dense_blocks(section, words)
            if "low" in names
            else _blocks(section, name, empty.columns)
        )
        parts = []
        for offsets, columns, values in read:
            require(columns.max(initial=0) < empty.columns and values.min(initial=0) >= 0)
            parts.append(Table.of(offsets, columns, values, empty.columns))
        with Pool(1) as pool:
            return Table.zeros(len(rows), empty.columns).plus(Table.stacked(parts), pool, rows)

    if "neighbours/cells" in names:
        counts = counts._replace(neighbours=converted(counts.neighbours, "neighbours"))
    return counts._replace(
        wide=converted(counts.wide, "words" if "words/cells" in names else "topics")
    )


def _blocks(section: Section, name: str, columns: int) -> Iterator[tuple[Array, Array, Array]]:
    """A table of versions 2 and 3 as blocks of rows in CSR form."""
    offsets, cells = (
        section(f"{name}/offsets", np.int64, None),
        section(f"{name}/cells", np.uint32, None),
    )
    require(offsets[0] == 0 and offsets[-1] == len(cells) and (offsets[1:] >= offsets[:-1]).all())
    bits = 10 if columns <= 1024 else 15
    for rows in row_blocks(len(offsets) - 1, 1024):
        bounds = offsets[rows.start : rows.stop + 1]
        own = cells[bounds[0] : bounds[-1]]
        yield bounds - bounds[0], own & (1 << bits) - 1, own >> bits


def _dense_blocks(section: Section, words: int) -> Iterator[tuple[Array, Array, Array]]:
    """The same for version 1, whose table is dense: counts modulo 65,536, and a list of carries."""
    low, (cells, carries) = (
        section("low", np.uint16, words, None),
        section("carries", np.int64, 2, None),
    )
    require(((cells >= 0) & (cells < low.size) & (carries >= 0) & (carries < 2**26)).all())
    for rows in row_blocks(words, 1024):
        counts, places = low[rows].astype(np.int64), cells - rows.start * low.shape[1]
        own = (places >= 0) & (places < counts.size)
        counts.reshape(-1)[places[own]] += carries[own] << 16
        numbers, columns = np.nonzero(counts)
        yield (
            np.searchsorted(numbers, np.arange(len(counts) + 1)),
            columns,
            counts[numbers, columns],
        )


def bioword_state(attributes: dict[str, Any]) -> dict[str, Any]:
    """The pickled `attributes` of a `BioWord` of any release, as this one pickles them."""
    if "_stored" in attributes:
        return attributes
    data, base, pending, default_epochs = attributes.get("_state") or _first_state(attributes)
    if pending is not None:
        (words, others), tokenizer = pending
        pending = words, tuple(_rare_tokens(*others)), tokenizer
    plain = {name: value for name, value in attributes.items() if name[0] != "_"}
    return {**plain, "_stored": (data, base, pending, default_epochs)}


def _first_state(attributes: dict[str, Any]) -> tuple[bytes, Model | None, Any, int | None]:
    """What the second release would have pickled of a `BioWord` that the first one did."""
    file = io.BytesIO()
    pending: Any = None
    if (trained := attributes["_trained"]) is not None:
        state, rule = trained.state, vars(trained.state.rule)
        header = {name: getattr(state, name) for name in ("jobs", "sentences", "tokens")}
        arrays = {
            "other_words": state.census.others.spellings,
            "other_counts": state.census.others.counts,
        }
        arrays |= {name: rule[name] for name in ("weights", "votes") if name in rule}
        arrays |= vars(rule["table"]) if "table" in rule else {}
        arrays = {TRAINING + name: array for name, array in arrays.items()}
        write_model(file, trained.model, ({"training": header}, arrays))
        file.getbuffer()[12] = 1  # The version, in the preamble.
    if (census := attributes["_census"]) is not None:
        name = trained.model.tokenizer.name if trained else attributes["_words"].tokenizer
        counted = [(words.spellings, words.counts) for words in vars(census).values()]
        pending = counted, ({"tokenizer": name}, [])
    return file.getvalue(), None, pending, attributes["_default_epochs"]
