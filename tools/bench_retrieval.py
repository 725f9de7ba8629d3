"""Document search: the recipe of docs/recipes.md beside stemmed BM25, by nDCG@10.

Scores with a model of the collection are means over seeds.
"""

import csv
import json
import lzma
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from examples.search_documents import Collection, stems
from flyvec.numeric.arrays import Array
from flyvec.numeric.bits import unpack
from tools.harness import Workspace, print_table

COLLECTIONS = {"SciFact": "scifact", "Cranfield": "cranfield"}
_DISCOUNTS = 1 / np.log2(np.arange(2, 12))


class Task:
    """A collection in BEIR's layout, with the queries that have a relevant document."""

    def __init__(self, folder: Path) -> None:
        with lzma.open(folder / "corpus.jsonl.xz") as file:
            documents = {entry["_id"]: entry["text"] for entry in map(json.loads, file)}
        with open(folder / "queries.jsonl", "rb") as file:
            queries = {entry["_id"]: entry["text"] for entry in map(json.loads, file)}
        relevant = defaultdict(set)
        with open(folder / "qrels.tsv", encoding="utf-8") as file:
            for row in csv.DictReader(file, delimiter="\t"):
                if int(row["score"]):
                    relevant[row["query-id"]].add(row["corpus-id"])
        self.texts, self.queries = list(documents.values()), [queries[name] for name in relevant]
        self._relevant = np.array([[d in own for d in documents] for own in relevant.values()])

    def ndcg(self, scores: Sequence[Array] | Array) -> float:
        """nDCG@10 x 100, given each query's score for each document."""
        best = np.argsort(-np.asarray(scores), axis=1, kind="stable")[:, :10]
        gains = np.take_along_axis(self._relevant, best, axis=1) @ _DISCOUNTS
        ideal = _DISCOUNTS.cumsum()[self._relevant.sum(axis=1).clip(max=10) - 1]
        return 100 * float(np.mean(gains / ideal))


def scores(task: Task, seeds: int) -> dict[str, float]:
    queries, found = stems(task.queries), defaultdict(list)
    for seed in range(1, seeds + 1):
        own = Collection(task.texts, seed)
        bits = unpack(own.topics.hash_documents(queries), own.topics.dv.units)
        methods = {
            "BM25 with stemming (bm25s)": list(map(own.bm25.get_scores, queries)),
            "BioDoc, 64 bytes": bits @ own.topics.dv.vectors.T,
            "BioDoc, 100 numbers": own.topics.dense_documents(queries) @ own.vectors.T,
            "BM25 plus those: the recipe": list(map(own.scores, task.queries)),
        }
        for name, matrix in methods.items():
            found[name].append(task.ndcg(matrix))
    return {name: float(np.mean(values)) for name, values in found.items()}


def main() -> None:
    parser = Workspace.parser(__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    folder = Workspace(arguments).data / "retrieval"
    columns = [scores(Task(folder / name), arguments.seeds) for name in COLLECTIONS.values()]
    rows = ([method, *(column[method] for column in columns)] for method in columns[0])
    print_table("nDCG@10", list(COLLECTIONS), rows)


if __name__ == "__main__":
    main()
