import gzip
import io
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from scipy import sparse

from flyvec import BioGraph, KeyedHashes
from flyvec.errors import CorpusError, SettingsError
from tests.helpers import file_bytes, written

SIZE = 30
TRIPLES = [("a", "b", 1.5), ("b", "c", 2), ("c", "a", 1), ("c", "d", 4)]
NUMBERED = [(0, 1, 1.5), (1, 2, 2), (2, 0, 1), (2, 3, 4)]


def planted(nodes=600, inside=0.8, seed=0):
    """Eight edges for each node, of which a share stays `inside` its community."""
    rng = np.random.default_rng(seed)
    a, b = rng.integers(nodes, size=(2, 8 * nodes))
    return np.c_[a, np.where(rng.random(len(a)) < inside, a // SIZE * SIZE + b % SIZE, b)]


def purity(wv, nodes=600, size=SIZE):
    found = wv.most_similar_batch(list(map(str, range(nodes))), topn=min(5, size - 1))
    return np.mean([int(b) // size == a // size for a, near in enumerate(found) for b, _ in near])


def learned(edges, **settings):
    return file_bytes(BioGraph(edges, units=64, workers=1, **settings).wv)


def test_nodes_find_their_community():
    assert purity(BioGraph(planted()).wv) > 0.97
    assert purity(BioGraph(planted(inside=0)).wv) < 0.15


def test_weights_count_at_any_scale():
    edges = planted(inside=0.2)
    weights = np.where(edges[:, 0] // SIZE == edges[:, 1] // SIZE, 50, 1)
    assert purity(BioGraph(edges).wv) < 0.5
    for scale in (1e-200, 1e200):
        assert purity(BioGraph(np.c_[edges, scale * weights]).wv) > 0.75


def test_directed_edges_with_sinks_and_sources():
    edges = np.sort(planted(), axis=1)
    wv = BioGraph(edges, directed=True).wv
    assert purity(wv) > 0.95
    assert wv.fingerprint != BioGraph(edges).wv.fingerprint


def test_a_hub_and_isolated_nodes_do_no_harm(caplog):
    hub = [(600, node) for node in range(20_000)]
    wv = BioGraph([*planted().tolist(), *hub, ("x", "x"), ("y", "y")]).wv
    assert purity(wv) > 0.95
    assert wv.index_to_key[0] == "600"
    assert wv.similarity("x", "y") < 0.4
    assert "2 nodes have no link" in caplog.text


def test_more_components_than_clusters_stay_apart():
    triangles = [(node, node // 3 * 3 + (node + 1) % 3) for node in range(9000)]
    assert purity(BioGraph(triangles).wv, size=3) > 0.99


@given(
    edges=st.lists(st.tuples(*[st.integers(0, 6)] * 2, st.sampled_from([0, 1e-40, 1, 9]))),
    directed=st.booleans(),
    rank=st.sampled_from([2, 128]),
)
def test_any_small_graph_gives_a_sound_file(edges, directed, rank):
    edges = [*edges, (0, 1, 1)]
    wv = KeyedHashes.load(io.BytesIO(learned(edges, directed=directed, rank=rank)))
    assert set(wv) == {str(node) for edge in edges for node in edge[:2]}
    assert np.allclose(np.linalg.norm(wv.get_dense(list(wv)), axis=1), 1)
    assert wv.get_dense("0").shape == (rank,)
    linked = {b for a, b, weight in edges if a == 0 and weight}
    linked |= {a for a, b, weight in edges if b == 0 and weight and not directed}
    assert set(dict(wv.recommend(0))) == set(wv) - set(map(str, {0, *linked}))


def test_threads_change_no_byte_and_pickles_keep_the_links():
    model = BioGraph(planted(3000), workers=1)
    assert file_bytes(BioGraph(planted(3000), workers=3).wv) == file_bytes(model.wv)
    assert pickle.loads(pickle.dumps(model)).wv.recommend(5) == model.wv.recommend(5)


def test_every_form_of_edges_gives_the_same_model():
    a, b, weights = zip(*NUMBERED, strict=True)
    forms = [
        iter(NUMBERED[::-1]),
        np.array(NUMBERED),
        pd.DataFrame(NUMBERED),
        sparse.coo_array((weights, (a, b)), shape=(4, 4)),
        sparse.csr_matrix((weights, (b, a)), shape=(4, 4)),
        [(str(x), y, {"weight": weight}) for x, y, weight in NUMBERED],
        [*NUMBERED, (1, 1, 9), (0, 3, 0)],
        [*NUMBERED[1:], (0, 1, 1), (1, 0, 0.5)],
    ]
    assert {learned(form) for form in forms} == {learned(NUMBERED)}
    assert BioGraph(NUMBERED).wv.index_to_key == list("0123")


def test_a_networkx_graph_keeps_its_lone_nodes_and_its_directions():
    networkx = pytest.importorskip("networkx")
    for kind in (networkx.Graph, networkx.DiGraph, networkx.MultiDiGraph):
        (graph := kind()).add_weighted_edges_from(NUMBERED)
        graph.add_node(4)
        assert learned(graph) == learned([*NUMBERED, (4, 4, 1)], directed=graph.is_directed())


def rows(pattern, edges=TRIPLES):
    return "".join(pattern.format(*edge) + "\n" for edge in edges)


PAIRS = [edge[:2] for edge in TRIPLES]
SPACED = [(f"{a} x", f"{b} x") for a, b in PAIRS]
TAGS = [(f"#{a}", f"#{b}") for a, b in PAIRS]
FILES = [
    ("# A graph, from SNAP\n# FromNodeId\tToNodeId\n" + rows("{}\t{}"), PAIRS),
    ("% sym\n" + rows("{} {} {} 1700000000"), TRIPLES),
    (rows("  {}   {}\t{} ", NUMBERED), NUMBERED),
    (rows("{} {} {{'colour': 1, 'weight': {}}}"), TRIPLES),
    (rows("{} {} {{}}"), PAIRS),
    (rows("{},{},{}"), TRIPLES),
    (rows("{} x\t{} x"), SPACED),
    (rows("#{},#{}"), TAGS),
    ("\ufeffSource,Target,Type,Weight\r\n\r\n" + rows('"{}",{},Directed,{}\r'), TRIPLES),
    ("My graph;;\n\nWeight;To;From\n" + rows("{2};{1};{0}").replace(".", ","), TRIPLES),
    ("node_1,node_2\n" + rows("{}, {}"), PAIRS),
    ("from,to,year\n" + rows("{},{},1999"), PAIRS),
    ("source target weight\n" + rows("{} {} {}"), TRIPLES),
    ("citing,cited\n" + rows("{},{}", NUMBERED), [edge[:2] for edge in NUMBERED]),
    ("gene_a\tgene_b\tcombined_score\n" + rows("{}\t{}\t{}"), TRIPLES),
    (rows("user{},user{}", NUMBERED[1:]), [(f"user{a}", f"user{b}") for a, b, _ in NUMBERED[1:]]),
    (",citing,cited\n" + rows("7,{},{}", NUMBERED), [edge[:2] for edge in NUMBERED]),
    ("person1,person2\n" + rows("{},{}"), PAIRS),
    (
        "%%MatrixMarket matrix coordinate real general\n3 3 4\n" + rows("{} {} {}", NUMBERED),
        NUMBERED,
    ),
    ("".join(json.dumps({"target": b, "source": a}) + "\n" for a, b in PAIRS), PAIRS),
]


@pytest.mark.parametrize(("text", "edges"), FILES)
def test_edge_lists_as_people_write_them(text, edges, tmp_path):
    assert learned(written(tmp_path / "edges", text)) == learned(edges)


def test_an_edge_list_may_be_compressed_and_have_its_own_delimiter_and_encoding(tmp_path):
    path = written(tmp_path / "edges.gz", gzip.compress(rows("é{}~é{}").encode("latin-1")))
    wanted = [(f"é{a}", f"é{b}") for a, b in PAIRS]
    assert learned(str(path), delimiter="~", encoding="latin-1") == learned(wanted)


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        *(
            ([(1, 2, 1), (2, 3, w)], "'2' to '3' has a negative or missing")
            for w in (-1, None, np.inf)
        ),
        (sparse.csr_array([[0, np.nan], [0, 0]]), "negative or missing weight"),
        ([(1, 2, 1), (2, 3)], r"\(2, 3\); all need a weight, or none"),
        ([(1, 2, "heavy")], "heavy"),
        ([(1, None)], "None in place of a node"),
        (["ab", "bc"], "pass pairs"),
        ([1, 2], "pass pairs"),
        ({1: [2]}, "pass pairs"),
        (np.ones((4, 4)), "pass pairs"),
        (sparse.csr_array(np.ones((2, 3))), "square"),
        ([], "no edge"),
        ([(1, 1)], "no edge"),
    ],
)
def test_bad_edges_are_refused(edges, message):
    with pytest.raises(CorpusError, match=message):
        BioGraph(edges)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (rows("{},{},{}") + "a,d,-1\n", "line 5: the weight '-1'"),
        (rows("{},{},{}") + "a,d,\n", "line 5: the weight ''"),
        ("a,d,\n" + rows("{},{},{}"), "line 1: the weight ''"),
        ("1 2\n" + rows("{} {} {}", NUMBERED), "line 1"),
        (rows("{} {} {}") + "a d\n", "line 5"),
        ("from,to\n" + rows("{},{}") + "a,\n", "line 6 lacks a node"),
        ("row,citing,cited\n" + rows("7,{},{}", NUMBERED), "name the nodes' source and target"),
        (rows("{}\t{}\t{}") + "a\td\t1,200\n", "'1,200'"),
        (rows("{};{};{}").replace(".", ",") + "a;d;1.200\n", "'1.200'"),
        ("# Nothing\n", "no edge"),
    ],
)
def test_bad_files_are_refused(text, message, tmp_path):
    with pytest.raises(CorpusError, match=message):
        BioGraph(written(tmp_path / "edges", text))


def test_bad_settings_are_refused():
    for settings in ({"rank": 1}, {"window": 0}, {"directed": "yes"}, {"units": 1}):
        with pytest.raises(SettingsError):
            BioGraph(PAIRS, **settings)
