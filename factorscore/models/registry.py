"""Every model that can be asked for by name. To add one, write its module and list it here."""

from factorscore.models.base import Ability, Model
from factorscore.models.external import Estimator, GivenFactors
from factorscore.models.nmf.growth.model import AllFactors
from factorscore.models.nmf.model import Nmf
from factorscore.models.nmf.per_program import PerProgram
from factorscore.models.pca.model import Pca
from factorscore.models.word2vec.model import Word2Vec

DEFAULT_MODEL = Nmf.name

# A name may stand several times, once for each rule by which that model can find its own k.
MODELS: list[type[Model]] = [
    Nmf,
    AllFactors,
    PerProgram,
    Pca,
    Word2Vec,
]


def model_names() -> list[str]:
    return list(dict.fromkeys(model.name for model in MODELS))


def k_rules() -> list[str]:
    return list(dict.fromkeys(model.k_rule for model in MODELS if model.k_rule))


def find_model(name: str, k: int | str) -> type[Model] | None:
    """The model of this name that takes this k, if there is one."""
    rule = k if k in k_rules() else None
    return next((model for model in MODELS if (model.name, model.k_rule) == (name, rule)), None)


def abilities_of(name: str) -> frozenset[Ability]:
    """What the model named in a result could do."""
    external: list[type[Model]] = [Estimator, GivenFactors]
    for model in MODELS + external:
        if model.name == name:
            return model.abilities
    return frozenset()
