import math
from collections import Counter
from itertools import combinations, product
from statistics import fmean, pstdev

import networkx as nx
import numpy as np
import pytest
from scipy.optimize import linprog

from features.sat import FEATURE_GROUPS
from features.sat.cdcl_probe import CONFLICT_BUDGET
from features.sat.greedy_probes import describe_run
from problems.sat.answer import accept_verdict
from problems.sat.formula import build_formula

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

GROUPS = {group.name: group for group in FEATURE_GROUPS}
STRUCTURE_PROBES = ("parity", "pigeons", "exactly_one", "symmetry")  # tested on formulas that have their structure
PROBES = [group.name for group in FEATURE_GROUPS if group.is_probe and group.name not in STRUCTURE_PROBES]
EDGE_CASES = {
    "no clauses": lambda: [],
    "empty clause": lambda: [[]],
    "empty among others": lambda: [[1, 2], [], [-1]],
    "one unit": lambda: [[1]],
    "only units": lambda: [[variable] for variable in range(1, 3000)],
    "contradictory units": lambda: [[1], [-1]] * 1000,
    "one variable everywhere": lambda: [[(-1) ** index, index + 2, -index - 3] for index in range(20_000)],
    "one long clause": lambda: [range(1, 100_001)],
    "long clause with many neighbors": lambda: [
        range(1, 20_001),
        *([-index, -index - 1] for index in range(1, 20_000)),
    ],
}


def generate_clauses(seed, variables, count, lengths=(3,)):
    random = np.random.default_rng(seed)
    return [
        ((random.choice(variables, length, replace=False) + 1) * random.choice([-1, 1], length)).tolist()
        for length in random.choice(lengths, count)
    ]


def make_formula(clauses):
    return build_formula(np.fromiter((number for clause in clauses for number in [*clause, 0]), np.int32))


def measure_features(name, clauses):
    return dict(zip(GROUPS[name].feature_names, GROUPS[name].measure(make_formula(clauses)).values, strict=True))


def summarize_values(prefix, values, bins=None):
    mean = fmean(values)
    result = {"mean": mean, "variation": pstdev(values) / mean if mean else 0, "min": min(values), "max": max(values)}
    if bins:
        shares = [count / len(values) for count in Counter(int(value * bins) for value in values).values()]
        result["entropy"] = -sum(share * math.log(share) for share in shares)
    return {f"{prefix}_{name}": value for name, value in result.items()}


def compute_variable_graph_reference(clauses):
    graph = nx.Graph()
    for clause in clauses:
        graph.add_nodes_from(map(abs, clause))
        graph.add_edges_from(combinations(map(abs, clause), 2))
    return summarize_values("variable_graph_degree", [degree for _, degree in graph.degree])


def compute_clause_graph_reference(clauses):
    graph = nx.empty_graph(len(clauses))
    negations = [{-literal for literal in clause} for clause in clauses]
    graph.add_edges_from((a, b) for a, b in combinations(graph, 2) if not negations[a].isdisjoint(clauses[b]))
    triangles = nx.triangles(graph)
    clusterings = [(degree + triangles[node]) / max(math.comb(degree + 1, 2), 1) for node, degree in graph.degree]
    degrees = [degree for _, degree in graph.degree]
    return summarize_values("clause_graph_degree", degrees, 1) | summarize_values(
        "clause_graph_clustering", clusterings, 100
    )


def test_feature_names_are_unique():
    names = [name for group in FEATURE_GROUPS for name in group.feature_names]
    assert len(set(names)) == len(names)


def test_size():
    values = list(measure_features("size", [[1, 5], [-5], [1], [-1]]).values())
    assert values == pytest.approx([4, 2, 2, 4, 8, 0.5, 0.25, 0.125, 2.26, 2.26**2, 2.26**3])


@pytest.mark.parametrize(("variables", "lengths"), [(300, (1, 2, 3, 4)), (3, (3,)), (100, (2, 64, 90))])
def test_counts_match_plain_python(variables, lengths):
    clauses = generate_clauses(0, variables, 1500, lengths)
    occurrences = Counter(literal for clause in clauses for literal in clause)
    used = set(map(abs, occurrences))
    horn = [clause for clause in clauses if sum(literal > 0 for literal in clause) <= 1]
    signs = [(occurrences[variable], occurrences[-variable]) for variable in used]
    expected = {
        **summarize_values("variable_occurrences", [plus + minus for plus, minus in signs], 1),
        **summarize_values("variable_imbalance", [abs(plus - minus) / (plus + minus) for plus, minus in signs], 100),
        **summarize_values("clause_length", [len(clause) for clause in clauses], 1),
        **summarize_values("clause_imbalance", [float(abs(np.sign(clause).mean())) for clause in clauses], 100),
        **summarize_values("horn_occurrences", [sum(v in clause or -v in clause for clause in horn) for v in used], 1),
        "horn_share": len(horn) / len(clauses),
    }
    for length, name in enumerate(["unary", "binary", "ternary"], 1):
        expected[f"{name}_share"] = fmean(len(clause) == length for clause in clauses)
    assert measure_features("counts", clauses) == pytest.approx(expected)


@pytest.mark.parametrize(("variables", "count"), [(12, 20), (80, 150), (250, 256)])
def test_small_graphs_match_networkx(variables, count):
    clauses = generate_clauses(1, variables, count, (1, 2, 3, 5))
    assert measure_features("variable_graph", clauses) == pytest.approx(compute_variable_graph_reference(clauses))
    assert measure_features("clause_graph", clauses) == pytest.approx(compute_clause_graph_reference(clauses))


