"""Feature groups for counting: the relevant SAT groups, widths, and short runs of the counters."""

from features.count.adapters import adapt_sat_group, apply_to_core
from features.count.components import COMPONENT_PROBE
from features.count.reduction import PARITY_PROBE, REDUCTION
from features.count.searches import ENUMERATION_PROBE, GUIDED_PROBE, SEARCH_PROBE
from features.count.tiny import TINY_PROBE
from features.count.widths import SWEEP_PROBE, TREEWIDTH
from features.group import FeatureGroup
from features.sat.compression import COMPRESSION
from features.sat.counts import COUNTS
from features.sat.dpll_probe import DPLL_PROBE
from features.sat.size import SIZE
from features.sat.structure_probes import PIGEON_PROBE
from features.sat.variable_graph import VARIABLE_GRAPH
from problems.count.answer import Count
from problems.sat.formula import Formula

_SIZE = adapt_sat_group(SIZE)
_STATIC = tuple(apply_to_core(adapt_sat_group(group)) for group in (COUNTS, VARIABLE_GRAPH, DPLL_PROBE))

FEATURE_GROUPS: tuple[FeatureGroup[Formula, Count], ...] = (
    TINY_PROBE,
    _SIZE,
    REDUCTION,
    COMPONENT_PROBE,
    *map(apply_to_core, (SEARCH_PROBE, PARITY_PROBE, TREEWIDTH)),
    *_STATIC,
    *map(apply_to_core, (adapt_sat_group(PIGEON_PROBE), ENUMERATION_PROBE, GUIDED_PROBE, SWEEP_PROBE)),
    apply_to_core(adapt_sat_group(COMPRESSION)),
)

BASELINE_FEATURES = tuple(name for group in (_SIZE, *_STATIC) for name in group.feature_names)
