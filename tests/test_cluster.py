"""On real scheduler and worker processes."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import dask.dataframe as dd
import pytest
from clustered import BLOCK_ENTRIES, ENDLESS, ROUNDS, in_this_process, is_fitting, scored
from distributed import Client, WorkerPlugin, get_client
from support import (
    TestCluster,
    scores,
    small_estate,
    start_command,
    usage_of,
    wait_until,
    write_corpus,
)

import factorscore as fs
from factorscore.runtime.choice import runtime_for
from factorscore.runtime.graph import call


@pytest.mark.slow
def test_scores_are_identical_on_one_two_and_three_workers_and_after_each_is_killed(
    estate, local_scores, tmp_path
):
    class DieOn(WorkerPlugin):
        def __init__(self, victim, task):
            self.victim, self.task = victim, task

        def setup(self, worker):
            self.is_victim = worker.name == self.victim

        def transition(self, key, start, finish, **_):
            if self.is_victim and finish == "executing" and key[0] == self.task:
                os.kill(os.getpid(), signal.SIGKILL)

    with TestCluster(tmp_path, workers=1) as cluster, ThreadPoolExecutor() as pool:
        assert scored(estate, cluster.client) == local_scores
        running = pool.submit(scored, estate, cluster.client)
        wait_until(lambda: is_fitting(cluster))
        cluster.workers[0].send_signal(
            signal.SIGSTOP
        )  # holds the run until the late worker has joined
        cluster.add_worker()
        wait_until(lambda: len(cluster.client.nthreads()) == 2)
        cluster.workers[0].send_signal(signal.SIGCONT)
        assert running.result() == scored(estate, cluster.client) == local_scores
        cluster.add_worker()
        cluster.add_worker()
        wait_until(lambda: len(cluster.client.nthreads()) == 4)
        for victim, task in enumerate(["gather-uses", "fit-blocks", "measure-tops"]):
            if victim == 1:
                assert scored(estate, cluster.client) == local_scores  # on three
            cluster.client.register_plugin(DieOn(f"w{victim}", task), name=task)
            assert scored(estate, cluster.client) == local_scores
            assert cluster.workers[victim].poll() == -signal.SIGKILL


def test_two_runs_at_once_agree_and_leave_nothing(cluster, estate, local_scores):
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(scored, [estate] * 2, [cluster.client] * 2)) == [local_scores] * 2
    wait_until(lambda: not cluster.tasks())
    assert cluster.client.status == "running" and len(cluster.client.nthreads()) == 2


def test_a_failure_leaves_nothing_even_while_its_traceback_lives(cluster, estate):
    with pytest.raises(fs.InputError, match="drops every field") as caught:
        fs.score(
            fs.read_corpus(estate, exclude=".", block_entries=BLOCK_ENTRIES), client=cluster.client
        )
    wait_until(lambda: not cluster.tasks())
    assert caught.traceback


def test_ctrl_c_leaves_nothing(cluster, estate):
    process = start_command("score", estate, *ENDLESS, "--scheduler", cluster.address)
    wait_until(lambda: is_fitting(cluster))
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate(timeout=20)[1] and process.returncode == 130
    wait_until(lambda: not cluster.tasks())


def test_the_current_client_is_used_and_a_persisted_corpus_lives_there(cluster, estate):
    with cluster.client.as_current():
        corpus = fs.read_corpus(estate, block_entries=BLOCK_ENTRIES).persist()
        assert cluster.tasks() and corpus.matrix.compute().nnz == corpus.counts.entries
    del corpus
    wait_until(lambda: not cluster.tasks())


def test_rewritten_input_is_read_anew(cluster, tmp_path):
    for field in ("X", "Y"):  # of one size, and perhaps one time
        write_corpus(tmp_path, usage_of([("A", "p", field)]))
        assert list(fs.score(tmp_path, [(1, 1)], client=cluster.client).rounds[0].H["field"]) == [
            field
        ]


def test_generating_on_a_cluster_gives_the_same_corpus(cluster, tmp_path):
    fs.generate("random", tmp_path / "there", programs=20, client=cluster.client)
    fs.generate("random", tmp_path / "here", programs=20)
    assert (
        len(
            {fs.read_corpus(tmp_path / name)._persisted().fingerprint for name in ("here", "there")}
        )
        == 1
    )


def test_input_that_workers_cannot_see_is_refused(cluster):
    small_estate(2)[0].to_parquet("memory://only-here/usage.parquet")
    with pytest.raises(fs.InputError, match=r"cannot read memory://.*every worker"):
        fs.score("memory://only-here", client=cluster.client)


def test_scoring_inside_tasks_on_a_client_without_processes(estate, local_scores):
    with in_this_process(n_workers=1) as cluster, Client(cluster) as client:
        runs = [client.submit(scored, estate, pure=False) for _ in range(2)]
        assert [run.result(timeout=120) for run in runs] == [local_scores] * 2


def test_scoring_inside_tasks_on_worker_processes(estate, local_scores, tmp_path):
    def score_here(on_cluster):
        corpus = fs.read_corpus(estate, block_entries=BLOCK_ENTRIES)
        return fs.score(corpus, ROUNDS, client=get_client() if on_cluster else None)

    with TestCluster(tmp_path, workers=1) as cluster:
        # The worker has no client at first. Then it is given one, which stays current.
        for on_cluster in (False, True, False):
            run = cluster.client.submit(score_here, on_cluster, pure=False)
            assert scores(run.result(timeout=120)) == local_scores


def test_a_persisted_and_shuffled_dataframe_is_read_whole(cluster):
    usage = small_estate(4)[0]
    with cluster.client.as_current():
        frame = cluster.client.persist(dd.from_pandas(usage, npartitions=3))
        frame = frame.shuffle("field", shuffle_method="p2p")
        entries = fs.read_corpus(frame).counts.entries
    assert entries == len(usage.drop_duplicates())


def test_a_stream_keeps_its_order_and_holds_few_results(cluster):
    with runtime_for(cluster.client) as runtime:
        numbers = []
        for number in runtime.stream([call(abs, -number) for number in range(9)]):
            numbers.append(number)
            wait_until(lambda: len(cluster.tasks()) <= runtime.slots() + 1)
    assert numbers == list(range(9))
