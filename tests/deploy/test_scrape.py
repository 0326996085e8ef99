"""A real Prometheus scrapes a real server, and has every series that the rules and the dashboard query."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

TOKEN = "a-token-for-this-test-only"
SELECTOR = re.compile(r"\b(hardcast_\w+|process_\w+|up)(\{[^}]*\})?")


@pytest.fixture(scope="module")
def prometheus(
    require_program,
    start_daemon,
    start_server,
    find_free_port,
    wait_until,
    rule_file,
    make_random_3sat,
    tmp_path_factory,
):
    """A function that queries the Prometheus API. The server has a token, which the scrapes lack."""
    require_program("prometheus")
    directory, address = tmp_path_factory.mktemp("prometheus"), f"127.0.0.1:{find_free_port()}"
    with (
        start_server(HARDCAST_TOKEN=TOKEN, HARDCAST_WORKERS="1") as server,
        httpx.Client(base_url=f"http://{address}/api/v1", trust_env=False) as client,
    ):
        target = f"127.0.0.1:{server.client.base_url.port}"
        config = {
            "global": {"scrape_interval": "200ms", "evaluation_interval": "200ms"},
            "rule_files": [str(rule_file)],
            "scrape_configs": [{"job_name": "hardcast", "static_configs": [{"targets": [target]}]}],
        }
        (directory / "prometheus.yml").write_text(json.dumps(config))
        options = ("--config.file=prometheus.yml", "--storage.tsdb.path=data", f"--web.listen-address={address}")
        start_daemon("prometheus", *options, cwd=directory)

        def get(path, **parameters):
            return client.get(path, params=parameters).raise_for_status().json()["data"]

        def has_scraped(expression):
            try:
                return get("/query", query=expression)["result"]
            except httpx.HTTPError:  # it is starting
                return False

        def solve(variables):
            return server.client.post("/solve", content=make_random_3sat(variables), params={"timeout_s": 20})

        server.client.headers["Authorization"] = f"Bearer {TOKEN}"
        assert solve(100).json()["status"] == "solved"
        with ThreadPoolExecutor(1) as thread:
            thread.submit(solve, 900)
            wait_until(server.list_solver_processes)[0].parent().kill()
        wait_until(lambda: has_scraped("count_over_time(hardcast_solves_total[1m]) > 2"), 60)
        yield get


@pytest.fixture(scope="module")
def panel_queries(k8s):
    """With Grafana's variables filled in."""
    panels = json.loads((k8s / "monitoring/dashboard.json").read_text())["panels"]
    return [
        (target["expr"].replace("$__rate_interval", "1m").replace("$instance", ".*"), target["legendFormat"])
        for panel in panels
        for target in panel.get("targets", [])
    ]


def test_every_panel_has_data_with_the_labels_of_its_legend(prometheus, panel_queries):
    assert panel_queries
    for query, legend in panel_queries:
        series = prometheus("/query", query=query)["result"]
        assert series, query
        assert set(re.findall(r"{{(\w+)}}", legend)) <= series[0]["metric"].keys(), query


def test_every_series_that_a_rule_selects_exists(prometheus, rules):
    for rule in rules:
        selectors = SELECTOR.findall(rule["expr"])
        assert selectors, rule["alert"]
        grouped = set(re.findall(r"\w+", " ".join(re.findall(r"by \(([^)]*)\)", rule["expr"]))))
        for name, matchers in selectors:
            # An HTTP status has a series only once it has been sent.
            series = prometheus("/query", query=name + re.sub(r'"(429|5\.\.)"', '"200"', matchers))["result"]
            assert series, name + matchers
            assert grouped - {"namespace"} <= series[0]["metric"].keys(), rule["alert"]


def test_prometheus_evaluates_the_rules(prometheus, rules):
    loaded = [rule for group in prometheus("/rules")["groups"] for rule in group["rules"]]
    assert {rule["name"]: rule["health"] for rule in loaded} == {rule["alert"]: "ok" for rule in rules}


def test_a_killed_worker_is_counted_once(prometheus):
    [lost] = prometheus("/query", query="sum(hardcast_workers_lost_total)")["result"]
    assert lost["value"][1] == "1"
