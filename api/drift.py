"""Comparing a forecast with the actual runtime, which is censored (a lower bound) for an unfinished solve.

Whether a solve is counted depends on its forecast and its timeout, never on its status. Counting short solves that
finish and dropping long ones that do not would bias the metrics in the model's favor.
"""

import math
from typing import Literal, NamedTuple

IntervalPosition = Literal["below", "within", "above"]


class ForecastCheck(NamedTuple):
    position: IntervalPosition | None
    error_log10: float | None  # of the median; a lower bound for an unfinished solve


def check_forecast(forecast_s: tuple[float, ...], cutoff_s: float, elapsed_s: float, solved: bool) -> ForecastCheck:
    """`cutoff_s` is the minimum of the solve's time limit and the model's horizon."""
    low_s, median_s, high_s = forecast_s
    position: IntervalPosition = "above"  # also after a failure or a disconnect before p90, which is conservative
    if solved and elapsed_s <= high_s:
        position = "below" if elapsed_s < low_s else "within"
    is_error_known = median_s <= cutoff_s and (solved or elapsed_s >= median_s)
    error_log10 = abs(math.log10(elapsed_s / median_s)) if is_error_known else None
    return ForecastCheck(position if high_s <= cutoff_s else None, error_log10)
