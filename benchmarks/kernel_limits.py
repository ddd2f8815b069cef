"""The hot kernels' speed in real fits, beside what one core can do at best.

kernel_limits.py CORPUS [--min-occurrences 2] [--k 128]
"""

import argparse
from collections.abc import Callable
from typing import Any
from unittest.mock import patch

import numba
import numpy as np
from single_fit import first_round, our_fit, timed

from factorscore.kernels import nmf, sparse_nmf
from factorscore.kernels.rows import Rows
from factorscore.models.linalg import svd
from factorscore.models.nmf.growth.model import AllFactors
from factorscore.models.nmf.model import Nmf
from factorscore.runtime.blas import one_blas_thread


@numba.njit
def add_terms(places: np.ndarray, terms: np.ndarray, sums: np.ndarray) -> None:
    for i in range(len(places)):
        sums[places[i]] += terms[i]


def best_rate(amount: float, work: Callable[[], object]) -> float:
    return amount / min(timed(work)[0] for _ in range(5))


def machine_limits(k: int) -> dict[str, float]:
    large, square = np.ones(2**26, np.float32), np.ones((2000, 2000), np.float32)
    target, places = large.copy(), np.random.default_rng(0).integers(0, k, 10**6, np.uint32)
    sums = np.zeros(k, np.float32)
    return {
        "bytes": best_rate(2 * large.nbytes, lambda: np.copyto(target, large)),
        "flops": best_rate(2 * 2000**3, lambda: square @ square),
        "terms": best_rate(len(places), lambda: add_terms(places, large, sums)),
    }


def terms(X: Rows, F: Rows) -> int:
    """The multiplications in the sparse product X F."""
    return int(np.diff(F.indptr)[X.indices].sum(dtype=np.int64))


def rate_in(fit: Callable[[], object], module: Any, name: str, work: Callable[..., float]) -> float:
    """Work a second, over all the calls that a fit makes to one function."""
    function, calls = getattr(module, name), []

    def measured(*args: Any, **options: Any) -> Any:
        seconds, result = timed(lambda: function(*args, **options))
        calls.append((work(*args), seconds))
        return result

    with patch.object(module, name, measured):
        fit()
    amount, seconds = np.sum(calls, axis=0)
    return amount / seconds


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("corpus")
    parser.add_argument("--min-occurrences", type=int, default=2)
    parser.add_argument("--k", type=int, default=128)
    args = parser.parse_args()
    block = first_round(args.corpus, args.min_occurrences)
    fixed, grown = (lambda m=model: our_fit(m, block, args.k) for model in (Nmf(), AllFactors()))
    fixed(), grown()  # loads the kernels
    kernels = {
        "sparse times dense": (
            "bytes",  # a dense row for each entry and each result, there and back
            (fixed, svd, "power_pass"),
            lambda X, XT, Q, *_: Q[0].nbytes * (2 * len(X.data) + X.height + XT.height),
        ),
        "rotation": ("flops", (fixed, np, "matmul"), lambda Q, R: 2 * len(Q) * R.size),
        "update, given k": ("terms", (fixed, nmf, "update"), lambda X, _, F, *__: terms(X, F)),
        "update, --k all": ("terms", (grown, sparse_nmf, "update"), lambda X, F, *_: terms(X, F)),
    }
    with one_blas_thread():
        limits = machine_limits(args.k)
        for name, (unit, where, work) in kernels.items():
            rate, limit = rate_in(*where, work), limits[unit]
            print(f"{name:20}{rate / 1e9:6.2f} of {limit / 1e9:6.2f} G{unit}/s: {rate / limit:.0%}")


if __name__ == "__main__":
    main()
