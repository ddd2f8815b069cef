"""One small run of several blocks, which must give the same scores wherever it runs."""

from distributed import LocalCluster
from support import scores

import factorscore as fs

BLOCK_ENTRIES = 2000
ROUNDS = [(4, 4)]
FLAGS = ["--min-occurrences", "4", "--k", "4", "--block-entries", str(BLOCK_ENTRIES), "--json"]
ENDLESS = ["--min-occurrences", *["2"] * 16, "--k", *["8"] * 16, "--block-entries", "500"]


def scored(folder, client=None):
    return scores(
        fs.score(fs.read_corpus(folder, block_entries=BLOCK_ENTRIES), ROUNDS, client=client)
    )


def is_fitting(cluster):
    return any(key[0] == "fit-blocks" for key in cluster.tasks())


def in_this_process(**options):
    """As `Client(processes=False)` makes, whose own protocol would look up a public route."""
    return LocalCluster(
        processes=False,
        threads_per_worker=1,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        **options,
    )
