import gc
import os
from pathlib import Path

import dask
import pytest
from clustered import scored
from hypothesis import HealthCheck, settings
from support import TestCluster, small_estate, write_corpus

import factorscore as fs
from factorscore.cli.imports import WHILE_WORKING
from factorscore.cli.main import run
from factorscore.runtime.attaching import UNWATCHED

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=25,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_collection_finish():
    """Idle clusters, idle BLAS threads and the garbage collector would slow the tests."""
    dask.config.set(UNWATCHED)
    for key, value in UNWATCHED.items():
        os.environ["DASK_" + key.upper().replace(".", "__").replace("-", "_")] = str(value)
    os.environ["OPENBLAS_THREAD_TIMEOUT"] = "4"
    gc.freeze()
    gc.set_threshold(WHILE_WORKING)


@pytest.fixture(scope="session")
def corpora():
    if "FACTORSCORE_CORPORA" not in os.environ:
        pytest.skip("FACTORSCORE_CORPORA does not name the folder of real corpora")
    return Path(os.environ["FACTORSCORE_CORPORA"]).resolve()


@pytest.fixture(scope="session")
def carddemo(corpora):
    return fs.read_corpus(corpora / "carddemo-core")


@pytest.fixture(scope="session")
def estate(tmp_path_factory):
    """The folder of a generated estate of 24 programs."""
    return write_corpus(tmp_path_factory.mktemp("estate"), *small_estate())


@pytest.fixture(scope="session")
def local_scores(estate):
    """What `clustered.scored` gives on threads."""
    return scored(estate)


@pytest.fixture(scope="session")
def bank(tmp_path_factory):
    fs.generate("bank", folder := tmp_path_factory.mktemp("bank"))
    return folder


@pytest.fixture(scope="session")
def planted(tmp_path_factory):
    fs.generate("planted", folder := tmp_path_factory.mktemp("planted"))
    return folder


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """Two workers, which tests must leave as they found them."""
    with TestCluster(tmp_path_factory.mktemp("cluster"), workers=2) as started:
        yield started


@pytest.fixture(params=["one block", "many blocks", "cluster"])
def place(request):
    """Options for read_corpus that put a small estate's work in each kind of place."""
    if request.param == "cluster":
        return {"block_entries": 3000, "client": request.getfixturevalue("cluster").client}
    return {"block_entries": 600} if request.param == "many blocks" else {}


@pytest.fixture
def cli(capsys):
    """Run the command line in this process. Gives the status, stdout and stderr."""

    def call(*arguments):
        status = run([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return call
