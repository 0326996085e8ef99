import json
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

from problems.coloring.answer import Coloring, accept_answer, describe_answer
from problems.coloring.dimacs import is_col, write_col
from problems.coloring.graph import build_graph
from problems.coloring.limits import EDGES, VERTICES
from problems.coloring.reader import read_graph
from problems.coloring.solution import read_solution
from problems.errors import InputError, TooLargeError, WrongAnswerError

SAMPLES = Path(__file__).with_name("samples")
PATH = b"p edge 4 2\ne 1 2\ne 2 3\n"


def read_normalized(data, **options):
    """Return the graph as a normalized .col file, and the joined warnings."""
    warnings = []
    return write_col(read_graph(data, options, warnings.append)), "\n".join(warnings)


@pytest.mark.parametrize("seed", range(20))
def test_both_formats_give_the_graph_that_networkx_builds(seed):
    rng = np.random.default_rng(seed)
    vertex_count = int(rng.integers(1, 150))
    pairs = rng.integers(1, vertex_count + 1, (rng.integers(400), 2)).tolist()
    reference = nx.empty_graph(range(1, vertex_count + 1))
    reference.add_edges_from(pair for pair in pairs if pair[0] != pair[1])
    col = f"p edge {vertex_count} {len(pairs)}\n" + "".join(f"e {first} {second}\n" for first, second in pairs)
    for text in (col, json.dumps({"vertices": vertex_count, "edges": pairs}, indent=seed % 2 or None)):
        graph = read_graph(write_col(read_graph(text.encode(), {}, print)), {}, pytest.fail)
        rows = np.split(graph.neighbors.items + 1, graph.neighbors.offsets[1:-1])
        assert [row.tolist() for row in rows] == [sorted(reference[vertex]) for vertex in reference]
    sampled = np.flatnonzero(rng.random(vertex_count) < 0.6).astype(np.int32)
    bits = np.unpackbits(
        graph.induce_subgraph(sampled).matrix.view(np.uint8), axis=1, count=sampled.size, bitorder="little"
    )
    assert (bits == nx.to_numpy_array(reference)[np.ix_(sampled, sampled)]).all()


@pytest.mark.parametrize(
    "data",
    [
        PATH.replace(b"\n", b"\r\n"),
        PATH.replace(b"\n", b"\r"),
        PATH.replace(b" ", b"\t"),
        PATH.replace(b" ", b","),
        PATH.replace(b" ", b";").replace(b"\n", b";;\n;;;\n"),
        PATH.replace(b"edge", b"col"),
        PATH.replace(b"edge", b"edges"),
        PATH.replace(b"\n", b" c why\n\n# so\n"),
        PATH.upper(),
        PATH.replace(b"e 1 2", b"n 1 1\nN 4 1.0 c unit\ne 1 2"),
        PATH.rstrip(),
        PATH + b"\x1a",
        b"c p edge 9 9\nc\n  " + PATH,
        b'{"edges": [[2, 1], [2, 3], [1, 2]], "vertices": 4}',
        b'{"edges": [[1.0, 2], ["2", 3]], "vertices": 4.0}',
    ],
)
def test_format_variants_give_the_same_graph(data):
    assert read_normalized(data) == (PATH, "")
    assert is_col(data) != data.startswith(b"{")


@pytest.mark.parametrize(
    ("data", "warning"),
    [
        (b"p edge 4 4\ne 1 2\ne 2 3", "both directions"),
        (b"p edge 4 2\ne 1 2\ne 2 1\ne 2 3\ne 3 2\n", "declares 2 edges, but the file has 4"),
        (b"p edge 4 3\ne 1 2\ne 4 4\ne 2 3\n", "the first at vertex 4"),
        (b"My graph\n" + PATH, "text above"),
        (b"e 1 2\ne 2 3\ne 4 4\n", "no 'p edge' header"),
        (b"p edge 3 3\ne 1 2\ne 2 3\ne 4 4\n", "3 vertices are declared, but the edges use 4"),
        (b'{"edges": [[1, 2], [2, 3], [4, 4]]}', "to itself"),
    ],
)
def test_irregular_input_is_read_with_a_warning(data, warning):
    assert read_normalized(data)[0] == PATH
    assert warning in read_normalized(data)[1]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"p edge 40 3\ne 1 2\ne 2 3", "declares 3 edges, but the file has 2"),
        (b"p edge 4 4\ne 1 2\ne 2 1\n", "declares 4 edges, but the file has 2"),
        (b"p edge 4 3\ne 1 2\ne 2 1\ne 2 3\ne 3 2\n", "declares 3 distinct edges, but the file has 2"),
        (PATH + b"n 1 1\nn 2 10\n", "line 5: vertex weights other than 1"),
        (PATH + b"n 1 1.5\n", "line 4: vertex weights other than 1"),
        (b"p edge 4 3\ne 1 2\ne 2", "line 3: .*truncated inside"),
        (b"p edge 4 3\ne 1 2\ne", "line 3: .*truncated inside"),
        (b"p edge 4 2\ne 1\ne 2 3\n", "line 2: expected an edge"),
        (b"p edge 4 2\ne 1 2x\ne 2 3\n", "line 2: expected an edge"),
        (b"p edge 4 2\ne 1 -2\ne 2 3\n", "line 2: expected an edge"),
        (b"p edge 4 2\n1 2\n2 3\n", "line 2: expected an edge"),
        (PATH + b"e 0 1\n", "line 4: there is no vertex 0"),
        (PATH + b"e 1 99999999999999999999999\n", "line 4: .* over the limit"),
        (PATH + b"e 1 2 5\n", "line 4: .* edge weights"),
        (PATH + b"e 1,234 1\n", "line 4: .* thousands"),
        (PATH + b"n 1 3\n", "line 4: vertex weights"),
        (PATH + b"f 1 2 3\n", "line 4: lists of allowed colors"),
        (b"n 1 3\n" + PATH, "line 1: .* precedes the 'p edge' header"),
        (PATH + PATH, "line 4: a file has one header"),
        (b"p band 2 1\ne 1 2 3\n", "line 1: the format 'band'"),
        (b"p edge 4\ne 1 2\n", "line 1: expected 'p edge VERTICES EDGES'"),
        (b"c nothing\n", "no edges"),
        (b"p edge 40000000 1\ne 1 2\n", "may be unused"),
        (b'{"edges": [[1, 2], [0, 1]]}', r"no vertex 0.*edges\[1\]"),
        (b'{"edges": [[1, 2, 3]]}', r"length 2.*edges\[0\]"),
        (b'{"edges": [[1, 2], []]}', r"length 2.*edges\[1\]"),
        (b'{"edges": [1, 2]}', "Expected `array`"),
        (b'{"edges": [], "vertices": null}', "Expected `int`"),
        (b'{"edges": 7}', "Expected `array`"),
        (b'{"edges": [[1, [2]]]}', "Expected `int`"),
        (b'{"edges": [[1, 2.5]]}', "Expected `int`"),
        (b'{"edges": [[1, -2]]}', "Expected `int` >= 0"),
        (b'{"edges": [[1, 2]], "weights": [1]}', "unknown field `weights`"),
        (b'{"edges": [[1, 2]], "edges": []}', "twice"),
        (b'{"edges": [[1, 2], [2', "truncated"),
    ],
)
def test_error_message_names_the_cause(data, message):
    with pytest.raises(InputError, match=message):
        read_normalized(data)


