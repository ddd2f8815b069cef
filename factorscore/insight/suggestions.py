"""What to pass to the next run: patterns that drop the hubs, and classes that join the clones."""

import re
from collections import defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from factorscore.insight.naming import HUB, bare_names, is_filler, unqualified
from factorscore.insight.signatures import Signatures, all_factors, with_factors
from factorscore.io import names
from factorscore.results.result import Result

CORE = 0.5  # of a hub's largest loading
WHOLE_RECORD = (
    10  # fields of one record in a hub's core. The top fields cannot show all of a larger record.
)


def hub_patterns(result: Result) -> list[str]:
    """Regular expressions for `--exclude`."""
    fields: dict[str, set[str]] = defaultdict(set)
    for round_ in with_factors(result.rounds):
        factors, tops = round_.table("factors"), round_.table("top_fields")
        tops = tops.filter(
            pc.is_in(tops["factor"], factors.filter(pc.equal(factors["kind"], HUB))["factor"])
        ).to_pandas()
        core = tops[
            tops["loading"].abs()
            >= CORE * tops["loading"].abs().groupby(tops["factor"]).transform("max")
        ]
        for field in core["member"].fillna(core["field"]):
            record, dot, bare = field.split(":", 1)[-1].rpartition(".")
            fields[record + dot].add(bare)
    return [
        f"(^|:){_escaped(record)}"
        + (
            ""
            if record and len(bare) >= WHOLE_RECORD
            else f"({'|'.join(map(_escaped, sorted(bare)))})$"
        )
        for record, bare in sorted(fields.items())
    ]


def _escaped(text: str) -> str:
    """Python's own escapes include some that RE2 refuses."""
    return re.sub(r"[\\.^$|?*+()\[\]{}]", r"\\\g<0>", text)


def clone_classes(result: Result) -> pa.Table:
    """`field` and `class`, for fields of one clone group that are in no class and differ only in their program."""
    factors, signatures = all_factors(result.rounds), Signatures.of(result.rounds)
    group = (
        factors["clone_group"].fill_null(0).to_numpy()[signatures.factor]
        if len(factors)
        else np.zeros(0, int)
    )
    joinable = (group > 0) & ~signatures.is_class
    codes, first = np.unique(names.codes_of(signatures.field)[joinable], return_index=True)
    field = signatures.field.dictionary.take(codes)
    label = names.joined(
        "CLONE-", pa.array(group[joinable][first]).cast(names.TEXT), "/", unqualified(field)
    )
    same = names.distinct(label)
    table = pa.table({"field": field, "class": label})
    return table.filter((np.bincount(same)[same] > 1) & ~is_filler(bare_names(field)))
