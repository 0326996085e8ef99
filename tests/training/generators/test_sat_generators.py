import itertools
import json

import networkx as nx
import numpy as np
import pytest
from pysat.solvers import Solver

from training.generators.sat import GENERATORS
from training.generators.sat.cardinality import AT_MOST, AT_MOST_ONE
from training.generators.sat.circuit import Circuit, draw_gates, unroll_circuit
from training.generators.sat.cnf import Cnf
from training.generators.sat.graphs import draw_edges
from training.generators.sat.routing import draw_routes

BY_NAME = {generator.name: generator for generator in GENERATORS}
for_each_generator = pytest.mark.parametrize("generator", GENERATORS, ids=BY_NAME)
BOOLEANS = (False, True)
SMALL_PROCESSOR = {"address_bits": 2, "width": 4, "stages": 3}


def build_formula(name, seed=0, **parameters):
    return BY_NAME[name].build(np.random.default_rng(seed), **parameters)


def list_clauses(formula):
    return [
        clause[:-1].tolist() for clause in np.split(formula.uploaded, np.flatnonzero(formula.uploaded == 0) + 1)[:-1]
    ]


def is_satisfiable(formula, assumptions=()):
    with Solver(name="minisat22", bootstrap_with=list_clauses(formula)) as solver:
        return solver.solve(assumptions)


def list_models(formula):
    with Solver(name="minisat22", bootstrap_with=list_clauses(formula)) as solver:
        return [np.array(model) > 0 for model in solver.enum_models()]


def find_model(formula):
    with Solver(name="minisat22", bootstrap_with=list_clauses(formula)) as solver:
        assert solver.solve()
        return np.array(solver.get_model()) > 0


def assert_encodes_at_most(cnf, literals, limit):
    with Solver(name="minisat22", bootstrap_with=list_clauses(cnf.to_formula())) as solver:
        for signs in itertools.product((1, -1), repeat=literals.size):
            chosen = literals * np.reshape(signs, literals.shape)
            assert solver.solve(chosen.ravel().tolist()) == ((chosen > 0).sum(axis=-1).max() <= limit)


def test_names_are_unique():
    assert len(BY_NAME) == len(GENERATORS)


@for_each_generator
def test_parameters_are_plain_json(generator):
    for seed in range(20):
        parameters = generator.sample_parameters(seed)
        assert {type(value) for value in parameters.values()} <= {int, float, bool, str}
        assert json.loads(json.dumps(parameters)) == generator.sample_parameters(seed)


@for_each_generator
def test_the_seed_determines_a_well_formed_formula(generator):
    first, second = (generator.build_instance(1, generator.sample_parameters(1)) for _ in range(2))
    assert np.array_equal(first.uploaded, second.uploaded)
    assert first.uploaded.dtype == np.int32
    assert first.uploaded[-1] == 0
    assert np.diff(first.clauses.offsets).min() > 0


@for_each_generator
def test_summary_is_one_line(generator):
    assert len(generator.build.__doc__.splitlines()) == 1


def test_shuffling_keeps_the_number_of_models():
    plain, shuffled = (
        build_formula("coloring", vertices=6, edges=7, colors=3, planted=True, shuffled=flag) for flag in BOOLEANS
    )
    assert [len(clause) for clause in list_clauses(plain)] != [len(clause) for clause in list_clauses(shuffled)]
    assert len(list_models(plain)) == len(list_models(shuffled)) > 0


@pytest.mark.parametrize("encoding", AT_MOST)
@pytest.mark.parametrize(("size", "limit"), [(1, 0), *((4, limit) for limit in range(5)), (7, 2), (7, 5)])
def test_cardinality_encodings(encoding, size, limit):
    cnf = Cnf()
    literals = cnf.new_variables(size)
    AT_MOST[encoding](cnf, literals, limit)
    assert_encodes_at_most(cnf, literals, limit)


@pytest.mark.parametrize("encoding", AT_MOST_ONE)
@pytest.mark.parametrize("shape", [(1,), (4,), (7,), (2, 3)])
def test_at_most_one_encodings(encoding, shape):
    cnf = Cnf()
    literals = cnf.new_variables(*shape)
    AT_MOST_ONE[encoding](cnf, literals)
    assert_encodes_at_most(cnf, literals, 1)


