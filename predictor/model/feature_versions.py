"""The stored `feature_version` of models, runs and run logs: the version of each group, as in `size=1,counts=2`."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from features.group import FeatureGroup

# Release 0.1.0 stored one number for a whole kind. It stands for version 1 of these groups.
_GROUPS_BY_KIND_VERSION = {
    ("count", "1"): (
        "tiny size reduction search parity treewidth counts variable_graph dpll pigeons enumeration guided sweep "
        "compression"
    ),
    ("sat", "3"): (
        "tiny size counts variable_graph clause_graph parity pigeons dpll probsat cdcl saps gsat lookahead "
        "cdcl_later symmetry survey lp compression"
    ),
    ("wdp", "3"): ("tiny presolve size bid_good_graph prices bid_graph clique lp clique_tree compression"),
    ("game", "2"): ("tiny pure shape dominance lemke_howson logit newton payoffs cycles tracing compression"),
    ("coloring", "1"): (
        "tiny greedy reduction clique dsatur mycielski eviction tabu cdcl tree gap core_graph compression"
    ),
}


def format_feature_version(groups: Iterable[FeatureGroup[Any, Any]]) -> str:
    return ",".join(f"{group.name}={group.version}" for group in groups)


@cache
def parse_feature_version(kind_name: str, feature_version: str) -> dict[str, str]:
    """The version of each group, by name. Empty if `feature_version` is unknown."""
    if group_names := _GROUPS_BY_KIND_VERSION.get((kind_name, feature_version)):
        return dict.fromkeys(group_names.split(), "1")
    return dict(entry.split("=", 1) for entry in feature_version.split(",") if "=" in entry)
