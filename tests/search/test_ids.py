import copy
import itertools
import linecache
import sqlite3
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import flyvec
from flyvec import TextIndex
from flyvec.errors import DataError
from flyvec.hashers import HashIndex

TEXTS, HASHES = ["red fox", "grey wolf"], ["11000000", "00110000"]


@pytest.mark.parametrize("ids", [[7, 3], ["b", "a"]])
def test_ids_come_in_every_form_that_texts_do(ids):
    pa, pl, duckdb = map(pytest.importorskip, ["pyarrow", "polars", "duckdb"])
    query = f"select * from (values ({ids[0]!r}), ({ids[1]!r}))"
    for form in [
        lambda: iter(ids),
        lambda: dict.fromkeys(ids).keys(),
        lambda: np.array(ids)[:, None],
        lambda: pd.Series(ids, index=[5, 6]),
        lambda: pd.DataFrame({"id": ids}),
        lambda: pl.DataFrame({"id": ids}),
        lambda: pa.table({"id": ids}),
        lambda: list(pa.array(ids)),
        lambda: sqlite3.connect(":memory:").execute(query).fetchall(),
        lambda: sqlite3.connect(":memory:").execute(query),
        lambda: duckdb.execute(query),
    ]:
        assert TextIndex(TEXTS, form()).ids == HashIndex().add(HASHES, form()).ids == ids
        assert TextIndex(TEXTS, ids).remove(form()).ids == []


@pytest.mark.parametrize(("index", "rows"), [(TextIndex, TEXTS), (HashIndex, HASHES)])
def test_ids_that_cannot_be_paired_with_the_rows_are_refused(index, rows):
    for arguments in [(set(rows), [1, 2]), (rows, {1, 2}), (frozenset(rows), {1, 2})]:
        with pytest.raises(DataError, match="set has no order"):
            index().add(*arguments)
    with pytest.raises(DataError, match="several columns"):
        index().add(rows, pd.DataFrame({"a": [1, 2], "b": [3, 4]}))


def interrupted(change, line):
    """Run `change`, with a Ctrl-C before that line of the indexes' code. Tell whether it came."""
    lines, root = itertools.count(), Path(flyvec.__file__).parent
    files = {str(root / f"{name}.py") for name in ("search/ids", "search/hamming", "hashers/index")}
    files |= {str(root / "matching" / f"{name}.py") for name in ("index", "catalogue")}

    def trace(frame, event, _):
        if frame.f_code.co_filename not in files:
            return None
        source = linecache.getline(frame.f_code.co_filename, frame.f_lineno or 0)
        # Python handles no signal between the end of a block and the release of its lock.
        if event == "line" and "with INDEX_LOCK" not in source and next(lines) == line:
            raise KeyboardInterrupt
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        change()
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(before)
    return False


@pytest.mark.parametrize("removing", [False, True])
@pytest.mark.parametrize(
    ("start", "more"),
    [
        (lambda: TextIndex(TEXTS), ["Red Fox", "", "brown bear"]),
        (lambda: HashIndex().add(HASHES), ["00001100", "00000111"]),
        (lambda: HashIndex().add(np.zeros((2, 8), np.uint8)), np.eye(2, 8, dtype=np.uint8) * 3),
    ],
)
def test_ctrl_c_at_any_line_leaves_the_index_as_before_or_as_after(start, more, removing):
    def change(index):
        return index.remove(0) if removing else index.add(more)

    def seen(index):
        state = len(index), list(index.ids), copy.copy(index).__getstate__()
        return state, index.add(more[::-1]).search(more), getattr(index, "duplicates", list)()

    expected = seen(start()), seen(change(start()))
    for line in itertools.count():
        index = start()
        if not interrupted(lambda index=index: change(index), line):
            break
        assert seen(index) in expected, line
    assert line > 20
