"""Inner products of factors.

Many factors give sparse products, and those that keep to one program are compared only inside it.
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from factorscore.corpus.blocks import used_columns
from factorscore.kernels.factors import DENSE_FACTORS, cross_gram
from factorscore.kernels.rows import Rows, row_of_each
from factorscore.models.fits import Factors, Fit
from factorscore.runtime.graph import Node, call, each, tree
from factorscore.runtime.sums import add_all
from factorscore.scores.fitted import FittedRound, once

Programs = np.ndarray | None  # each factor's, if factors keep to one


class Grams(NamedTuple):
    """WᵀW and HᵀH, with a model's mean as a last factor."""

    W: sp.csr_array
    H: sp.csr_array


class GramFacts(NamedTuple):
    squares: float  # ‖W H‖²
    largest_cosine: float  # between two factors' rows of H


@once
def gram_facts(fitted: FittedRound) -> GramFacts:
    fit = fitted.fit
    grams = tree(add_all, each(_grams, fit.factors, fit.summary.program), "grams-sum")
    return fitted.runtime.fetch(call(_gram_facts, grams, fit.summary.factors))


def _gram_facts(grams: Grams, k: int) -> GramFacts:
    row, column = row_of_each(grams.H), grams.H.indices
    is_pair = (row < column) & (column < k)  # a model's mean comes after its factors
    largest = np.abs(grams.H.data[is_pair]).max(initial=0)
    return GramFacts(float(grams.W.multiply(grams.H).sum()), float(largest))


def cosines_between(ours: Fit, theirs: Fit) -> Node[sp.csr_array]:
    """The cosines between two fits' rows of H."""
    programs = ours.summary.program, theirs.summary.program
    return tree(add_all, each(_cosines, ours.factors, theirs.factors, *programs), "cosines-sum")


def _grams(factors: Factors, program: Programs) -> Grams:
    factors = factors.predictive()
    W_gram = _inner_products(factors.W, factors.W, program, program)
    return Grams(W_gram, _cosines(factors, factors, program, program))


def _cosines(
    ours: Factors, theirs: Factors, our_program: Programs, their_program: Programs
) -> sp.csr_array:
    return _inner_products(ours.own_H(), theirs.own_H(), our_program, their_program)


def _sparse_products(A: sp.csr_array, B: sp.csr_array) -> sp.csr_array:
    """On just the factors that the block has, whose sums fit the processor's cache."""
    (A_factors, narrow_A), (B_factors, narrow_B) = used_columns(A), used_columns(B)
    product = Rows.of((narrow_B.T.tocsr() @ narrow_A).T.tocsr())  # sorted rows add up faster
    product = product._replace(indices=B_factors.take(product.indices))
    return product.scattered(A_factors, A.shape[1]).matrix(B.shape[1])


def _inner_products(
    A: sp.csr_array, B: sp.csr_array, A_program: Programs, B_program: Programs
) -> sp.csr_array:
    """AᵀB, but for pairs of factors from different programs."""
    if A_program is None or B_program is None:
        if max(A.shape[1], B.shape[1]) > DENSE_FACTORS + 1:  # a model's mean may be one more
            return _sparse_products(A, B)
        return sp.csr_array(cross_gram(Rows.of(A), Rows.of(B), A.shape[1], B.shape[1]))
    # Give every program its own copy of each row.
    programs, program = np.unique(np.concatenate([A_program, B_program]), return_inverse=True)
    A_key = row_of_each(A).astype(np.int64) * len(programs) + program[A.indices]
    B_key = row_of_each(B).astype(np.int64) * len(programs) + program[len(A_program) + B.indices]
    keys, row = np.unique(np.concatenate([A_key, B_key]), return_inverse=True)
    AT = sp.csr_array((A.data.astype(float), (A.indices, row[: A.nnz])), (A.shape[1], len(keys)))
    B = sp.csr_array((B.data.astype(float), (row[A.nnz :], B.indices)), (len(keys), B.shape[1]))
    return AT @ B
