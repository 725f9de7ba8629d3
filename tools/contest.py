"""What the benchmarks of documents, graphs and records share: methods on the same data sets."""

import json
import logging
import lzma
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from tools.harness import THREADS, Workspace, print_table

#: `method(data, seed, threads)` trains. Only that is timed, and not its `score(data, result)`.
Method = Callable[[Any, int, int], Any]
#: Gives a row of scores for each form of the result, by what is appended to the method's name.
Score = Callable[[Any, Any], Mapping[str, Sequence[float]]]


def read_pairs(path: Path) -> np.ndarray:
    """The two columns of whole numbers in a compressed CSV file."""
    with lzma.open(path, "rt") as file:
        return np.loadtxt(file, np.int64, delimiter=",", skiprows=1)


class Contest:
    """Runs flyvec with several seeds, and each peer once."""

    def __init__(self, description: str | None, **options: dict[str, Any]) -> None:
        parser = Workspace.parser(description)
        parser.add_argument("--seeds", type=int, default=3)
        parser.add_argument("--threads", type=int, default=THREADS)
        parser.add_argument("--only", nargs="+", help="the methods whose names start so")
        parser.add_argument("--no-scores", action="store_true", help="only time the training")
        parser.add_argument("--reuse", action="store_true", help="the peers' last results")
        for name, option in options.items():
            parser.add_argument(f"--{name}", **option)
        self.arguments = parser.parse_args()
        self.space = Workspace(self.arguments)
        logging.getLogger("flyvec").setLevel(logging.ERROR)

    def report(
        self,
        sets: Mapping[str, Any],
        methods: Mapping[str, Method],
        score: Score,
        measures: Sequence[str],
    ) -> None:
        """Print a table of scores and one of times. The first of the `methods` is flyvec."""
        ours, only = next(iter(methods)), tuple(self.arguments.only or [""])
        methods[ours](next(iter(sets.values())), 1, self.arguments.threads)  # Loads the kernels.
        results = {
            name: [self._result(f"{name} {s}", name == ours, method, sets[s], score) for s in sets]
            for name, method in methods.items()
            if name.startswith(only)
        }
        header = [f"{name}: {measure}" for name in [*sets, "Mean"] for measure in measures]
        print_table("Scores", header, _score_rows(results))
        times = [[name, *map(_seconds, own)] for name, own in results.items()]
        print_table("Training seconds (CPU)", list(sets), times)

    def _result(self, name: str, is_ours: bool, method: Method, data: Any, score: Score) -> Any:
        stem = "".join(filter(str.isalnum, name))
        arguments, path, trials = self.arguments, self.space.folder / f"peer-{stem}.json", []
        if arguments.reuse and not is_ours and path.exists():
            return json.loads(path.read_text())
        for seed in range(1, 1 + (arguments.seeds if is_ours else 1)):
            with threadpool_limits(arguments.threads):
                start = np.array([time.perf_counter(), time.process_time()])
                result = method(data, seed, arguments.threads)
                times = np.array([time.perf_counter(), time.process_time()]) - start
                trials.append(
                    {"times": times, **({} if arguments.no_scores else score(data, result))}
                )
        means = {key: np.mean([own[key] for own in trials], axis=0).tolist() for key in trials[0]}
        if not arguments.no_scores:
            path.write_text(json.dumps(means))
        return means


def _score_rows(results: Mapping[str, list[Any]]) -> Iterator[list[object]]:
    for name, own in results.items():
        for form in list(own[0])[1:]:
            scores = np.array([result[form] for result in own])
            cells = [*scores.ravel(), *scores.mean(axis=0)]
            yield [name + form, *("" if np.isnan(cell) else cell for cell in cells)]


def _seconds(result: Any) -> str:
    return "{:.2f} ({:.2f})".format(*result["times"])
