import networkx as nx
import numpy as np
import pytest

from features.gsa.coding import decode_graph, encode_description, get_vertex_order
from features.gsa.description import GraphObject, ObjectType, build_description, from_genome, to_genome
from features.gsa.genome import get_capacity
from features.gsa.mutation import OPERATORS, build_operator_table, mutate_population
from features.gsa.recombination import recombine_population
from features.gsa.search import VERTEX_LIMIT, analyze_graph
from problems.errors import TooLargeError
from problems.named_graph import from_matrix, get_induced_matrix, to_matrix
from solvers.randomness import create_rng_state

COMPLETE, EMPTY, PATH, CHAOS, VERTEX = ObjectType


def to_bitsets(graph):
    return from_matrix(nx.to_numpy_array(graph, sorted(graph), dtype=bool))


def shuffle_vertices(graph, seed):
    """The graph renumbered, and each old vertex's new number."""
    numbers = np.random.default_rng(seed).permutation(len(graph)).tolist()
    return nx.relabel_nodes(graph, dict(enumerate(numbers))), numbers


def assert_round_trip(graph, description):
    bits = encode_description(graph, description)
    assert len(bits) == description.bits
    order = get_vertex_order(description)
    assert sorted(order) == list(range(len(graph)))
    np.testing.assert_array_equal(to_matrix(decode_graph(bits)), get_induced_matrix(graph, order))


def build_population(graph, *decompositions):
    rows = np.zeros((len(decompositions), get_capacity(len(graph))), np.int32)
    for row, objects in zip(rows, decompositions, strict=True):
        row[: to_genome(objects).size] = to_genome(objects)
    return rows


def generate_mutants(graph, objects, operator_ids, count, max_mutations=1, seed=0):
    children = build_population(graph, *[[]] * count)
    mutate_population(
        graph,
        build_population(graph, objects),
        np.zeros(1, np.int64),
        children,
        build_operator_table(operator_ids),
        max_mutations,
        create_rng_state(seed),
    )
    return [from_genome(child) for child in children]


FIGURE_1 = to_bitsets(nx.Graph([*nx.utils.pairwise(range(7)), (1, 6), (1, 5), (0, 5)]))
FIGURE_2A = [GraphObject(COMPLETE, [0, 1, 5, 6]), GraphObject(PATH, [1, 2, 3, 4, 5])]


def test_the_papers_example_is_encoded_as_in_table_1():
    objects = "0000000000000111  001 011 001 00 11  000  001 100  000  000"
    connections = "00000  010  1 0 01 1 000  1 0 10 1 100"
    assert encode_description(FIGURE_1, build_description(FIGURE_1, FIGURE_2A)) == (objects + connections).replace(
        " ", ""
    )


@pytest.mark.parametrize("size", [0, 1, 2, 3, 4, 8, 16, 17, 63, 64, 65])
@pytest.mark.parametrize("density", [0, 0.08, 0.5, 0.95, 1])
def test_the_result_decodes_to_the_graph_and_is_as_long_as_its_cost(size, density):
    graph = to_bitsets(nx.gnp_random_graph(size, density, seed=size))
    description = analyze_graph(graph, effort=0.1)
    assert_round_trip(graph, description)
    trivial = [
        [],
        *([GraphObject(object_type, [*range(size)])] for object_type in (COMPLETE, EMPTY, CHAOS) if size > 1),
    ]
    assert description.bits <= min(build_description(graph, objects).bits for objects in trivial)


@pytest.mark.parametrize(("size", "density"), [(2, 1), (4, 0.7), (16, 0.3), (32, 0.8), (70, 0.1)])
def test_every_description_round_trips_under_mutation_without_selection(size, density):
    """Selection would hide inefficient descriptions with many overlaps."""
    graph, objects = to_bitsets(nx.gnp_random_graph(size, density, seed=1)), []
    for seed in range(300):
        [objects] = generate_mutants(graph, objects, OPERATORS, 1, max_mutations=4, seed=seed)
        assert all(len(set(vertices)) == len(vertices) > 1 for _, vertices in objects)
        if seed % 10 == 0:
            assert_round_trip(graph, build_description(graph, objects))


def test_a_genome_stays_within_its_capacity_and_the_counts_of_table_1():
    graph, objects = to_bitsets(nx.complete_graph(40)), []
    for seed in range(1500):
        [objects] = generate_mutants(graph, objects, ["1.4", "3.1"], 1, max_mutations=4, seed=seed)
    assert len(objects) <= 40
    assert to_genome(objects).size <= get_capacity(40) - 40
    assert_round_trip(graph, build_description(graph, objects))


