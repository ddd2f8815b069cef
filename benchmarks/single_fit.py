"""One fit of each model against its fastest peer, on the same matrix in memory.

single_fit.py nmf|pca|word2vec|limits CORPUS [--min-occurrences 10] [--k 64]
"""

import argparse
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn import decomposition

import factorscore as fs
from factorscore.corpus.blocks import Block, select_columns
from factorscore.kernels.hashing import salt
from factorscore.kernels.nmf import Step, update
from factorscore.kernels.products import power_pass
from factorscore.kernels.rows import Rows
from factorscore.models.base import Model, Shape
from factorscore.models.linalg.problem import make_problem
from factorscore.models.nmf.schedule import COARSE_FLOOR
from factorscore.models.pca.model import Pca
from factorscore.models.views import View
from factorscore.models.word2vec import model as word2vec
from factorscore.runtime.blas import one_blas_thread
from factorscore.runtime.chains import run_here

GOOD_ENOUGH = 0.99
ITERATIONS = (1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50, 65, 80, 100, 150, 200, 300, 500)


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def our_fit(model: Model, block: Block, k: int) -> tuple[float, Any]:
    def fit(part: Block) -> Any:
        return run_here(model.first_stage(k, View("fit", salt(0)), Shape.of(part.X)), part)[0]

    fit(Block.unnamed(sp.csr_array(np.eye(k + 1, dtype=np.float32))))  # loads the kernels
    return timed(lambda: fit(block))


def nmf(block: Block, k: int) -> None:
    """Each gets the fewest iterations that reach 99% of the best, whatever its stopping rule."""
    X = block.X.astype(float)
    makers = {
        "factorscore": lambda n: fs.NMF(k, max_iter=n, random_state=0),
        "scikit-learn": lambda n: decomposition.NMF(k, init="nndsvda", max_iter=n, random_state=0),
    }

    def attempt(name: str, iterations: int) -> tuple[float, float]:
        model = makers[name](iterations)
        seconds, W = timed(lambda: model.fit_transform(X))
        H = model.components_
        return seconds, (2 * np.vdot(X @ H.T, W) - np.vdot(W.T @ W, H @ H.T)) / X.nnz

    best, times = max(attempt(name, 500)[1] for name in makers), []
    for name in makers:
        for iterations in ITERATIONS:
            seconds, explained = attempt(name, iterations)
            if explained >= GOOD_ENOUGH * best:
                break
        times.append(seconds)
        print(
            f"{name:13} {seconds:7.2f} s, {iterations} iterations, "
            f"{explained / best:.1%} of the best"
        )
    print(f"ratio {times[1] / times[0]:.1f}")


def pca(block: Block, k: int) -> None:
    seconds, exact = timed(
        lambda: decomposition.PCA(k, svd_solver="arpack").fit(block.X.astype(float))
    )
    print(f"scikit-learn {seconds:6.2f} s")
    for solver in ("alternating", "sgd"):
        ours, summary = our_fit(Pca(solver=solver), block, k)
        share = sum(summary.facts["variances"]) / exact.explained_variance_.sum()
        print(
            f"{solver:12} {ours:6.2f} s, {summary.iterations} passes, "
            f"{share:.3%} of its variance, ratio {seconds / ours:.1f}"
        )


def cbow(block: Block, k: int) -> None:
    """gensim keeps its window of five words, which is less work than our whole paragraph."""
    from gensim.models import Word2Vec

    ours, summary = our_fit(word2vec.Word2Vec(), block, k)
    sentences = [
        row.astype(str).tolist() for row in np.split(block.X.indices, block.X.indptr[1:-1])
    ]
    peer = Word2Vec(vector_size=k, negative=word2vec.NEGATIVES, sample=0, min_count=1, workers=2)
    peer.build_vocab(sentences)
    seconds, _ = timed(
        lambda: peer.train(sentences, total_examples=len(sentences), epochs=summary.iterations)
    )
    print(
        f"{summary.iterations} epochs: factorscore {ours:.1f} s on one core, "
        f"gensim {seconds:.1f} s on two"
    )


def limits(block: Block, k: int) -> None:
    """The start's two halves and the update, beside what one core can copy and multiply."""
    problem = make_problem(
        block.X, np.ones(block.X.shape[0], bool), block.layout.shared_ids, block.layout.owned
    )
    entries, width = len(problem.X.indices), k + 10
    Q, square, large = (
        np.ones(shape, np.float32) for shape in ((problem.X.height, width), (2000, 2000), 2**26)
    )
    model = fs.NMF(k, max_iter=20, random_state=0)
    W = model.fit_transform(problem.X.matrix(problem.XT.height))
    W, H = (sp.csr_array(A * (COARSE_FLOOR * A.max(axis=0) < A)) for A in (W, model.components_.T))
    step = (
        Rows.of(H),
        (H.T @ H).toarray(),
        Rows.of(W),
        Step(np.zeros(k, np.float32), np.ones(len(Q), np.float32), 1.0),
    )
    target, gathered = large.copy(), int(np.diff(H.indptr)[problem.X.indices].sum())
    rates = {
        "copy, GB/s read and written": (2 * large.nbytes, lambda: np.copyto(target, large)),
        "power pass, GB/s of rows read and written": (
            12 * entries * width,
            lambda: power_pass(problem.X, problem.XT, Q, Q[:0], 0.0),
        ),
        "large matrix product, GFLOP/s": (2 * 2000**3, lambda: square @ square),
        "the start's product, GFLOP/s": (2 * Q.size * width, lambda: Q @ square[:width, :width]),
        "update, billion loadings gathered a second": (
            gathered,
            lambda: update(problem.X, problem.XT, *step),
        ),
    }
    with one_blas_thread():
        for name, (amount, work) in rates.items():
            print(f"{amount / min(timed(work)[0] for _ in range(5)) / 1e9:6.2f} {name}")


def main() -> None:
    models = {"nmf": nmf, "pca": pca, "word2vec": cbow, "limits": limits}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("model", choices=models)
    parser.add_argument("corpus")
    parser.add_argument("--min-occurrences", type=int, default=10)
    parser.add_argument("--k", type=int, default=64)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    blocks = fs.read_corpus(args.corpus, block_entries=10**9)._persisted()
    whole = Block(blocks.chunks[0].held, blocks.layouts[0].held)
    admitted = whole.layout.occurrences >= args.min_occurrences
    models[args.model](
        Block(select_columns(whole.X, admitted), whole.layout.select(admitted)), args.k
    )


if __name__ == "__main__":
    main()
