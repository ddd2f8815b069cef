"""Input and output on a real S3 server on loopback, with dummy credentials given explicitly."""

import json
import os
import re
import socket
import threading

import fsspec
import pytest
import s3fs
from moto.server import DomainDispatcherApplication, create_backend_app
from support import ROUNDS, run_command, scores
from werkzeug.serving import make_server

import factorscore as fs

SECRET = "dummy-secret-that-must-not-leak"


class Server:
    """Moto behind a switch: once a request matches `failing`, that and all later ones fail."""

    def __init__(self):
        self.app = DomainDispatcherApplication(create_backend_app)
        self.mend()

    def mend(self):
        self.failing, self.fault, self.is_down = None, None, False

    def __call__(self, environ, start_response):
        request = f"{environ['REQUEST_METHOD']} {environ['PATH_INFO']}"
        self.is_down = self.is_down or bool(self.failing and re.search(self.failing, request))
        if not self.is_down:
            return self.app(environ, start_response)
        environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0))
        if self.fault == "outage":
            environ["werkzeug.socket"].shutdown(socket.SHUT_RDWR)
        start_response("503 Service Unavailable", [("Content-Type", "application/xml")])
        if request.startswith("HEAD"):
            return []
        return [b"<Error><Code>ServiceUnavailable</Code><Message>Later</Message></Error>"]


@pytest.fixture(scope="module")
def server():
    return Server()


@pytest.fixture(scope="module")
def options(server, estate):
    listener = make_server("127.0.0.1", 0, server, threaded=True)
    threading.Thread(target=listener.serve_forever, daemon=True).start()
    options = {
        "key": "dummy",
        "secret": SECRET,
        "endpoint_url": f"http://127.0.0.1:{listener.port}",
        "client_kwargs": {"region_name": "us-east-1"},
        "config_kwargs": {"retries": {"total_max_attempts": 1}},
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        s3 = s3fs.S3FileSystem(**options)
        s3.call_s3("create_bucket", Bucket="estate")
        for path in estate.iterdir():
            s3.put_file(path, f"estate/in/{path.name}")
        yield options
    listener.shutdown()


@pytest.fixture
def s3(options, server, monkeypatch):
    """The server as the default for `s3://`, with no waits between tries."""
    monkeypatch.setitem(fsspec.config.conf, "s3", options)
    monkeypatch.setattr(s3fs.S3FileSystem, "retries", 1)
    yield s3fs.S3FileSystem(**options, skip_instance_cache=True, use_listings_cache=False)
    server.mend()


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
    assert status == 1 and "127.0.0.1" in err and SECRET not in out + err


@pytest.mark.parametrize(
    ("place", "name"),
    [
        ("s3", "scores[1]"),
        ("s3", "scores1::old"),
        ("memory", "scores?"),
        ("file", "scores*"),
        ("file", "scores1::old"),
    ],
)
def test_a_path_is_never_a_pattern(s3, planted, tmp_path, name, place):
    root = {"s3": f"s3://estate/{tmp_path.name}", "memory": f"memory://{tmp_path}"}.get(
        place, tmp_path
    )
    files, path = fsspec.url_to_fs(str(root))

    def neighbour():
        files.invalidate_cache()
        return files.cat(files.find(f"{path}/scores1"))

    fs.score(planted, [(4, 1)], out=f"{root}/scores1")
    before = neighbour()
    for _ in range(2):
        fs.score(planted, [(4, 2)], out=f"{root}/{name}", against=f"{root}/{name}")
    assert neighbour() == before and fs.load(f"{root}/{name}").rounds[0].k == 2
    assert sum(file.endswith("/started") for file in files.find(f"{path}/{name}")) == 1


def test_a_version_of_an_object_is_no_folder(s3, planted):
    with pytest.raises(fs.InputError, match="Name a folder"):
        fs.score(planted, out="s3://estate/mine?versionId=1")


@pytest.mark.parametrize(
    ("fault", "moment"),
    [
        ("503", "."),
        ("outage", "GET .*/factors.parquet"),
        ("503", "PUT .*/started"),
        ("outage", "PUT .*npz"),
        ("503", "PUT .*/fields.parquet"),
        ("outage", "PUT .*/fields.parquet"),
        ("outage", "PUT /estate/[^/]*/scorecard.json"),
    ],
)
def test_a_store_that_fails_exits_1_and_loses_nothing(
    cli, s3, server, planted, tmp_path, fault, moment
):
    folder = f"s3://estate/{tmp_path.name}"
    night = ["score", planted, "--k", "2", "--out", folder, "--against", folder]
    assert cli(*night)[0] == 0
    server.failing, server.fault = moment, fault
    status, _, err = cli(*night, "--k", "1")
    assert status == 1 and "Traceback" not in err and SECRET not in err
    assert ("503" if fault == "503" else "onnect") in err.splitlines()[-1]
    server.mend()
    assert fs.load(folder).settings["k"] == [2]
    assert cli(*night, "--k", "1")[0] == 3


@pytest.mark.parametrize("fault", ["503", "outage"])
@pytest.mark.parametrize("moment", [".", "GET .*/usage.parquet"])
@pytest.mark.parametrize("corpus", ["s3://estate/in", "s3://estate/in/usage.parquet"])
def test_input_that_cannot_be_reached_exits_1(cli, s3, server, corpus, fault, moment):
    server.failing, server.fault = moment, fault
    status, _, err = cli("score", corpus)
    assert status == 1 and "A rerun may succeed" in err and "Traceback" not in err


def test_input_that_is_not_there_exits_2(cli, s3):
    assert cli("score", "s3://estate/absent.parquet")[0] == 2
