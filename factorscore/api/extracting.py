"""From COBOL source to a corpus."""

import os
import warnings
import weakref
from collections.abc import Mapping, Sequence
from functools import wraps
from typing import TYPE_CHECKING, Any

from factorscore.cobol.options import options_of
from factorscore.cobol.summary import Extraction
from factorscore.cobol.trees import is_source
from factorscore.corpus import corpus as tables
from factorscore.io.locations import Location
from factorscore.runtime.choice import runtime_for

if TYPE_CHECKING:
    from distributed import Client


def extract(
    source: Location,
    out: Location,
    *,
    encoding: str = "utf-8",
    copybooks: Location | Sequence[Location] = (),
    only: str | Sequence[str] = (),
    no_class: str | Sequence[str] = (),
    define: Mapping[str, object] | None = None,
    max_empty: float = 0.1,
    client: "Client | None" = None,
) -> Extraction:
    """Read a tree of COBOL source, and write its tables of uses, classes, links and problems.

    Parameters
    ----------
    source : path
        A folder of programs and copybooks, with any JCL, CSD and BMS; or one program.
    out : path
        The folder for the tables. A rerun into it reads only the files that changed.
    encoding : str
        The encoding of every file, such as "cp037" or "shift_jis".
    copybooks : path or list of paths
        More folders in which to look for copybooks.
    only : str or list of str
        Read just the programs whose paths in the tree match one of these globs.
    no_class : str or list of str
        Globs for the names of copybooks whose fields should not form classes.
    define : dict, optional
        Values for the names that ``>>IF`` directives test.
    max_empty : float
        Fail if more than this share of the programs yield no use of a field.
    client : distributed.Client, optional
        Where to run. Its workers must see `source` and `out` under the same paths.

    Returns
    -------
    Extraction
        The counts, and access to the tables. `score` and `read_corpus` take it as a corpus.

    Examples
    --------
    >>> import pathlib
    >>> import factorscore as fs
    >>> _ = pathlib.Path("pay.cbl").write_text('''
    ... PROGRAM-ID. PAY.
    ... DATA DIVISION. WORKING-STORAGE SECTION.
    ... 01 ACCOUNT. 05 BALANCE PIC 9(7).
    ... PROCEDURE DIVISION. POST. ADD 1 TO BALANCE.
    ... ''')
    >>> fs.extract("pay.cbl", "tables").table("usage").values.tolist()
    [['PAY', 'POST', 'PAY:ACCOUNT.BALANCE', 'write', 'BALANCE']]
    """
    from factorscore.cobol import extraction  # a corpus of tables need not import the parser

    options = options_of(
        encoding=encoding,
        copybooks=copybooks,
        only=only,
        no_class=no_class,
        define=define,
        max_empty=max_empty,
    )
    with runtime_for(client) as runtime:
        return extraction.extract(os.fspath(source), os.fspath(out), options, runtime)


@wraps(tables.read_corpus, assigned=("__doc__", "__annotations__"))
def read_corpus(usage: Any, classes: Any = None, **options: Any) -> tables.Corpus:
    encoding = options.get("encoding", "utf-8")
    if not isinstance(usage, Extraction) and is_source(usage, encoding):
        usage = _extract_for_now(os.fspath(usage), encoding, options.get("client"))
    if not isinstance(usage, Extraction):
        return tables.read_corpus(usage, classes, **options)
    corpus = tables.read_corpus(usage.out, classes, **options)
    corpus.title = usage.source
    weakref.finalize(corpus, id, usage)  # temporary tables last as long as `usage` is referred to
    return corpus


def _extract_for_now(source: str, encoding: str, client: "Client | None") -> Extraction:
    from factorscore.cobol import extraction

    with runtime_for(client) as runtime:
        found = extraction.extract_for_now(source, options_of(encoding=encoding), runtime)
        runtime.progress.say(str(found))
    if found.grave_problems:
        warnings.warn(f"Parts of {source} were not read.\n{found}", stacklevel=3)
    return found
