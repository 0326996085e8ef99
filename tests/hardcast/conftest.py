import pytest
from click.testing import CliRunner

from hardcast.main import main


@pytest.fixture
def invoke_cli():
    """Runs a command in this process, which is quick, but must not fork workers: pass --server."""

    def invoke(*arguments, stdin=None, **environment):
        environment = {"no_proxy": "127.0.0.1", **environment}
        return CliRunner().invoke(main, [*map(str, arguments)], stdin, environment, catch_exceptions=False)

    return invoke


@pytest.fixture
def invoke_remote(invoke_cli, client):
    """Runs a command against the shared server."""
    return lambda *arguments, **options: invoke_cli(*arguments, "--server", client.base_url, **options)
