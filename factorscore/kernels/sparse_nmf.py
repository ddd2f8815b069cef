"""The sweep of `kernels.nmf` for any number of factors.

A row looks only at the factors that its columns load on, and keeps a few of those. It takes their
small Gram matrix from the sparse one, and descends on that. So the cost follows the entries.
"""

from typing import NamedTuple

import numpy as np

from factorscore.kernels.jit import helper, inlined, kernel
from factorscore.kernels.rows import Rows
from factorscore.kernels.writing import empty_rows, trimmed, with_room


class SparseStep(NamedTuple):
    """A loading below its factor's floor times its row's scale becomes zero."""

    floor: np.ndarray
    scale: np.ndarray
    most: int  # loadings in a row
    # For each row, how fully it counts what two factors both explain. Below 1 this acts as a ridge
    # that shrinks no lone factor: similar factors share the row, instead of one taking all.
    overlap: np.ndarray


class HashedGram(NamedTuple):
    """A Gram matrix in which any cell is found at once."""

    diagonal: np.ndarray
    cells: Rows  # the others. Each row is a hash table of 1 + column: value, of a size 2ⁿ


class _Others(NamedTuple):
    """The Gram matrix off its diagonal, as one row counts it."""

    cells: Rows
    overlap: float


class _Candidates(NamedTuple):
    """The factors that one row may load on, in the first places of each array."""

    factors: np.ndarray
    gradient: np.ndarray


class Row(NamedTuple):
    """One row of A while it is updated, with an item for each factor that it may load on."""

    a: np.ndarray  # its loadings
    g: np.ndarray  # their negative gradient
    rate: np.ndarray  # a step, over the gradient
    floor: np.ndarray
    least_gradient: np.ndarray  # that would lift a loading from zero to the floor


@helper
def new_row(size: int) -> Row:
    parts = np.zeros((5, size), np.float32)
    return Row(parts[0], parts[1], parts[2], parts[3], parts[4])


@inlined
def descend(row: Row, G: np.ndarray, k: int, scale: float, out: Rows, r: int) -> float:
    """Step each of a row's first k loadings in turn, and move them to row r of `out`.

    Gives ⟨a, g⟩ after the steps.
    """
    a, g, rate, floor, least_gradient = row
    first = size = np.uint64(out.indptr[r])
    for t in range(np.uint64(k)):
        if (a[t] > 0) | (g[t] > least_gradient[t] * scale):
            new = a[t] + rate[t] * g[t]
            if new > floor[t] * scale and rate[t] > 0:
                out.indices[size], out.data[size] = t, new
                size += np.uint64(1)
            else:
                new = np.float32(0)
            change = new - a[t]
            for s in range(k):
                g[s] -= change * G[t, s]
            a[t] = 0
    out.indptr[r + 1] = size
    slack = 0.0
    for p in range(first, size):
        slack += out.data[p] * g[out.indices[p]]
    return slack


@kernel
def hash_gram(G: Rows) -> HashedGram:
    k = len(G.indptr) - 1
    indptr, diagonal = np.zeros(k + 1, np.uint32), np.zeros(k, np.float32)
    for t in range(k):
        size = 2
        while size < 3 * (G.indptr[t + 1] - G.indptr[t]):
            size *= 2
        indptr[t + 1] = indptr[t] + size
    cells = Rows(indptr, np.zeros(indptr[k], np.uint32), np.zeros(indptr[k], np.float32))
    for t in range(k):
        for p in range(G.indptr[t], G.indptr[t + 1]):
            if G.indices[p] == t:
                diagonal[t] = G.data[p]
            else:
                slot = _slot(cells, t, G.indices[p])
                cells.indices[slot], cells.data[slot] = G.indices[p] + 1, G.data[p]
    return HashedGram(diagonal, cells)


