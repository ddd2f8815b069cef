"""Scoring factors that were fitted elsewhere."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import dask.array as da
import numpy as np

from factorscore.api.conversion import as_corpus, detached
from factorscore.errors import InputError
from factorscore.insight.factors import describe_rounds
from factorscore.io.matrices import as_csr, join_chunks
from factorscore.models.external import GivenFactors
from factorscore.pipeline.run import run
from factorscore.pipeline.settings import RoundSpec, Settings
from factorscore.results.round import Round
from factorscore.runtime.base import Runtime
from factorscore.runtime.choice import runtime_for
from factorscore.runtime.graph import PerBlock, by_block, call, row_chunks

if TYPE_CHECKING:
    from distributed import Client


def score_factors(corpus: object, W: Any, H: Any, *, client: "Client | None" = None) -> Round:
    """The scores that need no refit, for a factorisation of your own.

    Parameters
    ----------
    corpus : Corpus
        Or anything that `read_corpus` takes.
    W : array, sparse matrix or dask.array of shape (paragraphs, k)
        In the order of the rows of `corpus.matrix`. A Dask array is not gathered.
    H : array, sparse matrix or dask.array of shape (k, columns)
        In the order of its columns. It may have only the columns that some threshold admits, and
        its width says which.
    client : distributed.Client, optional
        By default the current client, or this machine's threads if there is none.

    Returns
    -------
    Round

    Examples
    --------
    >>> import factorscore as fs
    >>> fs.generate("planted", "planted")
    >>> corpus = fs.read_corpus("planted")
    >>> nmf = fs.NMF(3, random_state=0)
    >>> fs.score_factors(corpus, nmf.fit_transform(corpus.matrix), nmf.components_).coverage
    1.0
    """
    opened = as_corpus(corpus)
    W, H = (side if hasattr(side, "shape") else np.asarray(side) for side in (W, H))
    with runtime_for(client or opened.client) as runtime:
        blocks = opened.blocks(runtime)
        thresholds = blocks.admitted_columns(runtime)
        _check_shapes(W.shape, H.shape, blocks.counts.paragraphs, list(thresholds))
        model = GivenFactors(W=_by_blocks(W, blocks.heights), H=_gathered(runtime, H))
        k, width = H.shape
        settings = Settings((RoundSpec(thresholds[width], k),), model)
        rounds = describe_rounds(run(runtime, opened, settings, blocks=blocks))
        return detached(rounds[0], loadings=True)


def _check_shapes(W: tuple[int, ...], H: tuple[int, ...], height: int, widths: list[int]) -> None:
    if len(H) != 2 or (height, H[0]) != W or H[1] not in widths:
        raise InputError(
            f"W has shape {W} and H {H}. W must be {height} × k, and H k × the columns that a "
            f"threshold admits: {', '.join(map(str, widths[:6]))} for the lowest ones."
        )


def _by_blocks(W: Any, heights: Sequence[int]) -> PerBlock:
    """For each block of the corpus, the chunks that hold its rows."""
    if isinstance(W, da.Array):
        return row_chunks(W.rechunk({0: tuple(heights)}))
    matrix, stops = as_csr(W), np.cumsum(heights)
    return by_block(
        [matrix[stop - height : stop]] for height, stop in zip(heights, stops, strict=True)
    )


def _gathered(runtime: Runtime, H: Any) -> object:
    """Every block needs some of its columns."""
    if not isinstance(H, da.Array):
        return H
    (chunks,) = row_chunks(H.rechunk({0: -1}))
    return runtime.fetch(call(join_chunks, chunks))
