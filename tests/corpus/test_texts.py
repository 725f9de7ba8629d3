import re
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from flyvec import BioWord, KeyedHashes, LineSentence, TextCorpus
from flyvec.corpus.texts import each_text
from flyvec.corpus.tokenizer import Tokenizer
from flyvec.errors import CorpusError, QueryError, SettingsError
from flyvec.learning.reading import read_corpus
from flyvec.queries import lexicon
from flyvec.runtime.progress import silent
from flyvec.runtime.threads import Pool
from flyvec.storage.container import unpack_strings
from tests.helpers import file_bytes, written

TEXTS = ["IL-6 binds CD4+ cells.", "CD4- cells don't bind IL-6", "Cells grow\r\nand bind"] * 3
GAPPED = [None, *TEXTS[:4], None, *TEXTS[4:]]
SMALL = {"min_count": 1, "units": 32}


def cursor(row_factory=None):
    with closing(sqlite3.connect(":memory:")) as database:
        database.row_factory = row_factory
        database.execute("create table t (text)")
        database.executemany("insert into t values (?)", zip(GAPPED))
        yield from database.execute("select text from t")


def library(name):
    return pytest.importorskip(name)


def alchemy():
    sql = library("sqlalchemy")
    connection = sql.create_engine("sqlite://", poolclass=sql.NullPool).connect()
    query = " union all ".join(f"select :t{n} as text" for n in range(len(GAPPED)))
    with connection:
        values = {f"t{n}": text for n, text in enumerate(GAPPED)}
        return connection.execute(sql.text(query), values).freeze()()


def duck():
    return library("duckdb").connect().execute("select unnest(?)", [GAPPED])


HOLDERS = {
    "list": lambda: GAPPED,
    "generator": lambda: (np.nan if text is None else text for text in GAPPED),
    "array": lambda: np.array(GAPPED),
    "pandas": lambda: library("pandas").Series(GAPPED),
    "pandas, nullable": lambda: library("pandas").Series(GAPPED, dtype="string"),
    "pandas frame": lambda: library("pandas").DataFrame({"text": GAPPED}),
    "polars": lambda: library("polars").Series(GAPPED),
    "polars frame": lambda: library("polars").DataFrame({"text": GAPPED}),
    "arrow": lambda: library("pyarrow").table({"text": GAPPED}),
    "cursor": cursor,
    "cursor of rows": lambda: cursor(sqlite3.Row),
    "fetched rows": lambda: list(zip(GAPPED)),
    "array of one column": lambda: np.array(GAPPED)[:, None],
    "arrow array": lambda: library("pyarrow").array(GAPPED),
    "sqlalchemy": alchemy,
    "sqlalchemy scalars": lambda: alchemy().scalars(),
    "duckdb": duck,
    "duckdb relation": lambda: library("duckdb").sql("select unnest(?)", params=[GAPPED]),
}


@pytest.fixture
def path(tmp_path):
    return written(tmp_path / "texts.txt", "\n".join(TEXTS))


@pytest.mark.parametrize("holder", HOLDERS)
def test_strings_give_the_model_of_a_file_and_one_warning(path, caplog, holder):
    model = BioWord(HOLDERS[holder](), tokenizer="terms", workers=2, **SMALL)
    assert caplog.messages == ["skipped 2 missing texts"]
    assert file_bytes(model) == file_bytes(BioWord(TextCorpus(path, "terms"), **SMALL))


