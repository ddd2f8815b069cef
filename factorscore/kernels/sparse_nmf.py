"""The sweep of `kernels.nmf` for any number of factors.

A row looks only at the factors that its columns load on, and keeps a few of those. It takes their
small Gram matrix from the sparse one, and descends on that. So the cost follows the entries.
"""

from typing import NamedTuple

import numpy as np

from factorscore.kernels.jit import inlined, loop
from factorscore.kernels.rows import Rows

Count = int | np.int64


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


class _Room(NamedTuple):
    """What a sweep works in."""

    whole: Row  # with an item for every factor
    row: Row  # and for each candidate
    gram: np.ndarray  # of the candidates
    found: _Candidates
    best: np.ndarray


@inlined
def descend(row: Row, G: np.ndarray, k: Count, scale: float, out: Rows, r: int) -> float:
    """Step each of a row's first k loadings in turn, and move them to row r of `out`.

    Gives what the row then explains: 2 ⟨a, g⟩ + a G aᵀ.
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
    explained = 0.0
    for p in range(first, size):
        pull = 2.0 * g[out.indices[p]]
        for q in range(first, size):
            pull += G[out.indices[p], out.indices[q]] * out.data[q]
        explained += out.data[p] * pull
    return explained


def hash_gram(*parts: Rows) -> HashedGram:
    """Of a matrix in parts. Where several have a cell, the last counts."""
    lengths = np.sum([np.diff(part.indptr) for part in parts], axis=0)
    _, bits = np.frexp((3.0 * lengths - 1).clip(1))  # so a table is a third full, at most
    indptr = np.zeros(len(bits) + 1, np.uint32)
    indptr[1:] = np.cumsum(1 << bits)
    cells = Rows(indptr, np.zeros(indptr[-1], np.uint32), np.zeros(indptr[-1], np.float32))
    diagonal = np.zeros(len(bits), np.float32)
    for part in parts:
        _hash_cells(part, diagonal=diagonal, cells=cells)
    return HashedGram(diagonal, cells)


def update(X: Rows, F: Rows, G: HashedGram, A: Rows, step: SparseStep) -> tuple[Rows, float]:
    """As `nmf.update`, with exact steps. Gives the new A, and ‖X‖² − ‖X − A Fᵀ‖²."""
    room, out, r, explained = _make_room(G, step), _unwritten(A.height), 0, 0.0
    while r < A.height:
        out = _with_room(out, r, 2 * len(A.indices) + step.most)
        r, explained = _sweep(X, F, G, A, step, r, explained, room=room, out=out)
    return _trimmed(out), explained


def candidates(X: Rows, F: Rows, G: HashedGram, A: Rows, step: SparseStep) -> np.ndarray:
    """Which factors `update` would try in some row. It reads only G's rows for A's factors."""
    is_tried = np.zeros(len(G.diagonal), bool)
    _mark_candidates(X, F, G, A, step, room=_make_room(G, step), is_tried=is_tried)
    return is_tried


def times(X: Rows, F: Rows, k: int) -> Rows:
    """X F, for matrices with no negative cell. A row's cells are in no order."""
    g, factors = np.zeros(k, np.float32), np.empty(k + 1, np.uint32)
    out, r = _unwritten(X.height), 0
    while r < X.height:
        out = _with_room(out, r, len(X.indices) + k)
        r = _multiply(X, F, r, g=g, factors=factors, out=out)
    return _trimmed(out)


def largest_loadings(A: Rows, scale: np.ndarray, k: int) -> np.ndarray:
    """Each factor's largest loading over its row's scale."""
    peaks = np.zeros(k, np.float32)
    _raise_peaks(A, scale, peaks=peaks)
    return peaks


def _make_room(G: HashedGram, step: SparseStep) -> _Room:
    k, most = len(G.diagonal), step.most
    whole = Row(*np.zeros((5, k), np.float32))
    np.divide(1, G.diagonal, out=whole.rate, where=G.diagonal > 0)
    whole.floor[:] = step.floor
    whole.least_gradient[:] = np.inf
    np.divide(step.floor, whole.rate, out=whole.least_gradient, where=G.diagonal > 0)
    return _Room(
        whole=whole,
        row=Row(*np.zeros((5, most), np.float32)),
        gram=np.zeros((most, most), np.float32),
        found=_Candidates(np.empty(k + 1, np.uint32), np.empty(k + 1, np.float32)),
        best=np.empty(most, np.float32),
    )


def _unwritten(height: int) -> Rows:
    return Rows(np.zeros(height + 1, np.uint32), np.empty(0, np.uint32), np.empty(0, np.float32))


def _with_room(out: Rows, r: int, more: int) -> Rows:
    """The rows before r, with room for as many cells again, and so many more."""
    size = int(out.indptr[r])
    indices, data = np.empty(2 * size + more, np.uint32), np.empty(2 * size + more, np.float32)
    indices[:size], data[:size] = out.indices[:size], out.data[:size]
    return Rows(out.indptr, indices, data)


def _trimmed(out: Rows) -> Rows:
    """In place, since no other array shares the memory yet."""
    out.indices.resize(out.indptr[-1], refcheck=False)
    out.data.resize(out.indptr[-1], refcheck=False)
    return out


@loop
def _hash_cells(G: Rows, diagonal: np.ndarray, cells: Rows) -> None:
    for t in range(len(diagonal)):
        for p in range(G.indptr[t], G.indptr[t + 1]):
            if G.indices[p] == t:
                diagonal[t] = G.data[p]
            else:
                slot = _slot(cells, t, G.indices[p])
                cells.indices[slot], cells.data[slot] = G.indices[p] + 1, G.data[p]


