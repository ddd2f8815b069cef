"""A dry run, in a terminal."""

from collections.abc import Iterator

from rich.console import RenderableType

from factorscore.display.terminal import labelled, plain
from factorscore.display.wording import counted
from factorscore.pipeline.estimating import FITS
from factorscore.results.estimate import Estimate, Placement


def draw_estimate(estimate: Estimate) -> Iterator[RenderableType]:
    yield plain("Dry run: nothing was fitted or stored.", "bold")
    yield labelled(
        "Corpus",
        f"{counted(estimate.uses, 'use')} in {counted(estimate.programs, 'program')}, with about "
        f"{counted(estimate.paragraphs, 'paragraph')} and {counted(estimate.fields, 'field')}",
    )
    yield labelled("Blocks", f"{estimate.blocks:,}, of about {_per_block(estimate)}")
    yield labelled("Here", _outlook(estimate.here))
    yield labelled("Suggested", _outlook(estimate.suggested))
    if estimate.least != estimate.suggested:
        yield labelled("At least", _outlook(estimate.least))


def _per_block(estimate: Estimate) -> str:
    return counted(round(estimate.uses / estimate.blocks), "use")


def _outlook(placed: Placement) -> str:
    limit = "no memory limit" if placed.memory is None else _gigabytes(placed.memory)
    size = f"{counted(placed.threads, 'thread')} and {limit}"
    each = " each" if placed.workers > 1 else ""
    where = counted(placed.workers, "worker") if placed.workers else "This machine"
    where = f"{where}, with {size}{each}"
    if not placed.fits_at_once:
        return f"{where}: too little memory. The run would be refused."
    text = f"{where}: a peak of about {_gigabytes(placed.peak)}{each}."
    if placed.spills:
        text += " The rest spills to disk."
    if placed.fits_at_once < FITS:
        text += f" The {FITS} fits of a round take turns, {placed.fits_at_once} at a time."
    return text


def _gigabytes(size: int) -> str:
    return f"{size / 1e9:,.1f} GB"
