"""Requests that Schemathesis makes from the OpenAPI spec get no server error, and replies that match the spec.

At length: SCHEMA_EXAMPLES=2000 SCHEMA_SEED=1 pytest tests/api/test_schema.py
"""

import os
from collections import Counter
from pathlib import Path

import pytest
import requests
import schemathesis
from hypothesis import HealthCheck, configuration, given, seed, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from benchmarks.fuzz import READERS, SAMPLES, Campaign
from predictor.kinds.declarations import DECLARATIONS
from predictor.kinds.registry import KINDS

EXAMPLES = int(os.environ.get("SCHEMA_EXAMPLES", "25"))
SEED = int(os.environ.get("SCHEMA_SEED", "0"))
POSTS = ["/predict", "/solve"]
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]


@pytest.fixture(scope="module")
def schema(client, tmp_path_factory):
    configuration.set_hypothesis_home_dir(tmp_path_factory.mktemp("hypothesis"))
    loaded = schemathesis.openapi.from_dict(client.get("/openapi.json").json())
    loaded.config.update(base_url=str(client.base_url))
    return loaded


@pytest.fixture
def statuses():
    return Counter()


@pytest.fixture
def send_cases(statuses):
    """Sends cases from a strategy, and checks each reply. One that takes a minute has hung."""

    def run_cases(cases):
        @seed(SEED)
        @settings(max_examples=EXAMPLES, database=None, deadline=None, suppress_health_check=list(HealthCheck))
        @given(cases)
        def check_case(case):
            reply = case.call_and_validate(session=session, checks=CHECKS, timeout=60, allow_redirects=False)
            statuses[reply.status_code] += 1

        check_case()
        print(dict(statuses))  # shown with -s

    with requests.Session() as session:
        session.trust_env = False
        yield run_cases


def test_routes_without_a_body(schema, send_cases, statuses):
    operations = [schema[path]["GET"] for path, methods in schema.raw_schema["paths"].items() if "get" in methods]
    for operation in operations:
        send_cases(operation.as_strategy())
    assert statuses[200] >= len(operations) > 0


@pytest.mark.parametrize("mode", GenerationMode)
@pytest.mark.parametrize("path", POSTS)
def test_requests_made_from_the_spec(schema, send_cases, statuses, path, mode):
    send_cases(schema[path]["POST"].as_strategy(generation_mode=mode))
    assert statuses[422]


@pytest.mark.parametrize("path", POSTS)
def test_instances_with_options_made_from_the_spec(schema, send_cases, statuses, path):
    """The spec cannot describe a file, so without real ones no reply of 200 would be checked."""
    operation = schema[path]["POST"]

    @st.composite
    def draw_case(draw):
        reader = draw(st.sampled_from([reader for reader in READERS if (SAMPLES / reader).is_dir()]))
        kind = KINDS[READERS[reader]]
        samples = st.sampled_from(sorted((SAMPLES / reader).iterdir())).map(Path.read_bytes)
        mutants = st.integers(0, 100_000).map(
            lambda index: Campaign(reader, SEED, 0, 0, SAMPLES).generate_mutant(index)[0]
        )
        drawn = draw(operation.as_strategy()).query or {}
        applicable = {
            "timeout_s",
            "deadline_s",
            "features",
            "explain",
            *(option.name for option in DECLARATIONS[kind.name].options),
        }
        query = {name: value for name, value in drawn.items() if name in applicable and value not in (None, "null")}
        query["kind"] = kind.name
        if draw(st.booleans()):
            query["solver"] = draw(st.sampled_from([solver.name for solver in kind.solvers if solver.is_complete]))
        return operation.Case(query=query, body=draw(samples | mutants), media_type="application/octet-stream")

    send_cases(draw_case())
    assert statuses[200]
