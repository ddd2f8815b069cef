"""What an iteration of a round's six fits costs the scheduler and the network.

    python benchmarks/scheduler.py CORPUS [--workers 32] [--k all 64]

Each worker has one thread and one block. An iteration is a longer run less a shorter one. The
figures are counts and processor time, so the workers need not have a core each.
"""

import argparse
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow.dataset as ds
from distributed import Client
from measure import ENVIRONMENT, cluster

import factorscore as fs
from factorscore.models.registry import find_model
from factorscore.pipeline.fitting import run_chains
from factorscore.pipeline.residual import Residual
from factorscore.runtime.choice import runtime_for
from factorscore.runtime.graph import each

ITERATIONS = (6, 12)  # whole waves of growth, and whole graphs at a given k
# So many workers on a few cores would otherwise spend them on imports and on watching themselves.
QUIET = {
    "WORKER__MULTIPROCESSING_METHOD": "forkserver",
    "WORKER__MEMORY__MONITOR_INTERVAL": "5s",
}


class Totals(NamedTuple):
    scheduler_seconds: float
    client_seconds: float
    worker_seconds: float
    tasks: float
    bytes: float
    seconds: float


def totals(client: Client) -> np.ndarray:
    def of_worker(dask_worker: Any) -> tuple[float, int, int]:
        sent = dask_worker.transfer_outgoing_bytes_total
        return time.process_time(), dask_worker.state.executed_count, sent

    workers = np.sum(list(client.run(of_worker).values()), axis=0)
    scheduler = client.run_on_scheduler(lambda: time.process_time())
    return np.array([scheduler, time.process_time(), *workers, time.monotonic()])


def idle_rates(client: Client) -> np.ndarray:
    """What heartbeats and monitors use in a second. It must not count, however slow the run."""
    before = totals(client)
    time.sleep(10)
    used = Totals(*totals(client) - before)
    return np.array(used._replace(seconds=0)) / used.seconds


def study(client: Client, path: Path, ks: list[str]) -> None:
    entries = ds.dataset(path / "usage.parquet").count_rows()
    corpus = fs.read_corpus(path, block_entries=int(1.02 * entries / len(client.nthreads())))
    with runtime_for(client) as runtime:
        matrix = Residual(runtime, corpus.blocks(runtime)).admit(threshold=2, seed=0, number=1)
        print(f"{len(matrix.blocks)} blocks, {matrix.shape}")

        idle = idle_rates(client)

        def cost(k: Any, iterations: int) -> np.ndarray:
            model = find_model("nmf", k)(max_iter=iterations)
            number = 0 if k == "all" else k
            stages = [model.first_stage(number, view, matrix.shape) for view in matrix.views]
            before = totals(client)
            fits = run_chains(runtime, stages, matrix.blocks, runtime.progress.start("Fit"))
            runtime.fetch_all(each(bool, fits[0].states))
            used = totals(client) - before
            return used - idle * Totals(*used).seconds

        for k in (int(k) if k.isdigit() else k for k in ks):
            cost(k, 1)  # the workers load their kernels
            short, long = (cost(k, iterations) for iterations in ITERATIONS)
            one = Totals(*(long - short) / (ITERATIONS[1] - ITERATIONS[0]))
            print(
                f"k {k}: {one.tasks:,.0f} tasks and {one.bytes / 1e6:.1f} MB; CPU-seconds: "
                f"scheduler {one.scheduler_seconds:.2f}, client {one.client_seconds:.2f}, "
                f"workers {one.worker_seconds:.2f}",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--workers", type=int, default=32)
    parser.add_argument("--k", nargs="+", default=["all", "64"])
    args = parser.parse_args()
    ENVIRONMENT.update({f"DASK_DISTRIBUTED__{name}": value for name, value in QUIET.items()})
    with cluster(args.workers, "1GB", warm=False) as client:
        study(client, args.corpus, args.k)


if __name__ == "__main__":
    main()
