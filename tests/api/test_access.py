from itertools import product

import pytest

from predictor.settings import Settings, read_settings
from problems.errors import InputError, ModelError

FORMULA = b"p cnf 1 1\n1 0\n"


@pytest.mark.parametrize("header", ["", "Bearer wrong", "Basic sesame", b"Bearer s\xe9same"])
@pytest.mark.parametrize(("method", "route"), [("POST", "/solve"), ("POST", "/predict?no=1"), ("GET", "/models")])
def test_protected_routes_require_the_token(limited_server, method, route, header):
    response = limited_server.client.request(method, route, content=FORMULA, headers={"authorization": header})
    assert (response.status_code, response.headers["www-authenticate"]) == (401, "Bearer")


@pytest.mark.parametrize("route", ["/healthz", "/readyz", "/metrics", "/docs", "/openapi.json"])
def test_probes_and_the_api_page_need_no_token(limited_server, route):
    assert limited_server.client.get(route, headers={"authorization": ""}).status_code == 200


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "localhost:1", "origin": "http://localhost:1"}, 200),
        ({"host": "[::1]:8000"}, 200),
        ({"host": "Solver.Example"}, 200),
        ({"origin": "https://solver.example", "sec-fetch-site": "same-origin"}, 200),  # a proxy changed the host
        ({"host": "rebound.example", "origin": "http://rebound.example", "sec-fetch-site": "same-origin"}, 403),
        ({"host": "localhost.rebound.example"}, 403),
        ({"host": "["}, 403),
        ({"host": "localhost:1", "origin": "http://localhost:2"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "same-site"}, 403),
    ],
)
def test_cross_site_requests_are_rejected(limited_server, headers, status):
    assert limited_server.client.post("/solve", content=FORMULA, headers=headers).status_code == status


@pytest.mark.parametrize(
    "host",
    [
        *("10.1.2.3:8000", "[fd00::1]:8000", "localhost.", "app.localhost", "hardcast", "My_Service:80"),
        *("hardcast.prod.svc", "hardcast.prod.svc.cluster.local.:80", "host.docker.internal", "box.home.arpa"),
    ],
)
def test_a_host_that_cannot_be_public_is_accepted_by_default(client, host):
    assert client.get("/metrics", headers={"host": host}).status_code == 200


@pytest.mark.parametrize(
    "host",
    [
        *("x.svc.attacker.com", "x.cluster.local.attacker.com", "127.0.0.1.attacker.com", "x.notsvc", "hardcast.dev"),
        *("ai.", "attacker.com.:80", "attacker.com@localhost", "localhost/.attacker.com", "localhost:x", ""),
    ],
)
def test_a_public_or_malformed_host_is_rejected_by_default(client, host):
    assert client.get("/metrics", headers={"host": host}).json()["code"] == "host_not_allowed"


def test_the_host_check_covers_every_route(client):
    paths = [*client.get("/openapi.json").json()["paths"], "/openapi.json", "/", "/docs", "/static/main.js", "/missing"]
    for path, method in product(paths, ["GET", "POST"]):
        response = client.request(method, path, headers={"host": "rebound.example"})
        assert (response.status_code, response.json()["code"]) == (403, "host_not_allowed"), path
        assert response.headers["x-request-id"]


def test_a_models_directory_without_a_model_is_rejected(tmp_path):
    (tmp_path / "sat").mkdir()
    with pytest.raises(ModelError, match=r"HARDCAST_MODELS_DIR.*no model"):
        Settings(models_dir=tmp_path).check_models_dir()
    (tmp_path / "sat" / "1-0123abcd").mkdir()
    Settings(models_dir=tmp_path).check_models_dir()


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("HARDCAST_TOKEN", " \n", "at least one"),
        ("HARDCAST_MODEL_VERSIONS", "sat=2", "must be JSON"),
        ("HARDCAST_MODEL_VERSIONS", '{"chess": "1"}', "no kind 'chess'"),
        ("HARDCAST_MODEL_VERSIONS", '{"sat": 1}', "string"),
        ("HARDCAST_INSTANCE_LIMITS", '{"max_size": 1}', "no limit 'max_size'"),
        ("HARDCAST_MODELS_DIR", "", "empty"),
        ("HARDCAST_RUN_LOG", " ", "empty"),
        ("HARDCAST_MAX_TIMEOUT_S", "inf", "finite"),
    ],
)
def test_an_invalid_setting_is_named_in_the_error(monkeypatch, name, value, cause):
    monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read_settings()
