"""How long a request to S3 is tried. benchmarks/across_hosts.py has outages of real length."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from factorscore.io import s3
from factorscore.io.locations import open_location


class Scripted(BaseHTTPRequestHandler):
    def do_HEAD(self):
        if status := self.server.answers.pop(0):  # otherwise it hangs up
            self.send_response(status)
            self.end_headers()


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setattr(s3, "LONGEST_PAUSE", 0.01)
    with HTTPServer(("127.0.0.1", 0), Scripted) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def request(server, answers, **config):
    server.answers = list(answers)
    options = {"key": "dummy", "secret": "dummy", "config_kwargs": config}
    options["endpoint_url"] = f"http://127.0.0.1:{server.server_port}"
    store, _ = open_location("s3://bucket/file", options)
    store.call_s3("head_object", Bucket="bucket", Key="file")


def test_passing_faults_are_tried_again_until_the_time_is_up(server, monkeypatch):
    answers = [503, None, 500] * 10 + [200]
    request(server, answers)
    assert server.answers == []
    monkeypatch.setattr(s3, "OUTAGE_SECONDS", -1)
    with pytest.raises(OSError):
        request(server, [503] * 10 + [200])


def test_a_refusal_is_final(server):
    with pytest.raises(PermissionError):
        request(server, [403, 200])


def test_the_users_retries_are_kept(server, monkeypatch):
    with pytest.raises(OSError):
        request(server, [503, 200], retries={"total_max_attempts": 1})
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    with pytest.raises(OSError):
        request(server, [503, 200])