@pytest.mark.parametrize(
    ("gate", "reference"), [("ripple_add", np.add), ("prefix_add", np.add), ("multiply", np.multiply)]
)
def test_arithmetic_agrees_with_integers(gate, reference):
    circuit = Circuit()
    left, right = circuit.new_word(4), circuit.new_word(4)
    words = left, right, getattr(circuit, gate)(left, right)
    table = [
        [sum(int(model[abs(bit) - 1] == (bit > 0)) << position for position, bit in enumerate(word)) for word in words]
        for model in list_models(circuit.to_formula())
    ]
    assert sorted(table) == [[x, y, reference(x, y)] for x in range(16) for y in range(16)]


@pytest.mark.parametrize("rewritten", BOOLEANS)
def test_random_gates_agree_with_simulation(rewritten):
    circuit, gates = Circuit(), draw_gates(np.random.default_rng(0), 4, 12, 0.5)
    wires = circuit.add_gates(circuit.new_word(4), gates, rewritten)
    solutions = list_models(circuit.to_formula())
    assert len(solutions) == 16
    for model in solutions:
        values = [model[abs(wire) - 1] == (wire > 0) for wire in wires]
        for value, (is_xor, *numbers) in zip(values[4:], gates, strict=True):
            left, right = (values[abs(number) - 1] == (number > 0) for number in numbers)
            assert value == (left ^ right if is_xor else left & right)


@pytest.mark.parametrize("steps", [1, 7, 8, 12])
def test_unrolled_counter_reaches_all_ones_in_its_eighth_state(steps):
    step = Circuit()
    count = step.new_word(3)
    cnf = unroll_circuit(
        step, count, step.ripple_add(count, step.new_word(1))[:3], -step.reduce_or(-bit for bit in count), steps
    )
    assert is_satisfiable(cnf.to_formula()) == (steps >= 8)


@pytest.mark.parametrize(
    ("name", "parameters", "width"),
    [
        ("threshold_ksat", {"width": 7}, 7),
        ("planted_ksat", {"width": 4, "discount": 0.5}, 4),
        ("community", {"communities": 4, "inside_share": 0.8}, 3),
        ("power_law", {"exponent": 0.8}, 3),
    ],
)
def test_random_clauses_repeat_no_variable(name, parameters, width):
    formula = build_formula(name, variables=20, ratio=5, **parameters)
    assert [len({abs(literal) for literal in clause}) for clause in list_clauses(formula)] == [width] * 100