def test_ignore_header_reads_a_file_with_too_few_edges():
    data = PATH.replace(b"4 2", b"4 9")
    with pytest.raises(InputError) as raised:
        read_normalized(data)
    assert (raised.value.code, raised.value.option) == ("truncated_file", "ignore_header")
    assert read_normalized(data, ignore_header=True) == (PATH, "the header declares 9 edges, but the file has 2")


def test_last_vertex_that_may_be_truncated_gets_a_warning():
    assert "vertex 2 may be a longer number" in read_normalized(b"p edge 23 1\ne 1 2")[1]
    assert read_normalized(b"p edge 19 1\ne 1 2")[1] == read_normalized(b"p edge 23 1\ne 1 2\n")[1] == ""


@pytest.mark.parametrize("line", [b"n 1 3\n", b"e 1 2 5\n", b"f 1 2 3\n"])
def test_other_coloring_problems_are_unsupported(line):
    with pytest.raises(InputError) as raised:
        read_normalized(PATH + line)
    assert (raised.value.code, raised.value.line) == ("unsupported_problem", 4)


@pytest.mark.parametrize("sample", ["col/plain.col", "graph-json/plain.json"])
@pytest.mark.parametrize(("limit", "size"), [(VERTICES, 7), (EDGES, 10)])
def test_limits_are_inclusive(sample, limit, size, monkeypatch):
    data = (SAMPLES / sample).read_bytes()
    monkeypatch.setattr(limit, "maximum", size)
    assert read_normalized(data)[0].startswith(b"p edge 7 10\n")
    monkeypatch.setattr(limit, "maximum", size - 1)
    with pytest.raises(TooLargeError, match=f"over the limit of {size - 1} {limit.unit}"):
        read_normalized(data)


def make_coloring(colors, bound):
    return Coloring(np.array(colors, np.int32), bound)


GRAPH = build_graph(4, [[0, 1], [1, 2]])


@pytest.mark.parametrize(
    ("answer", "best", "message"),
    [
        (make_coloring([0, 1, 1, 0], 2), None, "adjacent vertices 2 and 3"),
        (make_coloring([0, 1, 0], 2), None, "each vertex one color"),
        (make_coloring([0, 2, 0, 0], 2), None, "without gaps"),
        (make_coloring([0, 1, 0, -1], 2), None, "without gaps"),
        (make_coloring([0, 1, 0, 0], 3), None, "lower bound"),
        (make_coloring([0, 1, 2, 0], 3), make_coloring([0, 1, 0, 0], 1), "lower bound"),
    ],
)
def test_wrong_answer_is_rejected(answer, best, message):
    with pytest.raises(WrongAnswerError, match=message):
        accept_answer(GRAPH, answer, best)


def test_the_best_coloring_and_the_best_bound_are_kept():
    best_colors, best_bound = make_coloring([0, 1, 0, 0], 1), make_coloring([0, 1, 2, 3], 2)
    for merged in (accept_answer(GRAPH, best_colors, best_bound), accept_answer(GRAPH, best_bound, best_colors)):
        assert merged.proven
        assert describe_answer(GRAPH, merged) == {"colors": [1, 2, 1, 1], "color_count": 2, "lower_bound": 2}


def test_bound_refuted_by_a_coloring_is_discarded():
    assert accept_answer(GRAPH, make_coloring([0, 1, 0, 0], 1), make_coloring([0, 1, 2, 3], 3)).lower_bound == 1


def test_external_solution_may_use_any_color_labels():
    answer = accept_answer(GRAPH, read_solution(GRAPH, b'{"colors": [7, 0, 7, 30]}'), None)
    assert describe_answer(GRAPH, answer) == {"colors": [2, 1, 2, 3], "color_count": 3, "lower_bound": 2}
    with pytest.raises(WrongAnswerError, match="color_count"):
        read_solution(GRAPH, b'{"colors": [1, 2, 1, 3], "color_count": 2}')
