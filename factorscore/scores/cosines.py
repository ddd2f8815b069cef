"""Scores from inner products of factors: fidelity, distinctness and stability.

Factors that keep to one program are compared only inside it, so nothing here needs k × k memory for them.
"""

import math
from collections.abc import Iterable

import numpy as np
import scipy.sparse as sp

from factorscore.kernels.factors import cross_gram
from factorscore.kernels.rows import Rows, row_of_each
from factorscore.models.fits import Factors, Fit, Summary
from factorscore.runtime.base import Runtime
from factorscore.runtime.graph import each

MATCHED_AT_ONCE = 128  # factors, in whole programs

Programs = np.ndarray | None


def gram_scores(runtime: Runtime, fit: Fit, squares: float, agreement: float) -> dict[str, float]:
    """`squares` is ‖X‖², and `agreement` is ⟨X, W H⟩."""
    W_gram, H_gram = runtime.total(each(_grams, fit.factors, fit.summary.program))
    error = squares - 2 * agreement + W_gram.multiply(H_gram).sum()
    between = sp.triu(abs(H_gram[: fit.summary.factors, : fit.summary.factors]), k=1).data
    return {
        "fidelity": math.sqrt(max(error, 0) / squares),
        "distinctness": min(float(between.max(initial=0)), 1.0),
    }


def stability_by_factor(
    runtime: Runtime, fit: Fit, refits: Iterable[Fit]
) -> tuple[np.ndarray, float]:
    """Each factor's mean cosine with its match in the refits; and, for orthonormal factors, how far their spans agree.

    A refit with no factors was shown no entries.
    """
    matched, overlaps = [], []
    for refit in refits:
        if refit.summary.factors:
            parts = each(
                _cosines, fit.factors, refit.factors, fit.summary.program, refit.summary.program
            )
            cosines = abs(runtime.total(parts))
            matched.append(_match(cosines, fit.summary))
            overlaps.append(np.square(cosines.data).sum() / fit.summary.factors)
    if not matched:
        return np.full(fit.summary.factors, math.nan), math.nan
    return np.mean(matched, axis=0).clip(max=1), min(float(np.mean(overlaps)), 1.0)


def _grams(factors: Factors, program: Programs) -> tuple[sp.csr_array, sp.csr_array]:
    factors = factors.predictive()
    return _inner_products(factors.W, factors.W, program, program), _cosines(
        factors, factors, program, program
    )


def _cosines(
    ours: Factors, theirs: Factors, our_program: Programs, their_program: Programs
) -> sp.csr_array:
    return _inner_products(ours.own_H(), theirs.own_H(), our_program, their_program)


def _inner_products(
    A: sp.csr_array, B: sp.csr_array, A_program: Programs, B_program: Programs
) -> sp.csr_array:
    """AᵀB, but for pairs of factors from different programs."""
    if A_program is None or B_program is None:
        return sp.csr_array(cross_gram(Rows.of(A), Rows.of(B), A.shape[1], B.shape[1]))
    # Give every program its own copy of each row.
    programs, program = np.unique(np.concatenate([A_program, B_program]), return_inverse=True)
    A_key = row_of_each(A).astype(np.int64) * len(programs) + program[A.indices]
    B_key = row_of_each(B).astype(np.int64) * len(programs) + program[len(A_program) + B.indices]
    keys, row = np.unique(np.concatenate([A_key, B_key]), return_inverse=True)
    AT = sp.csr_array((A.data.astype(float), (A.indices, row[: A.nnz])), (A.shape[1], len(keys)))
    return AT @ sp.csr_array(
        (B.data.astype(float), (row[A.nnz :], B.indices)), (len(keys), B.shape[1])
    )


def _match(cosines: sp.csr_array, ours: Summary) -> np.ndarray:
    """Each of our factors' cosine with its partner, in the one-to-one matching of largest total."""
    from scipy.optimize import linear_sum_assignment

    matched = np.zeros(ours.factors)
    for rows in _batches(ours):
        part = cosines[rows]
        columns, place = np.unique(part.indices, return_inverse=True)
        dense = sp.csr_array((part.data, place, part.indptr), (len(rows), len(columns))).toarray()
        chosen, partner = linear_sum_assignment(dense, maximize=True)
        matched[rows[chosen]] = dense[chosen, partner]
    return matched


def _batches(summary: Summary) -> list[np.ndarray]:
    if summary.program is None:
        return [np.arange(summary.factors)]
    order = np.argsort(summary.program, kind="stable")
    firsts = np.unique(summary.program[order], return_index=True)[1]
    return np.split(order, firsts[np.unique(firsts // MATCHED_AT_ONCE, return_index=True)[1][1:]])
