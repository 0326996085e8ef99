import asyncio
import re
from pathlib import Path
from unittest.mock import Mock

import httpx
import pytest

import api
from api.app import create_app
from predictor.settings import read_settings


def test_pages_need_no_token(monkeypatch):
    monkeypatch.setenv("HARDCAST_TOKEN", "sesame")
    transport = httpx.ASGITransport(create_app(Mock(settings=read_settings()), "127.0.0.1"))
    client = httpx.AsyncClient(transport=transport, base_url="http://localhost")
    statuses = [asyncio.run(client.get(route)).status_code for route in ("/", "/docs", "/static/main.js", "/models")]
    assert statuses == [200, 200, 200, 401]


@pytest.mark.parametrize("route", ["/", "/docs"])
def test_policy_allows_only_the_same_origin(client, route):
    policy = client.get(route).headers["content-security-policy"]
    assert policy.startswith("default-src 'none'")
    assert not re.search(r"unsafe|http|\*", policy)


@pytest.mark.parametrize("name", ["missing.js", "examples", "..%2fpages.py", "%00", "index.html"])
def test_only_assets_are_served(client, name):
    assert client.get(f"/static/{name}").status_code == 404


def test_unchanged_asset_is_not_sent_again(client):
    tag = client.get("/static/main.js").headers["etag"]
    assert client.get("/static/main.js", headers={"if-none-match": tag}).status_code == 304


def test_examples_offered_are_those_in_the_package(client):
    offered = re.findall(r'name: "(.+?)"', client.get("/static/picker.js").text)
    assert sorted(offered) == sorted(path.name for path in Path(api.__file__).with_name("web").glob("examples/*"))
