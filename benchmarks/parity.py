"""What "equal quality" means: how far each score may lie from the baseline's."""

from collections.abc import Mapping, Sequence

EXPLAINED = 0.99  # of the baseline's explained share, 1 − fidelity²
FIRST_AUC = 0.02
WITHIN = {"auc": 0.04, "stability": 0.08, "coverage": 0.03, "focus": 0.06, "class_share": 0.02}

Rounds = Sequence[Mapping[str, float]]


def explained_ratio(ours: Mapping[str, float], theirs: Mapping[str, float]) -> float:
    return (1 - ours["fidelity"] ** 2) / (1 - theirs["fidelity"] ** 2)


def shortfalls(our_rounds: Rounds, their_rounds: Rounds) -> list[str]:
    """Empty at parity."""
    found = []
    for number, (ours, theirs) in enumerate(zip(our_rounds, their_rounds, strict=True), 1):
        if (ratio := explained_ratio(ours, theirs)) < EXPLAINED:
            found.append(f"round {number} explains {ratio:.1%} as much")
        for key, limit in (WITHIN | {"auc": FIRST_AUC} if number == 1 else WITHIN).items():
            if not abs(ours[key] - theirs[key]) <= limit:
                found.append(f"round {number} {key} is {ours[key]:.3f}, not {theirs[key]:.3f}")
    return found
