"""What the scores are called and what they mean, alike in the terminal and the report."""

import math
import shlex
from collections.abc import Iterator
from typing import Any, NamedTuple

from factorscore.corpus.blocks import Counts
from factorscore.monitoring.comparison import Comparison
from factorscore.pipeline.settings import PER_PROGRAM
from factorscore.results.result import Result
from factorscore.results.round import Round


class Line(NamedTuple):
    """A line of the scorecard. The planted and random values are those published by Avishek Sen Gupta."""

    key: str
    label: str
    form: str
    good: str = ""
    meaning: str = ""
    planted: float | None = None
    random: float | None = None


SIZES = (
    Line("min_occurrences", "min occurrences", ","),
    Line("k", "k", ""),
    Line("factors", "factors", ","),
    Line("columns", "columns", ","),
    Line("entries", "entries", ","),
    Line("uses_admitted", "uses admitted", ".1%"),
    Line("explained_by_earlier", "explained by earlier", ".1%"),
    Line("uses_explained", "uses explained", ".1%", "high"),
)
EIGHT = (
    Line(
        "auc",
        "AUC",
        ".3f",
        "high; chance is 0.5",
        "How often a hidden use outscores a field that the paragraph does not use.",
        1,
        0.5,
    ),
    Line(
        "fidelity",
        "fidelity",
        ".3f",
        "low",
        "The error left after the fit, against the size of the matrix.",
        0,
        0.999,
    ),
    Line(
        "coverage",
        "coverage",
        ".1%",
        "high",
        "The share of the entries in some factor's top fields and paragraphs.",
        1,
        0.001,
    ),
    Line(
        "stability",
        "stability",
        ".3f",
        "near 1",
        "How alike the factors stay when a tenth of the paragraphs are left out.",
        1,
        0.134,
    ),
    Line(
        "distinctness",
        "distinctness",
        ".3f",
        "low",
        "The likeness of the two most alike factors.",
        0,
        0,
    ),
    Line(
        "focus",
        "focus",
        ".3f",
        "high",
        "How much of a typical factor lies in its twenty top fields.",
        1,
        0.132,
    ),
    Line(
        "reach",
        "reach",
        ".1%",
        "high",
        "The share of the factors whose top fields belong to two or more programs.",
        0.5,
        0.1,
    ),
    Line(
        "class_share",
        "class share",
        ".1%",
        "high",
        "The share of the entries in columns that join programs.",
        0.1,
        0,
    ),
)
CONTEXT = (
    Line("auc_error", "AUC standard error", ".3f"),
    Line("auc_no_factors", "AUC with no factors", ".3f", "below the AUC"),
    Line("auc_anywhere", "AUC anywhere", ".3f"),
    Line("variance_explained", "variance explained", ".1%", "high"),
    Line("usage_reach", "usage reach", ".1%", "high"),
    Line("median_programs", "median programs", "g"),
    Line("programs_reached", "programs reached", ".1%", "high"),
)

CHANCE = 0.55
FEW_PROGRAMS = 0.5


def shown(value: Any, form: str) -> str:
    return (
        "n/a"
        if value is None or (isinstance(value, float) and math.isnan(value))
        else format(value, form)
    )


def counted(number: int, noun: str) -> str:
    return (
        f"{number:,} {noun}"
        if number == 1
        else f"{number:,} {noun[:-1] + 'ies' if noun.endswith('y') else noun + 's'}"
    )


def corpus_line(counts: Counts) -> str:
    sizes = zip(
        (counts.programs, counts.paragraphs, counts.columns, counts.entries),
        ("program", "paragraph", "column", "entry"),
        strict=True,
    )
    line = (
        f"{', '.join(counted(*size) for size in sizes)}. Columns that join programs: "
        f"{counts.joined_by_class:,} by a class, {counts.joined_by_name:,} by name alone."
    )
    for pattern, fields in counts.excluded.items():
        line += (
            f" --exclude {shlex.quote(pattern)} "
            f"{'dropped ' + counted(fields, 'field') if fields else 'matched nothing'}."
        )
    return line