@kernel
def update(X: Rows, F: Rows, G: HashedGram, A: Rows, step: SparseStep) -> tuple[Rows, float]:
    """As `nmf.update`, with exact steps. Gives the new A, and ⟨A, X F − A G⟩."""
    k, height, most = len(G.diagonal), len(A.indptr) - 1, step.most
    skipped = len(X.indptr) - 1 - height
    whole, row, gram = new_row(k), new_row(most), np.zeros((most, most), np.float32)
    for t in range(k):
        whole.rate[t] = 1 / G.diagonal[t] if G.diagonal[t] > 0 else 0
        whole.floor[t] = step.floor[t]
        whole.least_gradient[t] = step.floor[t] / whole.rate[t] if G.diagonal[t] > 0 else np.inf
    found = _Candidates(np.empty(k + 1, np.uint32), np.empty(k + 1, np.float32))
    out, best = empty_rows(height, 2 * len(A.indices) + most), np.empty(most, np.float32)
    r, slack = 0, 0.0
    while r < height:
        out = with_room(out, r, most)
        while r < height and out.indptr[r] + most <= len(out.indices):
            for p in range(A.indptr[r], A.indptr[r + 1]):
                whole.a[A.indices[p]] = A.data[p]
            count = gather(X, F, skipped + r, whole.g, found.factors)
            scale, others = step.scale[r], _Others(G.cells, step.overlap[r])
            count = _keep_promising(whole, scale, G.diagonal, found, count)
            for p in range(A.indptr[r], A.indptr[r + 1]):
                count = _explain(whole, scale, others, A.indices[p], found, count)
            if count > most:
                count = _keep_best(whole, found, count, best)
            _narrow(whole, others, found, count, row, gram)
            for p in range(A.indptr[r], A.indptr[r + 1]):
                _withdraw(whole, others, A.indices[p], found, count, row)
            slack += descend(row, gram, count, scale, out, r)
            for p in range(out.indptr[r], out.indptr[r + 1]):
                out.indices[p] = found.factors[out.indices[p]]
            r += 1
    return trimmed(out), slack


@kernel
def times(X: Rows, F: Rows, k: int) -> Rows:
    """X F, for matrices with no negative cell. A row's cells are in no order."""
    height = len(X.indptr) - 1
    out = empty_rows(height, len(X.indices) + k)
    g, factors = np.zeros(k, np.float32), np.empty(k + 1, np.uint32)
    r = 0
    while r < height:
        out = with_room(out, r, k)
        while r < height and out.indptr[r] + k <= len(out.indices):
            first, count = out.indptr[r], gather(X, F, r, g, factors)
            for i in range(count):
                out.indices[first + i], out.data[first + i] = factors[i], g[factors[i]]
                g[factors[i]] = 0
            r += 1
            out.indptr[r] = first + count
    return trimmed(out)


@kernel
def largest_loadings(A: Rows, scale: np.ndarray, k: int) -> np.ndarray:
    """Each factor's largest loading over its row's scale."""
    peaks = np.zeros(k, np.float32)
    for r in range(len(A.indptr) - 1):
        for p in range(A.indptr[r], A.indptr[r + 1]):
            peaks[A.indices[p]] = max(peaks[A.indices[p]], A.data[p] / scale[r])
    return peaks


@inlined
def _slot(cells: Rows, t: int, s: int) -> np.uint64:
    """Where row t has column s, or else the empty place where it would go."""
    first = np.uint64(cells.indptr[t])
    mask = np.uint64(cells.indptr[t + 1] - cells.indptr[t] - 1)
    place = (np.uint64(s) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)) & mask
    key = np.uint32(s + 1)
    # The minimum is zero for an empty place and for a match, which makes one branch of two.
    while min(cells.indices[first + place], cells.indices[first + place] ^ key):
        place = (place + np.uint64(1)) & mask
    return first + place


@inlined
def _between(G: _Others, t: int, s: int) -> float:
    return G.overlap * G.cells.data[_slot(G.cells, t, s)]


