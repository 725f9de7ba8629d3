import dataclasses
import io

import numpy as np
import pytest
from hypothesis import given, strategies as st

from flyvec import BioGraph, BioWord, KeyedHashes, Records
from flyvec.errors import ModelFileError, QueryError, UnknownWordError
from tests.helpers import file_bytes
from tests.test_biograph import planted


def baskets(seed=0, count=1500):
    """Each has three items of one of four aisles, and a printer with the ink that fits it."""
    rng = np.random.default_rng(seed)
    for aisle, make in zip(rng.integers(4, size=count), rng.integers(40, size=count), strict=True):
        places = rng.choice(20, 3, replace=False, p=np.arange(20, 0, -1) / 210)
        yield [*(str(100 * aisle + place) for place in places), f"printer{make}", f"ink{make}"]


@pytest.fixture(scope="module")
def shop():
    return BioWord(Records(baskets())).wv


def keys(found):
    return [key for key, _ in found]


def test_exact_pairs_and_popular_items_of_the_aisle_come_first(shop):
    for make in range(40):
        assert keys(shop.recommend(["119", f"printer{make}"], topn=1)) == [f"ink{make}"]
    assert all(100 <= int(key) < 112 for key in keys(shop.recommend([118, 119], topn=4)))


def test_models_without_partners_counts_or_vectors_recommend_too(shop):
    older = KeyedHashes(dataclasses.replace(shop.model, partners=None))
    assert older.fingerprint == shop.fingerprint
    assert all(100 <= int(key) < 112 for key in keys(older.recommend([118, 119], topn=4)))
    bare = KeyedHashes.from_hashes(shop.index_to_key, shop.vectors)
    assert all(100 <= int(key) < 118 for key in keys(bare.recommend([118, 119])))


@given(data=st.data(), topn=st.integers(0, 200))
def test_the_list_is_sorted_and_exclude_only_leaves_out(shop, data, topn):
    items, unwanted = (data.draw(st.lists(st.sampled_from(list(shop)), min_size=n)) for n in (1, 0))
    every = shop.recommend(items, topn=999)
    assert sorted(keys(every)) == sorted(set(shop) - set(items))
    assert [score for _, score in every] == sorted(dict(every).values(), reverse=True)
    assert all(abs(score) <= 1 for _, score in every)
    found = shop.recommend(iter([*items[::-1], "new", *items]), topn, {*unwanted, "new"})
    assert found == [pair for pair in every if pair[0] not in unwanted][:topn]


def test_a_number_is_an_id_and_one_item_needs_no_list(shop):
    assert shop.recommend(np.int64(101), exclude=100) == shop.recommend(["101"], exclude=["100"])
    assert shop.recommend("101") == shop.recommend(np.array([101]))
    with pytest.raises(UnknownWordError, match="'50'"):
        shop.recommend([50, "new"])
    for bad in ({"items": []}, {"items": "101", "topn": -1}):
        with pytest.raises(QueryError):
            shop.recommend(**bad)


def test_partners_survive_files_and_edits(shop):
    wanted = shop.recommend("printer7")
    assert KeyedHashes.load(io.BytesIO(file_bytes(shop))).recommend("printer7") == wanted
    some = shop.vectors_for_all([key for key in list(shop)[::-1] if key != "0"])
    more = some.with_vectors(["new"], shop.get_dense(["0"]))
    for edited in (some, more):
        assert edited.recommend("printer7", 1) == [("ink7", pytest.approx(wanted[0][1]))]
    assert more.recommend("new")


@pytest.mark.parametrize(("name", "value"), [("rows", 999), ("offsets", -5), ("weights", np.nan)])
def test_a_file_with_impossible_partners_is_refused(shop, name, value):
    (array := getattr(shop.model.partners, name).copy())[1] = value
    partners = dataclasses.replace(shop.model.partners, **{name: array})
    data = file_bytes(KeyedHashes(dataclasses.replace(shop.model, partners=partners)))
    with pytest.raises(ModelFileError, match="its partners"):
        KeyedHashes.load(io.BytesIO(data))


def test_further_training_keeps_the_old_pairs_and_learns_new_ones(tmp_path):
    BioWord(Records(baskets())).save(tmp_path / "model")
    model = BioWord.load(tmp_path / "model")
    model.train(Records([["kettle", "tea", str(n % 20)] for n in range(30)]))
    assert model.wv.model.partners.kind == "partners"
    [(ink, score)] = model.wv.recommend("printer7", 1)
    assert (ink, keys(model.wv.recommend("kettle", 1))) == ("ink7", ["tea"])
    assert score > 2 * model.wv.recommend("printer7", 2)[1][1]


def test_a_huge_record_does_not_drown_the_others():
    everything = [*{item for basket in baskets() for item in basket}, *map(str, range(999, 4000))]
    wv = BioWord(Records([*baskets(), everything]), min_count=1, epochs=1, units=64).wv
    assert keys(wv.recommend("printer7", 1)) == ["ink7"]


def test_a_node_gets_new_neighbours_of_its_community():
    edges = planted()
    wv = BioGraph(edges).wv
    found = {node: list(map(int, keys(wv.recommend(node, 5)))) for node in range(0, 600, 7)}
    assert np.mean([b // 30 == a // 30 for a, near in found.items() for b in near]) > 0.95
    linked = set(map(frozenset, edges.tolist()))
    assert not any({a, b} in linked for a, near in found.items() for b in near)


def test_in_a_graph_of_users_and_items_both_a_user_and_a_basket_get_items():
    bought = [(f"user{n}", item) for n, own in enumerate(baskets(count=300)) for item in own]
    for directed in (False, True):
        wv = BioGraph(bought, directed).wv
        assert not any(
            "user" in key for n in range(20) for key in keys(wv.recommend(f"user{n}", 5))
        )
