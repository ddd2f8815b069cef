"""Firefox as it is installed, driven by WebDriver BiDi. Playwright needs a build of its own."""

import json
import re
import subprocess
from contextlib import contextmanager
from itertools import count

from websockets.sync.client import connect

# Firefox's remote agent already turns off updates, telemetry and its other background traffic.
NO_NETWORK = 'user_pref("network.dns.disabled", true);\n'


class Firefox:
    def __init__(self, socket):
        self._socket, self._numbers = socket, count()
        self.faults = []
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded"])
        self.context = self.send("browsingContext.create", type="tab")["context"]

    def send(self, method, **params):
        number = next(self._numbers)
        self._socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while True:
            message = json.loads(self._socket.recv(timeout=120))
            if message.get("id") == number:
                assert message["type"] == "success", message
                return message["result"]
            self.faults.append(message["params"]["text"])

    def in_tab(self, method, **params):
        return self.send(method, context=self.context, **params)

    def run(self, expression):
        target = {"context": self.context}
        answer = self.send(
            "script.evaluate", expression=expression, target=target, awaitPromise=True
        )
        assert answer["type"] == "success", answer["exceptionDetails"]["text"]
        return answer["result"].get("value")

    def evaluate(self, function, argument=None):
        """As Playwright's, so that a Reader can read it."""
        call = f"({function})({json.dumps(argument)})"
        return json.loads(self.run(f"(async () => JSON.stringify((await {call}) ?? null))()"))

    def press(self, keys):
        actions = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        source = {"type": "key", "id": "keyboard", "actions": actions}
        self.in_tab("input.performActions", actions=[source])


@contextmanager
def started(program, profile):
    (profile / "user.js").write_text(NO_NETWORK)
    command = [program, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            announced = (re.search(r"ws://\S+", line) for line in process.stderr)
            url = next(filter(None, announced))[0]
            with connect(f"{url}/session", proxy=None, max_size=None) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()
