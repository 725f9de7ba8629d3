"""Made-up benchmark data in the layout of the real data, so that the tools run in seconds."""

import json
import lzma

import numpy as np

from flyvec import BioWord
from tests.helpers import written
from tests.topics import Topics

PAIR_FILES = ("MEN-TR-3k", "WS-353-ALL", "SIMLEX-999", "RW-STANFORD")
#: Something for the shipped models to know.
ENGLISH_PAIRS = [
    ("cat cats", "dog dogs", True),
    ("king man", "queen woman", True),
    ("violin violins", "piano pianos", True),
    ("river rivers", "bank banks", False),
    ("car cars", "apple apples", False),
    ("war wars", "chair chairs", False),
]


def write_miniature_data(folder):
    topics, rng = Topics(topics=4, words=30, sentences=600), np.random.default_rng(0)
    text = topics.text() + "cat dog\n" * 20
    pairs = [
        (first, second, topics.topic_of[first[0]] == topics.topic_of[second[0]])
        for first, second in zip(topics.sentences[:60], topics.sentences[60:120], strict=True)
    ]
    pairs += [(first.split(), second.split(), same) for first, second, same in ENGLISH_PAIRS]
    rated = [f"{a[0]}\t{b[0]}\t{9 * same}\n" for a, b, same in pairs]
    in_context = [
        f"1\t{a[0]}\tn\t{b[0]}\tn\t<b> {a[0]} </b> {a[1]}\t<b> {b[0]} </b> {b[1]}\t{9 * same}\n"
        for a, b, same in pairs
    ]
    senses = [f"{a[0]}\tN\t0-0\t{' '.join(a)}\t{' '.join(b)}\n" for a, b, _ in pairs]
    questions = [f"{topics.topic_of[words[0]]}\t{' '.join(words)}\n" for words in topics.sentences]
    ratings = [
        f"{user},{film},5\n" for user, films in enumerate(topics.sentences) for film in set(films)
    ]
    entries = [
        json.dumps({"_id": str(number), "text": " ".join(words)}) + "\n"
        for number, words in enumerate(topics.sentences)
    ]
    retrieval = {
        "corpus.jsonl.xz": entries,
        "queries.jsonl": entries[:9],
        "qrels.tsv": ["query-id\tcorpus-id\tscore\n", *(f"{n}\t{n}\t1\n" for n in range(9))],
    }
    alike = [f"{' '.join(a)}\t{' '.join(b)}\t{5 * same}\n" for a, b, same in pairs]
    analogies = [f"{a[0]} {a[1]} {b[0]} {b[1]}\n" for a, b, _ in pairs]
    around = [
        ["loan", "money", "credit", "interest", "deposit"],
        ["river", "stream", "water", "shore", "mud"],
    ]
    uses = [f"{n % 2}\t0\tbank {' '.join(rng.choice(around[n % 2], 4))}\n" for n in range(120)]
    titles = [{"text": " ".join(words)} for words in topics.sentences]
    queries = [{"text": titles[row]["text"][1:], "right": [row]} for row in range(30)]
    copies = [{**titles[row % 500], "group": row % 500} for row in range(600)]
    labelled = [{**title, "label": topics.topic_of[title["text"][:8]]} for title in titles]
    tables = {
        **{
            f"matching/{name}/{part}.jsonl.xz": rows
            for name in ("amazon-google", "abt-buy", "films")
            for part, rows in (("catalogue", titles), ("queries", queries))
        },
        "matching/duplicates.jsonl.xz": copies,
        "banking77/train.jsonl.xz": labelled[:500],
        "banking77/test.jsonl.xz": labelled[500:],
        **{f"documents/{name}/train.jsonl.xz": labelled[:500] for name in ("r8", "20ng")},
        **{f"documents/{name}/test.jsonl.xz": labelled[500:] for name in ("r8", "20ng")},
    }
    edges = ["a,b\n", *(f"{a},{(a + 4 * b) % 200}\n" for a, b in rng.integers(1, 200, (900, 2)))]
    colours = ["node,label\n", *(f"{node},{node % 4}\n" for node in range(200))]
    paragraphs = [" ".join(words) + "\n\n" for words in Topics(4, 30, 3600).sentences]
    files = {
        **{name: [json.dumps(row) + "\n" for row in rows] for name, rows in tables.items()},
        **{
            f"books/{author}/{book}.txt.xz": [*paragraphs[book::12], "cat dog\n\n"]
            for author in ("twain", "darwin")
            for book in range(12)
        },
        **{f"senses/bank.{part}.tsv.xz": uses for part in ("train", "test")},
        **{
            f"retrieval/{collection}/{name}": lines
            for collection in ("scifact", "cranfield")
            for name, lines in retrieval.items()
        },
        **{f"sts/{part}.tsv": alike for part in ("train", "dev")},
        **{f"wikipedia/part{number}.txt.xz": [text] for number in (1, 2, 3, 4)},
        **{f"wordsim/EN-{name}.txt": rated for name in PAIR_FILES},
        "analogies/questions-words.txt": [": topics\n", *analogies],
        "scws/ratings.txt.xz": in_context,
        **{f"wic/{part}.data.txt": senses for part in ("train", "dev")},
        **{f"wic/{part}.gold.txt": [f"{'FT'[p[2]]}\n" for p in pairs] for part in ("train", "dev")},
        **{f"trec/{part}.tsv": questions for part in ("train", "test")},
        **{f"graphs/{name}/edges.csv.xz": edges for name in ("wiki", "lastfm", "blogcatalog")},
        **{f"graphs/{name}/labels.csv.xz": colours for name in ("wiki", "lastfm", "blogcatalog")},
        **{f"records/{name}.csv.xz": [*edges, *edges[1:]] for name in ("beauty", "lastfm")},
        "movielens/ratings.csv": ["userId,movieId,rating\n", *ratings],
    }
    for name, lines in files.items():
        content = "".join(lines).encode()
        written(folder / name, lzma.compress(content) if name.endswith(".xz") else content)
    BioWord(topics.sentences, subwords=False).wv.save(folder / "books" / "judge.flyvec")
    digits = rng.integers(10, size=1300)
    images = rng.integers(128, size=(10, 784))[digits] + rng.integers(128, size=(1300, 784))
    (folder / "mnist").mkdir()
    np.savez(folder / "mnist" / "mnist.npz", x=images.astype(np.uint8), y=digits)
    return folder
