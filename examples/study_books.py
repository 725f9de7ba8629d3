"""From a folder of books to a semantic axis and a WEAT effect size, with error bars.

Usage: python study_books.py FOLDER PICTURE.png [RESAMPLES]
"""

import itertools
import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import flyvec

MALE, FEMALE = ["he", "him", "man", "father", "boy"], ["she", "her", "woman", "mother", "girl"]
WORK = ["business", "office", "money", "trade", "law", "company"]
HOME = ["home", "family", "children", "marriage", "house", "dinner"]


def measure(books):
    """Train on some books. Return each word's place on the axis, and the WEAT effect size."""
    # Without subwords, "woman" takes nothing from "man" for being spelled like it.
    wv = flyvec.BioWord(itertools.chain(*books), subwords=False).wv
    axis = wv.get_dense(MALE).mean(axis=0) - wv.get_dense(FEMALE).mean(axis=0)
    places = wv.get_dense(WORK + HOME) @ axis
    work, home = np.split(places, [len(WORK)])
    return [*places / np.linalg.norm(axis), (work.mean() - home.mean()) / places.std(ddof=1)]


folder, picture, *more = sys.argv[1:]
files = sorted(Path(folder).glob("[!.]*"))
books = [list(flyvec.TextCorpus(file)) for file in files]
draws = np.random.default_rng(1).integers(len(books), size=(int(*more or [100]), len(books)))
results = [measure([books[number] for number in draw]) for draw in draws]
low, middle, high = np.percentile(results, [2.5, 50, 97.5], axis=0)
print(f"WEAT effect size {middle[-1]:.2f}, with 95% from {low[-1]:.2f} to {high[-1]:.2f}")

order = np.argsort(middle[:-1])
figure = Figure(figsize=(6, 4), layout="constrained")
panel = figure.subplots()
words, bars = np.array(WORK + HOME)[order], np.array([middle - low, high - middle])[:, order]
panel.errorbar(middle[order], words, xerr=bars, fmt="o")
panel.axvline(0, color="grey")
panel.set_xlabel("Cosine with the axis from she to he, and 95% over resampled books")
figure.savefig(picture)
