"""On real scheduler and worker processes."""

import json
import os
import signal
import subprocess
import sys
import sysconfig
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from distributed import Security, WorkerPlugin
from support import (
    TestCluster,
    run_command,
    scores,
    small_estate,
    start_command,
    usage_of,
    wait_until,
    write_corpus,
)

import factorscore as fs
from factorscore.pipeline import fitting
from factorscore.runtime.attaching import local_workers
from factorscore.runtime.threads import Threads

BLOCK_ENTRIES = 2000
ROUNDS = [(4, 4)]
FLAGS = ["--min-occurrences", "4", "--k", "4", "--block-entries", str(BLOCK_ENTRIES), "--json"]
ENDLESS = ["--min-occurrences", *["2"] * 16, "--k", *["8"] * 16, "--block-entries", "500"]


def scored(folder, client=None):
    return scores(
        fs.score(fs.read_corpus(folder, block_entries=BLOCK_ENTRIES), ROUNDS, client=client)
    )


@pytest.fixture(scope="module")
def expected(estate):
    return scored(estate)


def is_fitting(cluster):
    return any(key[0] == "fit-blocks" for key in cluster.tasks())


def test_scores_are_identical_on_one_two_and_three_workers_and_after_each_is_killed(
    estate, expected, tmp_path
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
        assert scored(estate, cluster.client) == expected
        running = pool.submit(scored, estate, cluster.client)
        wait_until(lambda: is_fitting(cluster))
        cluster.workers[0].send_signal(
            signal.SIGSTOP
        )  # holds the run until the late worker has joined
        cluster.add_worker()
        wait_until(lambda: len(cluster.client.nthreads()) == 2)
        cluster.workers[0].send_signal(signal.SIGCONT)
        assert running.result() == scored(estate, cluster.client) == expected
        cluster.add_worker()
        cluster.add_worker()
        wait_until(lambda: len(cluster.client.nthreads()) == 4)
        for victim, task in enumerate(["gather-uses", "fit-blocks", "measure-tops"]):
            if victim == 1:
                assert scored(estate, cluster.client) == expected  # on three
            cluster.client.register_plugin(DieOn(f"w{victim}", task), name=task)
            assert scored(estate, cluster.client) == expected
            assert cluster.workers[victim].poll() == -signal.SIGKILL


def test_two_runs_at_once_agree_and_leave_nothing(cluster, estate, expected):
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(scored, [estate] * 2, [cluster.client] * 2)) == [expected] * 2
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


def test_each_way_of_naming_a_scheduler(cluster, estate, expected, cli, tmp_path):
    assert (
        json.loads(
            cli("score", estate, *FLAGS, "--scheduler-file", cluster.file, "--out", tmp_path)[1]
        )["rounds"]
        == expected["rounds"]
    )
    assert scores(fs.load(tmp_path)) == expected
    done = run_command(
        "score", estate, env=os.environ | {"DASK_SCHEDULER_ADDRESS": "tcp://127.0.0.1:1"}
    )
    assert (
        done.returncode == 1
        and "No scheduler answers at tcp://127.0.0.1:1" in done.stderr
        and "Traceback" not in done.stderr
    )
    status, _, err = cli(
        "score", estate, "--scheduler-file", tmp_path / "never.json", "--wait", "0.2"
    )
    assert status == 1 and "No scheduler file appeared" in err


def test_input_that_workers_cannot_see_is_refused(cluster):
    small_estate(2)[0].to_parquet("memory://only-here/usage.parquet")
    with pytest.raises(fs.InputError, match=r"cannot read memory://.*every worker"):
        fs.score("memory://only-here", client=cluster.client)


def test_no_workers_then_too_little_memory_then_a_dead_scheduler(cli, estate, tmp_path):
    with TestCluster(tmp_path, workers=0) as cluster:
        status, _, err = cli("score", estate, "--scheduler", cluster.address, "--wait", "0.3")
        assert status == 1 and "no workers for 0.3 s" in err
        cluster.add_worker("--memory-limit=1GB")
        fs.generate("random", tmp_path / "large", programs=450)
        status, _, err = cli(
            "score", tmp_path / "large", "--scheduler", cluster.address, "--k", "2000"
        )
        assert status == 2 and "lower --k" in err
        process = start_command("score", estate, *ENDLESS, "--scheduler", cluster.address)
        wait_until(lambda: is_fitting(cluster))
        cluster.scheduler.kill()
        err = process.communicate(timeout=30)[1]
        assert (
            process.returncode == 1
            and "connection to the scheduler was lost" in err
            and "Traceback" not in err
        )


