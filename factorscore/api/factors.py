"""Scoring factors that were fitted elsewhere."""

from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.sparse as sp

from factorscore.api.conversion import as_corpus, detached
from factorscore.corpus.corpus import Corpus
from factorscore.errors import InputError
from factorscore.insight.factors import describe_factors
from factorscore.models.external import Given
from factorscore.pipeline.run import run
from factorscore.pipeline.settings import RoundSpec, Settings
from factorscore.results.round import Round
from factorscore.runtime.choice import runtime_for

if TYPE_CHECKING:
    from distributed import Client


def score_factors(corpus: Corpus | Any, W: Any, H: Any, *, client: "Client | None" = None) -> Round:
    """The scores that need no refit, for a factorisation of your own.

    W is paragraphs × k, and H is k × columns, in the order of `corpus.matrix`. H may have only the columns that some
    threshold admits; its width says which.
    """
    corpus = as_corpus(corpus)
    W, H = (side if sp.issparse(side) else np.asarray(side) for side in (W, H))
    with runtime_for(client or corpus.client) as runtime:
        blocks = corpus.blocks(runtime)
        widths = blocks.admitted_columns(runtime)
        if (
            W.ndim != 2
            or H.ndim != 2
            or W.shape != (blocks.counts.paragraphs, H.shape[0])
            or H.shape[1] not in widths
        ):
            raise InputError(
                f"W has shape {W.shape} and H {H.shape}. "
                f"W must be {blocks.counts.paragraphs} × k, and H k × the columns "
                f"that a threshold admits: {', '.join(map(str, list(widths)[:6]))} for the lowest ones."
            )
        settings = Settings((RoundSpec(widths[H.shape[1]], H.shape[0]),), Given(1, W, H))
        return detached(
            describe_factors(run(runtime, corpus, settings, blocks=blocks)).rounds[0], loadings=True
        )
