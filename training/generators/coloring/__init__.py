"""The generators of graphs that models are trained on."""

from problems.coloring.graph import Graph
from training.generators.coloring import applications, combinatorial, random_graphs
from training.generators.generator import Generator

GENERATORS: tuple[Generator[Graph], ...] = (
    Generator("uniform", random_graphs.sample_uniform, random_graphs.build_uniform),
    Generator("sparse", random_graphs.sample_sparse, random_graphs.build_sparse),
    Generator("planted", random_graphs.sample_planted, random_graphs.build_planted),
    Generator("flat", random_graphs.sample_flat, random_graphs.build_flat),
    Generator("leighton", random_graphs.sample_leighton, random_graphs.build_leighton),
    Generator("power_law", random_graphs.sample_power_law, random_graphs.build_power_law),
    Generator("communities", random_graphs.sample_communities, random_graphs.build_communities),
    Generator("queens", combinatorial.sample_queens, combinatorial.build_queens),
    Generator("latin_square", combinatorial.sample_latin_square, combinatorial.build_latin_square),
    Generator("mycielski", combinatorial.sample_mycielski, combinatorial.build_mycielski),
    Generator("kneser", combinatorial.sample_kneser, combinatorial.build_kneser),
    Generator("circulant", combinatorial.sample_circulant, combinatorial.build_circulant),
    Generator("edge_coloring", combinatorial.sample_edge_coloring, combinatorial.build_edge_coloring),
    Generator("geometric", applications.sample_geometric, applications.build_geometric),
    Generator("wireless", applications.sample_wireless, applications.build_wireless),
    Generator("registers", applications.sample_registers, applications.build_registers),
    Generator("timetable", applications.sample_timetable, applications.build_timetable),
    Generator("school", applications.sample_school, applications.build_school),
    Generator("jacobian", applications.sample_jacobian, applications.build_jacobian),
)
