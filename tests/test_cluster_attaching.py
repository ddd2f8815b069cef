"""Reaching a scheduler, and starting workers of our own."""

import json
import os
import subprocess
import time

import psutil
from clustered import FLAGS
from distributed import Security
from support import TestCluster, run_command, scores, start_command, wait_until

import factorscore as fs
from factorscore.runtime.attaching import local_workers


def test_each_way_of_naming_a_scheduler(cluster, estate, local_scores, cli, tmp_path):
    assert (
        json.loads(
            cli("score", estate, *FLAGS, "--scheduler-file", cluster.file, "--out", tmp_path)[1]
        )["rounds"]
        == local_scores["rounds"]
    )
    assert scores(fs.load(tmp_path)) == local_scores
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


def test_tls_comes_from_dasks_configuration(estate, local_scores, tmp_path):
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
        and json.loads(done.stdout)["rounds"] == local_scores["rounds"]
    )


def test_local_workers_listen_on_loopback_only():
    with local_workers(1, "2GB") as client:
        processes = [psutil.Process(), *map(psutil.Process, client.run(os.getpid).values())]
        assert {
            c.laddr.ip for p in processes for c in p.net_connections() if c.status == "LISTEN"
        } == {"127.0.0.1"}


def test_local_workers_give_the_same_scores_and_end_with_the_command(estate, local_scores):
    process = start_command("score", estate, *FLAGS, "--workers", "2", "--memory-limit", "2GB")
    assert any("Reading: done" in line for line in process.stderr)
    children = psutil.Process(process.pid).children(recursive=True)
    out, err = process.communicate()
    assert (
        json.loads(out)["rounds"] == local_scores["rounds"]
        and "Warning" not in err
        and "Traceback" not in err
    )
    assert children
    wait_until(lambda: all(map(has_ended, children)))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_busy_local_workers_are_ended_and_not_replaced():
    with local_workers(1, None) as client:
        (worker,) = map(psutil.Process, client.run(os.getpid).values())
        endless = client.submit(time.sleep, 3600)
        wait_until(lambda: any(client.processing().values()))
        children = set(psutil.Process().children())
    wait_until(lambda: has_ended(worker))
    assert endless.status != "finished"
    assert set(psutil.Process().children()) <= children
