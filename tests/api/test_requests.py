import gzip
import json
import lzma

import pytest
from prometheus_client.parser import text_string_to_metric_families

from predictor.kinds.registry import KINDS

FORMULA = b"p cnf 3 2\n1 2 0\n-1 0\n"


@pytest.mark.parametrize(
    "upload",
    [
        {"content": FORMULA, "headers": {"content-type": "application/x-www-form-urlencoded"}},
        {"content": gzip.compress(FORMULA)},
        {"content": iter([FORMULA[:7], FORMULA[7:]])},
        {"files": {"file": ("f.cnf.xz", lzma.compress(FORMULA))}},
        {"files": {"file": (None, FORMULA)}},
        {"json": {"clauses": [[1, 2], [-1]], "variables": 3}},
    ],
)
def test_every_upload_encoding_gives_the_same_answer(client, upload):
    result = client.post("/solve", **upload).json()
    assert (result["kind"], result["status"], result["prediction"]) == ("sat", "solved", None)
    assert result["solution"] == {"satisfiable": True, "assignment": [-1, 2, -3]}


@pytest.mark.parametrize("solver", [None, "kissat", "cadical", "glucose", "minisat"])
@pytest.mark.parametrize(("body", "satisfiable"), [(b"p cnf 0 0\n", True), (b"p cnf 2 2\n1 -2 0\n0\n", False)])
def test_the_empty_formula_and_the_empty_clause(client, solver, body, satisfiable):
    result = client.post("/solve", params={"solver": solver} if solver else {}, content=body).json()
    assert result["solution"]["satisfiable"] is satisfiable


def test_a_named_solver_runs_alone(client):
    result = client.post("/solve?solver=Glucose", content=FORMULA).json()
    assert [(attempt["solver"], attempt["outcome"]) for attempt in result["attempts"]] == [("glucose", "solved")]


def test_a_solve_follows_the_plan_that_was_forecast(client, make_random_3sat):
    prediction, result = (client.post(route, content=make_random_3sat(300)).json() for route in ("/predict", "/solve"))
    assert result["solution"] == {"satisfiable": False}
    assert result["prediction"]["chosen_solver"] == prediction["chosen_solver"]
    assert {attempt["solver"] for attempt in result["attempts"]} <= {step["solver"] for step in prediction["plan"]}


def test_a_forecast_is_ordered_and_stops_at_the_horizon(client, make_random_3sat):
    prediction = client.post("/predict?deadline_s=1&features=true", content=make_random_3sat(300)).json()
    assert 0 < prediction["runtime"]["p10_s"] < prediction["runtime"]["p50_s"] <= prediction["horizon_s"]
    medians = [solver["p50_s"] for solver in prediction["solvers"] if solver["p50_s"]]
    assert medians == sorted(medians)
    assert prediction["features"]["variables"] == 300
    hard = client.post("/predict?deadline_s=1e6", content=make_random_3sat(900)).json()
    assert hard["runtime"]["p90_s"] is None
    assert hard["p_within_deadline"] is None
    assert all(0 <= forecast["p_within_deadline_at_least"] <= 1 for forecast in [hard, *hard["solvers"]])


@pytest.mark.parametrize("route", ["/predict", "/solve"])
@pytest.mark.parametrize(
    ("query", "upload", "status", "detail"),
    [
        ("", {"content": b"p cnf 2 1\n1 two 0\n"}, 422, "line 2"),
        ("", {"content": b""}, 422, "empty"),
        ("", {"content": b"apples\n"}, 422, "cannot tell the kind"),
        ("", {"json": {"klauses": []}}, 422, "none of the keys"),
        ("", {"json": [[1]]}, 422, "Expected `object`"),
        ("", {"content": b'{"clauses":' + b"[" * 100_000}, 413, "JSON"),
        ("", {"content": b"p cnf 1900000000 1\n1 0\n"}, 413, "spare"),
        ("", {"files": {"formula": FORMULA}}, 422, "one field, 'file'"),
        ("", {"content": b"x", "headers": {"content-type": "multipart/form-data; boundary=b"}}, 422, "multipart"),
        ("", {"content": FORMULA, "headers": {"origin": "https://elsewhere.example"}}, 403, "another site"),
        ("?kind=chess", {"content": FORMULA}, 422, "no kind 'chess'"),
        ("?solver=oracle", {"content": FORMULA}, 422, "no solver 'oracle'"),
        ("?timeout=5", {"content": FORMULA}, 422, "'timeout': not known"),
        ("?timeout_s=nan", {"content": FORMULA}, 422, "timeout_s"),
        ("?timeout_s=0", {"content": FORMULA}, 422, "timeout_s"),
        ("?timeout_s=3601", {"content": FORMULA}, 422, "at most 3600"),
        ("?timeout_s=1&timeout_s=2", {"content": FORMULA}, 422, "more than once"),
    ],
)
def test_errors_are_problem_json(client, route, query, upload, status, detail):
    response = client.post(route + query, **upload)
    assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json")
    assert detail in response.json()["detail"]


def test_the_api_pages_examples_work(client):
    assert "swagger" in client.get("/docs").text
    for route, operations in client.get("/openapi.json").json()["paths"].items():
        if "post" not in operations:
            assert client.get(route).status_code == 200
            continue
        for media_type in ("text/plain", "application/json"):
            for kind, example in operations["post"]["requestBody"]["content"][media_type]["examples"].items():
                body = example["value"] if media_type == "text/plain" else json.dumps(example["value"])
                assert client.post(route, content=body, headers={"content-type": media_type}).json()["kind"] == kind


def test_models_lists_each_kind_with_its_accuracy(client):
    models = client.get("/models").json()
    assert list(models) == list(KINDS)
    for model in models.values():
        assert model["accuracy"]["instances"]["solve_rmse"] < model["accuracy"]["instances"]["solve_rmse_of_constant"]


def test_metrics_count_solves_and_contain_no_request_text(client):
    def count_solves():
        families = text_string_to_metric_families(client.get("/metrics").text)
        return sum(
            sample.value for family in families for sample in family.samples if sample.name == "hardcast_solves_total"
        )

    before = count_solves()
    client.post("/solve", content=FORMULA)
    client.get("/secret-path")
    client.post("/solve?kind=secret-kind", content=FORMULA)
    assert count_solves() == before + 1
    assert "secret" not in client.get("/metrics").text


def test_a_forecast_has_an_explanation_and_an_answer_probability(client, make_random_3sat):
    prediction = client.post("/predict?explain=true&features=true", content=make_random_3sat(900)).json()
    assert 0.3 < prediction["p_satisfiable"] < 0.7  # no run has ever decided one like it
    assert client.post("/predict", content=make_random_3sat(900, ratio=4.15)).json()["p_satisfiable"] > 0.8
    factors = [reason["factor"] for reason in prediction["explanation"]]
    assert factors == sorted(factors, reverse=True)
    assert min(factors) > 1
    assert all(reason["value"] == prediction["features"][reason["feature"]] for reason in prediction["explanation"])
    assert client.post("/predict", content=FORMULA).json()["p_satisfiable"] == 1
