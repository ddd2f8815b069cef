"""What an operator would do beside a run: python operate.py SCHEDULER.

Each line of input is a JSON list of a method and its arguments, and is answered by a line.
"""

import json
import sys
from collections import Counter

import s3fs
from distributed import Client


class Operator:
    def __init__(self, scheduler):
        self._client = Client(scheduler, timeout=120)
        self._s3 = s3fs.S3FileSystem(use_listings_cache=False)

    def upload(self, folder, target):
        self._s3.call_s3("create_bucket", Bucket=target.partition("/")[0])
        self._s3.put(f"{folder}/", target, recursive=True)

    def download(self, source, folder):
        self._s3.get(f"{source}/", folder, recursive=True)

    def has_object(self, pattern):
        return bool(self._s3.glob(pattern))

    def workers(self):
        workers = self._client.scheduler_info(n_workers=-1)["workers"]
        return {facts["name"]: address for address, facts in workers.items()}

    def tasks(self):
        """The number of tasks on the scheduler, by their name."""
        return self._client.run_on_scheduler(
            lambda dask_scheduler: Counter(key[0] for key in dask_scheduler.tasks)
        )

    def has_worked(self, name):
        counts = self._client.run(lambda dask_worker: dask_worker.state.executed_count)
        return counts[self.workers()[name]] > 0

    def retire(self, name):
        return bool(self._client.retire_workers([self.workers()[name]], close_workers=True))

    def warm_up(self):
        """Have the workers do their imports."""
        self._client.run(lambda: bool(__import__("factorscore.job")))

    def traffic(self):
        """The graphs and gathers that the scheduler has had so far, and the tasks it has run."""

        def count(dask_scheduler):
            counts = Counter(tasks=dask_scheduler.n_tasks)
            for topic, action in (("scheduler", "update-graph"), ("all", "gather")):
                events = dask_scheduler.get_events(topic)
                counts[action] = sum(event.get("action") == action for _, event in events)
            return counts

        return self._client.run_on_scheduler(count)


if __name__ == "__main__":
    operator = Operator(sys.argv[1])
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        print(json.dumps(getattr(operator, method)(*arguments)), flush=True)
