"""Choosing where a run goes."""

import sys
from contextlib import suppress
from typing import TYPE_CHECKING

from factorscore.runtime.base import Runtime
from factorscore.runtime.progress import Progress
from factorscore.runtime.threads import Threads

if TYPE_CHECKING:
    from distributed import Client

WORKER_WAIT = 30.0  # seconds


def runtime_for(
    client: "Client | None", progress: Progress | None = None, wait: float = WORKER_WAIT
) -> Runtime:
    """The given client's cluster, else the current client's, else this process's threads."""
    if "distributed" not in sys.modules:  # so there is no client, and we spare the import
        return Threads(progress)
    from distributed import default_client, get_worker

    from factorscore.runtime.cluster import Cluster

    with suppress(ValueError):  # there is no current client
        client = client or default_client()
    if client is not None:
        return Cluster(client, progress, wait)
    try:
        worker = get_worker()
    except ValueError:
        return Threads(progress)
    # A run inside a task keeps to its worker's share of the machine.
    return Threads(progress, worker.state.nthreads, worker.memory_manager.memory_limit)
