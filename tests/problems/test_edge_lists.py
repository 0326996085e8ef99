"""Edge lists and Matrix Market files."""

import io

import networkx as nx
import numpy as np
import pytest
import scipy.io
import scipy.sparse

from predictor.job import detect_kind
from problems.coloring.limits import EDGES, VERTICES
from problems.coloring.reader import read_graph
from problems.errors import InputError, TooLargeError

BANNER = b"%%MatrixMarket matrix coordinate pattern symmetric\n"
REAL_BANNER = b"%%MatrixMarket matrix coordinate real general\n"
PATH = b"1 2\n2 3\n"


def read_edges(data, warn=pytest.fail, **options):
    graph = read_graph(data, options, warn)
    return (graph.list_edges() + graph.vertex_numbers[0]).tolist()


@pytest.mark.parametrize("seed", range(12))
def test_edge_list_gives_the_graph_that_networkx_wrote(seed):
    reference = nx.relabel_nodes(nx.gnm_random_graph(40, 200, seed), lambda vertex: vertex + seed % 2)
    file = io.BytesIO()
    nx.write_edgelist(reference, file, delimiter=" ,\t"[seed % 3], data=seed < 6)
    assert read_edges(file.getvalue()) == sorted(map(sorted, reference.edges))
    assert read_graph(file.getvalue(), {}, pytest.fail).first_vertex == seed % 2


@pytest.mark.parametrize("field", ["pattern", "integer", "real", "complex"])
@pytest.mark.parametrize("symmetry", ["general", "symmetric"])
def test_matrix_market_gives_the_nonzero_entries_that_scipy_reads(field, symmetry):
    rng = np.random.default_rng(0)
    scale = {"real": 1e-7, "complex": 0.5j}.get(field, 1)
    matrix = scipy.sparse.coo_array(np.tril(rng.random((30, 30)) < 0.2) if symmetry != "general" else np.eye(30, k=3))
    matrix = scipy.sparse.coo_array((rng.integers(-2, 3, matrix.nnz) * scale, matrix.coords), matrix.shape)
    file = io.BytesIO()
    scipy.io.mmwrite(file, matrix, field=field, symmetry=symmetry)
    data = file.getvalue()
    nonzero = scipy.io.mmread(io.BytesIO(data)).toarray() != 0
    assert detect_kind(data).name == "coloring"
    assert read_edges(data, print) == (np.argwhere(np.triu(nonzero | nonzero.T, 1)) + 1).tolist()


@pytest.mark.parametrize(
    "data",
    [
        b"1 2\r2 3",
        b"# a\r\n% b\r\n// c\r\nc d\r\n\r\n 1\t2 # e\r\n;;\r\n3 2\r\n\x1a",
        b"source,target\n1,2\n2,3\n",
        b"col1;col2\n1;2;\n2;3;\n",
        b'"node 1","node 2"\n"1","2"\n"2","3"\n',
        b"Source,Target,Weight\n1,2,1\n2,3,1.0\n",
        b"1.0 2.0\n2.0 3.0\n",
        b"1.000000e+00 2.000000e+00 1.000000e+00\n0.20E+01 3.000000e+00 1\n",
        b"source target\n3 2\n1 2\n2 1\n",
        b"# Nodes: 3 Edges: 2\n" + PATH,
        BANNER[1:].upper() + b"% a\n\n3 3 2\n2 1\n3 2",
        BANNER.replace(b" ", b";") + b"3;3;2\r\n2;1;\r\n3;2;\r\n",
    ],
)
def test_variants_give_the_same_graph(data):
    assert read_edges(data) == [[1, 2], [2, 3]]


@pytest.mark.parametrize("data", [b"Exam conflicts\n\nu,v\n" + PATH, b"Exams\n" + BANNER + b"3 3 2\n" + PATH])
def test_title_is_skipped_with_a_warning(data):
    warnings = []
    assert read_edges(data, warnings.append) == [[1, 2], [2, 3]]
    assert "skipped" in warnings[0]