def make_clique(*vertices):
    return GraphObject(COMPLETE, [*vertices])


def make_empty(*vertices):
    return GraphObject(EMPTY, [*vertices])


def make_path(*vertices):
    return GraphObject(PATH, [*vertices])


def make_chaos(*vertices):
    return GraphObject(CHAOS, [*vertices])


# Two 4-cliques, a path of five, and three isolated vertices.
SAMPLE_GRAPH = to_bitsets(nx.disjoint_union_all([*[nx.complete_graph(4)] * 2, nx.path_graph(5), nx.empty_graph(3)]))
EXPECTED_MUTATIONS = {
    "1.1": ([], [make_path(8, 9)]),
    "1.2": ([], [make_clique(0, 1)]),
    "1.3": ([], [make_path(8, 9, 10)]),
    "1.4": ([], [make_clique(8, 9, 10)]),
    "1.5": ([make_chaos(*range(4, 16))], [make_chaos(*range(4, 16)), make_clique(0, 1, 2, 3)]),
    "2.1": ([make_clique(0, 1), make_path(8, 9, 10, 11, 12)], [make_path(8, 9, 10, 11, 12)]),
    "2.2": ([make_chaos(*range(8)), make_clique(0, 1, 2, 3, 4)], [make_chaos(*range(8))]),
    "3.1": ([make_clique(0, 1, 2)], [make_clique(0, 1, 2, 3)]),
    "3.2": ([make_empty(0, 4, 9, 12, 13, 14)], [make_empty(0, 4, 9, 12, 13, 14, 15)]),
    "3.3": ([make_chaos(0, 1, 2, 13)], [make_chaos(0, 1, 2, 3, 13)]),
    "3.4": ([make_path(8, 9)], [make_path(8, 9, 10)]),
    "4.1": ([make_clique(0, 1, 2, 3, 13)], [make_clique(0, 1, 2, 3)]),
    "4.2": ([make_empty(8, 9, 10, 13)], [make_empty(8, 10, 13)]),
    "4.3": ([make_chaos(0, 1, 2, 13)], [make_chaos(0, 1, 2)]),
    "4.4": ([make_path(8, 9, 10)], [make_path(9, 10)]),
    "5.1": ([make_clique(*range(8))], [make_chaos(*range(8))]),
    "5.2": ([make_empty(*range(8))], [make_chaos(*range(8))]),
    "5.3": ([make_chaos(0, 1, 2, 3)], [make_clique(0, 1, 2, 3)]),
    "5.4": ([make_chaos(0, 4, 13, 14)], [make_empty(0, 4, 13, 14)]),
    "6.1": ([make_clique(0, 1, 2), make_clique(4, 5), make_clique(2, 3)], [make_clique(0, 1, 2, 3), make_clique(4, 5)]),
    "6.2": ([make_empty(0, 13), make_empty(4, 14)], [make_empty(0, 4, 13, 14)]),
    "6.3": ([make_path(8, 9, 10), make_path(12, 11, 10)], [make_path(8, 9, 10, 11, 12)]),
    "7.1": ([make_clique(*range(8))], [make_clique(0, 1, 2, 3), make_clique(4, 5, 6, 7)]),
    "7.2": ([make_empty(8, 9, 10, 11, 12)], [make_empty(8, 10, 12), make_empty(9, 11)]),
    "7.3": ([make_path(8, 9, 10)], [make_path(8, 9), make_path(9, 10)]),
    "7.4": ([make_clique(0, 1, 2, 13)], [make_chaos(0, 1, 2, 13)]),
    "7.5": ([make_empty(0, 1, 2, 13, 14)], [make_chaos(0, 1, 2), make_empty(13, 14)]),
    "7.6": ([make_empty(8, 9, 13, 14)], [make_path(8, 9), make_empty(13, 14)]),
}


@pytest.mark.parametrize("operator_id", OPERATORS)
def test_each_operator_produces_its_expected_mutation(operator_id):
    before, after = EXPECTED_MUTATIONS[operator_id]
    children = [sorted(objects) for objects in generate_mutants(SAMPLE_GRAPH, before, [operator_id], 100)]
    # A new object can be anywhere, but the other operators have one dominant outcome.
    assert children.count(sorted(after)) >= (1 if operator_id[0] == "1" else 30)


