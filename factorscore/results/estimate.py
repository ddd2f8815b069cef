"""What a dry run finds."""

from dataclasses import asdict, dataclass
from typing import Any

from factorscore.results.displayable import Displayable


@dataclass(frozen=True)
class Placement:
    """How a run would go on some workers, or on this machine's threads."""

    workers: int  # 0 for this machine's threads
    threads: int  # of each worker
    memory: int | None  # each worker's limit in bytes, if it has one
    peak: int  # in bytes, of the fullest worker
    spills: bool  # to disk
    fits_at_once: int  # of a round's six; 0 if the run would be refused


@dataclass(frozen=True, kw_only=True)
class Estimate(Displayable):
    """A corpus's size, and the memory that a run on it would take. `estimate` makes these.

    Parameters
    ----------
    programs, uses : int
        `uses` are the usage table's rows, with any that repeat or are excluded.
    paragraphs, fields : int
        From a sample of their names, to about 1%.
    blocks : int
        How many the corpus is cut into.
    here, suggested, least : Placement
        The run where it was asked for; on the smallest cluster that neither spills to disk nor
        makes fits take turns; and on the smallest that can run it at all. Each has `workers` (0
        for this machine's threads), and for each worker its `threads`, its `memory` limit and its
        `peak` in bytes. It also has `spills`, and `fits_at_once`: 0 if the run would be refused.

    Examples
    --------
    >>> import factorscore as fs
    >>> fs.generate("planted", "planted")
    >>> fs.estimate("planted").suggested.workers
    1
    """

    programs: int
    paragraphs: int
    fields: int
    uses: int
    blocks: int
    here: Placement
    suggested: Placement
    least: Placement

    def to_dict(self) -> dict[str, Any]:
        """The estimate as `score --dry-run --json` prints it.

        Returns
        -------
        dict

        Examples
        --------
        >>> import factorscore as fs
        >>> fs.generate("planted", "planted")
        >>> fs.estimate("planted").to_dict()["uses"]
        68
        """
        return asdict(self)
