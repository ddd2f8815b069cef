"""An S3 server that fails on demand: python store.py ADDRESS PORT.

A file `outage` in the working folder holds JSON: the next request that matches `pattern` starts an
outage of `seconds`, in which requests get a 503 or, if `hang_up`, a closed connection.
"""

import json
import re
import socket
import sys
import time
from contextlib import suppress
from pathlib import Path

from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import run_simple

UNAVAILABLE = b"<Error><Code>ServiceUnavailable</Code></Error>"


class FlakyStore:
    def __init__(self):
        self._s3 = DomainDispatcherApplication(create_backend_app)
        self._down_until = 0
        self._hangs_up = False

    def __call__(self, request, start_response):
        self._start_outage_if_due(request)
        if time.monotonic() > self._down_until:
            return self._s3(request, start_response)
        if self._hangs_up:
            request["werkzeug.socket"].shutdown(socket.SHUT_RDWR)
        start_response("503 Service Unavailable", [("Content-Type", "application/xml")])
        return [UNAVAILABLE]

    def _start_outage_if_due(self, request):
        line = "{REMOTE_ADDR} {REQUEST_METHOD} {RAW_URI}".format(**request)
        with suppress(FileNotFoundError):
            outage = json.loads(Path("outage").read_text())
            if re.search(outage["pattern"], line):
                Path("outage").unlink()
                self._hangs_up = outage["hang_up"]
                self._down_until = time.monotonic() + outage["seconds"]


if __name__ == "__main__":
    run_simple(sys.argv[1], int(sys.argv[2]), FlakyStore(), threaded=True)