@pytest.mark.parametrize("operator_id", ["5.1", "5.2", "5.3", "5.4"])
def test_an_object_of_the_cheapest_type_is_not_converted(operator_id):
    objects = [make_clique(0, 1, 2, 3), make_empty(0, 4, 13, 14), make_chaos(4, 5, 6, 8, 9)]
    assert generate_mutants(SAMPLE_GRAPH, objects, [operator_id], 5) == [objects] * 5


def test_recombination_combines_the_parents_objects_without_duplicates():
    shared, one, other = make_path(8, 9, 10), make_clique(0, 1, 2, 3), make_clique(4, 5, 6, 7)
    parents, children = (
        build_population(SAMPLE_GRAPH, [one, shared], [shared, other]),
        build_population(SAMPLE_GRAPH, *[[]] * 40),
    )
    recombine_population(len(SAMPLE_GRAPH), parents, np.zeros(2, np.int64), children, create_rng_state(0))
    combinations = {tuple(vertices[0] for _, vertices in sorted(from_genome(child))) for child in children}
    assert combinations == {(8, 0), (8, 4), (8, 0, 4)}


def test_selection_favors_parents_of_lower_cost():
    parents = build_population(SAMPLE_GRAPH, *([make_clique(0, 1 + rank)] for rank in range(15)))
    children = build_population(SAMPLE_GRAPH, *[[]] * 300)
    mutate_population(
        SAMPLE_GRAPH, parents, np.arange(15), children, build_operator_table(OPERATORS), 0, create_rng_state(0)
    )
    counts = np.bincount([from_genome(child)[0].vertices[1] - 1 for child in children])
    assert counts[0] > counts[1] > counts[2:].max() > 0


@pytest.mark.parametrize(("size", "noise"), [(120, 0), (200, 0.01)])
def test_ten_planted_cliques_take_under_half_the_bits_of_a_random_graph(size, noise):
    planted, numbers = shuffle_vertices(
        nx.compose(nx.gnp_random_graph(size, noise, seed=1), nx.caveman_graph(10, 12)), 2
    )
    description = analyze_graph(to_bitsets(planted))
    found = [set(vertices) for object_type, vertices in description.objects if object_type is COMPLETE]
    assert all(set(numbers[first : first + 12]) in found for first in range(0, 120, 12))
    assert description.bits <= analyze_graph(to_bitsets(nx.gnm_random_graph(size, planted.size(), seed=3))).bits / 2


@pytest.mark.parametrize("seed", range(3))
def test_a_planted_object_of_each_type_is_recovered(seed):
    dense, medium = nx.gnm_random_graph(20, 185, seed=seed), nx.gnp_random_graph(30, 0.5, seed=seed)
    graph = nx.disjoint_union_all([dense, medium, nx.path_graph(40), nx.empty_graph(40)])
    graph.add_edges_from([(3, 25), (4, 60), (30, 70)])
    graph, numbers = shuffle_vertices(graph, seed)
    description = analyze_graph(to_bitsets(graph), seed)
    assert description.objects == [
        make_clique(*sorted(numbers[:20])),
        make_empty(*sorted(numbers[90:])),
        make_path(*min(numbers[50:90], numbers[50:90][::-1])),
        make_chaos(*sorted(numbers[20:50])),
    ]
    assert (description.further_edge_count, description.overlap_count) == (3, 0)


def test_overlapping_cliques_are_recovered():
    cliques = [[*range(9 * link, 9 * link + 11)] for link in range(8)]
    description = analyze_graph(to_bitsets(nx.compose_all(map(nx.complete_graph, cliques))))
    assert description.objects == [make_clique(*vertices) for vertices in cliques]
    assert description.overlap_count == 14


def test_the_search_is_deterministic_and_improves_on_the_initial_population():
    graph = to_bitsets(nx.convert_node_labels_to_integers(nx.les_miserables_graph()))
    first, again, other = (analyze_graph(graph, seed) for seed in (1, 1, 2))
    assert first.objects == again.objects != other.objects
    assert first.bits < 0.95 * analyze_graph(graph, 1, effort=0.001).bits
    assert_round_trip(graph, first)


def test_a_graph_over_the_vertex_limit_is_rejected():
    with pytest.raises(TooLargeError, match="over the limit of 10,000 vertices"):
        analyze_graph(np.zeros((VERTEX_LIMIT.maximum + 1, 157), np.uint64))
