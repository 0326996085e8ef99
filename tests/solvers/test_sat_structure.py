"""A false "unsatisfiable" cannot be checked afterwards, so each kind of reasoning is compared with MiniSat."""

from collections import Counter
from itertools import combinations, product

import numpy as np
import pytest
from pysat.card import CardEnc, EncType
from pysat.solvers import Minisat22

from features.sat.structure_probes import EXACTLY_ONE_PROBE, PARITY_PROBE, PIGEON_PROBE, SYMMETRY_PROBE
from problems.sat.answer import accept_verdict
from problems.sat.formula import build_formula
from solvers.sat.automorphisms import find_symmetries
from solvers.sat.cardinality import CARDINALITY, refute_by_counting
from solvers.sat.definitions import find_definitions
from solvers.sat.parity import find_equations, solve_equations
from solvers.sat.simulation import SIMULATION
from solvers.sat.symmetry import SYMMETRY, load_with_symmetry_breaking

ROUNDS = 500
QUICK_ROUNDS = 60
ENCODINGS = ["pairwise", "seqcounter", "bitwise", "ladder"]


def make_formula(clauses):
    return build_formula(np.array([number for clause in clauses for number in (*clause, 0)], np.int32))


def shuffle_formula(random, clauses):
    count = max(abs(number) for clause in clauses for number in clause)
    names = (random.permutation(count) + 1) * random.choice([-1, 1], count)
    renamed = [[int(names[abs(number) - 1]) * (1 if number > 0 else -1) for number in clause] for clause in clauses]
    return [renamed[index] for index in random.permutation(len(renamed))]


def mutate_clauses(random, clauses):
    """Perturb up to two clauses, to test for false positives of structure detection."""
    clauses = list(clauses)
    for _ in range(random.integers(3) if len(clauses) > 3 else 0):
        index, other = random.integers(len(clauses), size=2)
        first, *rest = clauses[index]
        clauses[index] = [clauses[other], [-first, *rest], [first, *rest, clauses[other][0]]][random.integers(3)]
    return clauses


def encode_parity(variables, odd):
    patterns = (signs for signs in product([1, -1], repeat=len(variables)) if signs.count(-1) % 2 != odd)
    return [[sign * int(variable) for sign, variable in zip(signs, variables, strict=True)] for signs in patterns]


def generate_equations(random):
    count = random.integers(4, 12)
    rows = [random.choice(count, random.integers(1, 5), replace=False) + 1 for _ in range(count + random.integers(3))]
    return [clause for row in rows for clause in encode_parity(row, random.integers(2))]


def encode_pigeonhole(random, pigeons, holes, encoding="pairwise", density=1.0):
    variables = np.arange(1, pigeons * holes + 1).reshape(pigeons, holes)
    clauses = [row[(random.random(holes) < density) | (row == random.choice(row))].tolist() for row in variables]
    return clauses + encode_at_most_one(variables.T.tolist(), variables.size, encoding)


def encode_at_most_one(groups, highest, encoding):
    clauses = []
    for group in groups:
        at_most_one = CardEnc.atmost(group, 1, highest, encoding=getattr(EncType, encoding))
        clauses, highest = clauses + at_most_one.clauses, max(highest, at_most_one.nv)
    return clauses


def generate_pigeonhole(random):
    holes, density = int(random.integers(2, 6)), random.choice([0.5, 1])
    return encode_pigeonhole(random, holes + int(random.integers(2)), holes, random.choice(ENCODINGS), density)