@pytest.mark.parametrize(
    ("corpus", "message"),
    [
        (lambda _: ["a b", 3], "text 2 is 3"),
        (lambda _: [b"a b"], "decode"),
        (lambda _: ["a b", ["c"]], "texts alone"),
        (lambda _: {"first": "a b"}, r"\.values"),
        (lambda _: [None, None], "empty"),
        (lambda _: [(1, "a b")], "column alone"),
        (lambda _: [("A title", "a b")], "column alone"),
        (lambda _: ["one", "word", "each"], "single word"),
        (lambda path: [str(path)], "TextCorpus"),
        (lambda path: [path], "TextCorpus"),
        (lambda _: library("pandas").DataFrame({"id": [1], "text": ["a b"]}), r"frame\["),
    ],
)
def test_what_is_not_texts_is_explained(path, corpus, message):
    with pytest.raises(CorpusError, match=message):
        BioWord(corpus(path), tokenizer="words", **SMALL)


@pytest.mark.parametrize("holder", HOLDERS)
def test_every_query_reads_what_training_reads_and_keeps_the_rows(english, holder):
    expected = [english.tokenize(text or "") for text in GAPPED]
    assert list(lexicon.token_lists(english.model, HOLDERS[holder]())) == expected
    features = library("flyvec.sklearn").HashVectorizer(english).fit_transform(HOLDERS[holder]())
    assert np.array_equal(np.packbits(features.toarray() > 0, 1), english.hash_sentences(expected))


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (lambda: "one text", "in a list"),
        (lambda: Path("file"), "TextCorpus"),
        (lambda: {"a": "the cat"}, "dict"),
        (lambda: [("sport", "the cat")], "column alone"),
        (lambda: [{"text": "cat"}], "column alone"),
        (lambda: alchemy().mappings(), "column alone"),
        (lambda: library("pandas").DataFrame({"id": [1], "text": ["a b"]}), "columns"),
        (lambda: library("polars").LazyFrame({"text": ["a b"]}), "LazyFrame"),
        (lambda: library("duckdb").sql("select 1, 'a b'"), "column alone"),
    ],
)
def test_a_query_names_what_is_not_texts(english, texts, message):
    with pytest.raises(QueryError, match=message):
        list(lexicon.token_lists(english.model, texts()))


def test_a_tuple_of_a_models_words_is_tokens_even_if_they_have_spaces():
    baskets = [("The Hobbit", "An unknown book"), ("The Hobbit",)]
    assert list(each_text(baskets, {"The Hobbit"})) == baskets


def test_a_column_of_token_lists_is_a_corpus():
    lists = [text.split() for text in TEXTS]
    column = library("pyarrow").table({"tokens": lists})
    assert file_bytes(BioWord(column, **SMALL)) == file_bytes(BioWord(lists, **SMALL))


def test_a_url_is_a_text_and_only_a_list_of_nothing_else_is_warned_of(caplog):
    url = "https://example.invalid/cats"
    assert "cats" in BioWord([url, *TEXTS], tokenizer="words", **SMALL).wv
    assert "TextCorpus" not in caplog.text
    assert "cats" in BioWord([url] * 9, tokenizer="words", **SMALL).wv
    assert "TextCorpus(urls)" in caplog.text


def test_token_lists_stay_as_they_are_and_the_tokenizer_serves_queries():
    wv = BioWord([("il-6", "Binds"), ["il-6", "cells"]], tokenizer="terms", **SMALL).wv
    assert "Binds" in wv.key_to_index
    assert wv.get_index("IL-6") == 0


@pytest.mark.parametrize("form", [str, TextCorpus, lambda path: path.read_text().splitlines()])
def test_further_training_splits_as_the_model_does(path, tmp_path, form):
    BioWord(path, tokenizer="terms", **SMALL).save(tmp_path / "model")
    model = BioWord.load(tmp_path / "model")
    model.train(form(written(tmp_path / "more", "IL-7 binds CD4+ cells")))
    assert (model.wv.tokenizer, model.wv.get_vecattr("cd4+", "count")) == ("terms", 4)
    assert "il-7" in model.wv.key_to_index


