"""Input and output on a real S3 server on loopback, with dummy credentials given explicitly."""

import json
import os

import pytest
import s3fs
from moto.server import ThreadedMotoServer
from support import ROUNDS, run_command, scores

import factorscore as fs

SECRET = "dummy-secret-that-must-not-leak"


@pytest.fixture(scope="module")
def options(estate):
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    endpoint = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    options = {
        "key": "dummy",
        "secret": SECRET,
        "endpoint_url": endpoint,
        "client_kwargs": {"region_name": "us-east-1"},
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        s3 = s3fs.S3FileSystem(**options)
        s3.call_s3("create_bucket", Bucket="estate")
        for path in estate.iterdir():
            s3.put_file(path, f"estate/in/{path.name}")
        yield options
    server.stop()


def test_python_reads_and_writes_s3_from_a_cluster(options, estate, cluster):
    for seed in (1, 42):
        fs.score(
            "s3://estate/in",
            ROUNDS,
            seed=seed,
            out="s3://estate/python",
            storage_options=options,
            client=cluster.client,
        )
    assert scores(fs.load("s3://estate/python", storage_options=options)) == scores(
        fs.score(estate, ROUNDS)
    )
    s3 = s3fs.S3FileSystem(**options, skip_instance_cache=True)
    assert len(s3.ls("estate/python/runs")) == 1
    assert not any(
        SECRET.encode() in content for content in s3.cat(s3.find("estate/python")).values()
    )


def test_the_command_line_gates_against_s3(options):
    environment = os.environ | {"FSSPEC_S3": json.dumps(options)}
    command = [
        "score",
        "s3://estate/in",
        "--k",
        "4",
        "--out",
        "s3://estate/cli",
        "--against",
        "s3://estate/cli",
    ]
    first, second = (
        run_command(*command, env=environment),
        run_command(*command, "--exclude", "WS0", env=environment),
    )
    assert (first.returncode, second.returncode) == (0, 3) and "Entries fell" in second.stdout
    assert SECRET not in first.stdout + first.stderr + second.stdout + second.stderr


def test_a_missing_bucket_is_refused(options, estate):
    with pytest.raises(fs.InputError, match="Cannot write to s3://absent"):
        fs.score(estate, out="s3://absent/out", storage_options=options)


@pytest.mark.parametrize(
    "url",
    [
        f"ftp://me:{SECRET}@127.0.0.1:1/usage.parquet",
        f"http://127.0.0.1:1/usage.csv?token={SECRET}",
    ],
)
def test_credentials_in_a_url_reach_no_message(cli, url):
    status, out, err = cli("score", url)
    assert status == 2 and "127.0.0.1" in err and SECRET not in out + err