def python_without(folder, *packages):
    """Options for a cluster whose Python has all our packages but these."""
    (site := folder / "site").mkdir()
    for item in Path(sysconfig.get_path("purelib")).iterdir():
        if not item.name.startswith(packages):
            (site / item.name).symlink_to(item)
    return {
        "python": (sys.executable, "-S"),
        "environment": {"PYTHONPATH": str(site), "NUMBA_CACHE_DIR": str(folder / "numba")},
    }


def test_factorscore_is_shipped_to_a_cluster_that_lacks_it(estate, expected, tmp_path):
    with TestCluster(tmp_path, workers=1, **python_without(tmp_path, "factorscore")) as cluster:
        assert not any(
            cluster.client.run(
                lambda: __import__("importlib.util").util.find_spec("factorscore")
            ).values()
        )
        assert scored(estate, cluster.client) == expected and cluster.workers[0].poll() is None


def test_missing_and_mismatched_libraries_are_named_and_workers_survive(estate, tmp_path):
    options = python_without(tmp_path, "factorscore", "sparse", "numba-")
    (tmp_path / "site/numba-0.1.0.dist-info").mkdir()
    (tmp_path / "site/numba-0.1.0.dist-info/METADATA").write_text("Name: numba\nVersion: 0.1.0\n")
    with TestCluster(tmp_path, workers=1, **options) as cluster:
        with pytest.raises(
            fs.RunError, match=r"lacks sparse and has numba 0\.1\.0.*sparse==.* numba=="
        ):
            scored(estate, cluster.client)
        assert cluster.client.submit(abs, -1).result() == 1


def test_tls_comes_from_dasks_configuration(estate, expected, tmp_path):
    key, certificate = str(tmp_path / "key.pem"), str(tmp_path / "cert.pem")
    request = [
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-subj",
        "/CN=localhost",
        "-keyout",
        key,
        "-out",
        certificate,
    ]
    subprocess.run(request, check=True, capture_output=True)
    prefix = "DASK_DISTRIBUTED__COMM__TLS__"
    environment = {
        f"{prefix}{role}__{part}": path
        for role in ("CLIENT", "SCHEDULER", "WORKER")
        for part, path in (("KEY", key), ("CERT", certificate))
    }
    environment[f"{prefix}CA_FILE"] = certificate
    security = Security(
        tls_ca_file=certificate,
        tls_client_cert=certificate,
        tls_client_key=key,
        require_encryption=True,
    )
    with TestCluster(
        tmp_path, 1, environment=environment, security=security, flags=["--protocol", "tls"]
    ) as cluster:
        done = run_command(
            "score", estate, *FLAGS, "--scheduler", cluster.address, env=os.environ | environment
        )
    assert (
        cluster.address.startswith("tls://")
        and json.loads(done.stdout)["rounds"] == expected["rounds"]
    )


def test_little_memory_means_fewer_fits_at_once_or_smaller_blocks(estate, expected, monkeypatch):
    batches, original = [], fitting.run_chains
    monkeypatch.setattr(
        fitting,
        "run_chains",
        lambda runtime, stages, *rest: (
            batches.append(len(stages)) or original(runtime, stages, *rest)
        ),
    )
    monkeypatch.setattr(Threads, "memory_for_each", lambda *_: 500_000)
    assert scored(estate) == expected and sum(batches) == 6 and max(batches) < 6
    with pytest.raises(fs.InputError, match="Pass --block-entries 1000"):
        fs.score(estate)


def test_local_workers_listen_on_loopback_only():
    with local_workers(1, "2GB") as client:
        processes = [psutil.Process(), *map(psutil.Process, client.run(os.getpid).values())]
        assert {
            c.laddr.ip for p in processes for c in p.net_connections() if c.status == "LISTEN"
        } == {"127.0.0.1"}


def test_local_workers_give_the_same_scores_and_end_with_the_command(estate, expected):
    process = start_command("score", estate, *FLAGS, "--workers", "2", "--memory-limit", "2GB")
    assert any("Reading: done" in line for line in process.stderr)
    children = psutil.Process(process.pid).children(recursive=True)
    out, err = process.communicate()
    assert (
        json.loads(out)["rounds"] == expected["rounds"]
        and "Warning" not in err
        and "Traceback" not in err
    )
    time.sleep(0.5)
    assert children and all(
        not child.is_running() or child.status() == "zombie" for child in children
    )