@loop
def _sweep(
    X: Rows,
    F: Rows,
    G: HashedGram,
    A: Rows,
    step: SparseStep,
    first: int,
    explained: float,
    room: _Room,
    out: Rows,
) -> tuple[int, float]:
    """Update rows from the first until `out` is full. Gives the next row, and the sum so far."""
    whole, row, gram, found, _ = room
    r = first
    while r < len(A.indptr) - 1 and out.indptr[r] + step.most <= len(out.indices):
        count, others = _choose(X, F, G, A, step, r, room), _Others(G.cells, step.overlap[r])
        _narrow(whole, others, found, count, row, gram)
        for p in range(A.indptr[r], A.indptr[r + 1]):
            _withdraw(whole, others, A.indices[p], found, count, row)
        explained += descend(row, gram, count, step.scale[r], out, r)
        for p in range(out.indptr[r], out.indptr[r + 1]):
            out.indices[p] = found.factors[out.indices[p]]
        r += 1
    return r, explained


@loop
def _mark_candidates(
    X: Rows, F: Rows, G: HashedGram, A: Rows, step: SparseStep, room: _Room, is_tried: np.ndarray
) -> None:
    for r in range(len(A.indptr) - 1):
        for i in range(_choose(X, F, G, A, step, r, room)):
            is_tried[room.found.factors[i]] = True
        for p in range(A.indptr[r], A.indptr[r + 1]):
            room.whole.a[A.indices[p]] = 0


@inlined
def _choose(
    X: Rows, F: Rows, G: HashedGram, A: Rows, step: SparseStep, r: int, room: _Room
) -> Count:
    """Find row r's candidates, and say how many. Leaves its loadings in `room.whole`."""
    whole, _, _, found, best = room
    for p in range(A.indptr[r], A.indptr[r + 1]):
        whole.a[A.indices[p]] = A.data[p]
    skipped = len(X.indptr) - len(A.indptr)  # A may have only X's last rows
    count = gather(X, F, skipped + r, whole.g, found.factors)
    scale, others = step.scale[r], _Others(G.cells, step.overlap[r])
    count = _keep_promising(whole, scale, G.diagonal, found, count)
    for p in range(A.indptr[r], A.indptr[r + 1]):
        count = _explain(whole, scale, others, A.indices[p], found, count)
    return _keep_best(whole, found, count, best) if count > step.most else count


@loop
def _multiply(X: Rows, F: Rows, first: int, g: np.ndarray, factors: np.ndarray, out: Rows) -> int:
    """Write rows of X F from the first until `out` is full. Gives the next row."""
    r = first
    while r < len(X.indptr) - 1 and out.indptr[r] + len(g) <= len(out.indices):
        size, count = out.indptr[r], gather(X, F, r, g, factors)
        for i in range(count):
            out.indices[size + i], out.data[size + i] = factors[i], g[factors[i]]
            g[factors[i]] = 0
        r += 1
        out.indptr[r] = size + count
    return r


@loop
def _raise_peaks(A: Rows, scale: np.ndarray, peaks: np.ndarray) -> None:
    for r in range(len(A.indptr) - 1):
        for p in range(A.indptr[r], A.indptr[r + 1]):
            t, loading = A.indices[p], A.data[p] / scale[r]
            peaks[t] = loading if loading > peaks[t] else peaks[t]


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
def gather(X: Rows, F: Rows, r: int, g: np.ndarray, factors: np.ndarray) -> Count:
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
    return np.int64(count)


@inlined
def _keep_promising(
    whole: Row, scale: float, diagonal: np.ndarray, found: _Candidates, count: Count
) -> Count:
    """Drop the factors that could not pass their floor even alone. Leaves `whole.g` zero."""
    kept = np.uint64(0)
    for i in range(count):
        t = found.factors[i]
        found.factors[kept] = t
        found.gradient[kept] = whole.g[t] - whole.a[t] * diagonal[t]
        kept += np.uint64(whole.g[t] > whole.least_gradient[t] * scale)
        whole.g[t] = 0
    return np.int64(kept)


@inlined
def _explain(
    whole: Row, scale: float, G: _Others, t: int, found: _Candidates, count: Count
) -> Count:
    """Take what the row's loading on t explains from the others' gradient. Most fall away."""
    kept, loading = np.uint64(0), whole.a[t]
    for i in range(count):
        s = found.factors[i]
        gradient = found.gradient[i] - loading * _between(G, t, s)
        found.factors[kept], found.gradient[kept] = s, gradient
        kept += np.uint64((gradient > whole.least_gradient[s] * scale) | (whole.a[s] > 0))
    return np.int64(kept)


@inlined
def _worth(whole: Row, found: _Candidates, i: int) -> float | np.float32:
    """How much the loss would rise without this candidate, if all else stayed as it is."""
    t = found.factors[i]
    loading = whole.a[t] + whole.rate[t] * found.gradient[i]
    return loading * loading / whole.rate[t] if loading > 0 else np.float32(0)


@inlined
def _keep_best(whole: Row, found: _Candidates, count: Count, best: np.ndarray) -> Count:
    """Move the candidates of most worth to the front: as many as `best` is long."""
    most = len(best)
    for i in range(count):
        worth, t, gradient = _worth(whole, found, i), found.factors[i], found.gradient[i]
        place = i if i < most else most - 1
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
    whole: Row, G: _Others, found: _Candidates, count: Count, row: Row, gram: np.ndarray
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
def _withdraw(whole: Row, G: _Others, t: int, found: _Candidates, count: Count, row: Row) -> None:
    """An old loading that `_narrow` left behind becomes zero, and explains nothing any more."""
    if whole.a[t] > 0:
        for i in range(count):
            row.g[i] += whole.a[t] * _between(G, t, found.factors[i])
        whole.a[t] = 0
