import copy
import io
import os
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from hypothesis import given, strategies as st

from flyvec.errors import DataError, ModelFileError, QueryError
from flyvec.hashers import HashIndex
from flyvec.numeric.bits import pack
from flyvec.numeric.winners import winners
from flyvec.search import bitmaps
from flyvec.storage.container import write_container
from tests.helpers import file_bytes, python

BITS = winners(np.random.default_rng(0).standard_normal((6000, 64), "f4"), 16)


@given(
    st.integers(0, 99),
    st.integers(2, 300),
    st.sampled_from([5, 64, 100]),
    st.booleans(),
    st.booleans(),
)
def test_search_is_a_stable_sort_by_hamming_distance(tmp_path, seed, size, units, equal, named):
    activity = np.random.default_rng(seed).standard_normal((size + 70, units), "f4")
    bits = (winners(activity, 2) if equal else activity > 0).astype(int)
    stored, queries, ids = (
        bits[:size],
        bits[size:],
        [f"#{n}" if named else 3 * n for n in range(size)],
    )
    index = HashIndex().add(stored[:1], ids[:1])
    index.search(queries[0])
    index.add(pack(stored[1:]), ids[1:], packed=True).save(tmp_path / "index")
    expected = [
        sorted(
            (
                (key, row @ query, (row != query).sum())
                for key, row in zip(ids, stored, strict=True)
            ),
            key=lambda m: m[2],
        )[:7]
        for query in queries[:3]
    ]
    assert index.search(queries, 7)[:3] == expected
    assert (
        HashIndex.load(tmp_path / "index").search(pack(queries[0]), 7, packed=True) == expected[0]
    )


@given(st.integers(2, 70), st.sampled_from([int, np.uint8, bool]))
def test_a_first_hash_of_zeros_keeps_its_units_if_later_ones_fit_them(units, dtype):
    ones = np.ones((1, units), dtype=np.uint8)
    index = HashIndex().add(np.zeros((1, units), dtype)).add(pack(ones), packed=True)
    assert (index.units, index.search(ones[0], 1)[0].id) == (units, 1)


def test_a_wrong_addition_is_explained_and_changes_nothing():
    with pytest.raises(QueryError, match="empty"):
        HashIndex().search([1, 0])
    index = HashIndex().add([[1, 0]])
    for arguments in (
        [[[1, 0, 0]]],
        [[[0.5, 0]]],
        [[[1, 0]], ["name"]],
        [[[1, 0]], [1, 2]],
        [[[1, 0]], [1.0]],
        [[[1, 0]], b"a"],
    ):
        with pytest.raises(DataError):
            index.add(*arguments)
    assert index.search([1, 0]) == [(0, 1, 0)]


@pytest.mark.parametrize("kind", [int, np.uint64, lambda number: -number])
def test_an_id_that_no_file_can_hold_is_refused_at_once(kind):
    index = HashIndex().add(BITS[:2], [2**63 - 1, -(2**63)])
    with pytest.raises(DataError, match="as strings"):
        index.add(BITS[2:3], [kind(2**63 + 5)])
    assert HashIndex.load(io.BytesIO(file_bytes(index))).ids == [2**63 - 1, -(2**63)]


def test_the_index_takes_back_what_a_model_gives_out(wv):
    words = wv.index_to_key
    forms = [
        wv.packed,
        wv.to_sparse(),
        wv.to_bit_strings().values(),
        [wv.get_hash(word) for word in words],
        [wv.get_hash(word).tobytes() for word in words],
        [wv.get_hash(word).tobytes().hex() for word in words],
    ]
    expected = HashIndex().add(wv[words], words)
    for hashes in forms:
        assert file_bytes(HashIndex().add(hashes, words)) == file_bytes(expected)
        assert expected.search(hashes, 2) == expected.search(wv[words], 2)
    for hashes in [wv.packed, *forms[3:]]:
        assert expected.search(hashes[5], 1) == [(words[5], 64, 0)]
        assert HashIndex().add(hashes[5], "one").search(hashes[5]) == [("one", 64, 0)]


@given(st.lists(st.integers(1, 40) | st.sets(st.integers(0, 99), min_size=1), max_size=8))
def test_adding_removing_and_loading_leave_the_index_of_what_remains(steps):
    index, remaining, added = HashIndex(), [], 0
    for step in steps:
        if isinstance(step, int):
            index.add(BITS[added : added + step])
            remaining, added = [*remaining, *range(added, added + step)], added + step
        else:
            index.remove(step & set(remaining))
            remaining = [row for row in remaining if row not in step]
        assert index.ids == remaining
        if remaining:
            fresh = HashIndex().add(BITS[remaining], remaining)
            assert index.search(BITS[:3]) == fresh.search(BITS[:3])
        index = pickle.loads(pickle.dumps(index)) if added % 2 else index


def test_removing_takes_every_hash_of_an_id_or_none():
    index = HashIndex().add(BITS[:4], ["cat", "dog", "cat", "c"])
    with pytest.raises(QueryError, match="'owl'"):
        index.remove(["dog", "owl"])
    assert index.remove("cat").ids == ["dog", "c"]
    assert index.search(BITS[3], 1) == [("c", 16, 0)]


