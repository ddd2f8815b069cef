"""A store, a scheduler, a client and workers, each on a host of its own."""

import json
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
from support import scores, wait_until

import factorscore as fs
from hosts.network import Network

HERE = Path(__file__).parent
SECRET = "dummy-secret-that-must-not-leak"
STORE, SCHEDULER = "10.77.0.1", "10.77.0.2"  # the first two hosts
PATIENCE = 240  # seconds


class Deployment:
    """`settings` are Dask's, as environment variables without their DASK_DISTRIBUTED__."""

    def __init__(self, folder, corpus, *, workers=4, tls=False, delay=None, settings=None):
        environment = {
            "AWS_ACCESS_KEY_ID": "dummy",
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_ENDPOINT_URL": f"http://{STORE}:9000",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        settings = (settings or {}) | (_tls_settings(folder) if tls else {})
        environment |= {f"DASK_DISTRIBUTED__{name}": text for name, text in settings.items()}
        self._protocol = "tls" if tls else "tcp"
        self.address = f"{self._protocol}://{SCHEDULER}:8786"
        self.workers = []
        with ExitStack() as stack:
            self.network = stack.enter_context(Network(folder, environment, delay))
            self._start(corpus, workers)
            self._stack = stack.pop_all()

    def _start(self, corpus, workers):
        self.store = self.network.add("store")
        self.scheduler = self.network.add("sched")
        self.client = self.network.add("client")
        self.store.start(sys.executable, "-P", HERE / "store.py", STORE, 9000)
        self._start_dask(self.scheduler, "scheduler")
        for _ in range(workers):
            self.add_worker()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        operate = [sys.executable, "-P", HERE / "operate.py", self.address]
        self._operator = self.store.start(*operate, **pipes)
        shutil.copytree(corpus, self.store.home / "corpus")
        wait_until(lambda: "Running on" in self.store.log(), PATIENCE)
        self.ask("upload", "corpus", "estate/corpus")
        self.wait_for_workers(workers)

    def _start_dask(self, host, *arguments):
        here = ["--host", host.address, "--dashboard-address", f"{host.address}:0"]
        options = [*here, "--no-dashboard", "--protocol", self._protocol]
        host.start(sys.executable, "-m", "dask", *arguments, *options)

    def add_worker(self):
        host = self.network.add(f"w{len(self.workers)}")
        self.workers.append(host)
        options = ["--name", host.name, "--no-nanny", "--nthreads=1", "--memory-limit=4GB"]
        self._start_dask(host, "worker", self.address, *options)
        return host

    def wait_for_workers(self, count):
        wait_until(lambda: len(self.ask("workers")) == count, PATIENCE)

    def ask(self, *request):
        """Call a method of `operate.Operator`."""
        print(json.dumps(request), file=self._operator.stdin, flush=True)
        answer = self._operator.stdout.readline()
        assert answer, self.store.log()[-3000:]
        return json.loads(answer)

    def start_run(self, name, *flags, variables=()):
        command = [*variables, sys.executable, "-m", "factorscore"]
        command += ["score", "s3://estate/corpus", *flags]
        command += ["--out", f"s3://estate/{name}", "--scheduler", self.address]
        return self.client.start(*command, stderr=subprocess.PIPE)

    def wait_for(self, condition, run):
        """Wait for something that must happen while this run lasts."""
        wait_until(lambda: run.poll() is not None or condition(), PATIENCE)
        assert run.poll() is None, f"the run ended too soon: {run.stderr.read()}"

    def is_fitting(self):
        return "fit-blocks" in self.ask("tasks")

    def plan_outage(self, pattern, seconds=10, hang_up=False):
        """It starts at the next request that matches, as in `10.77.0.4 GET /estate/corpus/…`."""
        plan = self.store.home / "plan"
        plan.write_text(json.dumps({"pattern": pattern, "seconds": seconds, "hang_up": hang_up}))
        plan.rename(self.store.home / "outage")

    def outage_has_begun(self):
        return not (self.store.home / "outage").exists()

    def result(self, name):
        """A copy of a stored result, which this machine can read."""
        self.ask("download", f"estate/{name}", name)
        return self.store.home / name

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._stack.close()


def assert_same_result(folder, reference):
    """The same scores, and the same rows in the same order in every table."""
    assert scores(fs.load(folder)) == scores(fs.load(reference))
    tables = {file.name: file for file in folder.glob("runs/*/*.parquet")}
    wanted = {file.name: file for file in reference.glob("runs/*/*.parquet")}
    assert wanted and tables.keys() == wanted.keys()
    for name, file in wanted.items():
        actual, expected = pd.read_parquet(tables[name]), pd.read_parquet(file)
        pd.testing.assert_frame_equal(actual, expected, check_exact=True, obj=name)


def _tls_settings(folder):
    key, certificate = str(folder / "key.pem"), str(folder / "certificate.pem")
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test"]
    subprocess.run([*request, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    settings = {"COMM__REQUIRE_ENCRYPTION": "True", "COMM__TLS__CA_FILE": certificate}
    for role in ("CLIENT", "SCHEDULER", "WORKER"):
        settings |= {f"COMM__TLS__{role}__KEY": key, f"COMM__TLS__{role}__CERT": certificate}
    return settings
