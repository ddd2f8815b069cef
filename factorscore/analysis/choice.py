"""Which model a round uses, and with what k."""

from typing import Any

from factorscore.analysis.residual import RoundMatrix
from factorscore.analysis.settings import AUTO, PER_PROGRAM, K, Settings
from factorscore.errors import InputError
from factorscore.models.nmf import Nmf
from factorscore.models.protocol import Model
from factorscore.runtime.base import Runtime
from factorscore.runtime.progress import Step


def choose_model(settings: Settings, number: int) -> Model:
    if settings.model != "nmf":
        raise InputError(f"Unknown model {settings.model!r}.")
    return Nmf(settings.max_iter)


def choose_k(runtime: Runtime, matrix: RoundMatrix, k: K, step: Step) -> tuple[int, dict[str, Any]]:
    """The k to ask for (0 if each program has its own), and what there is to say of the choice."""
    return k, {}
