"""Guards on memory, and clusters that have yet to grow."""

import resource

import pytest
from clustered import ENDLESS, in_this_process, is_fitting, scored
from distributed import Client
from support import TestCluster, run_command, start_command, wait_until

import factorscore as fs
from factorscore.models.base import Model
from factorscore.pipeline import fitting, memory
from factorscore.runtime.choice import runtime_for
from factorscore.runtime.memory import memory_limit
from factorscore.runtime.progress import Progress
from factorscore.runtime.threads import Threads

WORKER_MEMORY = 8_000_000_000


def test_no_workers_then_too_little_memory_then_a_dead_scheduler(cli, estate, tmp_path):
    with TestCluster(tmp_path, workers=0) as cluster:
        status, _, err = cli("score", estate, "--scheduler", cluster.address, "--wait", "0.3")
        assert status == 1 and "no workers for 0.3 s" in err
        cluster.add_worker("--memory-limit=1GB")
        fs.generate("random", tmp_path / "large", programs=450)
        cluster.client.wait_for_workers(1)
        status, _, err = cli(
            "score",
            tmp_path / "large",
            "--scheduler",
            cluster.address,
            "--k",
            "2000",
            "--wait",
            "0.3",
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


def test_little_memory_means_fewer_fits_at_once_or_smaller_blocks(
    estate, local_scores, monkeypatch
):
    batches, original = [], fitting.run_chains
    monkeypatch.setattr(
        fitting,
        "run_chains",
        lambda runtime, stages, *rest: (
            batches.append(len(stages)) or original(runtime, stages, *rest)
        ),
    )
    monkeypatch.setattr(Threads, "memory_for_each", lambda *_: 500_000)
    assert scored(estate) == local_scores and sum(batches) == 6 and max(batches) < 6
    with pytest.raises(fs.InputError, match="Pass `block_entries=1000`"):
        fs.score(estate)


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        ("0::/", {"memory.max": "1000000"}),
        ("0::/slurm/job", {"slurm/memory.max": "1000000", "slurm/job/memory.max": "max"}),
        ("5:cpu:/\n4:memory:/docker/abc", {"memory/memory.limit_in_bytes": "1000000"}),
    ],
)
def test_the_limit_of_a_container_or_job_is_read(tmp_path, groups, files):
    assert memory_limit(tmp_path) > 1_000_000
    contents = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    contents["proc/self/cgroup"] = groups
    for name, text in contents.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert memory_limit(tmp_path) == 1_000_000


def test_the_guards_honour_a_limit_on_this_process(estate):
    def limit_memory():
        resource.setrlimit(resource.RLIMIT_RSS, (500_000, 500_000))

    done = run_command("score", estate, preexec_fn=limit_memory)
    assert done.returncode == 2 and "there is 488.28 kiB" in done.stderr


def test_an_adaptive_cluster_grows_until_a_fit_has_room(estate, local_scores, monkeypatch):
    # Workers in this process start at once. Their limit is far above what the process takes.
    monkeypatch.setattr(memory, "USABLE_MEMORY", 1)
    monkeypatch.setattr(Model, "bytes_per_fit", lambda *_: 25 * WORKER_MEMORY // 10)
    with in_this_process(n_workers=0, memory_limit=WORKER_MEMORY) as cluster:
        cluster.adapt(minimum=0, maximum=3, interval="100ms")
        with Client(cluster, set_as_default=False) as client:
            assert scored(estate, client) == local_scores
            wait_until(lambda: not cluster.scheduler.tasks)


def test_a_cluster_is_asked_to_grow_only_if_that_would_help():
    messages = []
    progress = Progress()
    progress.say = messages.append
    with (
        in_this_process(n_workers=1, memory_limit=WORKER_MEMORY) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        with runtime_for(client, progress, wait=0.2) as runtime:
            runtime.make_room(WORKER_MEMORY / 2, most_tasks=4)
            runtime.make_room(WORKER_MEMORY * 5, most_tasks=4)
            assert not messages
            runtime.make_room(WORKER_MEMORY * 3, most_tasks=4)
            assert "workers with 3 threads" in messages[0]
            wait_until(lambda: cluster.scheduler.adaptive_target() == 3)
        wait_until(lambda: not cluster.scheduler.tasks)
