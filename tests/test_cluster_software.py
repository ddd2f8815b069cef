"""On clusters whose software differs from the client's."""

import os
import signal
import sys
import sysconfig
from functools import partial
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

import dask.dataframe as dd
import pytest
import s3fs
from clustered import scored
from moto.server import ThreadedMotoServer
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from support import TestCluster, scores, small_estate, wait_until

import factorscore as fs
from factorscore.api.extracting import extract
from factorscore.kernels.cache import cache_folder
from factorscore.runtime import preflight
from factorscore.runtime.choice import runtime_for
from factorscore.runtime.graph import call

COBOL = Path(__file__).parent / "data/cobol"
SECRET = "dummy-secret-that-must-not-leak"


def python_with(folder, is_wanted):
    """Options for a Python that has only those of our distributions whose names pass a test."""
    site = folder / "site"
    site.mkdir(parents=True)
    installed = Path(sysconfig.get_path("purelib"))
    for distribution in metadata.distributions(path=[str(installed)]):
        if is_wanted(canonicalize_name(distribution.name)):
            for name in {file.parts[0] for file in distribution.files} - {"..", "__pycache__"}:
                if not (site / name).exists():
                    (site / name).symlink_to(installed / name)
    return {"python": (sys.executable, "-S"), "environment": {"PYTHONPATH": str(site)}}


def python_without(folder, *packages):
    return python_with(folder, lambda name: name not in ("factorscore", *packages))


def with_dependencies(names):
    """What pip would install for these."""
    found = {canonicalize_name(name) for name in names}
    for name in names:
        for requirement in map(Requirement, metadata.requires(name) or []):
            is_needed = not requirement.marker or requirement.marker.evaluate({"extra": ""})
            if is_needed:
                found |= with_dependencies([requirement.name])
    return found


def test_a_cluster_with_only_the_checked_libraries_runs_everything(estate, local_scores, tmp_path):
    checked = with_dependencies(preflight.MUST_MATCH + preflight.MUST_EXIST)
    options = python_with(tmp_path, lambda name: name in checked)
    options["environment"] |= {"HOME": os.devnull, "XDG_CACHE_HOME": str(cache_folder().parents[1])}
    small_estate(4)[0].to_csv(tmp_path / "usage.csv", index=False)
    with TestCluster(tmp_path, workers=1, **options) as cluster:
        client = cluster.client
        assert not any(client.run(find_spec, "factorscore").values())
        assert scored(estate, client) == local_scores
        fs.generate("bank", tmp_path / "bank", client=client)
        extract(COBOL, tmp_path / "extracted", client=client)
        runs = {
            "bank": {"out": tmp_path / "out"},
            "usage.csv": {"rounds": [(2, 3)], "model": "pca", "overall": True},
        }
        for name, settings in runs.items():
            there = fs.score(tmp_path / name, client=client, **settings)
            assert scores(there) == scores(fs.score(tmp_path / name, **settings))
        assert cluster.workers[0].poll() is None


def test_missing_and_mismatched_libraries_are_named_and_workers_survive(estate, tmp_path):
    options = python_without(tmp_path, "sparse", "numba")
    (tmp_path / "site/numba-0.1.0.dist-info").mkdir()
    (tmp_path / "site/numba-0.1.0.dist-info/METADATA").write_text("Name: numba\nVersion: 0.1.0\n")
    with TestCluster(tmp_path, workers=1, **options) as cluster:
        with pytest.raises(
            fs.RunError, match=r"has numba 0\.1\.0 and lacks sparse.*numba==.* sparse=="
        ):
            scored(estate, cluster.client)
        assert cluster.client.submit(abs, -1).result() == 1


@pytest.fixture(scope="module")
def s3_options(estate):
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    options = {
        "key": "dummy",
        "secret": SECRET,
        "endpoint_url": f"http://127.0.0.1:{server.get_host_and_port()[1]}",
        "client_kwargs": {"region_name": "us-east-1"},
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        s3 = s3fs.S3FileSystem(**options)
        s3.call_s3("create_bucket", Bucket="software")
        s3.put_file(estate / "usage.parquet", "software/usage.parquet")
        yield options
    server.stop()


def assert_unharmed(cluster):
    assert all(process.poll() is None for process in (cluster.scheduler, *cluster.workers))
    for log in cluster.folder.glob("*.log"):
        assert SECRET not in log.read_text()


def test_workers_without_s3fs_are_named_and_get_no_secret(s3_options, tmp_path):
    url = "s3://software/usage.parquet"
    with TestCluster(tmp_path, workers=1, **python_without(tmp_path, "s3fs")) as cluster:
        options = {"storage_options": s3_options, "client": cluster.client}
        lacks_s3fs = partial(pytest.raises, fs.RunError, match=r"Worker tcp.* lacks s3fs")
        with lacks_s3fs():
            fs.score(url, **options)
        with lacks_s3fs():
            fs.generate("bank", "s3://software/bank", **options)
        with lacks_s3fs():
            fs.score(dd.read_parquet(url, storage_options=s3_options), **options)
        assert_unharmed(cluster)


def test_the_scheduler_needs_no_s3fs_and_a_late_worker_without_it_survives(s3_options, tmp_path):
    bare = python_without(tmp_path, "s3fs")
    with TestCluster(tmp_path, workers=0, **bare) as cluster:
        cluster.add_worker(python=[sys.executable], environment={})
        options = {"storage_options": s3_options, "client": cluster.client}
        assert fs.score("s3://software/usage.parquet", [(4, 2)], **options).corpus.programs == 24
        with runtime_for(cluster.client) as runtime:
            runtime.fetch(call(str, s3fs.S3FileSystem(**s3_options)))
            # This task is sent before the worker that will get it has joined.
            cluster.workers[0].send_signal(signal.SIGSTOP)
            (late,) = runtime.keep([call(str, s3fs.S3FileSystem(**s3_options))])
            cluster.add_worker()
            wait_until(lambda: len(cluster.client.nthreads()) == 2)
            cluster.workers.pop(0).kill()
            wait_until(lambda: "ModuleNotFoundError" in (tmp_path / "worker.log").read_text())
            with pytest.raises(fs.RunError, match=r"lacks.*s3fs"):
                runtime.fetch(late)
        assert_unharmed(cluster)
