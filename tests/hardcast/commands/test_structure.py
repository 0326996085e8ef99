import gzip
import json
from itertools import combinations, pairwise
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pytest

import hardcast.commands.structure_analysis  # noqa: F401  so that its kernels are ready before a command runs, which must not fork
from predictor.job import read_job
from predictor.options import SolveOptions
from problems.named_graph import to_matrix

# The variables have gaps: two cliques, of which one lacks the edge 21-22, and a path.
CLAUSES = [[*range(1, 11)], [21, *range(23, 33)], [-v for v in range(22, 33)], *map(list, pairwise(range(50, 90, 2)))]
FORMULA = "\n".join(" ".join(map(str, line)) for line in [["p cnf 99", len(CLAUSES)], *([*c, 0] for c in CLAUSES)])
IDS = ["$x^$", "<b>", "\x1b[31m", "=1", "e", "f"]
AUCTION = json.dumps({"bids": [{"id": name, "price": 1, "goods": ["a"]} for name in IDS]})


def test_a_formula_is_described_in_its_own_variables(invoke_cli):
    reply = json.loads(invoke_cli("structure", "--json", stdin=FORMULA).stdout)
    assert reply["objects"] == [
        {"type": "pseudo_complete", "vertices": [*range(21, 33)], "edge_count": 65, "missing_edges": [[21, 22]]},
        {"type": "pseudo_complete", "vertices": [*range(1, 11)], "edge_count": 45, "missing_edges": []},
        {"type": "path", "vertices": [*range(50, 90, 2)], "edge_count": 19},
    ]
    # The vertex count, six counts, that of further edges, three sizes, two counts of missing edges, and one of those.
    assert reply["bits"] == 16 + 6 * 6 + 10 + 3 * 6 + 7 + 6 + 2 * 4
    assert (reply["vertex_count"], reply["edge_count"], reply["further_edge_count"]) == (42, 129, 0)


def test_compressed_files_are_read_and_a_missing_one_does_not_stop_them(invoke_cli, tmp_path):
    (tmp_path / "f.cnf.gz").write_bytes(gzip.compress(FORMULA.encode()))
    result = invoke_cli("structure", tmp_path / "missing", tmp_path / "f.cnf.gz")
    assert (result.exit_code, "No such file" in result.stderr) == (1, True)
    assert "pseudo-complete 12 65 (1 missing) 21..32" in " ".join(result.stdout.split())
    assert "50 > 52 > 54" in result.stdout


def test_bids_keep_their_ids_as_text(invoke_cli):
    assert json.loads(invoke_cli("structure", "--json", stdin=AUCTION).stdout)["objects"][0]["vertices"] == IDS
    assert r"$x^$, <b>, \x1b[31m, =1" in invoke_cli("structure", stdin=AUCTION).stdout


@pytest.mark.parametrize(("bidding", "edges"), [("xor", 1), ("or", 0)])
def test_the_reading_options_apply(invoke_cli, bidding, edges):
    table = "id,bidder,price,goods\n1,Acme,5,x\n2,Acme,6,y\n"
    reply = invoke_cli("structure", "--json", "--kind", "wdp", "--bidding", bidding, stdin=table).stdout
    assert json.loads(reply)["edge_count"] == edges


@pytest.mark.parametrize("key", ["clauses", "bids"])
def test_a_kinds_graph_is_that_of_its_definition(key):
    rng = np.random.default_rng(0)
    rows = [(1 + rng.choice(200, rng.integers(1, 6), replace=False)).tolist() for _ in range(150)]
    if key == "clauses":
        records = [[-row[0], *row[1:]] for row in rows]
        expected = nx.compose_all(map(nx.complete_graph, rows))
    else:
        records = [{"id": f"b{bid}", "price": bid, "goods": row} for bid, row in enumerate(rows)]
        expected = nx.empty_graph(bid["id"] for bid in records)
        expected.add_edges_from(
            (a["id"], b["id"]) for a, b in combinations(records, 2) if {*a["goods"]} & {*b["goods"]}
        )
    job = read_job(json.dumps({key: records}).encode(), SolveOptions(), 1 << 20)
    named = job.kind.graph(job.instance)
    assert set(named.names) == set(expected)
    np.testing.assert_array_equal(to_matrix(named.build()), nx.to_numpy_array(expected, list(named.names)))


def test_plots_are_written_and_show_names_literally(invoke_cli, tmp_path):
    assert invoke_cli("structure", "--draw", tmp_path / "a.SVG", stdin=AUCTION).exit_code == 0
    ElementTree.parse(tmp_path / "a.SVG")
    assert "<!-- $x^$ -->" in (tmp_path / "a.SVG").read_text()
    dense = json.dumps({"clauses": [[*range(1, 700)]]})
    assert invoke_cli("structure", "--effort", 0.001, "--draw", tmp_path / "b.png", stdin=dense).exit_code == 0
    assert (tmp_path / "b.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "stdin", "cause"),
    [
        ([], '{"payoffs": [[[1]], [[1]]]}', "the kind game has no graph"),
        ([], json.dumps({"clauses": [[*range(1, 10_002)]]}), "10,001 variables is over the limit of 10,000 vertices"),
        (["--bidding", "xor"], FORMULA, "does not apply"),
        (["--effort", "nan"], FORMULA, "--effort must be above 0"),
        (["--draw", "out.gif"], FORMULA, ".png or .svg"),
        (["--draw", "no/such/folder.svg"], "p cnf 0 0", "cannot write no/such/folder.svg"),
    ],
    ids=range(6),
)
def test_an_error_names_its_cause(invoke_cli, arguments, stdin, cause):
    result = invoke_cli("structure", *arguments, stdin=stdin)
    assert (result.exit_code, result.stdout) == (1, "")
    assert cause in result.stderr
