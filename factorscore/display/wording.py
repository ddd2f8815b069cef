"""How counts and scores are put into words, alike in the terminal and the report."""

import math
import shlex
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from factorscore.corpus.blocks import Counts
from factorscore.results.result import Result
from factorscore.results.round import Round
from factorscore.scores.base import Score, Section
from factorscore.scores.registry import SCORES, scores_in


class Line(NamedTuple):
    """A line of the scorecard: a score, or a count."""

    key: str
    label: str
    format: str
    good: str = ""

    @classmethod
    def of(cls, score: Score) -> "Line":
        return cls(score.key, score.label, score.format, score.good)

    def value_in(self, round_: Round) -> str:
        return shown(getattr(round_, self.key), self.format)


COUNT_LINES = {
    line.key: line
    for line in (
        Line("min_occurrences", "min occurrences", ","),
        Line("k", "k", ""),
        Line("factors", "factors", ","),
        Line("columns", "columns", ","),
        Line("entries", "entries", ","),
    )
}


def lines_of(section: Section) -> list[Line]:
    lines = [Line.of(score) for score in scores_in(section)]
    return [*COUNT_LINES.values(), *lines] if section == Section.SIZE else lines


def shown(value: object, form: str) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "n/a"
    return format(value, form)


def counted(number: int, noun: str) -> str:
    if number == 1:
        return f"1 {noun}"
    plural = f"{noun[:-1]}ies" if noun.endswith("y") else f"{noun}s"
    return f"{number:,} {plural}"


def corpus_line(counts: Counts) -> str:
    sentences = [
        f"{counted(counts.programs, 'program')}, {counted(counts.paragraphs, 'paragraph')}, "
        f"{counted(counts.columns, 'column')}, {counted(counts.entries, 'entry')}.",
        f"Columns that join programs: {counts.joined_by_class:,} by a class, "
        f"{counts.joined_by_name:,} by name alone.",
    ]
    for pattern, fields in counts.excluded.items():
        effect = f"dropped {counted(fields, 'field')}" if fields else "matched nothing"
        sentences.append(f"--exclude {shlex.quote(pattern)} {effect}.")
    if counts.ignored_access is not None:
        sentences.append(
            f"The access column was ignored: it holds {counts.ignored_access!r}, "
            "not read, write or store."
        )
    return " ".join(sentences)


def undefined_scores(round_: Round) -> Iterator[str]:
    """Why each n/a is one. A round with no entries has said so already."""
    if not round_.entries:
        return
    labels = defaultdict(list)
    for score in SCORES.values():
        if score.key in round_.undefined:
            labels[round_.undefined[score.key]].append(score.label)
    for reason, names in labels.items():
        yield f"n/a for {', '.join(names)}: {reason}."


def overall_line(result: Result) -> str:
    line = f"Of all uses, {result.uses_admitted:.1%} are in columns common enough to be fitted"
    if not math.isnan(result.uses_explained):
        line += f", and the factors explain {result.uses_explained:.1%}"
    if not math.isnan(result.overall_auc):
        line += f". The overall AUC is {result.overall_auc:.3f}"
    return f"{line}."
