"""Our limit on BLAS threads holds inside our tasks, and nowhere else."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from clustered import scored
from support import TestCluster
from threadpoolctl import threadpool_info, threadpool_limits

from factorscore.runtime.blas import one_blas_thread


def limits(libraries=None):
    libraries = libraries or threadpool_info()
    return {library["num_threads"] for library in libraries if library["user_api"] == "blas"}


@pytest.fixture
def usual():
    with one_blas_thread():  # loads the libraries
        pass
    if limits() == {1}:
        pytest.skip("BLAS has one thread here anyway")
    return limits()


def test_the_limit_lasts_until_the_last_of_overlapping_tasks_leaves(usual):
    with ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
        for early, late in ((first, second), (second, first)):
            early_task, late_task = one_blas_thread(), one_blas_thread()
            early.submit(early_task.__enter__).result()
            late.submit(late_task.__enter__).result()
            early.submit(early_task.__exit__, None, None, None).result()
            assert late.submit(limits).result() == {1}
            late.submit(late_task.__exit__, None, None, None).result()
            assert early.submit(limits).result() == late.submit(limits).result() == usual
        with threadpool_limits(1):  # the user is in control again
            assert limits() == {1}
    assert limits() == usual


def test_a_run_leaves_the_callers_and_the_workers_limits_alone(
    usual, estate, tmp_path, monkeypatch
):
    for library in ("OMP", "MKL", "OPENBLAS"):  # Dask's nannies in earlier tests set these to 1
        monkeypatch.delenv(f"{library}_NUM_THREADS", raising=False)
    scored(estate)
    assert limits() == usual
    with TestCluster(tmp_path, workers=0) as cluster:
        cluster.add_worker("--nthreads=2")
        scored(estate, cluster.client)
        (libraries,) = cluster.client.run(threadpool_info).values()
        assert limits(libraries) == usual
