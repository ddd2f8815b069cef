"""Which model a round uses, and with what k."""

from typing import Any

from factorscore.models.base import Model
from factorscore.models.external import Estimator
from factorscore.models.linalg.auto_k import MOST_K, parallel_analysis
from factorscore.models.nmf.model import Nmf
from factorscore.models.nmf.per_program import PerProgram
from factorscore.models.pca.model import Pca
from factorscore.models.word2vec.model import Word2Vec
from factorscore.pipeline.residual import RoundMatrix
from factorscore.pipeline.settings import AUTO, PER_PROGRAM, K, Settings
from factorscore.runtime.base import Runtime
from factorscore.runtime.progress import Step
from factorscore.runtime.stages import run_stages


def choose_model(settings: Settings, number: int) -> Model:
    """Only NMF leaves a sparse residual, so the model asked for is that of the last round."""
    model = settings.model if number == len(settings.rounds) else "nmf"
    if not isinstance(model, str):
        return model if isinstance(model, Model) else Estimator(settings.max_iter, model)
    if model == "nmf":
        return (PerProgram if settings.rounds[number - 1].k == PER_PROGRAM else Nmf)(
            settings.max_iter
        )
    return (
        Pca(settings.max_iter, settings.solver) if model == "pca" else Word2Vec(settings.max_iter)
    )


def choose_k(runtime: Runtime, matrix: RoundMatrix, k: K, step: Step) -> tuple[int, dict[str, Any]]:
    """The k to ask for (0 if each program has its own), and what there is to say of the choice."""
    if k != AUTO:
        return k if isinstance(k, int) else 0, {}
    chosen = count_factors(runtime, matrix, MOST_K, step)
    return chosen, {"k_chosen": AUTO, "k_capped": chosen == MOST_K}


def count_factors(runtime: Runtime, matrix: RoundMatrix, most: int, step: Step) -> int:
    analysis = parallel_analysis(matrix.whole, matrix.shape.rank_limit(most))
    return run_stages(runtime, analysis, matrix.blocks, step.note)[0]
