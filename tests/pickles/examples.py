"""An object of each public class, and a question for each whose answer must never change.

To add a release, run this file with that release as `flyvec`, and give it the archive to write.
The archives here never change. Each entry is a pickle of an object and its answer.
"""

import contextlib
import hashlib
import os
import pickle
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np

TEXT = ["the cat chased the mouse", "the dog chased the cat", "a bird sang in the tree"] * 6
SENTENCES = [line.split() for line in TEXT]
MORE = [["the", "owl", "sang"]] * 3
ROWS = np.arange(120).reshape(20, 6) ** 2 % 23 - 11.0
SMALL = {"units": 32, "min_count": 2, "rank": 4}


@contextlib.contextmanager
def folder_with_files():
    """Work in a new folder that has the files which the pickled corpora name."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("texts").mkdir()
        Path("texts/a.txt").write_text("\n".join(TEXT).title(), "utf-8")
        Path("loans.csv").write_text("reader,book\nann,atlas\nann,maps\nbob,maps\n", "utf-8")
        Path("pairs.txt").write_text(
            "cat\tdog\t3\ncat\ttree\t1\nbird\tdog\t2\nthe\ta\t4\n", "utf-8"
        )
        yield


def _hashes(wv):
    return wv.to_bit_strings(), wv.fingerprint, wv.hash_in_context("the cat sang", 1).to01()


def _saved(model):
    model.save("model.flyvec")
    return hashlib.sha256(Path("model.flyvec").read_bytes()).hexdigest()


def _trained_further(model):
    before = _hashes(model.wv), model.corpus_count, model.window
    model.train(MORE)
    return before, _first_training(model, [])


def _first_training(model, sentences=SENTENCES):
    if sentences:
        model.train(sentences)
    _saved(model)
    return {word: model.wv.get_vecattr(word, "count") for word in model.wv}, model.wv.units


def _writes(save, name):
    save(name)
    return os.path.getsize(name) > 50


#: By the start of an entry's name.
QUESTIONS = {
    "BioWord untrained": _first_training,
    "BioWord with new words": lambda model: _first_training(model, MORE),
    "BioWord": _trained_further,
    "KeyedHashes of hashes": lambda wv: wv.to_bit_strings(),
    "KeyedHashes": _hashes,
    "corpus": lambda corpus: [list(sentence) for sentence in corpus],
    "hasher": lambda hasher: hasher.transform_packed(ROWS).tolist(),
    "HashIndex": lambda index: [tuple(match) for match in index.search([1, 0, 0, 1])],
    "HashVectorizer": lambda vectorizer: vectorizer.transform(TEXT[:1]).sum(),
    "SNE": lambda sne: (sne.embedding_.tolist(), sne.cost_, sne.perplexity),
    "SkipGram": lambda model: (
        model.wv["cat"].tolist(),
        model.cost_,
        len(model.wv.most_similar("Cat", 3)),
        model.wv.to_hashes(32).index_to_key,
    ),
    "LibraryLayout": lambda layout: (
        {item: place.tolist() for item, place in layout.positions.items()},
        list(layout.costs()),
        _writes(layout.save_csv, "layout.csv"),
    ),
    "WordMap": lambda chart: (chart.words, chart.points.tolist(), _writes(chart.save, "map.html")),
    "Callback": lambda callback: callback.on_train_end(None),
    "tuple": lambda result: [str(member) for member in result],
    "Score": lambda score: (score.value, score.details),
    "Progress": lambda progress: (progress.stage, progress.done),
    "error": lambda error: (str(error), isinstance(error, KeyError)),
}


def answer(name, value):
    """What the object `value`, of the entry `name`, answers."""
    return next(ask for start, ask in QUESTIONS.items() if name.startswith(start))(value)


def _examples():
    import flyvec
    from flyvec import BioWord, KeyedHashes, entropy, hashers
    from flyvec.sklearn import HashVectorizer

    progress = []
    callback = type("Listener", (), {"on_progress": lambda _, step: progress.append(step)})()
    model = BioWord("texts", callbacks=[callback], **SMALL)
    wv, counted, extended = model.wv, BioWord(**SMALL), BioWord(SENTENCES, **SMALL)
    wv.most_similar("cat")
    counted.build_vocab(SENTENCES)
    extended.build_vocab(MORE, update=True)
    index = hashers.HashIndex().add([[1, 0, 0, 1], [0, 1, 0, 1]], ["a", "b"])
    match = index.search([1, 0, 0, 1])[0]
    yield from {
        "BioWord": model,
        "BioWord of the paper": BioWord(SENTENCES, rule="paper", **SMALL),
        "BioWord untrained": BioWord(**SMALL),
        "BioWord untrained, with words": counted,
        "BioWord with new words": extended,
        "KeyedHashes": wv,
        "KeyedHashes of the paper": BioWord(SENTENCES, rule="paper", **SMALL).wv,
        "KeyedHashes of hashes": KeyedHashes.from_hashes(wv.index_to_key, wv.vectors),
        "corpus TextCorpus": flyvec.TextCorpus("texts"),
        "corpus LineSentence": flyvec.LineSentence("texts/a.txt"),
        "corpus Records": flyvec.Records(SENTENCES),
        "corpus Records from a table": flyvec.Records.from_csv("loans.csv"),
        "HashIndex": index,
        "HashVectorizer": HashVectorizer(wv).fit(TEXT),
        "SNE": entropy.SNE(perplexity=3).fit(ROWS),
        "SNE with t": entropy.TSNE(perplexity=3).fit(ROWS),
        "SkipGram": entropy.SkipGram("texts", vector_size=4, min_count=2),
        "LibraryLayout": entropy.LibraryLayout().fit(SENTENCES),
        "WordMap": entropy.WordMap(wv, len(wv)),
        "Callback": flyvec.Callback(),
        "tuple Match": match,
        "tuple HashedWords": wv.hash_words_batch(TEXT[:2]),
        "tuple SharedUnit": wv.explain("cat", "cat")[0],
        "tuple Correlation": wv.evaluate_word_pairs("pairs.txt")[0],
        "Score": wv.evaluate("pairs.txt"),
        "Progress": progress[-1],
        "error": flyvec.errors.UnknownWordError("gnu"),
    }.items()
    for kind in ("BioHash", "DenseFly", "FlyHash", "RandExp", "SignLSH"):
        yield f"hasher {kind}", getattr(hashers, kind)(hash_length=4).fit(ROWS)
    if hasattr(flyvec, "find_senses"):  # The rest came after the first release.
        from flyvec.models import word2vec

        yield "BioWord with phrases", BioWord("texts", phrases=["the cat"], **SMALL)
        yield "BioWord untrained, with a base", BioWord(base=wv, min_count=2)
        yield "corpus PathLineSentences", word2vec.PathLineSentences("texts")
        yield "corpus Text8Corpus", word2vec.Text8Corpus("texts/a.txt")
        yield "tuple Sense", flyvec.find_senses(wv, "cat", "texts")[0]
        yield "tuple Usage", flyvec.find_usages(wv, "the cat sang", "cat", "texts")[0]


if __name__ == "__main__":
    with zipfile.ZipFile(sys.argv[1], "x", zipfile.ZIP_DEFLATED) as archive, folder_with_files():
        for entry, example in _examples():
            pickled = pickle.dumps(example)
            archive.writestr(entry, pickle.dumps((pickled, answer(entry, pickle.loads(pickled)))))