@inlined
def gather(X: Rows, F: Rows, r: int, g: np.ndarray, factors: np.ndarray) -> int:
    """Add row r of X F to g, which is zero, and list the factors that it touches."""
    count = np.uint64(0)
    for e in range(X.indptr[r], X.indptr[r + 1]):
        c, x = X.indices[e], X.data[e]
        for p in range(F.indptr[c], F.indptr[c + 1]):
            t = F.indices[p]
            before = g[t]
            g[t] = before + x * F.data[p]
            factors[count] = t  # written either way, to spare a branch
            count += np.uint64((before == 0) & (g[t] > 0))
    return int(np.int64(count))


@inlined
def _keep_promising(
    whole: Row, scale: float, diagonal: np.ndarray, found: _Candidates, count: int
) -> int:
    """Drop the factors that could not pass their floor even alone. Leaves `whole.g` zero."""
    kept = np.uint64(0)
    for i in range(count):
        t = found.factors[i]
        found.factors[kept] = t
        found.gradient[kept] = whole.g[t] - whole.a[t] * diagonal[t]
        kept += np.uint64(whole.g[t] > whole.least_gradient[t] * scale)
        whole.g[t] = 0
    return int(np.int64(kept))


@inlined
def _explain(whole: Row, scale: float, G: _Others, t: int, found: _Candidates, count: int) -> int:
    """Take what the row's loading on t explains from the others' gradient. Most fall away."""
    kept, loading = np.uint64(0), whole.a[t]
    for i in range(count):
        s = found.factors[i]
        gradient = found.gradient[i] - loading * _between(G, t, s)
        found.factors[kept], found.gradient[kept] = s, gradient
        kept += np.uint64((gradient > whole.least_gradient[s] * scale) | (whole.a[s] > 0))
    return int(np.int64(kept))


@inlined
def _worth(whole: Row, found: _Candidates, i: int) -> float:
    """How much the loss would rise without this candidate, if all else stayed as it is."""
    t = found.factors[i]
    loading = max(whole.a[t] + whole.rate[t] * found.gradient[i], np.float32(0))
    return loading * loading / whole.rate[t]


@helper
def _keep_best(whole: Row, found: _Candidates, count: int, best: np.ndarray) -> int:
    """Move the candidates of most worth to the front: as many as `best` is long."""
    most = len(best)
    for i in range(count):
        worth, t, gradient = _worth(whole, found, i), found.factors[i], found.gradient[i]
        place = min(i, most - 1)
        if i < most or worth > best[place]:
            while place > 0 and best[place - 1] < worth:
                best[place] = best[place - 1]
                _move_up(found, place)
                place -= 1
            best[place], found.factors[place], found.gradient[place] = worth, t, gradient
    return most


@inlined
def _move_up(found: _Candidates, place: int) -> None:
    found.factors[place] = found.factors[place - 1]
    found.gradient[place] = found.gradient[place - 1]


@inlined
def _narrow(
    whole: Row, G: _Others, found: _Candidates, count: int, row: Row, gram: np.ndarray
) -> None:
    """Sort the candidates, and move their loadings from `whole` to a small problem of their own."""
    for i in range(1, count):
        place, t, gradient = i, found.factors[i], found.gradient[i]
        while place > 0 and found.factors[place - 1] > t:
            _move_up(found, place)
            place -= 1
        found.factors[place], found.gradient[place] = t, gradient
    for i in range(count):
        t = found.factors[i]
        row.a[i], row.g[i], row.rate[i] = whole.a[t], found.gradient[i], whole.rate[t]
        row.floor[i], row.least_gradient[i] = whole.floor[t], whole.least_gradient[t]
        whole.a[t] = 0
        gram[i, i] = 1 / whole.rate[t]
        for j in range(i):
            gram[i, j] = gram[j, i] = _between(G, t, found.factors[j])


@inlined
def _withdraw(whole: Row, G: _Others, t: int, found: _Candidates, count: int, row: Row) -> None:
    """An old loading that `_narrow` left behind becomes zero, and explains nothing any more."""
    if whole.a[t] > 0:
        for i in range(count):
            row.g[i] += whole.a[t] * _between(G, t, found.factors[i])
        whole.a[t] = 0
