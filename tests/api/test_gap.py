from unittest.mock import Mock

import msgspec
import pytest

from api.metrics import Metrics
from predictor.schemas import create_empty_result


@pytest.mark.parametrize(
    ("kind", "status", "solution", "expected"),
    [
        ("wdp", "timeout", {"revenue": "7.5", "upper_bound": "10"}, 0.25),
        ("wdp", "timeout", {"revenue": "0", "upper_bound": "10"}, 1),
        ("wdp", "timeout", {"revenue": "0", "upper_bound": "0"}, 0),
        ("wdp", "timeout", {"cost": "10", "lower_bound": "9"}, 0.1),
        ("wdp", "timeout", {"lower_bound": "9"}, None),
        ("wdp", "timeout", None, None),
        ("wdp", "within_gap", {"revenue": "9", "upper_bound": "10"}, None),
        ("coloring", "timeout", {"color_count": 5, "lower_bound": 4}, 0.2),
        ("game", "timeout", {"regret": 0.1}, None),
    ],
)
def test_the_gap_is_recorded_only_for_a_timeout_with_a_bound(kind, status, solution, expected):
    metrics = Metrics(Mock(forecasters={}), {}, Mock(used_bytes=0))
    encoded = solution and msgspec.Raw(msgspec.json.encode(solution))  # as a worker sends it
    metrics.record_result(create_empty_result(kind) | {"status": status, "solution": encoded})
    assert metrics.registry.get_sample_value("hardcast_timeout_gap_ratio_sum", {"kind": kind}) == expected
