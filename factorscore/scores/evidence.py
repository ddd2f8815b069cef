"""Whether a factor holds up on its own evidence, whatever the scores of its round."""

import numpy as np

LEAST_STABILITY = 0.8
LEAST_AUC = 0.7
LEAST_MARGIN = 2  # standard errors above chance, which takes four hidden entries or more


def holds_up(stability: np.ndarray, auc: np.ndarray, hidden: np.ndarray) -> np.ndarray:
    """It comes back in the refits, and they rank its hidden entries well, and not by luck."""
    margin = (2 * auc - 1) * np.sqrt(hidden)
    return (stability >= LEAST_STABILITY) & (auc >= LEAST_AUC) & (margin >= LEAST_MARGIN)
