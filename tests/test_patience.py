"""How often a request to S3 is tried. benchmarks/across_hosts.py has outages of real length."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from botocore.retries.standard import ExponentialBackoff

from factorscore.io.locations import open_location


class Unavailable(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests += 1
        self.send_error(503)


@pytest.mark.parametrize(
    ("config", "variables", "tries"),
    [
        ({}, {}, 9),
        ({"read_timeout": 5}, {}, 9),
        ({"retries": {"mode": "standard", "total_max_attempts": 2}}, {}, 2),
        ({}, {"AWS_MAX_ATTEMPTS": "1"}, 1),
    ],
)
def test_s3_is_tried_nine_times_unless_the_user_chooses(monkeypatch, config, variables, tries):
    monkeypatch.setattr(ExponentialBackoff, "delay_amount", lambda *_: 0)
    for name, value in (variables | {"AWS_EC2_METADATA_DISABLED": "true"}).items():
        monkeypatch.setenv(name, value)
    with HTTPServer(("127.0.0.1", 0), Unavailable) as server:
        server.requests = 0
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        options = {"key": "dummy", "secret": "dummy", "config_kwargs": config}
        options["endpoint_url"] = f"http://127.0.0.1:{server.server_port}"
        s3, _ = open_location("s3://bucket/file", options)
        with pytest.raises(OSError):
            s3.call_s3("head_object", Bucket="bucket", Key="file")
        server.shutdown()
    assert server.requests == tries
