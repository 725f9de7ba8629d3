"""Sound files for every parser of ours, and the calls that read and use them."""

import functools
import gzip
import io
import json
import pickle
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from flyvec import BioDoc, BioGraph, BioWord, FlyvecError, KeyedHashes, Records, TextCorpus
from flyvec.hashers import Hasher, HashIndex
from flyvec.models import KeyedVectors
from flyvec.storage.container import read_container
from tools.fuzz_mutations import open_container, seal_container, seal_zip, zip_members

GOLDEN = Path(__file__).parents[1] / "formats" / "golden"
SENTENCES = [["the", "cat", "purrs"], ["the", "dog", "barks"], ["an", "owl", "and", "the", "cat"]]
Files = dict[str, bytes]


@dataclass(frozen=True)
class Case:
    """`use` reads the first of `files`. `name` is replaced by `seal` of a changed `seed`."""

    files: Files
    use: Callable[[Path], object]
    name: str
    seed: bytes
    seal: Callable[[bytes], bytes] = bytes

    def run(self, content: bytes, folder: Path) -> None:
        """Write the files into `folder` and use them. An overflow in NumPy is an error."""
        for name, stored in (self.files | {self.name: self.seal(content)}).items():
            (folder / name).write_bytes(stored)
        with warnings.catch_warnings():
            warnings.simplefilter("error", RuntimeWarning)
            self.use(folder / next(iter(self.files)))


def _cases(files: dict, use: Callable[[Path], object]) -> Iterator[Case]:
    """A case for each of `files`, and for each member of one that is an archive."""
    files = {name: x.encode() if isinstance(x, str) else x for name, x in files.items()}
    for name, content in files.items():
        if name.endswith(".flyvec"):
            yield Case(files, use, name, open_container(content), seal_container)
            continue
        yield Case(files, use, name, content)
        members = zip_members(content) if name.endswith(".npz") else {}
        for member, stored in members.items():
            yield Case(files, use, name, stored, functools.partial(seal_zip, members, member))


def _each(*calls: Callable[[], object]) -> None:
    for call in calls:
        with suppress(FlyvecError):
            call()


def _query(wv: KeyedHashes) -> None:
    words = wv.index_to_key[:3]
    _each(
        lambda: [wv.most_similar(word) for word in words],
        lambda: wv.most_similar(words, rerank=True),
        lambda: wv.hash_words(words),
        lambda: wv.hash_sentences([" ".join(words)], distinctive=True),
        lambda: wv.hash_sentence(words),
        lambda: wv.hash_unseen("cats"),
        lambda: wv.explain(words[0], words[-1]),
    )
    wv.save(file := io.BytesIO())
    try:
        KeyedHashes.load(io.BytesIO(file.getvalue()))
    except FlyvecError as error:
        raise AssertionError("a model was saved that does not load") from error


def _train_further(path: Path) -> None:
    model = BioWord.load(path)
    model.train(SENTENCES, epochs=1)
    _query(model.wv)


def _hash_rows(path: Path) -> None:
    hasher = Hasher.load(path)
    rows = json.loads((GOLDEN / "hashers.json").read_text("utf-8"))["rows"]
    _each(lambda: hasher.transform(rows), lambda: hasher.save(io.BytesIO()))


def _search(path: Path) -> None:
    index = HashIndex.load(path)
    _each(
        lambda: [index.search([0, 1, 0]) for _ in range(2)],
        lambda: index.add([[1, 1, 0]], ["new"]).save(io.BytesIO()),
    )


def _golden(kind: str, use: Callable[[Path], object], trainable: bool = False) -> Iterator[Case]:
    for path in sorted(GOLDEN.glob("*.flyvec")):
        file = read_container(path)
        if file.kind == kind and (not trainable or file.meta["training"]):
            yield from _cases({path.name: path.read_bytes()}, use)


def _containers() -> Iterator[Case]:
    content = (GOLDEN / "v1-hashes.flyvec").read_bytes()
    for stored in (content, gzip.compress(content, mtime=0)):
        yield from _cases({"unsealed": stored}, KeyedHashes.load)
    yield from _golden("words", lambda path: _query(KeyedHashes.load(path)))


def _trainable() -> Iterator[Case]:
    yield from _golden("words", _train_further, trainable=True)
    for rule in ("vote", "paper"):  # Today's files have parts that the golden ones may lack.
        model = BioWord(SENTENCES * 9, min_count=1, units=16, rank=4, rule=rule, phrases=True)
        model.save(file := io.BytesIO())
        yield from _cases({"new.flyvec": file.getvalue()}, _train_further)


def _other_models() -> Iterator[Case]:
    def vectors(path: Path) -> None:
        wv = KeyedVectors.load(path)
        _each(lambda: [wv.most_similar(key) for key in wv.index_to_key[:2]])

    (wv := KeyedVectors(2)).add_vectors(["cat", "dog"], [[1, 2], [3, -1]])
    wv.save(file := io.BytesIO())
    yield from _cases({"vectors.flyvec": file.getvalue()}, vectors)
    BioDoc(SENTENCES * 3, units=16, rank=4).save(file := io.BytesIO())
    yield from _cases(
        {"documents.flyvec": file.getvalue()},
        lambda path: BioDoc.load(path).hash_documents(SENTENCES),
    )


def _graphs() -> Iterator[Case]:
    for edges in ("# Nodes: 3\n1\t2\n2\t3\n3\t1\n", "source,target,weight\na,b,1.5\nb,c,2\n"):
        yield from _cases({"edges.txt": edges}, lambda path: BioGraph(path, units=16, rank=4))


