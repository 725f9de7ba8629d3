"""Rebuild the shipped model `english-2`. Its card, flyvec/pretrained/english-2.md, has the method.

It needs the extra `distill`. The counted model and the teacher's vectors are kept in `--work`.
Delete `counted.flyvec` there to train again; the teacher then encodes only the texts that are new.
"""

import itertools
import lzma
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors import safe_open
from scipy import sparse
from tokenizers import Tokenizer

from flyvec import BioWord, KeyedHashes, TextCorpus, load_pretrained
from flyvec.embedding.data import Model
from flyvec.embedding.file import FOLDER
from flyvec.numeric.arrays import Array, Floats, offsets_of, unit_length
from flyvec.numeric.pca import principal_components, whitening
from flyvec.pretrained.distilling import SENTENCE_SMOOTHING, reduced, spelled_out, with_vectors
from flyvec.pretrained.teachers import load_teacher
from tools.harness import Workspace

TEACHER = "sentence-transformers/all-MiniLM-L6-v2"
#: Models that lend their input embeddings: the tensor's name, and what goes before a word.
TABLES = {
    "google/flan-t5-base": ("shared.weight", ""),
    "FacebookAI/roberta-base": ("roberta.embeddings.word_embeddings.weight", " "),
    "google-bert/bert-base-uncased": ("bert.embeddings.word_embeddings.weight", ""),
}
WORDS, WIDTH = 81_000, 176  # About the most that stay under 22 MB.
CLAUSES = 100_000
#: Numbers and compounds are endless, so they need this many uses to get in.
_COMMON = 80
#: Each source's weight in a join, where what was there before has 1. More of the fitted vectors
#: would help sentences, and cost analogies.
_TEACHER, _COUNTED, _TABLE, _FITTED = 0.4, 0.3, 0.55, 0.6
#: What it costs to move a word away from its predicted vector, in fitting clauses.
_PENALTY = 0.5
#: This makes the last number, a word's weight, about as large as the others.
_SALIENCE = 4.0
_CLAUSE_END = re.compile(r"""[.,;:!?]+["')]*\s|["()\[\]]|--""")


def counted_model(wikipedia: list[Path], books: Path) -> KeyedHashes:
    """The trainer's model of both texts, without the names and dialect that only the books have."""
    phrases = [word for word in load_pretrained("english-distilled") if "_" in word]
    wv = BioWord(TextCorpus([*wikipedia, books]), min_count=10, epochs=3, phrases=phrases).wv
    attested = BioWord(min_count=3)
    attested.build_vocab(TextCorpus(wikipedia))
    allowed = {*attested.wv, *phrases}

    def is_wanted(word: str) -> bool:
        is_endless = re.search(r"[\d.-]", word) and wv.get_vecattr(word, "count") < _COMMON
        return word in allowed and not is_endless and not re.search(r"_\d+$", word)  # "formula_27"

    return wv.vectors_for_all(list(filter(is_wanted, wv))[:WORDS])


def chosen_clauses(files: list[Path]) -> list[str]:
    """A sample of short clauses, which favours the less common of the 20,000 commonest words."""
    found: dict[str, None] = {}
    for path in files:
        with lzma.open(path, "rt", encoding="utf-8") as file:
            for paragraph in itertools.islice(file, 0, None, 4):
                split = map(str.split, _CLAUSE_END.split(paragraph.lower()))
                found.update((" ".join(words), None) for words in split if 4 <= len(words) <= 12)
    clauses = list(found)
    counts = Counter(word for clause in clauses for word in clause.split())
    worth = {word: count**-0.5 for word, count in counts.most_common(20_000)}
    chances = np.array([np.mean([worth.get(word, 0) for word in c.split()]) for c in clauses])
    keys = np.random.default_rng(0).exponential(size=len(clauses)) / (chances + 1e-9)
    return [clauses[place] for place in np.argsort(keys)[:CLAUSES]]


def taught(texts: list[str], cache: Path) -> Floats:
    """The teacher's vectors. It encodes only the texts that the file `cache` lacks."""
    kept = np.load(cache) if cache.exists() else {"texts": [], "vectors": []}
    vectors = dict(zip(kept["texts"], kept["vectors"], strict=True))
    if new := [text for text in texts if text not in vectors]:
        vectors.update(zip(new, load_teacher(TEACHER)(new).astype(np.float16), strict=True))
        np.savez(cache, texts=list(vectors), vectors=list(vectors.values()))
    return unit_length(np.array([vectors[text] for text in texts], np.float32))


def input_embeddings(name: str, words: list[str]) -> Floats:
    """Each word's embedding, if it is one token in lower case or capitalised, and else zeros."""
    key, before = TABLES[name]
    tokenizer = Tokenizer.from_file(hf_hub_download(name, "tokenizer.json"))
    with safe_open(hf_hub_download(name, "model.safetensors"), "np") as file:
        table = file.get_tensor(key)
    vectors = np.zeros((len(words), table.shape[1]), np.float32)
    for vector, word in zip(vectors, words, strict=True):
        forms = (
            tokenizer.encode(before + w, add_special_tokens=False) for w in (word, word.title())
        )
        if len(ids := min((form.ids for form in forms), key=len)) == 1:
            vector[:] = table[ids[0]]
    return unit_length(vectors)


