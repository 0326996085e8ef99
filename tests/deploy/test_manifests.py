"""The manifests agree with each other and with the service, and a real API server accepts them."""

import json
import secrets
import shutil
import subprocess
from copy import deepcopy

import pytest
import yaml

from predictor.settings import Settings


@pytest.fixture(scope="module")
def read_manifest(k8s):
    return lambda name: yaml.safe_load((k8s / f"{name}.yaml").read_text())


@pytest.fixture(scope="module")
def pod(read_manifest):
    return read_manifest("deployment")["spec"]["template"]["spec"]


@pytest.fixture(scope="module")
def container(pod):
    return pod["containers"][0]


def test_every_variable_is_a_setting(container, settings):
    names = {*settings, *(variable["name"] for variable in container["env"])}
    assert names <= {f"HARDCAST_{name.upper()}" for name in Settings.model_fields}
    assert "HARDCAST_TOKEN" in names


def test_the_grace_period_covers_the_longest_solve(pod, container, settings):
    _, sleep_s = container["lifecycle"]["preStop"]["exec"]["command"]
    drain_s = Settings(
        **{name.removeprefix("HARDCAST_").lower(): value for name, value in settings.items()}
    ).drain_timeout_s
    assert pod["terminationGracePeriodSeconds"] > int(sleep_s) + drain_s + 5


def test_the_memory_limit_covers_every_worker_and_upload(container, settings):
    resources = container["resources"]
    processes_per_core = 4  # a worker of each of three pools, and a solver
    workers_bytes = processes_per_core * resources["requests"]["cpu"] * int(settings["HARDCAST_MEMORY_BYTES"])
    limit_bytes = int(resources["limits"]["memory"].removesuffix("Gi")) << 30
    assert limit_bytes >= workers_bytes + int(settings["HARDCAST_UPLOADS_MEMORY_BYTES"]) + (2 << 30)


def test_selectors_and_ports_match(read_manifest, container):
    labels = read_manifest("deployment")["spec"]["template"]["metadata"]["labels"]
    service, monitor, policy = (
        read_manifest(n)["spec"] for n in ("service", "monitoring/service-monitor", "network-policy")
    )
    assert labels == service["selector"] == policy["podSelector"]["matchLabels"]
    assert labels == read_manifest("disruption-budget")["spec"]["selector"]["matchLabels"]
    assert read_manifest("kustomization")["labels"][0]["pairs"] == monitor["selector"]["matchLabels"]
    assert monitor["selector"]["matchLabels"][monitor["jobLabel"]] == "hardcast"
    assert monitor["endpoints"][0]["port"] == service["ports"][0]["name"]
    assert (
        container["ports"][0]["name"] == service["ports"][0]["targetPort"] == policy["ingress"][0]["ports"][0]["port"]
    )