@pytest.mark.parametrize(
    ("data", "code", "line", "message"),
    [
        (b"u,v\nalice,bob\n", "invalid_input", 2, "not names"),
        (b"a 1\n" + PATH, "invalid_input", 1, "two vertex numbers"),
        (b"-1 2\n" + PATH, "invalid_input", 1, "two vertex numbers"),
        (PATH + b"1 2x\n", "invalid_input", 3, "two vertex numbers"),
        (PATH + b"1.000 2\n", "invalid_input", 3, "two vertex numbers"),
        (PATH + b"1.2e+05 2\n", "invalid_input", 3, "two vertex numbers"),
        (PATH + b"1.25e+01 2\n", "invalid_input", 3, "two vertex numbers"),
        (b"u,v\n1,2\n#N/A,3\n", "invalid_input", 3, "spreadsheet error"),
        (b"weight u v\n1 2 1\n", "invalid_input", 1, "not 'weight'"),
        (b"3\n" + PATH, "invalid_input", 1, "two vertex numbers"),
        (b"3 2\n" + PATH, "invalid_input", 1, "counts of vertices and edges"),
        (b",u,v\n0,2,1\n1,3,1\n", "invalid_input", 1, "not 'weight'"),
        (b"1,2,1\n3,,1\n", "invalid_input", 2, "the weight 1"),
        (b"p cnf 2 1\n1 2 0\n", "invalid_input", 1, "not the header of a graph"),
        (b"1 2 1\n2 3 1.5\n", "unsupported_problem", 2, "edge weights"),
        (PATH + b"1,234 1\n", "unsupported_problem", 3, "thousands"),
        (PATH + b"3", "truncated_file", 3, "truncated inside"),
        (b"# Nodes: 4 Edges: 3\n" + PATH, "truncated_file", None, "declares 3 edges, but the file has 2"),
        (PATH + b"1 99999999999\n", "too_large", 3, "over the limit"),
        (PATH + b"1 9999999\n", "too_large", None, "without gaps"),
        (BANNER + b"3 3 4\n" + PATH, "truncated_file", None, "declares 4 entries, but the file has 2"),
        (BANNER, "truncated_file", 2, "ROWS COLUMNS ENTRIES"),
        (BANNER + b"3 4 2\n" + PATH, "unsupported_problem", 2, "square"),
        (BANNER + b"2 2 2\n" + PATH, "invalid_input", 4, "range 1 to 2"),
        (BANNER + b"2 2 1\n0 1\n", "invalid_input", 3, "range 1 to 2"),
        (REAL_BANNER + b"3 3 2\n" + PATH, "invalid_input", 3, "ROW COLUMN VALUE"),
        (REAL_BANNER + b"3 3 1\n1 2 0,5\n", "invalid_input", 3, "ROW COLUMN VALUE"),
        (REAL_BANNER + b"3 3 1\n1 2 5e", "truncated_file", 3, "truncated inside"),
        (b"%%MatrixMarket matrix array real general\n1 1\n0\n", "unsupported_format", 1, "'array'"),
    ],
)
def test_error_has_code_line_and_cause(data, code, line, message):
    with pytest.raises(InputError, match=message) as raised:
        read_edges(data)
    assert (raised.value.code, raised.value.line) == (code, line)


@pytest.mark.parametrize("header", [b"# Nodes: 4 Edges: 3\n", BANNER + b"3 3 3\n"])
def test_ignore_header_reads_a_truncated_file(header):
    assert read_edges(header + PATH, print, ignore_header=True) == [[1, 2], [2, 3]]


@pytest.mark.parametrize("data", [PATH, BANNER + b"3 3 2\n" + PATH])
@pytest.mark.parametrize(("limit", "size"), [(VERTICES, 3), (EDGES, 2)])
def test_limits_are_inclusive(data, limit, size, monkeypatch):
    monkeypatch.setattr(limit, "maximum", size)
    assert len(read_edges(data)) == 2
    monkeypatch.setattr(limit, "maximum", size - 1)
    with pytest.raises(TooLargeError):
        read_edges(data)
