"""Across hosts that share no files, over TLS. benchmarks/across_hosts.py has the longer form."""

import sys

import pandas as pd
import pytest
from hosts import faults
from hosts.deployment import SECRET, Deployment, assert_same_result
from hosts.network import why_not
from support import run_command

FLAGS = ["--block-entries", "2000"]
# Dask would take 30 s to notice a cut link. It allows no less than 11.
IMPATIENT = {"COMM__TIMEOUTS__TCP": "11s", "COMM__TIMEOUTS__CONNECT": "10s"}

READ_SHUFFLED = """
import sys, dask.dataframe as dd, distributed, factorscore as fs
client = distributed.Client(sys.argv[1], set_as_default=False)
usage = dd.read_parquet("s3://estate/corpus/usage.parquet").repartition(npartitions=6)
print(fs.read_corpus(usage.shuffle("field"), client=client).counts.entries)
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory, estate):
    if reason := why_not():
        pytest.skip(reason)
    folder = tmp_path_factory.mktemp("hosts")
    # This run also compiles the kernels, which the hosts are given.
    assert run_command("score", estate, *FLAGS, "--out", folder / "threads").returncode == 0
    with Deployment(folder, estate, workers=3, tls=True, settings=IMPATIENT) as site:
        site.reference = folder / "threads"
        yield site


def test_no_host_sees_anothers_files(site):
    site.client.run("sh", "-c", 'touch "$HOME/mine" "$TMPDIR/mine"; ! touch /tmp/mine')
    assert site.workers[0].run("sh", "-c", 'find "$HOME/.." -name mine') == ""
    assert "mine" in site.client.run("ls")


def test_a_shuffled_dataframe_is_read_whole_by_a_client_that_is_not_the_default(site, estate):
    entries = site.client.run(sys.executable, "-c", READ_SHUFFLED, site.address)
    usage = pd.read_parquet(estate / "usage.parquet")
    assert int(entries) == len(usage.drop_duplicates())


@pytest.mark.slow
def test_a_run_outlasts_the_store_and_its_workers_and_resumes_after_a_cut(site):
    run = site.start_run("scores", *FLAGS, variables=["AWS_MAX_ATTEMPTS=1"])
    cut = faults.cut_a_workers_link(site, run)
    late = site.add_worker()
    site.wait_for(lambda: cut not in site.ask("workers"), run)
    err = faults.cut_the_clients_link(site, run, "scores")
    assert run.returncode == 1 and "Traceback" not in err, err

    site.wait_for_workers(3)
    site.plan_outage(r"0\.[4-7] GET /estate/corpus", seconds=3)
    run = site.start_run("scores", *FLAGS)
    faults.retire_a_worker(site, run)
    err = run.communicate()[1]
    assert run.returncode == 0 and "Resuming" in err, err
    assert site.outage_has_begun()
    assert site.ask("has_worked", late.name)
    assert_same_result(site.result("scores"), site.reference)
    for host in site.network.hosts:
        assert SECRET not in host.log() and "Sizeof calculation" not in host.log()
