"""SAT feature groups: those of Nudelman's thesis (2005, figure 4.1), probes of our solvers, and some of structure."""

from features.group import FeatureGroup
from features.sat.cdcl_probe import CDCL_LATER_PROBE, CDCL_PROBE
from features.sat.clause_graph import CLAUSE_GRAPH
from features.sat.compression import COMPRESSION
from features.sat.counts import COUNTS
from features.sat.dpll_probe import DPLL_PROBE
from features.sat.greedy_probes import GSAT_PROBE, SAPS_PROBE
from features.sat.lookahead_probe import LOOKAHEAD_PROBE
from features.sat.lp_probe import LP_PROBE
from features.sat.probsat_probe import PROBSAT_PROBE
from features.sat.size import SIZE
from features.sat.structure_probes import EXACTLY_ONE_PROBE, PARITY_PROBE, PIGEON_PROBE, SYMMETRY_PROBE
from features.sat.survey import SURVEY
from features.sat.tiny import TINY_PROBE
from features.sat.variable_graph import VARIABLE_GRAPH
from problems.sat.answer import Verdict
from problems.sat.formula import Formula

FEATURE_GROUPS: tuple[FeatureGroup[Formula, Verdict], ...] = (
    TINY_PROBE,
    SIZE,
    COUNTS,
    VARIABLE_GRAPH,
    CLAUSE_GRAPH,
    PARITY_PROBE,
    PIGEON_PROBE,
    EXACTLY_ONE_PROBE,
    DPLL_PROBE,
    PROBSAT_PROBE,
    CDCL_PROBE,
    SAPS_PROBE,
    GSAT_PROBE,
    LOOKAHEAD_PROBE,
    CDCL_LATER_PROBE,
    SYMMETRY_PROBE,
    SURVEY,
    LP_PROBE,
    COMPRESSION,
)

_THESIS = (SIZE, COUNTS, VARIABLE_GRAPH, CLAUSE_GRAPH, DPLL_PROBE, SAPS_PROBE, GSAT_PROBE, LP_PROBE)
BASELINE_FEATURES = tuple(name for group in _THESIS for name in group.feature_names)
