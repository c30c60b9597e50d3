"""What a second of training is worth."""

import numpy as np
from scipy import special

# Outcomes of the next rung, in standard deviations, from the best down.
_OUTCOMES = np.linspace(3.75, -2.25, 13)
_CHANCES = special.softmax(-(_OUTCOMES**2) / 2)
# A trial that passes its next rung may still be paused at a later one.
_SHARE_OF_THE_REST = 0.7
# Real curves surprise more often than a Gaussian's do: some start slowly and overtake.
_SURPRISE = 1.5


def expected_improvement(lead: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """`lead` is the expected score less the best so far."""
    z = lead / spread
    return lead * special.ndtr(z) + spread * np.exp(-z * z / 2) / np.sqrt(2 * np.pi)


def improvement_per_second(
    leads: tuple[np.ndarray, np.ndarray],
    spreads: tuple[np.ndarray, np.ndarray, np.ndarray],
    seconds: tuple[np.ndarray, np.ndarray],
) -> np.ndarray:
    """Of training to the next rung, and on to a later one only if the result is good enough.

    Each pair is for those two rungs, and `spreads` is as `Belief.spreads` gives it. How good is enough
    is chosen to make the ratio largest, as in a Gittins index. This is why a cheap probe of a doubtful
    configuration can be worth more than finishing a fair one.
    """
    soon, late, together = spreads
    revealed = together**2 / soon
    hidden = _SURPRISE * np.sqrt(np.maximum(late - revealed, 1e-8))
    gains = expected_improvement(leads[1][:, None] + np.outer(np.sqrt(revealed), _OUTCOMES), hidden[:, None])
    costs = seconds[0][:, None] + np.outer(seconds[1] - seconds[0], _SHARE_OF_THE_REST * _CHANCES.cumsum())
    going_on = ((gains * _CHANCES).cumsum(axis=1) / costs).max(axis=1)
    return np.maximum(going_on, expected_improvement(leads[0], np.sqrt(soon)) / seconds[0])
