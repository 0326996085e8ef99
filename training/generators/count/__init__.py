"""The generators of formulas that the counting model is trained on."""

from problems.sat.formula import Formula
from training.generators.count import circuits, graphs, networks, puzzles, random_clauses
from training.generators.generator import Generator
from training.generators.sat import inversion, parity, planning, quasigroups
from training.generators.sat import random_clauses as sat_clauses
from training.generators.sat.factory import make_generator

GENERATORS: tuple[Generator[Formula], ...] = (
    make_generator("sparse_ksat", random_clauses.sample_sparse, sat_clauses.encode_uniform),
    make_generator("dense_ksat", random_clauses.sample_dense, sat_clauses.encode_uniform),
    make_generator("bounded_treewidth", random_clauses.sample_tree_like, random_clauses.encode_tree_like),
    make_generator("banded", random_clauses.sample_banded, random_clauses.encode_banded),
    make_generator("hashed", random_clauses.sample_hashed, random_clauses.encode_hashed),
    make_generator("independent_sets", graphs.sample_independent_sets, graphs.encode_independent_sets),
    make_generator("matchings", graphs.sample_matchings, graphs.encode_matchings),
    make_generator("colorings", graphs.sample_colorings, graphs.encode_colorings),
    make_generator("dominating_sets", graphs.sample_dominating_sets, graphs.encode_dominating_sets),
    make_generator("bayesian_network", networks.sample_bayesian, networks.encode_bayesian),
    make_generator("feature_model", networks.sample_feature_model, networks.encode_feature_model),
    make_generator("circuit", circuits.sample_logic, circuits.encode_logic),
    make_generator("knapsack", circuits.sample_knapsack, circuits.encode_knapsack),
    make_generator("factorings", circuits.sample_factorings, inversion.encode_factoring),
    make_generator("parity_learning", circuits.sample_parity_learning, parity.encode_learning),
    make_generator("queens", puzzles.sample_queens, puzzles.encode_queens),
    make_generator("latin_squares", puzzles.sample_latin_squares, quasigroups.encode_completion),
    make_generator("quasigroups", puzzles.sample_quasigroups, quasigroups.encode_existence),
    make_generator("plans", puzzles.sample_plans, planning.encode_robots),
)
