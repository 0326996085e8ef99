import pytest


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("p cnf 4 2\n1 -2 0\n2 3 0\n", "8"),
        ('{"clauses": [[1, -2], [2, 3]], "variables": 4}', "8"),
        ("p cnf 2 2\n1 -1 0\n3 3 0\n", "4"),
        ("p cnf 0 0\n", "1"),
        ("p cnf 9 2\nx1 2 3 4 5 6 7 8 0\n1 2 0\nc p show 1 2 3 4 5 6 7 8 9 0\n", "192"),
        ("p cnf 2 1\n0\n", "0"),
    ],
)
def test_a_tiny_formula_is_counted_by_the_first_probe(client, body, expected):
    result = client.post("/solve?kind=count", content=body).json()
    assert (result["status"], result["solver"], result["solution"]) == ("solved", "probe:tiny", {"count": expected})


def test_example_is_detected_and_counted_by_a_named_solver(client, examples):
    body = (examples / "dominoes.cnf").read_bytes()
    assert client.post("/predict", content=body).json()["kind"] == "count"
    assert client.post("/solve?solver=sweep", content=body).json()["solution"] == {"count": "12988816"}


def test_timeout_returns_no_solution(client, make_random_3sat):
    result = client.post("/solve?kind=count&timeout_s=0.2", content=make_random_3sat(300, 2.0)).json()
    assert (result["status"], result["solution"]) == ("timeout", None)


@pytest.mark.parametrize(
    ("directives", "expected"),
    [
        ("c t wmc\nc p weight 1 0.3 0\nc p weight 2 0.4 0", {"count": "1.16"}),
        ("c p weight 3 1e-400 0\nc p weight -3 0 0", {"count": "3e-400"}),
        ("c p weight 1 1/3 0", {"count": "2." + "6" * 23 + "7", "relative_error": 1e-24}),
        ("c t pmc\nc p show 1 3 0", {"count": "4"}),
        ("c p show 0", {"count": "1"}),
        ("c t pwmc\nc p show 1 0\nc p weight 1 -2 0\nc p weight -1 0.5 0", {"count": "-1.5"}),
    ],
)
def test_weights_and_projections_are_counted(client, directives, expected):
    assert client.post("/solve", content=f"p cnf 3 1\n1 2 0\n{directives}\n").json()["solution"] == expected


def test_forecast_of_a_variant_has_a_warning_and_a_plain_solver_declines_it(client, make_random_3sat):
    body = b"c p show 1 2 3 0\n" + make_random_3sat(300, 2.0)
    assert any(
        "no runs of projected counts" in text for text in client.post("/predict", content=body).json()["warnings"]
    )
    assert client.post("/solve?solver=tables", content=body).json()["option"] == "solver"
