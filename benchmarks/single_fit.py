"""One fit of each model against its fastest peer, on the same matrix in memory.

single_fit.py nmf|pca|word2vec CORPUS [--min-occurrences 10] [--k 64]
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
from factorscore.models.base import Model, Shape
from factorscore.models.pca.model import Pca
from factorscore.models.views import View
from factorscore.models.word2vec import model as word2vec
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


def first_round(corpus: str, threshold: int) -> Block:
    blocks = fs.read_corpus(corpus, block_entries=10**9)._persisted()
    whole = Block(blocks.chunks[0].held, blocks.layouts[0].held)
    admitted = whole.layout.occurrences >= threshold
    return Block(select_columns(whole.X, admitted), whole.layout.select(admitted))


def main() -> None:
    models = {"nmf": nmf, "pca": pca, "word2vec": cbow}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("model", choices=models)
    parser.add_argument("corpus")
    parser.add_argument("--min-occurrences", type=int, default=10)
    parser.add_argument("--k", type=int, default=64)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    models[args.model](first_round(args.corpus, args.min_occurrences), args.k)


if __name__ == "__main__":
    main()