@pytest.fixture(scope="module")
def kubectl(tmp_path_factory, require_program, start_daemon, find_free_port, wait_until, k8s):
    """Runs kubectl against a private kube-apiserver and etcd, which hold only the manifests' namespace."""
    directory, token = tmp_path_factory.mktemp("kubernetes"), secrets.token_hex()
    store, peer, port = f"http://127.0.0.1:{find_free_port()}", f"http://127.0.0.1:{find_free_port()}", find_free_port()
    subprocess.run([require_program("openssl"), "genrsa", "-out", directory / "accounts.key", "2048"], check=True)
    (directory / "tokens.csv").write_text(f"{token},tester,1,system:masters\n")
    start_daemon(
        "etcd",
        *(f"--listen-client-urls={store}", f"--advertise-client-urls={store}", f"--listen-peer-urls={peer}"),
        *(f"--initial-advertise-peer-urls={peer}", f"--initial-cluster=default={peer}"),
        cwd=directory,
    )
    start_daemon(
        "kube-apiserver",
        *(f"--etcd-servers={store}", "--bind-address=127.0.0.1", f"--secure-port={port}", "--cert-dir=."),
        *("--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24"),
        *("--token-auth-file=tokens.csv", "--authorization-mode=RBAC", "--service-account-issuer=test"),
        *("--service-account-key-file=accounts.key", "--service-account-signing-key-file=accounts.key"),
        cwd=directory,
    )
    cluster = {"server": f"https://127.0.0.1:{port}", "certificate-authority": "apiserver.crt"}
    config = {
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test", "namespace": "hardcast"}}],
        "current-context": "test",
    }
    (directory / "kubeconfig").write_text(json.dumps(config))

    def run(*arguments, stdin=None, check=True):
        options = (
            f"--kubeconfig={directory / 'kubeconfig'}",
            f"--cache-dir={directory / 'cache'}",
            "--warnings-as-errors",
        )
        result = subprocess.run(
            [require_program("kubectl"), *options, *arguments], input=stdin, capture_output=True, text=True
        )
        assert not (check and result.returncode), result.stderr
        return result

    wait_until(lambda: run("get", "--raw=/readyz", check=False).returncode == 0, 120)
    run("apply", "--filename", k8s / "namespace.yaml")
    run("create", "serviceaccount", "default")  # which a controller would add
    return run


def apply_dry_run(kubectl, manifest):
    return kubectl("apply", "--dry-run=server", "--filename=-", stdin=json.dumps(manifest), check=False)


@pytest.mark.heavy
def test_the_api_server_accepts_the_manifests(kubectl, k8s):
    applied = json.loads(kubectl("apply", "--dry-run=server", "--kustomize", k8s, "--output=json").stdout)["items"]
    by_kind = {manifest["kind"]: manifest for manifest in applied}
    assert len(by_kind) == 7
    [container] = by_kind["Deployment"]["spec"]["template"]["spec"]["containers"]
    assert container["envFrom"][0]["configMapRef"]["name"] == by_kind["ConfigMap"]["metadata"]["name"]


@pytest.mark.heavy
def test_the_restricted_profile_admits_the_pod_and_refuses_a_looser_one(kubectl, pod):
    """The profile is enforced on pods only: a Deployment gets at most a warning."""
    manifest = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "hardcast"}, "spec": deepcopy(pod)}
    result = apply_dry_run(kubectl, manifest)
    assert result.returncode == 0, result.stderr
    del manifest["spec"]["securityContext"]["seccompProfile"]
    assert 'forbidden: violates PodSecurity "restricted' in apply_dry_run(kubectl, manifest).stderr


@pytest.mark.heavy
def test_the_monitoring_manifests_build(kubectl, k8s):
    """Without the Prometheus Operator's definitions, the API server can validate only the dashboard's."""
    built = {m["kind"]: m for m in yaml.safe_load_all(kubectl("kustomize", k8s / "monitoring").stdout)}
    assert set(built) == {"ServiceMonitor", "PrometheusRule", "ConfigMap"}
    assert apply_dry_run(kubectl, built["ConfigMap"]).returncode == 0


@pytest.mark.heavy
def test_the_overlay_in_the_docs_applies(kubectl, k8s, tmp_path):
    shutil.copytree(k8s, tmp_path / "k8s")
    (overlay := tmp_path / "overlay").mkdir()
    page = (k8s.parent / "docs/deployment.md").read_text()
    (overlay / "kustomization.yaml").write_text(page.partition("```yaml")[2].partition("```")[0])
    applied = json.loads(kubectl("apply", "--dry-run=server", "--kustomize", overlay, "--output=json").stdout)["items"]
    by_kind = {manifest["kind"]: manifest for manifest in applied}
    assert json.loads(by_kind["ConfigMap"]["data"]["HARDCAST_MODEL_VERSIONS"]).keys() == {"sat"}
    assert {volume["name"] for volume in by_kind["Deployment"]["spec"]["template"]["spec"]["volumes"]} == {
        "tmp",
        "data",
    }