def generate_symmetric(random):
    """Random clauses, closed under some random symmetries of a matrix of literals."""
    matrix = np.arange(1, 1 + random.integers(2, 5) * 3).reshape(-1, 3)
    signs = [np.ones_like(matrix), -np.ones_like(matrix), random.choice([-1, 1], matrix.shape)]
    moves = [matrix[random.permutation(len(matrix))], matrix[:, random.permutation(3)], np.roll(matrix, 1, 0)]
    maps = [(move * signs[random.choice(3, p=[0.8, 0.1, 0.1])]).ravel().tolist() for move in moves]
    clauses = set()
    while len(clauses) < 2.5 * matrix.size:
        length = random.integers(2, 4)
        seed = (random.choice(matrix.size, length, replace=False) + 1) * random.choice([-1, 1], length)
        stack = [frozenset(seed.tolist())]
        while stack:
            if (clause := stack.pop()) not in clauses:
                clauses.add(clause)
                stack += [frozenset(to[abs(n) - 1] * (n // abs(n)) for n in clause) for to in maps]
    return sorted(map(sorted, clauses))


def generate_coloring(random):
    vertices, colors = int(random.integers(4, 9)), int(random.integers(2, 5))
    return encode_coloring(random, vertices, colors, 0.5)


def encode_coloring(random, vertices, colors, density, clique_size=0):
    has = np.arange(1, vertices * colors + 1).reshape(vertices, colors).tolist()
    edges = [edge for edge in combinations(has, 2) if random.random() < density] + [*combinations(has[:clique_size], 2)]
    return has + [[-one, -other] for edge in edges for one, other in zip(*edge, strict=True)]


def encode_exact_cover(subsets, encoding="pairwise"):
    """Choose subsets so that each element is in exactly one. If they are edges, that is a perfect matching."""
    elements = sorted({element for subset in subsets for element in subset})
    groups = [[index + 1 for index, subset in enumerate(subsets) if element in subset] for element in elements]
    return groups + encode_at_most_one(groups, len(subsets), encoding)


def generate_exact_cover(random):
    count, sizes = random.integers(5, 10), [[2], [3], [2, 4], [1, 2, 3]][random.integers(4)]
    subsets = [random.choice(count, random.choice(sizes), replace=False) for _ in range(2 * count)]
    parity = encode_parity(random.choice(len(subsets), 3, replace=False) + 1, random.integers(2))
    return encode_exact_cover(subsets, random.choice([*ENCODINGS, "totalizer"])) + parity * random.integers(2)


def encode_circuit(random, input_count, gate_count):
    """AND gates, XOR gates and random truth tables. The variables are in topological order."""
    clauses = []
    for output in range(input_count + 1, input_count + gate_count + 1):
        count = random.integers(1, min(output, 5))
        operands = ((random.choice(output - 1, count, replace=False) + 1) * random.choice([-1, 1], count)).tolist()
        rows = product(*((-operand, operand) for operand in operands))
        clauses += [
            [[output, *(-operand for operand in operands)], *([-output, operand] for operand in operands)],
            encode_parity([output, *map(abs, operands)], random.integers(2)),
            [[*row, output * int(random.choice([-1, 1]))] for row in rows],
        ][random.integers(3)]
    return clauses


def generate_circuit(random):
    """With over 8 inputs, the simulation takes several blocks."""
    input_count, gate_count = int(random.integers(3, 17)), int(random.integers(5, 30))
    clauses = encode_circuit(random, input_count, gate_count)
    if random.random() < 0.3:  # a one-sided encoding of the last gates
        clauses = [clause for clause in clauses if min(clause) > -(input_count + gate_count // 2)]
    outputs = input_count + 1 + random.integers(gate_count, size=(random.integers(1, 12), random.integers(1, 3)))
    return clauses + (outputs * random.choice([-1, 1], outputs.shape)).tolist()


def generate_cases(draw, rounds=ROUNDS):
    for seed in range(rounds):
        random = np.random.default_rng(seed)
        clauses = shuffle_formula(random, mutate_clauses(random, draw(random)) if seed % 2 else draw(random))
        with Minisat22(bootstrap_with=clauses) as reference:
            yield make_formula(clauses), reference.solve()


@pytest.mark.parametrize("draw", [generate_equations, generate_pigeonhole, generate_symmetric, generate_coloring])
def test_verdicts_match_minisat(draw):
    seen = Counter()
    for formula, expected in generate_cases(draw):
        verdicts = [group.measure(formula).answer for group in (PARITY_PROBE, PIGEON_PROBE, SYMMETRY_PROBE)]
        SYMMETRY.solve(formula, verdicts.append)
        for verdict in filter(None, verdicts):
            assert (accept_verdict(formula, verdict, None).values is not None) == expected
        seen[expected] += 1
    assert min(seen[True], seen[False]) > ROUNDS / 20


@pytest.mark.parametrize("work", [0, 300, 8_000, 20_000])
def test_an_unfinished_search_breaks_symmetries_soundly(work):
    for seed in range(20):
        random = np.random.default_rng(seed)
        formula = make_formula(shuffle_formula(random, encode_pigeonhole(random, 5, 5)))
        assert load_with_symmetry_breaking(formula, find_symmetries(formula, work)).solve()


@pytest.mark.parametrize("odd", [0, 1])
def test_elimination_decides_a_tseitin_formula(odd):
    random = np.random.default_rng(0)
    ends = random.permutation(200), random.permutation(200)
    # Two cycles through the vertices, with a variable for each edge.
    edges = np.column_stack(
        [
            shift + np.roll(np.arange(1, 201), turn)[end]
            for shift, end in zip((0, 200), ends, strict=True)
            for turn in (0, 1)
        ]
    )
    clauses = [clause for index, row in enumerate(edges) for clause in encode_parity(row, odd and index == 0)]
    formula = make_formula(shuffle_formula(random, clauses))
    measurement = PARITY_PROBE.measure(formula)
    assert (accept_verdict(formula, measurement.answer, None).values is None) == odd
    assert measurement.values == pytest.approx([1, 1, 4, 199 / 200, 201])
    assert solve_equations(find_equations(formula), formula.variable_count, 100) is None


@pytest.mark.parametrize(("encoding", "density"), [*product(ENCODINGS, [1]), ("pairwise", 0.3), ("seqcounter", 0.3)])
def test_matching_refutes_pigeonholes(encoding, density):
    random = np.random.default_rng(0)
    formula = make_formula(shuffle_formula(random, encode_pigeonhole(random, 21, 20, encoding, density)))
    assert PIGEON_PROBE.measure(formula).answer.values is None


def test_all_symmetries_of_a_shuffled_pigeonhole_are_found_and_broken():
    random = np.random.default_rng(0)
    measurement = SYMMETRY_PROBE.measure(make_formula(shuffle_formula(random, encode_pigeonhole(random, 16, 15))))
    features = dict(zip(SYMMETRY_PROBE.feature_names, measurement.values, strict=True))
    assert features["symmetry_log_count"] == pytest.approx(2 * np.log10(np.arange(1, 16)).sum() + np.log10(16))
    assert measurement.answer.values is None


def test_symmetry_rejects_a_random_formula():
    random = np.random.default_rng(0)
    assert SYMMETRY.get_unsupported_reason(
        make_formula(random.integers(1, 100, (400, 3)) * random.choice([-1, 1], (400, 3)))
    )
    assert SYMMETRY.get_unsupported_reason(make_formula(encode_pigeonhole(random, 5, 4))) is None


@pytest.mark.parametrize("draw", [generate_exact_cover, generate_pigeonhole, generate_coloring])
def test_counting_refutes_only_unsatisfiable_formulas(draw):
    seen = Counter()
    for formula, expected in generate_cases(draw, QUICK_ROUNDS):
        is_refuted = refute_by_counting(formula) | (EXACTLY_ONE_PROBE.measure(formula).answer is not None)
        seen[expected, is_refuted] += 1
    assert seen[True, True] == 0
    assert min(seen[True, False], seen[False, True]) > QUICK_ROUNDS / 10


@pytest.mark.parametrize("encoding", [*ENCODINGS, "totalizer"])
@pytest.mark.parametrize("vertex_count", [40, 41])
def test_the_probe_refutes_a_perfect_matching_of_an_odd_number_of_vertices(encoding, vertex_count):
    edges = [(vertex, (vertex + step) % vertex_count) for vertex in range(vertex_count) for step in (1, 4, 9)]
    formula = make_formula(shuffle_formula(np.random.default_rng(0), encode_exact_cover(edges, encoding)))
    assert (EXACTLY_ONE_PROBE.measure(formula).answer is not None) == vertex_count % 2


@pytest.mark.parametrize(("element_count", "sizes"), [(32, [3]), (31, [2, 4])], ids=["modulo 3", "modulo 2"])
def test_the_probe_refutes_an_exact_cover_whose_subset_sizes_have_a_common_divisor(element_count, sizes):
    random = np.random.default_rng(0)
    subsets = [random.choice(element_count, random.choice(sizes), replace=False) for _ in range(100)]
    assert EXACTLY_ONE_PROBE.measure(make_formula(encode_exact_cover(subsets))).answer.values is None


def test_elimination_combines_exactly_one_and_parity_constraints():
    edges = list(combinations(range(10), 2))
    # A perfect matching has an odd number of edges between a triangle and the other vertices.
    cut = [index + 1 for index, (first, second) in enumerate(edges) if first < 3 <= second]
    totals = [cut[0], *range(len(edges) + 1, len(edges) + len(cut))]
    chain = [clause for row in zip(totals, cut[1:], totals[1:], strict=False) for clause in encode_parity(row, 0)]
    clauses = encode_exact_cover(edges) + chain
    assert refute_by_counting(make_formula([*clauses, [-totals[-1]]]))
    assert not refute_by_counting(make_formula([*clauses, [totals[-1]]]))


@pytest.mark.parametrize("clique_size", [12, 13])
def test_cardinality_finds_a_clique_with_more_vertices_than_colors(clique_size):
    random, verdicts = np.random.default_rng(0), []
    formula = make_formula(shuffle_formula(random, encode_coloring(random, 60, 12, 0.2, clique_size)))
    assert CARDINALITY.get_unsupported_reason(formula) is None
    CARDINALITY.solve(formula, verdicts.append)
    assert [verdict.values for verdict in verdicts] == [None] * (clique_size - 12)


@pytest.mark.parametrize("draw", [generate_circuit, generate_exact_cover])
def test_simulation_matches_minisat(draw):
    seen = Counter()
    for formula, expected in generate_cases(draw, QUICK_ROUNDS):
        if find_definitions(formula, 22):
            verdicts = []
            SIMULATION.solve(formula, verdicts.append)
            assert (accept_verdict(formula, verdicts[0], None).values is not None) == expected
            seen[expected] += 1
    assert min(seen[True], seen[False]) > QUICK_ROUNDS / 20


@pytest.mark.parametrize("model", [0, 255, 256, 40_000, 65_535])
def test_simulation_finds_the_only_model_in_any_block(model):
    verdicts, expected = [], [bool(model >> index & 1) for index in range(16)]
    # An invertible system of long equations, so that no input follows from the first few.
    rows = [[index for index in range(16) if index != omitted] for omitted in range(16)]
    clauses = []
    for number, row in enumerate(rows):
        totals = [row[0] + 1, *range(17 + 14 * number, 31 + 14 * number)]
        for previous, index, total in zip(totals, row[1:], totals[1:], strict=False):
            clauses += encode_parity([previous, index + 1, total], 0)
        clauses.append([totals[-1] if sum(expected[index] for index in row) % 2 else -totals[-1]])
    SIMULATION.solve(make_formula(clauses), verdicts.append)
    assert verdicts[0].values[:16].tolist() == expected


def test_cardinality_finds_pigeons_that_share_literals_with_longer_gates():
    variables = np.arange(1, 8 * 7 + 1).reshape(8, 7)
    clauses = variables.tolist()
    for (pigeon, hole), variable in np.ndenumerate(variables):
        rivals = [*np.delete(variables[pigeon], hole).tolist(), *np.delete(variables[:, hole], pigeon).tolist()]
        gate = int(variable) + variables.size  # true if any rival is
        clauses += [[-gate, *rivals], *([gate, -rival] for rival in rivals), [gate, variable], [-gate, -variable]]
    assert CARDINALITY.get_unsupported_reason(make_formula(clauses)) is None
    assert refute_by_counting(make_formula(clauses))
    assert not refute_by_counting(make_formula(clauses[1:]))


def test_simulation_takes_only_circuits_with_few_inputs():
    random = np.random.default_rng(0)
    assert SIMULATION.get_unsupported_reason(make_formula(encode_circuit(random, 30, 500))) is None
    assert SIMULATION.get_unsupported_reason(make_formula(encode_circuit(random, 80, 500)))