def test_a_search_after_an_addition_indexes_only_that(monkeypatch):
    entered, enter_rows = [], bitmaps.enter_rows

    def counting(codes, first, *rest):
        entered.append(len(codes) - first)
        enter_rows(codes, first, *rest)

    monkeypatch.setattr(bitmaps, "enter_rows", counting)
    index = HashIndex().add(BITS[:2550])
    index.search(BITS[:2])
    for row in range(2550, 2570):
        assert (
            index.add(BITS[row]).search(BITS[row], 1)
            == index.search(BITS[row], 1)
            == [(row, 16, 0)]
        )
    assert entered == [2550] + [1] * 20


def test_threads_may_add_remove_search_and_save_at_once(request):
    request.addfinalizer(partial(sys.setswitchinterval, sys.getswitchinterval()))
    index = HashIndex().add(BITS[:10])
    index.search(BITS[:2])
    sys.setswitchinterval(1e-5)

    def work(first):
        index.add(BITS[first : first + 10], range(first, first + 10))
        assert [near[0].id for near in index.search(BITS[[first, 3]], 1)] == [first, 3]
        if first % 500 == 0:
            saved = HashIndex.load(io.BytesIO(index.remove(first + 1).__getstate__()))
            assert saved.search(BITS[first], 1) == [(first, 16, 0)]

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(work, range(10, len(BITS), 10)))
    kept = [row for row in range(len(BITS)) if row % 500 != 1 or row == 1]
    assert sorted(index.ids) == [near[0].id for near in index.search(BITS[kept], 1)] == kept


@pytest.mark.parametrize(
    "change",
    [
        {"units": 13},
        {"units": 2**40},
        {"units": None},
        {"units": "16"},
        {"removed": -1},
        {"hashes": np.zeros((3, 2), np.uint8)},
        {"numbers": np.zeros(2, np.float64)},
    ],
)
def test_a_file_whose_parts_disagree_is_refused(change):
    def load(units=16, removed=0, **arrays):
        arrays = {"hashes": np.full((2, 2), 255, np.uint8), "numbers": np.arange(2)} | arrays
        write_container(file := io.BytesIO(), "index", {"units": units, "removed": removed}, arrays)
        return HashIndex.load(io.BytesIO(file.getvalue()))

    assert len(load()) == 2
    with pytest.raises(ModelFileError, match="damaged"):
        load(**change)


def test_a_copy_is_the_files_bytes_and_stands_alone():
    index = HashIndex().add(BITS[:3])
    assert file_bytes(index) in pickle.dumps(index)
    assert (len(copy.copy(index).add(BITS[3])), len(index)) == (4, 3)


def test_an_index_that_the_first_release_pickled_after_a_search_loads():
    state = {"units": 64, "ids": ["a", "b"], "_parts": [pack(BITS[:1]), pack(BITS[1:2])]}
    names = ["hashes.search\nSearcher", "hashes.warmup\nWarmup", "hashes.lanes\n_LanesType"]
    discarded = "".join(f"cflyvec.{name}\n)\x810" for name in names).encode("latin-1")
    start = b"\x80\x02cflyvec.hashers.index\nHashIndex\n)\x81"
    old = start + discarded + pickle.dumps(state, 2)[2:-1] + b"b."
    code = (
        "import pickle, sys; print(pickle.loads(bytes.fromhex(sys.argv[1])).search(sys.argv[2], 1))"
    )
    assert python(code, old.hex(), pack(BITS[1]).tobytes().hex()).startswith("[Match(id='b'")


@given(st.lists(st.integers(-1, 30), min_size=1, max_size=12), st.integers(0, 30))
def test_a_hash_of_zeros_comes_after_all_that_overlap(rows, query):
    stored = np.array([BITS[row] * (row >= 0) for row in [*rows, 0]])
    index = HashIndex(64).add(stored)
    found = index.search(BITS[query], 20)
    assert [match.overlap for match in found] == sorted(stored @ BITS[query], reverse=True)
    assert all(match.distance == (stored[match.id] != BITS[query]).sum() for match in found)
    assert index.search(np.zeros(64), 1)[0].distance == (0 if -1 in rows else 16)


@pytest.mark.parametrize(
    "first", [[], np.zeros((0, 8), np.uint8), np.zeros((2, 8), np.uint8), [[0] * 8]]
)
def test_a_first_batch_without_an_active_unit_does_not_settle_the_units(first):
    index = HashIndex().add(first).add(pack(BITS[:3]))
    assert index.units == 64
    assert index.search(pack(BITS[2]).tolist(), 1) == [(len(first) + 2, 16, 0)]
    with pytest.raises(DataError):
        index.add(BITS[:1, :32])


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("index", ["HashIndex(8)", "TextIndex()"])
def test_a_child_forked_during_an_addition_finds_the_index_whole(index):
    code = f"""
import os, signal, threading, time
from flyvec import TextIndex
from flyvec.hashers import HashIndex
from flyvec.search.hamming import HammingSearch
index, inside, append = {index}, threading.Event(), HammingSearch.append
HammingSearch.append = lambda *arguments: (inside.set(), time.sleep(0.3), append(*arguments))
threading.Thread(target=index.add, args=[["00001111"]]).start()
inside.wait()
if not os.fork():
    signal.alarm(60)
    os._exit(index.search("00001111")[0].id + 7)
print(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    assert python(code) == "7\n"
