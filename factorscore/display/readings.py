"""What a round's scores say together. A comparison with an undefined score is false."""

import shlex
from collections.abc import Iterator
from typing import NamedTuple

from factorscore.display.wording import counted, shown
from factorscore.models.base import Ability
from factorscore.models.nmf.growth.model import ALL
from factorscore.models.nmf.large_program import MOST_FACTORS
from factorscore.models.nmf.per_program import PER_PROGRAM
from factorscore.results.result import Result
from factorscore.results.round import Round
from factorscore.results.tables import columns_of

CHANCE = 0.55
CLEAR_LEAD = 0.01  # of one AUC over another
FEW_PROGRAMS = 0.5


class Reading(NamedTuple):
    text: str
    command: str = ""  # one to try next

    def __str__(self) -> str:
        return f"{self.text} {self.command}".rstrip()


def readings(result: Result, number: int) -> Iterator[Reading]:
    round_ = result.rounds[number - 1]
    if not round_.entries:
        yield Reading(f"It has no entries: {round_.undefined['auc']}.")
        return
    if round_.k == ALL and not round_.factors:
        yield Reading("It has no factors: no fields are used together more than by chance.")
        return
    yield from map(Reading, _of_fit(round_))
    yield from map(Reading, _of_scores(round_, result.corpus.programs))
    if round_ is _first_narrow_round(result):
        reached = f"Its factors reach only {round_.programs_reached:.0%} of the programs."
        yield Reading(f"{reached} To see inside the rest, try:", _all_factors_command(result))


def _of_fit(round_: Round) -> Iterator[str]:
    if not round_.converged:
        iterations = counted(round_.iterations, "iteration")
        yield f"The fit did not converge in {iterations}. Raise --max-iter."
    is_capped = round_.facts.get("k_capped")
    if round_.facts.get("k_chosen"):
        cap = f", which is its cap: there is more to find, and --k {ALL} can find it"
        yield f"Parallel analysis chose k = {round_.k}{cap if is_capped else ''}."
    elif is_capped:
        yield f"A program met the cap of {MOST_FACTORS:,} factors, so it may have more."
    if round_.model_can(Ability.ORTHONORMAL):
        agreement = shown(round_.facts.get("subspace_agreement"), ".3f")
        yield f"The refits' subspaces agree with the fit's to {agreement}, out of 1."


def verdict(round_: Round) -> str | None:
    """What the AUC says of the round as a whole. One that counting beats is never a guide."""
    if round_.auc < CHANCE:
        return "The AUC is near or below chance: as a whole, this round predicts no hidden use."
    if round_.auc <= round_.auc_no_factors:
        return (
            "The AUC is no better than counting how often the program uses each field, "
            "so the round as a whole is no guide."
        )
    if round_.auc < round_.auc_neighbours - CLEAR_LEAD:
        return (
            "The factors beat simple counting, but similar paragraphs predict hidden uses better."
        )
    if round_.auc > round_.auc_neighbours + CLEAR_LEAD:
        return (
            "The factors predict hidden uses better than simple counting or similar paragraphs do."
        )
    if round_.auc > round_.auc_no_factors:
        return "The factors predict hidden uses better than simple counting does."
    return None


def evidence(round_: Round) -> str | None:
    """How many factors hold up one by one, since a round's AUC does not speak for them all."""
    if not round_.has_factors or "holds_up" not in columns_of(round_.tables["factors"]):
        return None
    sound = sum(part["holds_up"].to_numpy().sum() for part in round_.tables["factors"]())
    text = f"{sound:,} of {counted(round_.factors, 'factor')} "
    text += "holds up on its own evidence" if sound == 1 else "hold up on their own evidence"
    if sound == round_.factors:
        return f"{text}: stable, and right about hidden uses."
    return f"{text}. The rest are unstable, wrong about hidden uses, or too small to test."


def _of_scores(round_: Round, programs: int) -> Iterator[str]:
    yield from filter(None, (verdict(round_), evidence(round_)))
    chose_k = round_.k not in (ALL, PER_PROGRAM)
    if round_.auc >= 0.8 and round_.coverage < 0.3:
        yield (
            "High AUC, low coverage: the factors predict well, but their top fields and "
            "paragraphs cover few of the entries."
        )
    # Principal components of like variance turn into each other, however good the fit is.
    can_rotate = round_.model_can(Ability.ORTHONORMAL)
    if round_.fidelity < 0.5 and round_.stability < 0.7 and not can_rotate:
        mend = " Lower k." if chose_k else ""
        yield (
            "Low fidelity, low stability: it is overfitted, and its factors change under "
            f"resampling.{mend}"
        )
    if round_.distinctness > 0.9:
        cause = ", so k is too large" if chose_k else ""
        yield f"Distinctness is near 1: some factors are near-duplicates{cause}."
    elif round_.distinctness < 0.1 and round_.auc < CHANCE:
        yield "Low distinctness alone is no evidence: random factors are unlike each other too."
    could_cross = round_.k != PER_PROGRAM and programs > 1
    low_reach = 0.3 if chose_k else 0.01  # among all the factors, most are rightly local
    if could_cross and round_.reach <= low_reach and round_.class_share < 0.2:
        yield (
            "Low reach, low class share: most factors lie inside one program, since few classes "
            "join the programs."
        )


def _first_narrow_round(result: Result) -> Round | None:
    """The first that reaches few programs, unless the run already fits each."""
    if any(round_.k in (ALL, PER_PROGRAM) for round_ in result.rounds):
        return None
    narrow = (round_ for round_ in result.rounds if round_.programs_reached < FEW_PROGRAMS)
    return next(narrow, None)


def _all_factors_command(result: Result) -> str:
    settings = result.settings
    corpus = settings["corpus"] if isinstance(settings["corpus"], str) else "CORPUS"
    words = ["factorscore", "score", corpus]
    if isinstance(settings["classes"], str):
        words += ["--classes", settings["classes"]]
    words += [f"--exclude={pattern}" for pattern in settings["exclude"]]
    words += [f"--columns={name}={header}" for name, header in settings["columns"].items()]
    if settings["field_scope"] != "global":
        words.append(f"--field-scope={settings['field_scope']}")
    if settings["encoding"] != "utf-8":
        words.append(f"--encoding={settings['encoding']}")
    return shlex.join([*words, "--k", ALL])
