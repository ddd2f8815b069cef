"""What changed between two results, and whether to raise an alarm.

Scores alone cannot tell: losing half the programs can raise the AUC, and losing a whole record
hardly moves it.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from itertools import zip_longest
from typing import Any

import pandas as pd

from factorscore.monitoring import settings
from factorscore.monitoring.factors import STATUSES, gone_alarms, match_factors
from factorscore.monitoring.levels import AUC_DROP, COUNT_DROP, Levels, Limits, falls, levels_of
from factorscore.monitoring.members import compare_members
from factorscore.results.displayable import Displayable
from factorscore.results.result import Result
from factorscore.results.round import defined
from factorscore.scores.registry import SCORES

Pairs = dict[str, list[Any]]  # by name: the old value and the new one

_COUNTS = ("programs", "paragraphs", "columns", "entries")
_OF_ROUND = ("model", "min_occurrences", "k", "factors", "entries")
_OVERALL = ("uses_admitted", "uses_explained", "overall_auc")


@dataclass(frozen=True)
class Comparison(Displayable):
    """What changed between two results, in plain values. A pair is `[old, new]`.

    Attributes
    ----------
    counts : dict
        A pair for the programs, paragraphs, columns and entries.
    rounds : list of dict
        For each round, a pair for its sizes and for every score.
    overall : dict
        A pair for each score of the run as a whole.
    statuses : dict
        How many factors are kept, changed, new and gone.
    factors : list of dict
        The factors that are changed, new or gone, with those in most programs first.
    alarms : list of str
        The changes that someone should look at. It is empty when the comparison has `passed`.
    settings : dict
        A pair for each setting that differs.
    programs : list of dict
        Each `program` whose `status` is new or gone, with its `domain`.
    aggregates : list of dict
        Each aggregate that is changed, new, gone or merged, with its `new_users`, `lost_users`,
        `new_owners` and `lost_owners`.
    notes : list of str
        What could not be compared, and why.
    left_out : dict
        How many rows were cut from the end of each list, in a stored scorecard's copy.

    Examples
    --------
    >>> import factorscore as fs
    >>> fs.generate("planted", "corpus")
    >>> comparison = fs.compare(fs.score("corpus", [(4, 2)]), fs.score("corpus", [(4, 1)]))
    >>> comparison.settings
    {'k': [[2], [1]]}
    >>> comparison.statuses
    {'kept': 1, 'changed': 0, 'new': 0, 'gone': 1}
    """

    counts: Pairs
    rounds: list[Pairs]
    overall: Pairs
    statuses: dict[str, int]
    factors: list[dict[str, Any]]
    alarms: list[str]
    settings: Pairs = field(default_factory=dict)
    programs: list[dict[str, Any]] = field(default_factory=list)
    aggregates: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    left_out: dict[str, int] = field(default_factory=dict)

    @property
    def passed(self) -> bool:
        """Whether it raises no alarm."""
        return not self.alarms

    def to_frame(self) -> pd.DataFrame:
        """The factors that are changed, new or gone.

        Returns
        -------
        pandas.DataFrame
            A row for each, with its `status`, and its `cosine` with the nearest on the other side.

        Examples
        --------
        >>> import factorscore as fs
        >>> fs.generate("planted", "corpus")
        >>> old, new = fs.score("corpus", [(4, 2)]), fs.score("corpus", [(4, 1)])
        >>> fs.compare(old, new).to_frame()["status"].tolist()
        ['gone']
        """
        return pd.DataFrame(self.factors)

    def to_dict(self) -> dict[str, Any]:
        """What `factorscore compare --json` prints.

        Returns
        -------
        dict
            The attributes, with None for an undefined score.

        Examples
        --------
        >>> import factorscore as fs
        >>> fs.generate("planted", "corpus")
        >>> result = fs.score("corpus", [(4, 2)])
        >>> fs.compare(result, result).to_dict()["counts"]["entries"]
        [68, 68]
        """
        return asdict(self)


def compare(
    old: Result, new: Result, *, count_drop: float = COUNT_DROP, auc_drop: float = AUC_DROP
) -> Comparison:
    """Compare two results, and list the changes that call for an alarm.

    An alarm is a fall in programs, in entries or in a round's AUC; a stable factor that crossed
    programs and is gone; or an aggregate with a new owner from another domain. Rounds that were
    fitted with other settings are shown, but raise no alarm.

    Parameters
    ----------
    old, new : Result
        From `score` or `load`. Their loadings are not needed.
    count_drop : float, default 0.05
        The share by which programs or entries must fall to raise an alarm.
    auc_drop : float, default 0.02
        An AUC must fall by more than this, and by more than three standard errors.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> import factorscore as fs
    >>> fs.generate("bank", "corpus")
    >>> old = fs.score("corpus", [(4, 10)])
    >>> new = fs.score(fs.read_corpus("corpus", exclude="LOAN-"), [(4, 10)])
    >>> comparison = fs.compare(old, new)
    >>> comparison.passed
    False
    >>> [row["name"] for row in comparison.factors if row["status"] == "gone"]
    ['LOAN']
    """
    limits = Limits(count_drop, auc_drop)
    comparable = settings.comparable_rounds(old, new)
    fates = match_factors(old, new)
    tally = Counter(fate["status"] for fate in fates)
    not_kept = [fate for fate in fates if fate["status"] != "kept"]
    fallen = falls(levels_of(old), levels_of(new), comparable, limits)
    members = compare_members(old, new)
    return Comparison(
        counts=_pairs(old.corpus, new.corpus, _COUNTS),
        rounds=[
            _pairs(before, after, (*_OF_ROUND, *SCORES))
            for before, after in zip_longest(old.rounds, new.rounds)
        ],
        overall=_pairs(old, new, _OVERALL),
        statuses={status: tally[status] for status in STATUSES} if fates else {},
        factors=sorted(not_kept, key=lambda fate: -fate["strong_programs"]),
        alarms=[*fallen.values(), *members.alarms, *gone_alarms(fates, comparable)],
        settings=settings.differences(old.settings, new.settings),
        programs=members.programs,
        aggregates=members.aggregates,
        notes=members.notes,
    )


def compare_with_reference(
    reference: Result, best: Levels, result: Result, limits: Limits
) -> Comparison:
    """As `compare`, with two more alarms: other settings, and a slow fall from the best levels."""
    comparison = compare(reference, result, **asdict(limits))
    comparable = settings.comparable_rounds(reference, result)
    now = levels_of(result)
    sudden = falls(levels_of(reference), now, comparable, limits)
    slow = [
        alarm for name, alarm in falls(best, now, comparable, limits).items() if name not in sudden
    ]
    alarms = _settings_alarms(comparison, comparable) + slow + comparison.alarms
    return replace(comparison, alarms=alarms)


def _settings_alarms(comparison: Comparison, comparable: int) -> list[str]:
    changed = {
        name: pair for name, pair in comparison.settings.items() if name not in settings.HARMLESS
    }
    if not changed:
        return []
    alarm = f"The settings differ: {settings.describe(changed)}."
    if comparable < len(comparison.rounds):
        alarm += f" From round {comparable + 1} on, scores and factors cannot be checked."
    return [alarm]


def shortened(comparison: Comparison, most: int) -> Comparison:
    """With at most so many rows in each list of changes, and `left_out` saying what was cut."""
    cut: dict[str, Any] = {}
    left_out = {}
    for name in ("programs", "aggregates", "factors"):
        rows = getattr(comparison, name)
        if len(rows) > most:
            cut[name] = rows[:most]
            left_out[name] = len(rows) - most
    return replace(comparison, **cut, left_out=left_out)


def _pairs(old: object, new: object, keys: Iterable[str]) -> Pairs:
    return {key: [defined(getattr(side, key, None)) for side in (old, new)] for key in keys}
