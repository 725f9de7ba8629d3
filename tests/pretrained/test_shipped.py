import pytest

import flyvec
from flyvec.pretrained import pretrained_path


def test_the_shipped_model_is_large_small_and_sensible():
    wv = flyvec.load_pretrained("english")
    assert len(wv) >= 50_000
    assert pretrained_path("english").stat().st_size <= 12_000_000
    assert wv.similarity("cat", "dog") > 2 * wv.similarity("cat", "parliament")
    assert wv.fingerprint in pretrained_path("english").with_suffix(".md").read_text("utf-8")


def test_an_unknown_name_lists_the_known():
    with pytest.raises(flyvec.FlyvecError, match="'english'"):
        flyvec.load_pretrained("klingon")
