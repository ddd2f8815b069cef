"""How much a page holds. Past a limit, the stored table is not gathered, and the page says so."""

from collections.abc import Iterable

import pyarrow as pa

from factorscore.results.result import Result

MOST_USES = 8_000_000
MOST_NAMES = 1_000_000  # paragraphs and columns together
MOST_ROWS = 3_000_000  # of class members, of aggregates' paragraphs, and of factors' loadings
MOST_FACTORS = 100_000

LeftOut = dict[str, str]  # by the page's table: why it is not there


def holds_names(result: Result) -> bool:
    return _names(result) <= MOST_NAMES


def holds_uses(result: Result) -> bool:
    return holds_names(result) and result.corpus.entries <= MOST_USES


def too_many_names(result: Result) -> str:
    return (
        f"Paragraphs and fields are left out: the corpus has {_names(result):,} of them, "
        f"and a report holds {MOST_NAMES:,}."
    )


def too_many_uses(result: Result) -> str:
    return (
        f"Single uses are left out: the corpus has {result.corpus.entries:,}, "
        f"and a report holds {MOST_USES:,}."
    )


def too_many_rows(what: str) -> str:
    return f"{what} are left out: there are more than the {MOST_ROWS:,} that a report holds."


def gathered(parts: Iterable[pa.Table]) -> pa.Table | None:
    """The parts as one table; or None, as soon as they have more rows than a page holds."""
    kept, rows = [], 0
    for part in parts:
        rows += len(part)
        if rows > MOST_ROWS:
            return None
        kept.append(part)
    return pa.concat_tables(kept)


def _names(result: Result) -> int:
    return result.corpus.paragraphs + result.corpus.columns
