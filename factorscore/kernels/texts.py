"""Numbering millions of names. Arrow takes three times as long, as it grows its tables."""

from typing import NamedTuple

import numpy as np

from factorscore.kernels.jit import inlined, loop

BATCH = 64  # texts whose slots are fetched together, so that the cache misses overlap
_ONE, _WORD, _HALF = np.uint64(1), np.uint64(8), np.uint64(32)
_ODD = np.uint64(0x9E3779B97F4A7C15)


class Texts(NamedTuple):
    """As Arrow holds them: text i is `data[offsets[i]:offsets[i + 1]]`."""

    offsets: np.ndarray  # uint64
    data: np.ndarray  # uint8


def number_texts(lists: list[Texts]) -> tuple[list[np.ndarray], Texts]:
    """Number the distinct texts as they appear. Gives each list as numbers, and those texts."""
    most = sum(len(texts.offsets) - 1 for texts in lists)
    most_bytes = sum(int(texts.offsets[-1] - texts.offsets[0]) for texts in lists)
    # The pages of these that are never written take no memory.
    known = Texts(np.zeros(most + 1, np.uint64), np.empty(most_bytes, np.uint8))
    table = np.zeros(1 << (most + most // 3).bit_length(), np.uint64)
    batch = np.empty((2, BATCH), np.uint64)
    numbers, count = [], 0
    for texts in lists:
        numbers.append(np.empty(len(texts.offsets) - 1, np.int32))
        count = _number(texts, count, known=known, table=table, batch=batch, out=numbers[-1])
    return numbers, Texts(known.offsets[: count + 1], known.data[: known.offsets[count]])


@loop
def _number(
    texts: Texts, count: int, known: Texts, table: np.ndarray, batch: np.ndarray, out: np.ndarray
) -> int:
    """Add to the `count` known texts. A slot holds half a hash, and 1 + a text's number."""
    offsets, data = texts
    known_offsets, known_data = known
    mask = np.uint64(len(table) - 1)
    for i in range(len(out)):
        if i % BATCH == 0:
            size = len(out) - i if len(out) - i < BATCH else BATCH
            for j in range(size):
                batch[0, j] = _hash(data, offsets[i + j], offsets[i + j + 1])
            for j in range(size):
                batch[1, j] = table[batch[0, j] & mask]
        first, length = offsets[i], offsets[i + 1] - offsets[i]
        tag, slot = batch[0, i % BATCH] >> _HALF, batch[0, i % BATCH] & mask
        while True:
            if table[slot] == 0:
                end = known_offsets[count]
                for p in range(length):
                    known_data[end + p] = data[first + p]
                count += 1
                known_offsets[count] = end + length
                table[slot] = tag << _HALF | np.uint64(count)
                break
            if table[slot] >> _HALF == tag:
                stop = np.uint32(table[slot])
                start = known_offsets[stop - _ONE]
                if known_offsets[stop] - start == length:
                    difference = np.uint8(0)
                    for p in range(length):
                        difference |= known_data[start + p] ^ data[first + p]
                    if difference == 0:
                        break
            slot = (slot + _ONE) & mask
        out[i] = np.uint32(table[slot]) - 1
    return count


@inlined
def _hash(data: np.ndarray, first: np.uint64, stop: np.uint64) -> np.uint64:
    """Eight bytes at a time, which the compiler makes one load. The last eight may overlap."""
    code = stop - first
    if code < _WORD:
        for p in range(first, stop):
            code = code << _WORD | data[p]
    else:
        for p in range(first, stop, _WORD):
            start, word = (p if p + _WORD < stop else stop - _WORD), np.uint64(0)
            for b in range(_WORD):
                word |= np.uint64(data[start + b]) << (_WORD * b)
            code = (code ^ word) * _ODD
            code ^= code >> _HALF
    code *= _ODD
    return code ^ code >> _HALF