def _imported(path: Path) -> None:
    _query(KeyedHashes.import_from(path))


def _vectors() -> Iterator[Case]:
    numbers = np.array([0.5, -1, 2], "<f4")
    for name, content in {
        "word2vec.txt": "3 3\ncat 0.1 -2 3e-1\ndog 1 0.5 2\nowl 3 1 1\n",
        "glove.txt": "cat 0.1 -2 3\n. . 1 0.5 2\nowl 3 1 1\n",
        "tabs.txt": "Pier 39\t0.1 -2 3\ndog\t1 0.5 2\n",
        "word2vec.bin": b"2 3\ncat " + numbers.tobytes() + b"\ndog " + numbers[::-1].tobytes(),
        "reference.json": '{"cat": [1, 1, 0], "<UNK>": [0, 0, 0], "dog": [0, 1, 1]}',
    }.items():
        yield from _cases({name: content}, _imported)
    yield from _cases(
        {"a.txt": "cat 1 2 3\ndog 3 1 2\n", "vocab.txt": "cat 9\ndog 4\n"},
        lambda path: _query(KeyedHashes.load_word2vec_format(path, path.with_name("vocab.txt"))),
    )
    wv = KeyedHashes.from_hashes(["cat", "=dog"], [[1, 1, 0, 0] * 2, [0, 1, 1, 0] * 2])
    names = {"numpy": "a.npz", "scipy": "b.npz", "faiss": "c.faiss", "bits": "d.csv"}
    for format_name, name in (names | {"projector": "e.tsv"}).items():
        with tempfile.TemporaryDirectory() as folder:
            wv.export(Path(folder, name), format_name)
            files = {path.name: path.read_bytes() for path in sorted(Path(folder).iterdir())}
        yield from _cases({name: files[name]} | files, _imported)


def _tables() -> Iterator[Case]:
    def texts(field: str | int | None) -> Callable[[Path], object]:
        return lambda path: list(TextCorpus(path, field=field))

    yield from _cases({"a.txt": "The cat purrs.\r\nDer Bär\n"}, texts(None))
    yield from _cases({"a.csv": 'Title\nid,text\n1,"a, ""b""\nc"\n2,d\n'}, texts("text"))
    yield from _cases({"a.tsv": 'x\ta, b\ny\t"c\n'}, texts(1))
    yield from _cases({"a.jsonl": '{"id": 1, "text": "a b"}\n{"text": null}\n'}, texts("text"))
    yield from _cases({"a.json": '[{"id": 1, "text": "a b"},\n {"text": "c"}]'}, texts("text"))
    for table in (
        "user;item;n\n1;a;2\n1;b;1\n;c;3\n",
        "1,10\n1,11\n",
        '{"user": 1, "item": "a"}\n',
    ):
        yield from _cases({"loans.csv": table}, lambda path: list(Records.from_csv(path)))


def _evaluation() -> Iterator[Case]:
    wv = KeyedHashes.load(GOLDEN / "v1-factors.flyvec")
    a, b, c, d = wv.index_to_key[:4]
    pairs = f"# Pairs\nw1\tw2\tscore\n{a}\t{b}\t7.5\n{a}\t{c}\t1\n{c}\t{d}\t3\n"
    scws = "".join(
        f"{score}\t{a}\tn\t{other}\tn\t{c} <b> {a} </b> {d}\t<b> {other} </b> {a}\t{score}.5\t1\n"
        for score, other in enumerate([b, c, d])
    )
    wic = f"{a}\tN\t0-1\t{a} {b}\t{c} {a}\n{b}\tV\t1-0\t{d} {b}\t{b} {d}\n"
    yield from _cases({"pairs.txt": pairs}, wv.evaluate_word_pairs)
    yield from _cases({"pairs.csv": pairs.replace("\t", ";").replace(".", ",")}, wv.evaluate)
    raters = f"w1,w2,r1,r2\n{a},{b},7,8\n{a},{c},,1\n{c},{d},3,2\n"
    yield from _cases({"raters.csv": raters}, wv.evaluate)
    yield from _cases({"scws.txt": scws}, wv.evaluate)
    parts = {"data": wic, "gold": "T\nF\n"}
    files = {f"{split}.{part}.txt": parts[part] for split in ("dev", "train") for part in parts}
    yield from _cases(files, wv.evaluate)
    analogies = f": family\n{a} {b} {c} {d}\n: other\n{d} {c} {b} zebra\n"
    yield from _cases({"analogies.txt": analogies}, wv.evaluate_word_analogies)


def _reference() -> Iterator[Case]:
    np.save(weights := io.BytesIO(), np.random.default_rng(0).random((52, 4), np.float32))
    config = "synapses: weights.npy\ntokenizer: 'words.dict' # gensim\nnormalize_synapses: true\n"
    dictionary = {"token2id": {"cat": 0, "dog": 1}, "dfs": {0: 2, 1: 1}, "num_docs": 2}
    for protocol in (2, 4):
        files = {"config.yaml": config, "weights.npy": weights.getvalue()}
        cases = _cases(files | {"words.dict": pickle.dumps(dictionary, protocol)}, _imported)
        yield from (case for case in cases if protocol == 2 or case.name == "words.dict")


TARGETS: dict[str, Callable[[], Iterator[Case]]] = {
    "models": _containers,
    "trainable": _trainable,
    "other-models": _other_models,
    "graphs": _graphs,
    "hashers": lambda: _golden("hasher", _hash_rows),
    "indexes": lambda: _golden("index", _search),
    "vectors": _vectors,
    "tables": _tables,
    "evaluation": _evaluation,
    "reference": _reference,
}
