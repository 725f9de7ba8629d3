import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from scipy.sparse import csr_matrix
from scipy.spatial.distance import pdist, squareform

from flyvec import Callback, FlyvecError, Records
from flyvec.entropy import SNE, TSNE, LibraryLayout, SkipGram
from flyvec.entropy.annealing import _BASES, lattice
from flyvec.errors import CorpusError, DataError, NotTrainedError, SettingsError


def purity(points, labels):
    distances = squareform(pdist(points)) + np.diag(np.full(len(points), np.inf))
    return np.mean(labels[distances.argmin(axis=1)] == labels)


class Stages(Callback):
    def __init__(self):
        self.last = None

    def on_progress(self, progress):
        self.last = progress


@pytest.mark.parametrize("similarity", ["dot", "distance"])
@pytest.mark.parametrize("tables", [1, 2])
@pytest.mark.parametrize("marked", [list, Records])
def test_skip_gram_brings_a_topics_words_together(topics, similarity, tables, marked):
    options = {"vector_size": 20, "similarity": similarity, "tables": tables}
    model = SkipGram(marked(topics.sentences), **options)
    wv, word = model.wv, topics.words[0][0]
    assert {topics.topic_of[near] for near, _ in wv.most_similar(word)} == {0}
    assert wv.similarity(word, topics.words[0][1]) > wv.similarity(word, topics.words[1][0])
    assert model.cost_ < 0.98 * SkipGram(marked(topics.sentences), alpha=1e-9, **options).cost_
    assert topics.purity(wv.to_hashes()) > 0.95


def test_skip_gram_repeats_on_one_thread_and_reports_progress(topics):
    stages = Stages()
    first, second = (
        SkipGram(iter(topics.sentences), workers=1, callbacks=[stages]) for _ in range(2)
    )
    assert np.array_equal(first.wv.vectors, second.wv.vectors)
    assert (stages.last.stage, stages.last.done) == ("epoch 5/5", 24_000)


@pytest.mark.parametrize("tokenizer", ["terms", lambda text: text.lower().split()])
def test_skip_gram_and_its_hashes_keep_the_tokenizer(tokenizer):
    wv = SkipGram(["IL-6 binds CD4+"] * 9, vector_size=4, sample=0, tokenizer=tokenizer).wv
    assert set(wv) == {"il-6", "binds", "cd4+"}
    assert wv.tokenize("IL-6") == wv.to_hashes(units=16).tokenize("IL-6") == ["il-6"]


@pytest.mark.parametrize(
    ("corpus", "options"),
    [([], {}), (["a b"], {}), ([["a"]] * 9, {}), ([["a", "b"]] * 9, {"similarity": "cosine"})],
)
def test_skip_gram_refuses_what_it_cannot_learn(corpus, options):
    with pytest.raises(FlyvecError):
        SkipGram(corpus, **options)


@pytest.mark.parametrize("method", [SNE, TSNE])
@pytest.mark.parametrize(("size", "dimensions"), [(120, 2), (500, 2), (300, 3)])
def test_a_map_keeps_clusters_apart(method, size, dimensions):
    rng = np.random.default_rng(0)
    labels = rng.integers(8, size=size)
    vectors = 1.5 * rng.standard_normal((8, 30))[labels] + rng.standard_normal((size, 30))
    start, end = (method(dimensions, perplexity=10, steps=steps).fit(vectors) for steps in (1, 300))
    assert end.embedding_.shape == (size, dimensions)
    assert end.cost_ < start.cost_ - 1
    assert purity(end.embedding_, labels) > 0.97


def test_a_map_takes_hashes_and_does_not_depend_on_workers():
    hashes = np.random.default_rng(0).random((1500, 32)) < 0.2
    one, three = (TSNE(steps=20, workers=workers).fit_transform(hashes) for workers in (1, 3))
    assert np.array_equal(one, three)


@pytest.mark.parametrize("method", [SNE, TSNE])
@pytest.mark.parametrize(
    "vectors", [np.ones((300, 4)), np.eye(3), np.eye(5) * 1e30, np.arange(9.0)[:, None]]
)
def test_a_degenerate_map_is_still_finite(method, vectors):
    assert np.isfinite(method(steps=30).fit_transform(vectors)).all()


@pytest.mark.parametrize(("scale", "offset"), [(1e30, 0), (1e-42, 0), (1e-200, 0), (1, 1e10)])
def test_a_map_does_not_depend_on_scale_or_offset(scale, offset, caplog):
    rng, labels = np.random.default_rng(0), np.arange(60) % 4
    vectors = 5 * np.eye(4)[labels] + rng.random((60, 4))
    assert purity(TSNE(perplexity=5, steps=90).fit_transform(vectors * scale + offset), labels) == 1
    assert not caplog.text


@pytest.mark.parametrize("cell", [1e7, 1e19, 1e38])
def test_a_row_that_drowns_the_others_is_named(cell, caplog):
    vectors = np.random.default_rng(0).random((60, 4))
    vectors[17, 2] = cell
    TSNE(perplexity=5, steps=1).fit(vectors)
    assert "row 17 lies so far" in caplog.text


def test_a_map_refuses_wrong_input():
    broken = csr_matrix(np.eye(8))
    broken.indices[3] = 2**30
    for wrong in (np.eye(2), np.full((9, 2), np.nan), np.ones(9), np.eye(4) * 1e39, broken):
        with pytest.raises(DataError):
            TSNE().fit(wrong)
    with pytest.raises(SettingsError, match="dimensions"):
        TSNE(4)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_topics_are_shelved_together_and_walks_shorten(dimensions):
    rng = np.random.default_rng(0)
    records = [
        25 * topic + rng.choice(25, 4, replace=False) for topic in rng.integers(16, size=4000)
    ]
    layout = LibraryLayout(dimensions).fit(records[:3000])
    costs = layout.costs(records[3000:])
    assert costs["layout"] < 0.75 * costs["by popularity"]
    assert purity(list(layout.positions.values()), np.array(list(layout.positions)) // 25) > 0.6
    assert layout.cost_ == layout.costs()["layout"]


@settings(max_examples=20)
@given(st.lists(st.lists(st.integers(0, 30))), st.integers(2, 3), st.floats(0.01, 100))
def test_the_spacing_holds_for_every_pair(records, dimensions, spacing):
    layout = LibraryLayout(dimensions, spacing).fit([*records, [0, 1]])
    assert set(layout.positions) == {0, 1}.union(*records)
    assert pdist(list(layout.positions.values())).min() >= spacing
    assert layout.cost_ <= layout.costs()["by popularity"]


@given(st.integers(1, 20_000), st.integers(2, 3))
def test_the_lattice_has_the_points_nearest_to_the_entrance(count, dimensions):
    reach = {2: 120, 3: 25}[dimensions]
    steps = np.indices((2 * reach,) * dimensions).reshape(dimensions, -1).T - reach
    radii = np.sort(np.linalg.norm(steps @ _BASES[dimensions], axis=1))[:count]
    np.testing.assert_allclose(np.linalg.norm(lattice(count, dimensions), axis=1), radii, atol=1e-6)


def test_a_layout_refuses_wrong_input():
    with pytest.raises(NotTrainedError):
        LibraryLayout().costs()
    for wrong in ([], [["a"]], ["a b"], [[["a"]]]):
        with pytest.raises(CorpusError):
            LibraryLayout().fit(wrong)
    with pytest.raises(CorpusError, match="max_items"):
        LibraryLayout().fit([range(500_001)])
