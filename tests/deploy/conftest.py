import shutil
import socket
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
import yaml


@pytest.fixture(scope="session")
def k8s():
    return Path(__file__).parents[2] / "k8s"


@pytest.fixture(scope="session")
def settings(k8s):
    """The environment that the manifests give a pod, except for the values that Kubernetes injects."""
    [config_map] = yaml.safe_load((k8s / "kustomization.yaml").read_text())["configMapGenerator"]
    return dict(literal.split("=", 1) for literal in config_map["literals"])


@pytest.fixture(scope="session")
def require_program():
    return lambda name: shutil.which(name) or pytest.skip(f"{name} is not on the PATH")


@pytest.fixture(scope="session")
def find_free_port():
    def find():
        with socket.create_server(("127.0.0.1", 0)) as probe:
            return probe.getsockname()[1]

    return find


@pytest.fixture(scope="module")
def start_daemon(require_program):
    """Starts a program, which is killed after the module's tests."""
    with ExitStack() as stack:

        def start(name, *arguments, cwd):
            process = stack.enter_context(subprocess.Popen([require_program(name), *arguments], cwd=cwd))
            stack.callback(process.kill)

        yield start


@pytest.fixture(scope="session")
def rule_file(k8s, tmp_path_factory):
    """Extracted from the manifest as documented, for a Prometheus without the operator."""
    path = tmp_path_factory.mktemp("rules") / "rules.yaml"
    path.write_bytes(subprocess.check_output(["sed", "1,/^spec:/d", k8s / "monitoring/rules.yaml"]))
    return path


@pytest.fixture(scope="session")
def rules(rule_file):
    return [rule for group in yaml.safe_load(rule_file.read_text())["groups"] for rule in group["rules"]]
