"""A dry run: what a run would take, from the corpus's counts alone."""

from dataclasses import dataclass

from factorscore.corpus.census import Census
from factorscore.corpus.corpus import Corpus
from factorscore.models.base import Shape
from factorscore.models.linalg.auto_k import MOST_K
from factorscore.pipeline import memory
from factorscore.pipeline.choice import ChosenK, choose_model
from factorscore.pipeline.memory import FitNeed, Machines
from factorscore.pipeline.residual import SAMPLES
from factorscore.pipeline.settings import AUTO, Settings
from factorscore.results.estimate import Estimate, Placement
from factorscore.runtime.base import Runtime

FITS = SAMPLES + 2  # of a round
USUAL_MEMORY = 4e9  # of a suggested worker, which is doubled until it is enough


def estimate_run(runtime: Runtime, corpus: Corpus, settings: Settings) -> Estimate:
    census = corpus.census(runtime)
    sizer = _Sizer(census, _largest_fit(census, settings))
    return Estimate(
        programs=census.programs,
        paragraphs=census.paragraphs.count,
        fields=census.fields.count,
        uses=census.rows,
        blocks=census.plan.blocks,
        here=sizer.placed(_machines_of(runtime), is_cluster=runtime.client is not None),
        suggested=sizer.smallest(fits=FITS),
        least=sizer.smallest(fits=1),
    )


def _largest_fit(census: Census, settings: Settings) -> FitNeed:
    """Each round counts as if the earlier ones explained nothing."""
    needs = []
    for number, spec in enumerate(settings.rounds, 1):
        columns, entries = census.admitted(spec.min_occurrences)
        shape = Shape(census.paragraphs.count, columns, entries, shared_columns=0)
        k = MOST_K if spec.k == AUTO else ChosenK(spec.k, {}).number
        needs.append(FitNeed.of(choose_model(settings, number), k, shape, census.plan.blocks))
    return max(needs, key=lambda need: need.size / need.most_tasks)


def _machines_of(runtime: Runtime) -> Machines:
    """Workers that differ all count as the smallest."""
    workers = len(runtime.client.nthreads()) if runtime.client else 1
    threads = max(runtime.slots() // max(workers, 1), 1)
    return Machines(max(workers, 1), threads, threads * runtime.memory_for_each(runtime.slots()))


@dataclass(frozen=True)
class _Sizer:
    census: Census
    need: FitNeed

    def placed(self, machines: Machines, is_cluster: bool = True) -> Placement:
        fits = self.need.at_once(machines, FITS)
        peak = memory.peak_bytes(self.census, self.need, max(fits, 1), machines)
        if is_cluster:
            peak += memory.WORKER
        ceiling = memory.PAUSED_AT * machines.memory
        spills = is_cluster and peak > ceiling
        can_read = machines.memory_for_each(self.census.plan.blocks)
        return Placement(
            workers=machines.workers if is_cluster else 0,
            threads=machines.threads,
            memory=int(machines.memory) if machines.memory < float("inf") else None,
            peak=int(ceiling if spills else peak),
            spills=spills,
            fits_at_once=fits if memory.reading_allowance(self.census) <= can_read else 0,
        )

    def smallest(self, fits: int) -> Placement:
        """The fewest one-thread workers that run so many fits at once; with all, spilling none."""
        size = USUAL_MEMORY
        while True:
            for workers in range(1, self.census.plan.blocks + 1):
                placed = self.placed(Machines(workers, 1, size))
                if placed.fits_at_once >= fits and not (fits == FITS and placed.spills):
                    return placed
            size *= 2