def readings(result: Result, number: int) -> Iterator[str]:
    """What a round's scores say together. A comparison with an undefined score is false."""
    r = result.rounds[number - 1]
    if not r.entries:
        yield f"It has no entries: {r.undefined['auc']}."
        return
    if not r.converged:
        yield f"The fit did not converge in {counted(r.iterations, 'iteration')}. Raise --max-iter."
    if r.facts.get("k_chosen"):
        capped = (
            f", which is its cap: there is more to find, and --k {PER_PROGRAM} can find it"
            if r.facts["k_capped"]
            else ""
        )
        yield f"Parallel analysis chose k = {r.k}{capped}."
    if r.auc < CHANCE:
        yield "The AUC is near or below chance: this round found nothing that generalises."
    elif r.auc <= r.auc_no_factors:
        yield "The AUC is no better than counting how often the program uses each field."
    if r.auc >= 0.8 and r.coverage < 0.3:
        yield "High AUC, low coverage: it is right where it speaks, but its top fields and paragraphs explain little."
    if r.fidelity < 0.5 and r.stability < 0.7 and r.model != "pca":
        yield "Low fidelity, low stability: it is overfitted, and its factors change under resampling. Lower k."
    if r.distinctness > 0.9:
        yield "Distinctness is near 1: some factors are near-duplicates, so k is too large."
    elif r.distinctness < 0.1 and r.auc < CHANCE:
        yield "Low distinctness alone is no evidence: random factors are unlike each other too."
    if r.reach <= 0.3 and r.class_share < 0.2 and r.k != PER_PROGRAM and result.corpus.programs > 1:
        yield "Low reach, low class share: each factor is one program's block, since too little joins the programs."
    if "subspace_agreement" in r.facts:
        yield f"The refits' subspaces agree with the fit's to {shown(r.facts['subspace_agreement'], '.3f')}, out of 1."
    if r is _narrowest_global_round(result):
        yield (
            f"Its factors reach only {r.programs_reached:.0%} of the programs. "
            f"To see inside the rest, try: {_try_per_program(result)}"
        )


def _narrowest_global_round(result: Result) -> Round | None:
    """The first that reaches few programs, unless the run already fits each."""
    if any(round_.k == PER_PROGRAM for round_ in result.rounds):
        return None
    return next(
        (round_ for round_ in result.rounds if round_.programs_reached < FEW_PROGRAMS), None
    )


def _try_per_program(result: Result) -> str:
    settings, first = result.settings, result.rounds[0]
    words = [
        "factorscore",
        "score",
        settings["corpus"] if isinstance(settings["corpus"], str) else "CORPUS",
    ]
    words += ["--classes", settings["classes"]] if isinstance(settings["classes"], str) else []
    words += [f"--exclude={pattern}" for pattern in settings["exclude"]]
    words += [f"--columns={name}={header}" for name, header in settings["columns"].items()]
    usual = {"field_scope": "global", "encoding": "utf-8"}
    words += [
        f"--{key.replace('_', '-')}={settings[key]}" for key in usual if settings[key] != usual[key]
    ]
    return shlex.join(
        [
            *words,
            "--min-occurrences",
            str(first.min_occurrences),
            "1",
            "--k",
            str(first.k),
            PER_PROGRAM,
        ]
    )


def undefined_scores(round_: Round) -> Iterator[str]:
    """Why each n/a is one."""
    labels: dict[str, list[str]] = {}
    for line in (*SIZES, *EIGHT, *CONTEXT) if round_.entries else ():
        if line.key in round_.undefined:
            labels.setdefault(round_.undefined[line.key], []).append(line.label)
    return (f"n/a for {', '.join(names)}: {reason}." for reason, names in labels.items())


def overall_line(result: Result) -> str:
    explained = (
        "" if math.isnan(result.uses_explained) else f", and explain {result.uses_explained:.1%}"
    )
    overall = (
        "" if math.isnan(result.overall_auc) else f" The overall AUC is {result.overall_auc:.3f}."
    )
    return f"Together the rounds admit {result.uses_admitted:.1%} of all uses{explained}.{overall}"


def compared(comparison: Comparison) -> Iterator[list[str]]:
    """Rows of label, old, new and change; or of a heading alone."""
    yield ["Corpus"]
    yield from (_change(key, pair, ",") for key, pair in comparison.counts.items())
    yield from (
        _change(key.replace("_", " "), pair, ".3f")
        for key, pair in comparison.overall.items()
        if any(pair)
    )
    for number, pairs in enumerate(comparison.rounds, 1):
        yield [f"Round {number}"]
        yield _change("model", pairs["model"], "")
        yield from (
            _change(line.label, pairs[line.key], line.form)
            for line in (*SIZES[:3], *EIGHT, CONTEXT[3])
        )


def _change(label: str, pair: list[Any], form: str) -> list[str]:
    old, new = pair
    change = (
        format(new - old, f"+{form}")
        if all(isinstance(value, int | float) for value in pair)
        else ""
    )
    return [label, shown(old, form), shown(new, form), change if change.strip("+-0.%") else ""]
