"""The heaviest one-to-one matching of a sparse matrix's rows and columns.

Rows join one at a time, each by the shortest augmenting path (Jonker and Volgenant, 1987). Columns
have prices, so that no step of a path is negative. A search costs only the cells that it visits.
SciPy's clears arrays as long as the matrix for each row, and so takes quadratic time.
"""

from typing import NamedTuple

import numpy as np

from factorscore.kernels.jit import inlined, loop
from factorscore.kernels.rows import Rows

NONE = -1


class _Matching(NamedTuple):
    cell: np.ndarray  # of each row, or NONE
    holder: np.ndarray  # of each column, or NONE
    price: np.ndarray


class _Search(NamedTuple):
    """An item for each column. They count only if `visit` has the row that is joining."""

    visit: np.ndarray  # 2 × (row + 1) once it is reached, and one more once its distance is final
    distance: np.ndarray
    from_row: np.ndarray
    from_cell: np.ndarray
    settled: np.ndarray  # a list of those with a final distance


class _Heap(NamedTuple):
    """Columns by distance, the nearest first. A column may be in it several times."""

    distance: np.ndarray
    column: np.ndarray


def heaviest_matching(A: Rows, width: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows that have a partner, and their partners' columns."""
    matching = _Matching(np.full(A.height, NONE), np.full(width, NONE), np.zeros(width))
    visit, from_row, from_cell, settled = np.zeros((4, width), np.int64)
    search = _Search(visit, np.empty(width), from_row, from_cell, settled)
    heap = _Heap(np.empty(len(A.data)), np.empty(len(A.data), np.int64))
    _match(A, matching=matching, search=search, heap=heap)
    rows = np.flatnonzero(matching.cell != NONE)
    return rows, A.indices[matching.cell[rows]].astype(np.int64)


@loop
def _match(A: Rows, matching: _Matching, search: _Search, heap: _Heap) -> None:
    for row in range(len(matching.cell)):
        end, length, count = _find_path(A, row, matching, search, heap)
        for i in range(count):
            column = search.settled[i]
            matching.price[column] += length - search.distance[column]
        if end != NONE:
            _augment(A, end, matching, search)


@inlined
def _find_path(
    A: Rows, first_row: int, matching: _Matching, search: _Search, heap: _Heap
) -> tuple[int, float, int]:
    """Dijkstra's search. It ends at a free column, or at one whose holder is left with none.

    Gives that column (NONE if the row is better left out), the distance, and how many it settled.
    """
    reached = 2 * (first_row + 1)
    end, length, count, size = NONE, 0.0, 0, 0
    row, so_far = first_row, 0.0
    while True:
        for p in range(A.indptr[row], A.indptr[row + 1]):
            column = A.indices[p]
            distance, visit = so_far + matching.price[column] - A.data[p], search.visit[column]
            is_nearer = visit < reached or (visit == reached and distance < search.distance[column])
            if distance < length and is_nearer:
                search.visit[column], search.distance[column] = reached, distance
                search.from_row[column], search.from_cell[column] = row, p
                if matching.holder[column] == NONE:
                    end, length = column, distance
                else:
                    size = _push(heap, size, distance, column)
        while size and search.visit[heap.column[0]] != reached:
            size = _pop(heap, size)
        if not size or heap.distance[0] >= length:
            return end, length, count
        column = heap.column[0]
        search.visit[column], search.settled[count] = reached + 1, column
        count += 1
        row = matching.holder[column]
        so_far = search.distance[column] + A.data[matching.cell[row]] - matching.price[column]
        if so_far < length:
            end, length = column, so_far


@inlined
def _augment(A: Rows, end: int, matching: _Matching, search: _Search) -> None:
    """Back along the path, each row takes the column that it led to."""
    if matching.holder[end] != NONE:
        matching.cell[matching.holder[end]] = NONE
    column = end
    while True:
        row = search.from_row[column]
        given_up = matching.cell[row]
        matching.cell[row], matching.holder[column] = search.from_cell[column], row
        if given_up == NONE:
            return
        column = A.indices[given_up]


@inlined
def _push(heap: _Heap, size: int, distance: float, column: int) -> int:
    place = size
    while place and heap.distance[(place - 1) // 2] > distance:
        parent = (place - 1) // 2
        heap.distance[place], heap.column[place] = heap.distance[parent], heap.column[parent]
        place = parent
    heap.distance[place], heap.column[place] = distance, column
    return size + 1


@inlined
def _pop(heap: _Heap, size: int) -> int:
    last, place = size - 1, 0
    while 2 * place + 1 < last:
        left, right = 2 * place + 1, 2 * place + 2
        child = right if right < last and heap.distance[right] < heap.distance[left] else left
        if heap.distance[child] >= heap.distance[last]:
            break
        heap.distance[place], heap.column[place] = heap.distance[child], heap.column[child]
        place = child
    heap.distance[place], heap.column[place] = heap.distance[last], heap.column[last]
    return last
