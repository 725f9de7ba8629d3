"""What a release pickled loads, and answers as it did."""

import pickle
import sys
import zipfile
from pathlib import Path

import pytest

from tests.helpers import python, written
from tests.pickles.examples import answer, folder_with_files

ENTRIES = {
    (path.stem, name): zipfile.Path(path, name).read_bytes()
    for path in sorted(Path(__file__).parent.glob("*.zip"))
    for name in zipfile.ZipFile(path).namelist()
}


def entry(release, name):
    """A pickled object, and what it answered."""
    pickled, expected = pickle.loads(ENTRIES[release, name])
    if b"numba.cloudpickle" in pickled and sys.version_info[:2] != (3, 11):
        pytest.skip("it holds kernels as Python 3.11's bytecode, which no other Python can run")
    return pickled, expected


@pytest.mark.parametrize(("release", "name"), ENTRIES)
def test_a_pickle_answers_as_it_did_and_can_be_pickled_again(release, name):
    pickled, expected = entry(release, name)
    with folder_with_files():
        assert answer(name, pickle.loads(pickled)) == expected
        assert answer(name, pickle.loads(pickle.dumps(pickle.loads(pickled)))) == expected


@pytest.mark.parametrize("name", ["BioWord", "HashIndex", "LibraryLayout", "Progress"])
def test_a_pickle_of_the_first_release_needs_no_import_beforehand(tmp_path, name):
    path = written(tmp_path / "pickle", entry("c37f5e4", name)[0])
    code = "import pickle, sys; print(type(pickle.load(open(sys.argv[1], 'rb'))).__name__)"
    assert python(code, path).strip() == name
