"""Choosing where a run goes."""

import sys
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
    """The given client's cluster, else the current client's, else this machine's threads."""
    if client is None and "distributed" in sys.modules:
        from distributed import default_client

        try:
            client = default_client()
        except ValueError:
            client = None
    if client is None:
        return Threads(progress)
    from factorscore.runtime.cluster import Cluster

    return Cluster(client, progress, wait)
