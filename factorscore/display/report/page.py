"""The report as one file: the templates, filled in, with the script and the tables inside.

Python decides all words, orders and layouts. The script only fills a view's template from the
tables, pages its lists, and searches.
"""

from typing import Any

import jinja2
import pandas as pd
from jinja2.bccache import Bucket
from markupsafe import Markup

from factorscore.display import wording
from factorscore.display.changes import compared
from factorscore.display.readings import readings
from factorscore.display.report import verdict
from factorscore.display.report.addresses import address
from factorscore.display.report.assets import load_assets
from factorscore.display.report.data.catalogue import PAGES, Catalogue
from factorscore.display.report.data.factors import listed_factors
from factorscore.display.report.data.findings import Findings
from factorscore.display.report.data.packing import pack
from factorscore.display.report.data.runs import numbered_runs
from factorscore.display.report.pictures.context_map import BOX, context_map
from factorscore.display.report.pictures.lines import history_charts, sweep_parts
from factorscore.display.report.pictures.scatter import scatter
from factorscore.display.report.terms import TERMS
from factorscore.display.text import printable
from factorscore.monitoring import settings
from factorscore.monitoring.comparison import Comparison
from factorscore.monitoring.watch import Card
from factorscore.results.result import Result
from factorscore.results.tables import whole_table
from factorscore.runtime.memory import give_back_freed_memory
from factorscore.scores.base import Section
from factorscore.scores.measures.outliers import FIELDS_NAMED
from factorscore.scores.registry import SCORES

PRINTED_ROWS = 1000  # of any one list
PRINTED_IN_DETAIL = 100  # aggregates


class _CompiledTemplates(jinja2.BytecodeCache):
    """Kept for the life of the process, since compiling is most of a small report's time."""

    def __init__(self) -> None:
        self._code: dict[str, bytes] = {}

    def load_bytecode(self, bucket: Bucket) -> None:
        bucket.bytecode_from_string(self._code.get(bucket.key, b""))

    def dump_bytecode(self, bucket: Bucket) -> None:
        self._code[bucket.key] = bucket.bytecode_to_string()


_COMPILED = _CompiledTemplates()


def render_report(
    result: Result, card: Card, sweep: dict[str, Any] | None, map_method: str = "pca"
) -> str:
    """`card` is the stored scorecard. A sweep of other input is left out."""
    found, factors = Findings.of(result), listed_factors(result)
    catalogue = Catalogue.of(result, card, found, factors)
    give_back_freed_memory()
    is_own_sweep = sweep is not None and sweep["fingerprint"] == result.fingerprint
    environment = _environment()
    environment.globals |= _words(result, card, found, factors) | _embedded(catalogue)
    # A list's column is a path into its table, or a macro.
    environment.tests["in_table"] = lambda path, table: callable(path) or catalogue.has(table, path)
    environment.globals |= {
        "result": result,
        "card": card,
        "found": found,
        "comparison": card["comparison"] and Comparison(**card["comparison"]),
        "outliers": _rows(result, "outliers"),
        "decisions": _rows(result, "decisions"),
        "context_map": found and context_map(found),
        "scatter": scatter(result, found, factors, map_method),
        "history": history_charts(numbered_runs(card)),
        "sweep": list(sweep_parts(sweep, result)) if sweep and is_own_sweep else [],
    }
    return environment.get_template("report.html").render()


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "templates"),
        bytecode_cache=_COMPILED,
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_harmless,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "shown": wording.shown,
        "counted": wording.counted,
        "moment": verdict.moment,
    }
    environment.globals |= {
        "address": address,
        "compared": compared,
        "describe_settings": settings.describe,
        "readings": readings,
        "margin_of": verdict.margin_of,
        "score_of": verdict.score_of,
        "wording": wording,
        "BOX": BOX,
        "FIELDS_NAMED": FIELDS_NAMED,
        "PRINTED_ROWS": PRINTED_ROWS,
        "PRINTED_IN_DETAIL": PRINTED_IN_DETAIL,
        "SCORES": SCORES,
        "Section": Section,
        "TERMS": TERMS,
    }
    return environment


def _harmless(value: object) -> object:
    """Escaping stops tags, but not the characters that reverse a line or hide in it."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _words(
    result: Result, card: Card, found: Findings | None, factors: pd.DataFrame
) -> dict[str, Any]:
    status, corpus = verdict.status_of(card), verdict.corpus_name(result)
    return {
        "status": status,
        "corpus": corpus,
        "title": verdict.title_of(status, corpus),
        "findings": list(verdict.findings_of(result, found, factors)),
        "trust": list(verdict.trust_of(result, found)),
        "no_aggregates": verdict.why_no_aggregates(result, found),
    }


def _embedded(catalogue: Catalogue) -> dict[str, Any]:
    packed = pack(catalogue.tables)
    manifest = {
        "tables": packed.schema,
        "pages": {name: page._asdict() for name, page in PAGES.items() if name in packed.schema},
        "searched": [source._asdict() for source in catalogue.searched()],
    }
    return {
        "assets": load_assets(),
        "manifest": manifest,
        "blobs": {name: Markup(blob) for name, blob in packed.blobs.items()},  # base 64
        "has": catalogue.has,
        "size": catalogue.size,
        "left_out": catalogue.left_out,
    }


def _rows(result: Result, name: str) -> list[dict[str, Any]]:
    return whole_table(result.tables, name, "result").to_pylist() if name in result.tables else []
