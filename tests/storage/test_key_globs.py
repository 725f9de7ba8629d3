import tempfile
from pathlib import Path

from hypothesis import example, given, settings, strategies as st

from flyvec.corpus.sources import expand
from flyvec.errors import FlyvecError
from flyvec.storage.key_globs import literal_prefix, matching_keys
from tests.helpers import written

FOLDERS = st.lists(st.sampled_from(["a", "a-b", "b", ".h"]), max_size=3)
KEYS = st.builds(
    lambda up, name: "/".join([*up, name]), FOLDERS, st.sampled_from(["a.t", "c", ".x"])
)
PARTS = st.sampled_from(["*", "**", "**", "a", "a*", "?", "[ab]", "[!a]*", "*.t", ".*", ".h"])


@settings(max_examples=150)
@given(st.sets(KEYS, max_size=12), st.lists(PARTS, min_size=1, max_size=3), st.booleans())
@example(set(), ["a", "**"], False)
@example({"a/a.t", "a-b/a.t", "a.t", "a/b/a.t"}, ["**", "*.t"], False)
@example({"a/a.t", "a-b/a.t", "a.t", "a/b/a.t"}, ["*", "**"], False)
def test_a_pattern_finds_the_keys_that_it_finds_on_a_disk(keys, parts, slash):
    pattern = "/".join(parts) + "/" * slash
    with tempfile.TemporaryDirectory() as folder:
        for key in keys:
            written(Path(folder, key), "text")
        try:
            paths = expand([f"{folder}/{pattern}"])
        except FlyvecError:
            paths = []
    listed = [key for key in keys if key.startswith(literal_prefix(pattern))]
    found = [Path(path).relative_to(folder).as_posix() for path in paths]
    assert matching_keys(listed, pattern) == found