def test_community_clauses_stay_inside():
    formula = build_formula("community", communities=5, variables=50, inside_share=1, ratio=4)
    assert {len({(abs(literal) - 1) // 10 for literal in clause}) for clause in list_clauses(formula)} == {1}


@pytest.mark.parametrize("edges", [4, 8, 10, 14])
def test_coloring_agrees_with_brute_force(edges):
    graph = draw_edges(np.random.default_rng(0), 6, edges, parts=6)
    proper = sum(all(colors[u] != colors[v] for u, v in graph) for colors in itertools.product(range(3), repeat=6))
    assert len(list_models(build_formula("coloring", vertices=6, edges=edges, colors=3, planted=False))) == proper


@pytest.mark.parametrize("seed", range(3))
def test_clique_agrees_with_networkx(seed):
    graph = nx.Graph(draw_edges(np.random.default_rng(seed), 10, 25, parts=10).tolist())
    largest = max(map(len, nx.find_cliques(graph)))
    assert is_satisfiable(build_formula("clique", seed, vertices=10, edges=25, size=largest))
    assert not is_satisfiable(build_formula("clique", seed, vertices=10, edges=25, size=largest + 1))


@pytest.mark.parametrize(("sudoku", "count"), [(False, 576), (True, 288)])
def test_empty_grid_has_the_known_number_of_completions(sudoku, count):
    assert len(list_models(build_formula("quasigroup_completion", order=4, holes=16, sudoku=sudoku))) == count


@pytest.mark.parametrize(
    ("identity", "order", "law"),
    [
        (3, 4, lambda t, a, b: t[t[a, b], t[b, a]] == a),
        (4, 5, lambda t, a, b: t[t[b, a], t[a, b]] == a),
        (5, 5, lambda t, a, b: t[t[t[b, a], b], b] == a),
        (6, 4, lambda t, a, b: t[t[a, b], b] == t[a, t[a, b]]),
        (7, 5, lambda t, a, b: t[t[b, a], b] == t[a, t[b, a]]),
    ],
)
@pytest.mark.parametrize("ordered", BOOLEANS)
def test_quasigroups_obey_their_identity(identity, order, law, ordered):
    solutions = list_models(build_formula("quasigroup_existence", order=order, identity=identity, ordered=ordered))
    assert solutions
    for model in solutions:
        assert law(model.reshape(order, order, order).argmax(axis=2), *np.indices((order, order))).all()


@pytest.mark.parametrize(
    ("capacity", "functional", "counter", "extra"), list(itertools.product((1, 2), BOOLEANS, BOOLEANS, (0, 1)))
)
def test_pigeons_fit_only_up_to_capacity(capacity, functional, counter, extra):
    variant = {"capacity": capacity, "functional": functional, "counter": counter}
    assert is_satisfiable(build_formula("pigeonhole", pigeons=3 * capacity + extra, holes=3, choices=3, **variant)) == (
        extra == 0
    )


@pytest.mark.parametrize(("red", "blue", "number"), [(3, 3, 9), (3, 6, 32), (4, 4, 35)])
def test_van_der_waerden_numbers(red, blue, number):
    assert is_satisfiable(build_formula("van_der_waerden", length=number - 1, red_terms=red, blue_terms=blue))
    assert not is_satisfiable(build_formula("van_der_waerden", length=number, red_terms=red, blue_terms=blue))


@pytest.mark.parametrize("number", [*range(2, 40), 121, 127, 254, 899, 907])
def test_only_composites_factor(number):
    assert is_satisfiable(build_formula("factoring", number=number)) == any(
        number % factor == 0 for factor in range(2, number)
    )


@pytest.mark.parametrize(
    ("name", "parameters", "switch"),
    [
        ("xor_chains", {"length": 8, "reach": 8}, "satisfiable"),
        ("tseitin", {"vertices": 8, "degree": 3}, "satisfiable"),
        ("tseitin", {"vertices": 6, "degree": 4}, "satisfiable"),
        ("arithmetic_miter", {"law": "adders", "width": 7}, "faulty"),
        ("arithmetic_miter", {"law": "associative_sum", "width": 3}, "faulty"),
        ("arithmetic_miter", {"law": "commutative_product", "width": 3}, "faulty"),
        ("arithmetic_miter", {"law": "distributive", "width": 2}, "faulty"),
        ("logic_miter", {"inputs": 10, "gates": 20, "xor_share": 1}, "faulty"),
        ("queue_bmc", {"depth": 3, "width": 2, "steps": 7}, "faulty"),
        ("large_industrial", {**SMALL_PROCESSOR, "clauses": 3000, "multiplier_bits": 0}, "reachable"),
        ("large_industrial", {**SMALL_PROCESSOR, "clauses": 1, "multiplier_bits": 2}, "reachable"),
    ],
)
@pytest.mark.parametrize("value", BOOLEANS)
def test_one_switch_decides_satisfiability(name, parameters, switch, value):
    assert is_satisfiable(build_formula(name, **parameters, **{switch: value})) == value


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("coloring", {"vertices": 20, "edges": 100, "colors": 3, "planted": True}),
        ("planted_ksat", {"width": 3, "variables": 30, "ratio": 12, "discount": 0.4}),
        ("quasigroup_completion", {"order": 8, "holes": 30, "sudoku": False}),
        ("quasigroup_completion", {"order": 9, "holes": 45, "sudoku": True}),
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_planted_formulas_are_satisfiable(name, parameters, seed):
    assert is_satisfiable(build_formula(name, seed, **parameters))


@pytest.mark.parametrize("tolerated", [1, 2])
def test_parity_is_learned_only_if_every_error_is_tolerated(tolerated):
    assert is_satisfiable(build_formula("parity_learning", bits=5, samples=30, errors=2, tolerated=tolerated)) == (
        tolerated == 2
    )


@pytest.mark.parametrize("corrupted", BOOLEANS)
def test_key_is_found_unless_the_ciphertext_is_corrupted(corrupted):
    formula = build_formula("cipher_key", width=16, rounds=6, blocks=2, unknown_bits=6, corrupted=corrupted)
    assert is_satisfiable(formula) != corrupted


@pytest.mark.parametrize("steps", [4, 5])
def test_queue_fault_is_observable_only_after_an_overflow(steps):
    assert is_satisfiable(build_formula("queue_bmc", depth=3, width=1, steps=steps, faulty=True)) == (steps == 5)


@pytest.mark.parametrize("seed", range(4))
def test_shortest_plan_agrees_with_breadth_first_search(seed):
    rng, grid = np.random.default_rng(seed), nx.convert_node_labels_to_integers(nx.grid_2d_graph(3, 3))
    start, goal = (tuple(rng.permutation(9)[:3].tolist()) for _ in range(2))
    reached, shortest = {start}, 0
    while goal not in reached:
        options = ([[cell, *(set(grid[cell]) - set(state))] for cell in state] for state in reached)
        reached = {state for moves in options for state in itertools.product(*moves) if len(set(state)) == 3}
        shortest += 1
    assert is_satisfiable(build_formula("planning", seed, side=3, count=3, steps=shortest))
    assert not is_satisfiable(build_formula("planning", seed, side=3, count=3, steps=shortest - 1))


@pytest.mark.parametrize(("jobs", "machines", "open_shop"), [(4, 1, False), (1, 4, False), (4, 2, True)])
@pytest.mark.parametrize("slack", [0.9, 1])
def test_shops_whose_lower_bound_is_tight(jobs, machines, open_shop, slack):
    # One job or one machine leaves no idle time, and two open machines need none (Gonzalez and Sahni 1976).
    formula = build_formula("scheduling", jobs=jobs, machines=machines, longest=9, slack=slack, open_shop=open_shop)
    assert is_satisfiable(formula) == (slack == 1)


@pytest.mark.parametrize(("discount", "true_share"), [(1, 4 / 7), (0.618, 0.5), (0.3, 1.69 / 3.99)])
def test_discount_sets_the_fraction_of_literals_true_in_the_planted_assignment(discount, true_share):
    formula = build_formula("planted_ksat", width=3, variables=12, ratio=300, discount=discount)
    (planted,) = list_models(formula)
    literals = np.array(list_clauses(formula))
    assert (planted[abs(literals) - 1] == (literals > 0)).mean() == pytest.approx(true_share, abs=0.01)


@pytest.mark.parametrize("encoding", ["none", *AT_MOST_ONE])
def test_each_encoding_gives_a_proper_coloring(encoding):
    graph = {"vertices": 30, "edges": 120, "colors": 4, "encoding": encoding}
    colors = find_model(build_formula("large_coloring", **graph, planted=True))[:120].reshape(30, 4)
    first, second = draw_edges(np.random.default_rng(0), 30, 120, parts=4).T
    assert colors.any(axis=1).all()
    assert not (colors[first] & colors[second]).any()


@pytest.mark.parametrize(("colors", "factor", "number"), [(2, 1, 5), (3, 1, 14), (3, 2, 43), (3, 3, 94)])
def test_schur_and_rado_numbers(colors, factor, number):
    assert is_satisfiable(build_formula("schur", length=number - 1, colors=colors, factor=factor, power=1))
    assert not is_satisfiable(build_formula("schur", length=number, colors=colors, factor=factor, power=1))


def test_each_pythagorean_triple_needs_both_colors():
    triples = [(x, y, z) for x, y, z in itertools.combinations(range(1, 51), 3) if x * x + y * y == z * z]
    expected = [sorted(sign * number for number in triple) for triple in triples for sign in (1, -1)]
    assert sorted(map(sorted, list_clauses(build_formula("schur", length=50, colors=2, factor=1, power=2)))) == sorted(
        expected
    )


@pytest.mark.parametrize("encoding", AT_MOST)
@pytest.mark.parametrize(("points", "block_size", "strength", "number"), [(7, 3, 2, 7), (6, 4, 2, 3), (6, 4, 3, 6)])
def test_covering_numbers(encoding, points, block_size, strength, number):
    design = {"points": points, "block_size": block_size, "strength": strength, "encoding": encoding}
    assert is_satisfiable(build_formula("covering_design", **design, blocks=number))
    assert not is_satisfiable(build_formula("covering_design", **design, blocks=number - 1))


@pytest.mark.parametrize("encoding", AT_MOST_ONE)
def test_nets_that_share_a_segment_get_different_tracks(encoding):
    chip = {"side": 4, "reach": 3, "load": 4}
    routes = draw_routes(np.random.default_rng(0), **chip)
    uses = find_model(build_formula("fpga_routing", **chip, tracks=5, encoding=encoding))[: 5 * len(routes)].reshape(
        -1, 5
    )
    wires = [(segment, track) for route, track in zip(routes, uses.argmax(axis=1), strict=True) for segment in route]
    assert (uses.sum(axis=1) == 1).all()
    assert len(set(wires)) == len(wires)
    assert not is_satisfiable(build_formula("fpga_routing", **chip, tracks=3, encoding=encoding))


def test_processor_is_unrolled_to_the_requested_size():
    formula = build_formula("large_industrial", **SMALL_PROCESSOR, clauses=50_000, multiplier_bits=0, reachable=True)
    assert formula.clause_count == pytest.approx(50_000, rel=0.05)
