"""What may befall a run. Each function brings it about, and waits until it has happened."""

from support import wait_until

from hosts.deployment import PATIENCE

OUTAGES = {
    "the client lists the input": r"0\.3 GET /estate.*corpus",
    "workers check the input": r"0\.[4-9] HEAD /estate/corpus",
    "workers read": r"0\.[4-9] GET /estate/corpus",
    "a fit is stored": r"PUT .*/fits/",
    "the result is stored": r"PUT .*/runs/.*parquet",
}


def fail_the_store(site, run, hang_up=False):
    """For ten seconds at each of those moments. One holds the run while we plan the next."""
    for pattern in OUTAGES.values():
        site.plan_outage(pattern, seconds=10, hang_up=hang_up)
        site.wait_for(site.outage_has_begun, run)


def hang_up_the_store(site, run):
    fail_the_store(site, run, hang_up=True)


def join_a_worker(site, run):
    """A short cut holds the fit up until the new worker is there."""
    site.wait_for(site.is_fitting, run)
    site.network.cut(site.workers[0])
    name = site.add_worker().name
    site.wait_for(lambda: name in site.ask("workers"), run)
    site.network.mend(site.workers[0])
    site.wait_for(lambda: site.ask("has_worked", name), run)


def retire_a_worker(site, run):
    """Once the corpus is on the workers."""
    site.wait_for(lambda: "finish-block" in str(site.ask("tasks")), run)
    assert site.ask("retire", min(site.ask("workers")))


def cut_a_workers_link(site, run):
    """The first worker, which also merges. Gives its name."""
    name = min(site.ask("workers"))
    (host,) = [host for host in site.workers if host.name == name]
    site.wait_for(site.is_fitting, run)
    site.network.cut(host)
    return name


def cut_the_clients_link(site, run, name):
    """Once it has stored a fit. Gives what the run printed."""
    site.wait_for(lambda: site.ask("has_object", f"estate/{name}/runs/*/fits/*.json"), run)
    site.network.cut(site.client)
    err = run.communicate(timeout=PATIENCE)[1]
    wait_until(lambda: not site.ask("tasks"), PATIENCE)
    site.network.mend(site.client)
    return err
