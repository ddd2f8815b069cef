"""Score a corpus on SLURM: python slurm.py CORPUS OUT.

It needs dask-jobqueue, and a disk that the nodes share.
"""

import sys
from typing import Any

from dask_jobqueue import SLURMCluster
from distributed import Client

import factorscore as fs

JOBS = 4
# Workers reuse the memory of small arrays. See docs/clusters.md.
ALLOCATOR = "MALLOC_MMAP_THRESHOLD_=4194304 MALLOC_TRIM_THRESHOLD_=134217728"


def make_cluster(**options: Any) -> SLURMCluster:
    """Each job is eight one-thread workers of 4 GB, which spill to the node's own disk."""
    return SLURMCluster(
        cores=8,
        processes=8,
        memory="32GB",
        walltime="01:00:00",
        local_directory="$TMPDIR",
        job_script_prologue=[f"export {ALLOCATOR}"],
        **options,
    )


if __name__ == "__main__":
    with make_cluster(n_workers=8 * JOBS) as cluster, Client(cluster) as client:
        client.wait_for_workers(1)  # for as long as the queue takes
        print(fs.score(sys.argv[1], out=sys.argv[2], loadings=False))
