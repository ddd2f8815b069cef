"""Every random choice is a hash of the seed and of names, so no order or split can change it."""

import hashlib
from typing import TypeVar

import numpy as np
from numba.extending import register_jitable

from factorscore.kernels.jit import inlined, kernel, loop
from factorscore.kernels.rows import Rows

Hashes = TypeVar("Hashes", np.ndarray, np.uint64)  # many from Python, one from a kernel


def salt(*labels: object) -> np.uint64:
    """A 64-bit number that stands for a seed and the purpose that it serves."""
    text = "/".join(map(str, labels))
    return np.uint64(
        int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), "little")
    )


def mix(hashes: np.ndarray, other: np.ndarray | np.uint64) -> np.ndarray:
    """Combine hashes with one other, or each with its own."""
    return _combine(hashes, np.atleast_1d(other).astype(np.uint64, copy=False))


def mix_cells(X: Rows, row_hashes: np.ndarray, column_hashes: np.ndarray) -> np.ndarray:
    """For each stored cell, the hash of its row combined with that of its column."""
    out = np.empty(len(X.indices), np.uint64)
    _mix_cells(X, row_hashes, column_hashes, out=out)
    return out


def hash_texts(offsets: np.ndarray, text: np.ndarray) -> np.ndarray:
    """Hash each run of bytes `text[offsets[i]:offsets[i + 1]]`, by FNV-1a."""
    out = np.empty(len(offsets) - 1, np.uint64)
    _fnv(offsets, text, out=out)
    return _scramble(out)


def find_hashes(known: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The first place of each wanted hash, or other whole number, among the known ones, or -1."""
    table, out = (
        np.full(2 << len(known).bit_length(), -1, np.int32),
        np.empty(len(wanted), np.int32),
    )
    known, wanted = (numbers.astype(np.uint64, copy=False) for numbers in (known, wanted))
    _find(known, wanted, table=table, out=out)
    return out


def uniform(hashes: np.ndarray) -> np.ndarray:
    """Hashes as numbers in [0, 1)."""
    return (hashes >> np.uint64(11)).astype(np.float64) * 2.0**-53


def below(hashes: np.ndarray, chance: float) -> np.ndarray:
    """True for this share of all hashes."""
    return hashes <= np.uint64(min(int(chance * 2**64), 2**64 - 1))


def pick(hashes: np.ndarray, choices: np.ndarray | int) -> np.ndarray:
    """A whole number below `choices` for each hash."""
    return (uniform(hashes) * choices).astype(np.int64)


@register_jitable
def _scramble(x: Hashes) -> Hashes:
    """The finaliser of SplitMix64."""
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


@register_jitable
def _combine(x: Hashes, y: Hashes) -> Hashes:
    return _scramble(x * np.uint64(0x9E3779B97F4A7C15) + y)


@loop
def _mix_cells(X: Rows, row_hashes: np.ndarray, column_hashes: np.ndarray, out: np.ndarray) -> None:
    for r in range(len(row_hashes)):
        for e in range(X.indptr[r], X.indptr[r + 1]):
            out[e] = _combine(row_hashes[r], column_hashes[X.indices[e]])


@loop
def _fnv(offsets: np.ndarray, text: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(out)):
        code = np.uint64(0xCBF29CE484222325)
        for p in range(offsets[i], offsets[i + 1]):
            code = (code ^ np.uint64(text[p])) * np.uint64(0x100000001B3)
        out[i] = code


@loop
def _find(known: np.ndarray, wanted: np.ndarray, table: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(known) - 1, -1, -1):
        table[_slot(known, table, known[i])] = i
    for i in range(len(wanted)):
        out[i] = table[_slot(known, table, wanted[i])]


@inlined
def _slot(known: np.ndarray, table: np.ndarray, key: np.uint64) -> np.uint64:
    """Where a hash table of places in `known` has this key, or else would put it."""
    mask = np.uint64(len(table) - 1)
    slot = _scramble(key) & mask
    while table[slot] >= 0 and known[table[slot]] != key:
        slot = (slot + np.uint64(1)) & mask
    return slot


def random_rows(hashes: np.ndarray, group: np.ndarray, scale: np.ndarray, width: int) -> np.ndarray:
    """The sum of a random vector for each hash of a group, over its scale. -1 is no group."""
    out = np.zeros((len(scale), width), np.float32)
    _add_random_rows(hashes, group, scale, out=out)
    return out


@loop
def _add_random_rows(
    hashes: np.ndarray, group: np.ndarray, scale: np.ndarray, out: np.ndarray
) -> None:
    """Each number lies in [−1, 1)."""
    for i in range(len(hashes)):
        if group[i] >= 0:
            r, size = np.uint64(group[i]), np.float32(2.0**-31 / scale[group[i]])
            for t in range(out.shape[1]):
                code = _combine(hashes[i], np.uint64(t)) >> np.uint64(32)
                out[r, t] += size * np.float32(np.int32(code))


@kernel
def scatter_cells(indptr: np.ndarray, hashes: np.ndarray, width: int) -> np.ndarray:
    """Distinct random columns below `width` for the cells of each row, drawn from its hash."""
    out, deck = np.empty(indptr[-1], np.int32), np.arange(width).astype(np.int32)
    for r in range(len(hashes)):
        for i in range(indptr[r + 1] - indptr[r]):
            j = i + np.int64(_combine(hashes[r], np.uint64(i)) % np.uint64(width - i))
            deck[i], deck[j] = deck[j], deck[i]
            out[indptr[r] + i] = deck[i]
    return out
