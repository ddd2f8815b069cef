"""Which model a round uses, and with what k."""

from typing import NamedTuple

from factorscore.models.base import Model
from factorscore.models.external import Estimator
from factorscore.models.linalg.auto_k import MOST_K, parallel_analysis
from factorscore.models.registry import DEFAULT_MODEL, find_model
from factorscore.models.round_matrix import RoundMatrix
from factorscore.pipeline.settings import AUTO, K, Settings
from factorscore.runtime.base import Runtime
from factorscore.runtime.chains import run_stages
from factorscore.runtime.progress import Step


class ChosenK(NamedTuple):
    k: K  # a number, or the rule by which the model finds its own
    facts: dict[str, object]  # what there is to say of the choice

    @property
    def number(self) -> int:
        return self.k if isinstance(self.k, int) else 0


def choose_model(settings: Settings, number: int) -> Model:
    """Only NMF leaves a sparse residual, so the model asked for is that of the last round."""
    model = settings.model if number == len(settings.rounds) else DEFAULT_MODEL
    if isinstance(model, Model):
        return model
    if not isinstance(model, str):
        return Estimator(estimator=model, max_iter=settings.max_iter)
    model_class = find_model(model, settings.rounds[number - 1].k)
    if model_class is None:
        raise LookupError(f"No model is registered as {model!r}.")
    return model_class(max_iter=settings.max_iter, solver=settings.solver)


def choose_k(runtime: Runtime, matrix: RoundMatrix, k: K, step: Step) -> ChosenK:
    if k != AUTO or not matrix.totals.entries:
        return ChosenK(k, {})
    counted = count_factors(runtime, matrix, MOST_K, step)
    return ChosenK(counted, {"k_chosen": AUTO, "k_capped": counted == MOST_K})


def count_factors(runtime: Runtime, matrix: RoundMatrix, most: int, step: Step) -> int:
    analysis = parallel_analysis(matrix.full, matrix.shape.rank_limit(most))
    return run_stages(runtime, analysis, matrix.blocks, step.note).summary
