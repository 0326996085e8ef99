"""Rounding and normalizing payoffs. As in GAMUT, all players share one map, which keeps symmetry and constant sums."""

from typing import Annotated

import numpy as np

from problems.game.game import scale_payoffs
from problems.kernels import FloatMatrix
from training.generators.generator import require
from training.generators.parameter import Meta

_INT_MULT = 10_000


def rescale_payoffs(
    payoffs: FloatMatrix,
    levels: Annotated[int | None, Meta("round payoffs to the integers below this", 2, if_none="none")] = None,
    min_payoff: Annotated[float | None, Meta("normalize: the lowest payoff of any player", if_none="none")] = None,
    max_payoff: Annotated[float | None, Meta("normalize: the highest payoff of any player", if_none="none")] = None,
    int_payoffs: Annotated[bool, Meta("multiply payoffs by int_mult and round them")] = False,
    int_mult: Annotated[float, Meta("the factor for int_payoffs", 1e-9)] = _INT_MULT,
) -> FloatMatrix:
    require((min_payoff is None) == (max_payoff is None), "give both min_payoff and max_payoff, or neither")
    require(int_payoffs or int_mult == _INT_MULT, "int_mult needs int_payoffs=true")
    if levels is not None:
        payoffs = np.rint(scale_payoffs(payoffs) * (levels - 1))
    if min_payoff is not None and max_payoff is not None:
        require(min_payoff < max_payoff, "min_payoff must be below max_payoff")
        payoffs = normalize_payoffs(payoffs, min_payoff, max_payoff)
    return np.rint(payoffs * int_mult) + 0.0 if int_payoffs else payoffs  # adding 0 turns -0 into 0


def normalize_payoffs(payoffs: FloatMatrix, low: float, high: float) -> FloatMatrix:
    """Map `payoffs` affinely onto exactly [`low`, `high`], or to the midpoint if all are equal."""
    minimum, maximum = payoffs.min(), payoffs.max()
    if minimum == maximum:
        return np.full_like(payoffs, (low + high) / 2)
    # Centering first keeps a zero sum exact when the range is symmetric.
    centered = (payoffs - (minimum / 2 + maximum / 2)) / (maximum / 2 - minimum / 2)
    mapped: FloatMatrix = np.clip(centered * ((high - low) / 2) + (low + high) / 2, low, high)
    mapped[payoffs == minimum], mapped[payoffs == maximum] = low, high
    return mapped