def regression(features: Array, targets: Array) -> Array:
    ridge = np.eye(features.shape[1], dtype=np.float32)
    return np.linalg.solve(features.T @ features + ridge, features.T @ targets)


def filled(vectors: Floats, features: Floats) -> Floats:
    """`vectors`, with the rows of zeros predicted from their `features`."""
    known = vectors.any(axis=1)
    predicted = unit_length(features @ regression(features[known], vectors[known]))
    return np.where(known[:, None], vectors, predicted)


def joined(first: Floats, *others: Floats, rank: int = 256) -> Floats:
    return reduced(np.hstack([first, *others]), 0.1, rank)


def word_vectors(model: Model, encoded: Floats) -> Floats:
    """All that the sources know of each word alone. `encoded` has the teacher's vectors."""
    older = load_pretrained("english-distilled").model
    rows = older.rows_of(model.words)
    teacher, counted = reduced(encoded, 0.25), reduced(model.synapses.full(slice(None)), 0)
    distilled = older.synapses.full(rows) * (rows >= 0)[:, None]
    distilled = filled(distilled, np.hstack([teacher, counted]))
    vectors = joined(distilled, _TEACHER * teacher, _COUNTED * counted)
    tables = (reduced(input_embeddings(name, spelled_out(model)), 0.25) for name in TABLES)
    return joined(vectors, *(_TABLE * filled(table, vectors) for table in tables))


def fitted_vectors(wv: KeyedHashes, vectors: Floats, clauses: list[str], encoded: Floats) -> Floats:
    """Word vectors whose weighted sums come near the teacher's `encoded` clauses.

    The aim is that of model2vec's Tokenlearn. Here it is met by ridge regression, around a linear
    map of `vectors`, so that a word needs few clauses or none.
    """
    encoded = encoded - encoded.mean(axis=0)
    eigenvalues, components = principal_components(encoded.T @ encoded, 256)
    targets = unit_length(encoded @ components * whitening(eigenvalues, 0.25, 1e-3))
    known = wv.key_to_index
    listed = [[known[word] for word in wv.tokenize(text) if word in known] for text in clauses]
    rows = np.fromiter(itertools.chain.from_iterable(listed), np.int32)
    weights = SENTENCE_SMOOTHING / (SENTENCE_SMOOTHING + wv.model.frequencies[rows])
    shape = len(clauses), len(wv)
    sums = sparse.csr_array((weights, rows, offsets_of(list(map(len, listed)))), shape)
    sums = (sparse.diags_array((sums.power(2).sum(axis=1) + 0.1) ** -0.5) @ sums).astype(np.float32)
    fitted = vectors @ regression(sums @ vectors, targets)
    # Conjugate gradients for all columns at once, preconditioned by the diagonal.
    diagonal = sums.power(2).sum(axis=0)[:, None] + _PENALTY
    residual, direction, before = sums.T @ (targets - sums @ fitted), 0.0, 1.0
    for _ in range(8):
        size = (residual**2 / diagonal).sum(axis=0)
        direction, before = residual / diagonal + size / before * direction, size
        change = sums.T @ (sums @ direction) + _PENALTY * direction
        step = size / (direction * change).sum(axis=0)
        fitted, residual = fitted + step * direction, residual - step * change
    return fitted


def final_model(model: Model, vectors: Floats, fitted: Floats, seed: int) -> Model:
    """The hashes of both kinds of vector. A fitted one's length says how much its word matters."""
    directions = joined(vectors, _FITTED * unit_length(fitted), rank=WIDTH - 1)
    weights = np.log(np.linalg.norm(fitted, axis=1, keepdims=True))
    weights -= np.median(weights[20_000:])  # An unknown word weighs as a typical rare one.
    made = with_vectors(model, np.hstack([directions, weights / _SALIENCE]), seed)
    distinctive = replace(made.formulas.distinctive, salience=_SALIENCE)
    settings = {"teachers": ["english-distilled", TEACHER, *TABLES], "seed": seed}
    return replace(
        made, formulas=made.formulas._replace(distinctive=distinctive), settings=settings
    )


def main() -> None:
    parser = Workspace.parser(__doc__)
    parser.add_argument("--output", type=Path, default=FOLDER / "english-2.flyvec")
    parser.add_argument("--seed", type=int, default=3)
    arguments = parser.parse_args()
    space = Workspace(arguments)
    wikipedia, books = space.parts("large"), space.data / "books" / "others.txt.xz"
    counted = space.made("counted.flyvec", lambda path: counted_model(wikipedia, books).save(path))
    wv = KeyedHashes.load(counted)
    listing = space.made(
        "clauses.txt",
        lambda path: path.write_text("\n".join(chosen_clauses([*wikipedia, books])), "utf-8"),
    )
    clauses = listing.read_text("utf-8").split("\n")
    vectors = word_vectors(wv.model, taught(spelled_out(wv.model), space.folder / "words.npz"))
    fitted = fitted_vectors(wv, vectors, clauses, taught(clauses, space.folder / "clauses.npz"))
    made = KeyedHashes(final_model(wv.model, vectors, fitted, arguments.seed))
    made.save(arguments.output)
    print(f"{len(made):,} words, {arguments.output.stat().st_size:,} bytes, {made.fingerprint}")


if __name__ == "__main__":
    main()
