from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from flyvec.runtime.threads import Pool, _blas


def blas_threads(_=None):
    ours = {library["filepath"] for library in _blas().info()}
    return {found["num_threads"] for found in threadpool_info() if found["filepath"] in ours}


def limits_in_a_pool(workers):
    with Pool(workers) as pool:
        return blas_threads().union(*pool.map(blas_threads, range(4)))


@pytest.mark.skipif(not _blas().info(), reason="this BLAS has no thread limit")
def test_blas_is_serial_in_any_threads_pool_and_restored_after():
    with threadpool_limits(2):
        assert limits_in_a_pool(2) == {1}
        assert blas_threads() == {2}
    before = blas_threads()
    assert limits_in_a_pool(1) == {1}
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(limits_in_a_pool, [1, 2, 3] * 2)) == [{1}] * 6
    assert blas_threads() == before


def test_results_keep_their_order_and_items_are_taken_as_needed():
    items = iter(range(1000))
    with Pool(3) as pool:
        results = pool.map(abs, items)
        assert [next(results) for _ in range(20)] == list(range(20))
    assert next(items) < 30