@pytest.mark.parametrize(("variables", "count"), [(600, 1200), (30, 600)], ids=["sparse", "dense"])
def test_sampled_graphs_are_close_to_networkx(variables, count):
    clauses = generate_clauses(2, variables, count, (2, 3, 5))
    exact = compute_variable_graph_reference(clauses) | compute_clause_graph_reference(clauses)
    sampled = measure_features("variable_graph", clauses) | measure_features("clause_graph", clauses)
    for prefix in ("variable_graph_degree", "clause_graph_degree", "clause_graph_clustering"):
        assert sampled[f"{prefix}_mean"] == pytest.approx(exact[f"{prefix}_mean"], rel=0.08)
        assert sampled[f"{prefix}_variation"] == pytest.approx(exact[f"{prefix}_variation"], abs=0.1)


def test_graphs_of_a_large_ring():
    ring = [[-variable, variable % 50_000 + 1] for variable in range(1, 50_001)]
    expected = summarize_values("variable_graph_degree", [2]) | summarize_values("clause_graph_degree", [2], 1)
    expected |= summarize_values("clause_graph_clustering", [2 / 3], 100)
    assert measure_features("variable_graph", ring) | measure_features("clause_graph", ring) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(4))
def test_lp_objective_matches_scipy(seed):
    clauses = generate_clauses(seed, 30, 140, (2, 3, 4))
    matrix = np.array([[(v in clause) - (-v in clause) for v in range(1, 31)] for clause in clauses])
    negatives = (matrix < 0).sum(1)
    optimum = negatives.sum() - linprog(-matrix.sum(0), -matrix, negatives - 1, bounds=(0, 1)).fun
    assert measure_features("lp", clauses)["lp_objective_per_clause"] == pytest.approx(optimum / len(clauses))


def test_lp_slacks_where_the_solution_is_unique():
    clauses = [[1, 2], [1, -2], [-1, 2], [-1, -2], [3], [-4]]
    expected = {"lp_objective_per_clause": 1, "lp_integral_share": 0.5} | summarize_values("lp_slack", [0.5, 0.5, 0, 0])
    assert measure_features("lp", clauses) == pytest.approx(expected)


def test_dpll_counts_units_at_each_depth():
    # Each decision settles one pair of equal variables, so it brings one unit.
    pairs = [[sign * first, -sign * (first + 1)] for first in range(1, 200, 2) for sign in (1, -1)]
    values = measure_features("dpll", [*pairs, [201], [-201, 202]]).values()
    assert [value * 202 for value in values] == pytest.approx([2, 1, 4, 16, 64, 100, 100, 100])


def test_dpll_measures_a_tree_of_known_size():
    # With every clause over six variables, each dive fails at its fifth decision.
    values = measure_features("dpll", list(product(*((variable, -variable) for variable in range(1, 7)))))
    assert (values["dpll_mean_depth"], values["dpll_log_tree_size"]) == pytest.approx((5 / 6, 5 / 6))


def test_description_of_a_run():
    run = describe_run(np.array([10, 7, 6, 7, 2, 4]), np.array([False, False, True, False, True, False]))
    assert run == pytest.approx((2, 4, 2, 0.5, 0.5))


@pytest.mark.parametrize(
    "name", ["probsat_best_false_share", "saps_best_false_share_mean", "gsat_best_false_share_mean"]
)
def test_local_search_approximates_the_brute_force_optimum(name):
    clauses = np.array(generate_clauses(3, 10, 120))
    assignments = np.array(list(product([False, True], repeat=10)))
    optimum = (assignments[:, abs(clauses) - 1] != (clauses > 0)).all(2).mean(1).min()
    assert 0 < optimum - 1e-12 <= measure_features(name.split("_")[0], clauses)[name] <= optimum + 1.5 / len(clauses)


def test_cdcl_probe_stops_at_its_budget():
    measurement = GROUPS["cdcl"].measure(make_formula(generate_clauses(0, 250, 1100)))
    assert measurement.answer is None
    assert CONFLICT_BUDGET <= measurement.values[0] <= 1.2 * CONFLICT_BUDGET


@pytest.mark.parametrize("name", PROBES)
def test_probe_verdicts_match_brute_force(name):
    assignments = list(product(*((variable, -variable) for variable in range(1, 7))))
    verdicts = []
    for seed in range(40):
        clauses = generate_clauses(seed, 6, 4 + seed // 2, (1, 2, 2, 3, 3, 3))
        formula = make_formula(clauses)
        if verdict := GROUPS[name].measure(formula).answer:
            verdicts.append(accept_verdict(formula, verdict, None).values is not None)
            assert verdicts[-1] == any(all(set(clause) & set(true) for clause in clauses) for true in assignments)
    assert True in verdicts
    assert (False in verdicts) == (name in ("tiny", "dpll", "cdcl", "cdcl_later", "lookahead", "lp"))


@pytest.mark.parametrize("name", GROUPS)
def test_values_are_repeatable(name):
    clauses = generate_clauses(4, 300, 1400)
    assert measure_features(name, clauses) == measure_features(name, clauses)


@pytest.mark.parametrize("shape", EDGE_CASES)
def test_edge_cases_give_no_infinities_or_wrong_verdicts(shape):
    formula = make_formula(EDGE_CASES[shape]())
    for group in FEATURE_GROUPS:
        if group.is_affordable(formula):
            measurement = group.measure(formula)
            assert len(measurement.values) == len(group.feature_names)
            assert not np.isinf(measurement.values).any()
            if measurement.answer:
                unsatisfiable = accept_verdict(formula, measurement.answer, None).values is None
                assert unsatisfiable == shape.startswith(("empty", "contradictory"))


def test_large_formulas_skip_the_library_probes():
    formula = build_formula(np.tile(np.array([1, -2, 0], np.int32), 200_000))
    assert {group.name for group in FEATURE_GROUPS if not group.is_affordable(formula)} >= {"cdcl", "lp"}
