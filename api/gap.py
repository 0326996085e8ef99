"""The optimality gap of a solution."""

from collections.abc import Sequence
from decimal import Decimal

import msgspec


def compute_relative_gap(solution: msgspec.Raw, summary_keys: Sequence[str]) -> float | None:
    """From 0 to 1. None unless the solution's summary is an objective value followed by a field named `*_bound`.

    The denominator is the larger of the two, so that a value of 0 has a finite gap.
    """
    if not any(key.endswith("_bound") for key in summary_keys):
        return None
    # The other fields stay encoded: they can be large, and this runs in the event loop.
    fields = msgspec.json.decode(solution, type=dict[str, msgspec.Raw])
    match [msgspec.json.decode(fields[key], type=Decimal) for key in summary_keys if key in fields]:
        case [value, bound]:
            return min(1, float(abs(bound - value) / max(abs(value), abs(bound)))) if value != bound else 0
    return None
