"""A store, a scheduler, a client and four workers, each on a host made of namespaces. Needs root.

    python benchmarks/across_hosts.py faults FOLDER   the same result as on threads, come what may
    python benchmarks/across_hosts.py delay FOLDER    ten times `estate` with 5 ms on each link
    python benchmarks/across_hosts.py trips FOLDER    the round trips that a small run waits for

FOLDER keeps the generated corpora. The last two need Debian's vde-switch and vde-wirefilter.
"""

import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from subprocess import Popen
from typing import Any

from measure import FACTORSCORE, generated, measure, run_study

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from hosts import faults as mishaps
from hosts.deployment import Deployment, assert_same_result

SMALL_PROGRAMS, SMALL_FLAGS = 100, ["--block-entries", "8000"]
TEN_ESTATES = 38_000
DELAY = 5  # milliseconds


def faults(folder: Path) -> None:
    """With Dask's own timeouts."""
    corpus = generated(folder, "estate", SMALL_PROGRAMS)
    with _on_threads(corpus, SMALL_FLAGS) as reference:

        def check(site: Deployment, name: str, mishap: Callable | None = None) -> None:
            run = site.start_run(name, *SMALL_FLAGS)
            if mishap:
                mishap(site, run)
            _finish(run)
            assert_same_result(site.result(name), reference)
            print(f"The same result as on threads: {name}", flush=True)

        with _deployed(corpus) as site:
            check(site, "plain")
            check(site, "store-503", mishaps.fail_the_store)
            check(site, "store-hangs-up", mishaps.hang_up_the_store)
        with _deployed(corpus, tls=True) as site:
            check(site, "tls")
            check(site, "joined", mishaps.join_a_worker)
            check(site, "cut", mishaps.cut_a_workers_link)
            check(site, "retired", mishaps.retire_a_worker)
            run = site.start_run("resumed", *SMALL_FLAGS)
            err = mishaps.cut_the_clients_link(site, run, "resumed")
            print(f"With its link cut, the client exits {run.returncode}: {err.splitlines()[-1]}")
            assert run.returncode == 1 and "Traceback" not in err
            check(site, "resumed")


def delay(folder: Path) -> None:
    """Both runs go through the relays that delay packets, since those take processor time."""
    corpus = generated(folder, "estate", TEN_ESTATES)
    _compile(folder)
    without, with_delay = (_timed(corpus, [], milliseconds) for milliseconds in (0, DELAY))
    print(f"{with_delay / without:.2f} times as long. The goal is 1.3 at most.")


def trips(folder: Path) -> None:
    """From the time that a long delay adds. A round trip crosses two links twice."""
    corpus = generated(folder, "estate", SMALL_PROGRAMS)
    _compile(folder)
    without, with_delay = (_timed(corpus, SMALL_FLAGS, milliseconds) for milliseconds in (0, 25))
    print(f"{(with_delay - without) / (4 * 0.025):.0f} round trips, one after another")


def _timed(corpus: Path, flags: list[str], milliseconds: int) -> float:
    keep_events = {"ADMIN__LOW_LEVEL_LOG_LENGTH": "1000000"}
    with _deployed(corpus, delay=milliseconds, settings=keep_events) as site:
        site.ask("warm_up")
        started = time.perf_counter()
        _finish(site.start_run("timed", *flags))
        seconds = time.perf_counter() - started
        counts = site.ask("traffic") | {"requests to the store": site.store.log().count("HTTP/1.1")}
        print(f"{milliseconds} ms on each link: {seconds:.1f} s, {counts}", flush=True)
    return seconds


def _finish(run: Popen) -> None:
    err = run.communicate()[1]
    if run.returncode:
        sys.exit(f"The run exited with {run.returncode}:\n{err}")


def _compile(folder: Path) -> None:
    with _on_threads(generated(folder, "estate", SMALL_PROGRAMS), SMALL_FLAGS):
        pass


@contextmanager
def _on_threads(corpus: Path, flags: list[str]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as out:
        measure([*FACTORSCORE, "score", corpus, *flags, "--out", out])
        yield Path(out)


@contextmanager
def _deployed(corpus: Path, **options: Any) -> Iterator[Deployment]:
    with (
        tempfile.TemporaryDirectory() as folder,
        Deployment(Path(folder), corpus, **options) as site,
    ):
        yield site


if __name__ == "__main__":
    run_study(__doc__, faults, delay, trips)
