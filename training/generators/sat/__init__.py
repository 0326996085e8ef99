"""The generators of SAT formulas that models are trained on."""

from problems.sat.formula import Formula
from training.generators.generator import Generator
from training.generators.sat import (
    combinatorics,
    covering,
    graphs,
    inversion,
    miters,
    model_checking,
    parity,
    planning,
    quasigroups,
    random_clauses,
    routing,
    scheduling,
)
from training.generators.sat.factory import make_generator

GENERATORS: tuple[Generator[Formula], ...] = (
    make_generator("threshold_ksat", random_clauses.sample_threshold, random_clauses.encode_uniform),
    make_generator("off_threshold_ksat", random_clauses.sample_off_threshold, random_clauses.encode_uniform),
    make_generator("community", random_clauses.sample_community, random_clauses.encode_community),
    make_generator("power_law", random_clauses.sample_power_law, random_clauses.encode_power_law),
    make_generator("coloring", graphs.sample_coloring, graphs.encode_coloring),
    make_generator("clique", graphs.sample_clique, graphs.encode_clique),
    make_generator("quasigroup_completion", quasigroups.sample_completion, quasigroups.encode_completion),
    make_generator("quasigroup_existence", quasigroups.sample_existence, quasigroups.encode_existence),
    make_generator("pigeonhole", combinatorics.sample_pigeonhole, combinatorics.encode_pigeonhole),
    make_generator("van_der_waerden", combinatorics.sample_van_der_waerden, combinatorics.encode_van_der_waerden),
    make_generator("xor_chains", parity.sample_chains, parity.encode_chains),
    make_generator("tseitin", parity.sample_tseitin, parity.encode_tseitin),
    make_generator("parity_learning", parity.sample_learning, parity.encode_learning),
    make_generator("factoring", inversion.sample_factoring, inversion.encode_factoring),
    make_generator("cipher_key", inversion.sample_cipher, inversion.encode_cipher),
    make_generator("arithmetic_miter", miters.sample_arithmetic, miters.encode_arithmetic),
    make_generator("logic_miter", miters.sample_random_logic, miters.encode_random_logic),
    make_generator("machine_bmc", model_checking.sample_machine, model_checking.encode_machine),
    make_generator("queue_bmc", model_checking.sample_queue, model_checking.encode_queue),
    make_generator("planning", planning.sample_robots, planning.encode_robots),
    make_generator("scheduling", scheduling.sample_shop, scheduling.encode_shop),
    make_generator("large_ksat", random_clauses.sample_large, random_clauses.encode_uniform),
    make_generator("small_3sat", random_clauses.sample_small, random_clauses.encode_uniform),
    make_generator("planted_ksat", random_clauses.sample_planted, random_clauses.encode_planted),
    make_generator("large_coloring", graphs.sample_large_coloring, graphs.encode_coloring),
    make_generator("schur", combinatorics.sample_schur, combinatorics.encode_schur),
    make_generator("covering_design", covering.sample_design, covering.encode_design),
    make_generator("fpga_routing", routing.sample_tracks, routing.encode_tracks),
    make_generator("large_industrial", model_checking.sample_processor, model_checking.encode_processor),
)
