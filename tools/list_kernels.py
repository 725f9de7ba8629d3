"""Write flyvec/runtime/kernels.json: each kernel that a tour of flyvec calls, with its types.

numba compiles a kernel anew for each type of argument, and a read-only array is another type. So
the tour uses every feature, on trained and on loaded models. Add to it when you add a kernel.
"""

import argparse
import json
import logging
import os
import pickle
import subprocess
import sys
import tempfile
import warnings
from contextlib import chdir
from itertools import pairwise
from pathlib import Path

import numpy as np
from numba import types
from scipy import sparse

import flyvec
from flyvec import BioWord, KeyedHashes, Records, TextCorpus, entropy, hashers
from flyvec.runtime import kernel_cache, warmup
from tests.helpers import ROOT
from tests.topics import Topics

SHIPPED = sorted(path.stem for path in ROOT.glob("flyvec/pretrained/*.flyvec"))


def _text(name: str, words: int, sentences: int, seed: int = 0) -> str:
    """A file with frequent and rare words, phrases, and letters beyond ASCII."""
    rng, topics = np.random.default_rng(seed), Topics(words // 50, 50, 0)
    shares = 1 / np.arange(1, 51)
    with open(name, "w", encoding="utf-8") as file:
        for topic in rng.zipf(1.2, sentences) % len(topics.words):
            line = " ".join(rng.choice(topics.words[topic], 12, p=shares / shares.sum()))
            file.write(f"The bank of {line} in New York.\n" if topic % 5 else f"Émile {line}\n\n")
    return name


def training() -> None:
    """What a newcomer's first training needs."""
    BioWord(_text("text", 5000, 12_000))


def search() -> None:
    """Everything that a single query needs."""
    english = flyvec.load_pretrained()
    for wv in (english, KeyedHashes.from_hashes(english.index_to_key[:99], english.vectors[:99])):
        wv.searcher.warmup.free_queries = 0
        for weight in (1, 3, 32):
            wv.most_similar([(0, weight)], [1] if weight > 1 else [])
    (index := flyvec.TextIndex(english.index_to_key[:999])).duplicates(0.5)
    index.save("index")
    for each in (index, flyvec.TextIndex.load("index")):
        for text in ("the bank", "Émile 北京", ""):
            each.search(text)
            each.similarity(text, "a bank")
    for wv in (english, english.vectors_for_all(["the", "bank"])):
        wv.hash_sentence("the bank", spelling=0.7)
        wv.hash_unseen("bankk", correct=True)


def other() -> None:
    small, more = _text("small", 200, 600), _text("more", 6000, 3000, seed=1)
    for options in ({}, {"phrases": True, "tokenizer": "terms"}, {"rule": "paper", "units": 64}):
        model = BioWord(small if "rule" in options else "text", **options)
        model.save("model")
        for trained in (model, BioWord.load("model"), pickle.loads(pickle.dumps(model))):
            _use(trained.wv, small)
            trained.train(small if "rule" in options else more)
        if "rule" not in options:
            BioWord.load("model").train(more, freeze=True)
    for old in sorted((ROOT / "formats" / "golden").glob("*-vote-trainable.flyvec")):
        BioWord.load(old).train(small)
    lists = list(TextCorpus(small))
    for corpus in (lists, Records(lists), flyvec.LineSentence(small)):
        BioWord(corpus, subwords=False, workers=1, checkpoint="checkpoint")
    BioWord(lists, phrases=["new york"])
    flyvec.BioDoc(lists).save("documents")
    flyvec.BioDoc.load("documents").hash_documents(lists)
    for directed in (False, True):
        flyvec.BioGraph((pair for line in lists for pair in pairwise(line)), directed).wv.recommend(
            lists[0]
        )
    for kind in (flyvec.models.Word2Vec, flyvec.models.FastText):
        kind(lists).save("vectors")
        for vectors in (kind(lists).wv, kind.load("vectors").wv):
            vectors.most_similar(vectors.index_to_key[0])
    flyvec.compare_corpora(lists, lists, min_count=5)
    BioWord(_text("many", 70_000, 40_000), min_count=1, max_vocab_size=50_000, units=64, rank=16)
    for name in SHIPPED:
        wv = flyvec.load_pretrained(name)
        _use(wv, small)
        base = wv.vectors_for_all(wv.index_to_key[:1500])
        BioWord(small, base=base, freeze=name == "english")
    _use(KeyedHashes.from_vectors(base.index_to_key, base.get_dense(base.index_to_key)), small)
    flyvec.distill(lambda words: base.get_dense([w if w in base else 0 for w in words]), base)
    _hash_vectors()
    _lay_out(lists, base)


def _use(wv: KeyedHashes, corpus: str) -> None:
    lines = Path(corpus).read_text("utf-8").splitlines()
    wv.hash_words_batch(lines)
    for distinctive in (False, True):
        wv.hash_sentences(lines, distinctive=distinctive)
    wv.hash_sentences(lines, spelling=0.7)
    wv.most_similar_batch(wv.index_to_key[:300])
    wv.with_vectors(["new"], wv.get_dense([0]))
    flyvec.find_senses(wv, "bank", corpus)
    flyvec.find_usages(wv, "the bank of new york", "bank", lines)
    few = wv.vectors_for_all(wv.index_to_key[:700])
    flyvec.changed_words(few.aligned_to(wv), wv, min_count=1)


def _hash_vectors() -> None:
    many = np.random.default_rng(0).standard_normal((3000, 20))
    hashers.BioHash(8).fit(many)
    matrix = many[:400]
    frozen = matrix.astype(np.float32)
    frozen.flags.writeable = False
    kinds = hashers.BioHash, hashers.DenseFly, hashers.FlyHash, hashers.RandExp, hashers.SignLSH
    for hasher in (*(kind(8) for kind in kinds), hashers.BioHash(8, solver="sgd", epochs=1)):
        for data in (matrix, frozen, np.asfortranarray(frozen), sparse.csr_array(matrix)):
            hasher.fit(data).save("hasher")
            hashers.HashIndex().add(codes := hasher.transform(data)).search(codes)
            type(hasher).load("hasher").transform(data)


def _lay_out(lists: list[list[str]], wv: KeyedHashes) -> None:
    for dimensions in (2, 3):
        entropy.LibraryLayout(dimensions, max_items=20).fit(lists)
        for kind in (entropy.SNE, entropy.TSNE):
            for points in (100, 1500):
                kind(dimensions, steps=2).fit(wv.vectors[:points])
    for options in ({}, {"similarity": "distance", "tables": 1}):
        entropy.SkipGram(lists, vector_size=8, epochs=1, **options).wv.to_hashes()
    entropy.WordMap(wv, 100)


def _described(kind: types.Type) -> object:
    """The inverse of `warmup._type`."""
    if isinstance(kind, types.Array):
        access = "" if kind.mutable else " readonly"
        return f"{_described(kind.dtype)} {kind.ndim} {kind.layout}{access}"
    if isinstance(kind, types.BaseTuple):
        own = getattr(kind, "instance_class", tuple)
        return [f"{own.__module__}:{own.__name__}", *map(_described, kind)]
    return "boolean" if kind == types.boolean else str(kind)


def _tour() -> dict[str, list[object]]:
    """Each step's kernels, but for those of earlier steps, in the order of their first calls."""
    groups: dict[str, list[object]] = {}
    load = kernel_cache._Cache.load_overload

    def recording(cache, signature, context):
        name = f"{cache.function.__module__}:{cache.function.__name__}"
        groups[step.__name__].append([name, list(map(_described, signature))])
        return load(cache, signature, context)

    kernel_cache._Cache.load_overload = recording
    warmup._loaded.add("search")  # Nothing is to be loaded just because the old list has it.
    warnings.simplefilter("ignore")
    logging.disable()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, chdir(folder):
        for step in (training, search, other):
            groups[step.__name__] = []
            step()
    groups["other"].sort(key=str)
    return groups


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cached", action="store_true", help="skip filling the cache")
    parser.add_argument("--output", type=Path, default=warmup.LIST)
    arguments = parser.parse_args()
    if not arguments.cached:  # Compiling would also list the kernels that only kernels call.
        command = [sys.executable, "-m", "tools.list_kernels", "--cached", "--output", os.devnull]
        subprocess.run(command, check=True)
    groups = (
        f'"{name}": [\n' + ",\n".join(map(json.dumps, kernels)) + "\n]"
        for name, kernels in _tour().items()
    )
    arguments.output.write_text("{\n" + ",\n".join(groups) + "\n}\n", newline="\n")


if __name__ == "__main__":
    main()
