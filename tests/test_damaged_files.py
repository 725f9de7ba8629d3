"""The targets of `tools/fuzz.py`, briefly and without atheris."""

import io
import random
from contextlib import suppress

import pytest
from hypothesis import given, settings, strategies as st

from flyvec import FlyvecError, KeyedHashes
from tools.fuzz_mutations import mutate, open_container, seal_container
from tools.fuzz_targets import GOLDEN, TARGETS


@pytest.mark.parametrize("target", TARGETS)
def test_sound_files_are_read_and_damaged_ones_raise_only_our_errors(target, tmp_path):
    cases = list(TARGETS[target]())
    for case in cases:
        case.run(case.seed, tmp_path)

    @settings(max_examples=50)
    @given(st.sampled_from(range(len(cases))), st.lists(st.integers(), min_size=1, max_size=2))
    def damage(number, seeds):
        content = cases[number].seed
        for seed in seeds:
            content = mutate(content, random.Random(seed))
        with suppress(FlyvecError):
            cases[number].run(content, tmp_path)

    damage()


def test_a_changed_container_gets_past_its_checksums():
    opened = open_container((GOLDEN / "v1-hashes.flyvec").read_bytes())
    changed = seal_container(opened.replace(b"cat\xff", b"gnu\xff").replace(b":", b": ", 1))
    assert "gnu" in KeyedHashes.load(io.BytesIO(changed)).index_to_key
