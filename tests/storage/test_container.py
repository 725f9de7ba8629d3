import json
import pickle
import struct
import sys
import zlib

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from flyvec import BioWord, KeyedHashes
from flyvec.errors import ModelFileError
from flyvec.storage.container import pack_strings, read_container, unpack_strings, write_container
from flyvec.storage.preamble import VERSION
from tests.helpers import COMPRESSORS, file_bytes, written

TOY = [["cats", "purr", "softly"], ["dogs", "bark", "loudly"], ["cats", "and", "dogs"]]
ANY_ARRAY = arrays(st.sampled_from(["u1", "i1", "u2", "i8", "f4"]), array_shapes(min_side=0))


@pytest.fixture(scope="module")
def toy():
    return BioWord(TOY, min_count=1, units=16, rank=4)


@given(st.dictionaries(st.text(), ANY_ARRAY, max_size=4), st.booleans())
def test_arrays_come_back_aligned_and_equal(tmp_path, stored, mmap):
    write_container(tmp_path / "file", "test", {"a": 1}, stored)
    file = read_container(tmp_path / "file", mmap=mmap)
    assert (file.kind, file.meta) == ("test", {"a": 1})
    for name, array in stored.items():
        found = file.section(name, array.dtype.type, *array.shape)
        assert found.tobytes() == array.tobytes()
        assert not (mmap and array.size and found.ctypes.data % 64)


@given(st.lists(st.text(st.characters(exclude_categories=()))))
def test_any_strings_survive_packing(strings):
    assert unpack_strings(pack_strings(strings)) == strings


@pytest.mark.slow
def test_a_file_cut_at_any_length_is_refused(toy, tmp_path):
    content = file_bytes(toy)
    for length in range(len(content)):
        with pytest.raises(ModelFileError, match="damaged"):
            KeyedHashes.load(written(tmp_path / "cut", content[:length]), mmap=length % 2)


@pytest.mark.slow
@pytest.mark.parametrize("loader", [KeyedHashes, BioWord])
def test_any_flipped_byte_gives_one_error_or_the_same_model(toy, tmp_path, loader):
    content, refused = file_bytes(toy), 0
    right = content if loader is BioWord else file_bytes(toy.wv)
    for place in range(len(content)):
        flipped = bytearray(content)
        flipped[place] ^= 1 << place % 8
        try:
            loaded = loader.load(written(tmp_path / "flipped", flipped), mmap=False)
        except ModelFileError:
            refused += 1
        else:
            assert file_bytes(loaded) == right
    assert refused > len(content) / 2


@pytest.mark.parametrize("ending", COMPRESSORS)
@given(data=st.data())
def test_a_damaged_compressed_file_gives_the_same_error(toy, tmp_path, ending, data):
    packed = bytearray(COMPRESSORS[ending].compress(file_bytes(toy.wv)))
    place = data.draw(st.integers(0, len(packed) - 1))
    packed[place] ^= 0xFF
    try:
        loaded = KeyedHashes.load(
            written(tmp_path / "m", packed[: data.draw(st.sampled_from([place, None]))])
        )
    except ModelFileError:
        return
    assert loaded.fingerprint == toy.wv.fingerprint


def _paths(tree, path=()):
    if isinstance(tree, dict | list):
        for key in tree if isinstance(tree, dict) else range(len(tree)):
            yield (*path, key)
            yield from _paths(tree[key], (*path, key))


@settings(max_examples=400)
@given(st.data(), st.sampled_from([None, -1, 0, 3, 2**40, 2**70, 0.5, "|O", "x", [], {}, [2**62]]))
def test_a_wrong_header_with_a_right_checksum_never_crashes(toy, tmp_path, data, value):
    content = file_bytes(toy)
    length = struct.unpack_from("<I", content, 16)[0]
    part = header = json.loads(content[24 : 24 + length])
    *parents, last = data.draw(st.sampled_from(list(_paths(header))))
    for key in parents:
        part = part[key]
    part[last] = value
    text = json.dumps(header).encode()
    start = content[:16] + struct.pack("<II", len(text), zlib.crc32(text)) + text
    body = content[-(-(24 + length) // 64) * 64 :]
    try:
        loaded = BioWord.load(written(tmp_path / "m", start + bytes(-len(start) % 64) + body))
    except ModelFileError:
        return
    assert np.array_equal(loaded.wv.packed, toy.wv.packed)


def test_a_newer_version_says_to_upgrade(toy, tmp_path):
    content = bytearray(file_bytes(toy))
    content[12] = VERSION + 1
    with pytest.raises(ModelFileError, match=rf"version {VERSION + 1}.*upgrade"):
        KeyedHashes.load(written(tmp_path / "new", content))


def test_a_writer_states_the_newest_version(tmp_path):
    write_container(tmp_path / "file", "test", {}, {})
    assert read_container(tmp_path / "file").version == 4


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (pickle.dumps({"a": 1}), "a pickle"),
        (b"\x80\x04\x95\x00\x01\x00\x00\x00\x00\x00\x00\x8c\x16gensim.models.word2vec", "gensim"),
        (b"\n<!DOCTYPE html>\n<html>Sign in</html>", "web page"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"2 3\ncat 1 2 3\n", "load_word2vec_format"),
    ],
)
def test_another_kind_of_file_is_named(tmp_path, content, named):
    with pytest.raises(ModelFileError, match=named):
        KeyedHashes.load(written(tmp_path / "other", content))


def test_a_missing_file_is_a_file_not_found_error(tmp_path):
    with pytest.raises(FileNotFoundError, match="no such file"):
        KeyedHashes.load(tmp_path / "absent")


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
@pytest.mark.parametrize("mmap", [True, False])
def test_a_file_is_mapped_on_request(toy, tmp_path, mmap):
    toy.wv.save(tmp_path / "mapped")
    loaded = KeyedHashes.load(tmp_path / "mapped", mmap=mmap)
    with open("/proc/self/maps") as maps:
        assert (str(tmp_path / "mapped") in maps.read()) == mmap
    assert len(loaded) == len(toy.wv)