def test_a_vocabulary_of_version_1_gets_no_twins():
    old = Tokenizer.restored({"tokenizer": "words"}, [], ["i\u0307yi", "zei", "tung"])
    text = "İyi iyi IYI Zei\xadtung"
    how = {"max_vocab_size": 99, "spool_dir": None, "client": None, "earlier": old}
    with Pool(1) as pool, read_corpus([text], pool, silent, **how) as read:
        words = read.summary.words
    counts = dict(zip(unpack_strings(words.spellings), words.counts, strict=True))
    assert counts == Counter(old.split(text)) == {"i\u0307yi": 3, "zei": 1, "tung": 1}


@pytest.mark.parametrize("form", [TextCorpus, lambda path: [path.read_text("utf-8")]])
@pytest.mark.parametrize("role", ["earlier", "base"])
@pytest.mark.parametrize(
    ("edition", "expected"), [(2, "\ufb01n 1ma hot dog hot_dog"), (3, "fin a hot dog")]
)
def test_more_text_is_split_by_the_models_own_edition(tmp_path, form, role, edition, expected):
    own = Tokenizer.restored({"tokenizer": "words", "word_rules": edition}, ["hot", "dog", ""], [])
    corpus = form(written(tmp_path / "more", "\ufb01n \x1b[1ma hot. Dog".encode()))
    how = {"max_vocab_size": 99, "spool_dir": None, "client": None, role: own}
    with Pool(1) as pool, read_corpus(corpus, pool, silent, tokenizer="words", **how) as read:
        assert unpack_strings(read.summary.words.spellings) == expected.split()
        assert read.tokenizer.stored() == own.stored()


def test_a_cased_bases_case_is_followed_in_training_and_in_queries(tmp_path, topics):
    words = ["the", "Paris", "apple", "Apple", "It's", "apple"]
    sentences = [[*s, words[n % 6]] for n, s in enumerate(topics.sentences[:200])]
    base, text = BioWord(sentences, **SMALL).wv, "The PARIS paris, Apple apple APPLE. It's Zorp"
    expected = ["the", "Paris", "Paris", "Apple", "apple", "apple", "It's", "Zorp"]
    model = BioWord(written(tmp_path / "f", f"{text}\n" * 9), base=base)
    model.save(tmp_path / "model")
    (loaded := BioWord.load(tmp_path / "model")).train([f"{text} ZORP"] * 9)
    for wv in (model.wv, KeyedHashes.load(tmp_path / "model"), loaded.wv):
        assert wv.key_to_index.keys() - base.key_to_index.keys() == {"Zorp"}
        assert wv.tokenize(text) == expected


def test_two_tokenizers_for_one_model_do_not_pass_silently(path, caplog):
    with pytest.raises(SettingsError, match="one place"):
        BioWord(TextCorpus(path, "words"), tokenizer="terms")
    model = BioWord(TextCorpus(path, "terms"), **SMALL)
    model.train(LineSentence(path))
    assert caplog.messages == []
    model.train(TextCorpus(path, "words"))
    assert "leave the corpus's tokenizer out" in caplog.text
    assert model.wv.tokenizer == "terms"


def test_a_function_splits_text_and_is_never_stored(path, tmp_path):
    def split(text):
        return re.findall(r"CD4. cells|[\w-]+", text)

    model = BioWord(TEXTS, tokenizer=split, **SMALL)
    assert file_bytes(model) == file_bytes(BioWord(TextCorpus(path, split), **SMALL))
    assert "CD4+ cells" in model.wv.key_to_index
    model.save(tmp_path / "model")
    given = KeyedHashes.load(tmp_path / "model", tokenizer=split)
    assert given.hash_sentence(TEXTS[0]) == model.wv.hash_sentence(split(TEXTS[0]))
    with pytest.raises(QueryError, match="tokenizer=function"):
        KeyedHashes.load(tmp_path / "model").hash_sentence(TEXTS[0])
    with pytest.raises(QueryError, match="tokenizer=function"):
        BioWord.load(tmp_path / "model").train(path)
    BioWord.load(tmp_path / "model", tokenizer=split).train(path)
