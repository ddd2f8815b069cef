"""The scorecard the slow, obvious way: dense matrices, Python sets and loops."""

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from factorscore.kernels.lanes import WIDE


class DenseCorpus:
    def __init__(self, usage, classes):
        class_of = dict(zip(classes["field"], classes["class"], strict=True))
        ones = {
            ((p, q), (f not in class_of, class_of.get(f, f)))
            for p, q, f in usage.itertuples(index=False)
        }
        self.rows, self.columns = (sorted({one[side] for one in ones}) for side in range(2))
        self._row, self._column = (
            {name: i for i, name in enumerate(names)} for names in (self.rows, self.columns)
        )
        self.X, self.programs = (
            np.zeros((len(self.rows), len(self.columns))),
            [set() for _ in self.columns],
        )
        for row, column in ones:
            self.X[self._row[row], self._column[column]] = 1
            self.programs[self._column[column]].add(row[0])
        for field, name in class_of.items():
            if (False, name) in self._column:
                self.programs[self._column[False, name]].add(field.split(":")[0])

    def factors(self, round_):
        W, H = (
            np.zeros((len(self.rows), round_.factors)),
            np.zeros((round_.factors, len(self.columns))),
        )
        for factor, program, paragraph, loading in round_.W.itertuples(index=False):
            W[self._row[program, paragraph], factor - 1] += loading
        for factor, field, is_class, loading in round_.H.itertuples(index=False):
            H[factor - 1, self._column[not is_class, field]] += loading
        return W, H

    def scores(self, residual, W, H):
        entries, covered = residual > 0, np.zeros(residual.shape, bool)
        for w, h in zip(W.T, H, strict=True):
            covered[np.ix_(top(w), top(h))] = True
        spans = np.array([len(set().union(*(self.programs[c] for c in top(h)))) for h in H])
        joins = np.array(
            [
                not is_field or len(p) > 1
                for (is_field, _), p in zip(self.columns, self.programs, strict=True)
            ]
        )
        strong = [
            {self.rows[r][0] for r in np.flatnonzero(np.round(w / w.max(), 5) >= 0.5)} for w in W.T
        ]
        return {
            "entries": entries.sum(),
            "fidelity": np.linalg.norm(residual - W @ H) / np.linalg.norm(residual),
            "coverage": covered[entries].mean(),
            "distinctness": np.triu(H @ H.T, 1).max(),
            "focus": np.median([h[top(h)].sum() / h.sum() for h in H]),
            "reach": (spans > 1).mean(),
            "median_programs": np.median(spans),
            "class_share": (entries & joins).sum() / entries.sum(),
            "usage_reach": np.mean([len(programs) > 1 for programs in strong]),
        }

    def outliers(self, rebuilt, threshold):
        admitted = self.X.sum(axis=0) >= threshold
        own = (
            np.array([[row[0] in programs for programs in self.programs] for row in self.rows])
            & admitted
        )
        errors = (self.X - rebuilt) ** 2 * own
        values = {"error": errors.sum(axis=1), "missing": (errors * (self.X == 0)).sum(axis=1)}
        return pd.DataFrame(values, pd.MultiIndex.from_tuples(self.rows))


def top(loadings):
    rounded = np.round(loadings / loadings.max(), 5)
    best = np.argsort(-rounded, kind="stable")[:20]
    return best[rounded[best] > 0]


def auc(positives, negatives):
    return np.mean((positives[:, None] > negatives) + (positives[:, None] == negatives) / 2)


def matched_cosines(ours, theirs):
    cosines = ours @ theirs.T
    return cosines[linear_sum_assignment(cosines, maximize=True)].sum() / len(ours)


def sweep_once(X, F, A, relaxation=1.0):
    """One pass of coordinate descent on A, for X ≈ A Fᵀ."""
    A, G = A.copy(), F.T @ F
    for t in range(A.shape[1]):
        gradient = X @ F - A @ G
        if t % WIDE == 0:
            may_move = (A > 0) | (gradient > 0)
        step = relaxation * gradient[:, t] / G[t, t] if G[t, t] else -np.inf
        A[:, t] = np.maximum(0, A[:, t] + step) * may_move[:, t]
    return A
