"""The Dockerfile's steps and start command, without a Docker engine: each stage is a chroot of a fresh Debian.

The server runs as the image's user, on a read-only root, in process and network namespaces of its own.
"""

import json
import os
import platform
import shlex
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path

import psutil
import pytest

from predictor.job import read_job
from predictor.kinds.registry import KINDS
from predictor.options import SolveOptions

ROOT = Path(__file__).parents[2]
CA_BUNDLE = "/etc/ssl/certs/ca-certificates.crt"


@dataclass
class Stage:
    root: Path
    environment: dict[str, str] = field(default_factory=dict)
    settings: dict[str, str] = field(default_factory=dict)  # the text of USER, CMD and the like

    def build_command(self, arguments, mounts, namespaces=(), user="0:0", **environment):
        script = f'cd {shlex.quote(str(self.root))} && {mounts} && exec "$@"'
        variables = [f"{name}={value}" for name, value in (self.environment | environment).items()]
        isolate = ["unshare", "--mount", "--pid", "--kill-child", *namespaces, "sh", "-c", script, "-"]
        return [*isolate, "chroot", f"--userspec={user}", ".", "env", "-i", *variables, *arguments]


def read_instructions():
    lines = (ROOT / "Dockerfile").read_text().replace("\\\n", "").splitlines()
    return [line.split(" ", 1) for line in lines if line and not line.startswith("#")]


def copy_tree(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["cp", "--archive", source, target], check=True)


def build_image(directory):
    (context := directory / "context").mkdir()
    for line in (ROOT / ".dockerignore").read_text().splitlines():
        if line.startswith("!"):
            copy_tree(ROOT / line[1:], context / line[1:])
    subprocess.run(["debootstrap", "--variant=minbase", "bookworm", directory / "debian"], check=True)
    # pip needs the host's CA certificates, in case of a TLS-intercepting proxy.
    shutil.copy(CA_BUNDLE, directory / "debian/etc/host.crt")
    stages = {"debian:bookworm-slim": Stage(directory / "debian", {"PATH": "/usr/sbin:/usr/bin"})}
    for instruction, text in read_instructions():
        if instruction == "FROM":
            base, _, name = text.partition(" AS ")
            stage = stages[name] = deepcopy(stages[base])
            stage.root = directory / (name or "image")
            copy_tree(stages[base].root, stage.root)
        elif instruction in ("ENV", "ARG"):
            stage.environment |= (pair.split("=", 1) for pair in shlex.split(text))
        elif instruction == "COPY":
            *origin, source, target = text.split()
            base = stages[origin[0].removeprefix("--from=")].root if origin else context
            copy_tree(base / source.lstrip("/"), stage.root / target.lstrip("/"))
        elif instruction == "RUN":
            command = stage.build_command(["sh", "-c", text], "mount -t proc proc proc", PIP_CERT="/etc/host.crt")
            subprocess.run(command, check=True)
        else:
            assert instruction in ("USER", "EXPOSE", "HEALTHCHECK", "ENTRYPOINT", "CMD")
            stage.settings[instruction] = text
    return stage


@pytest.fixture(scope="module")
def image(tmp_path_factory, require_program):
    require_program("debootstrap")
    require_program("ip")
    if os.geteuid():
        pytest.skip("a chroot needs root")
    directory = tmp_path_factory.mktemp("image")
    yield build_image(directory)
    shutil.rmtree(directory)


def build_container_command(image, arguments, tmp="mount -t tmpfs tmpfs tmp", **environment):
    read_only = 'mount --bind . . && cd "$PWD" && mount -o remount,bind,ro .'
    mounts = f"{read_only} && mount -t proc proc proc && mount -t tmpfs tmpfs dev/shm && {tmp} && ip link set lo up"
    arguments = [*json.loads(image.settings["ENTRYPOINT"]), *arguments]
    return image.build_command(arguments, mounts, ["--net"], image.settings["USER"], **environment)


@contextmanager
def start_container(image, log, wait_until, **environment):
    """Yields the container, its process 1, and a function that runs Python in the container's network."""
    command = build_container_command(image, json.loads(image.settings["CMD"]), **environment)
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as container:

        def run_python(*arguments):
            assert container.poll() is None, log.read_text()
            inside = ["nsenter", "--net", "--target", str(container.pid), sys.executable, *arguments]
            return subprocess.run(inside, capture_output=True, text=True)

        try:
            started = time.monotonic()
            [init] = wait_until(psutil.Process(container.pid).children)
            health_check = json.loads(image.settings["HEALTHCHECK"].partition("CMD ")[2])
            wait_until(lambda: time.sleep(0.5) or run_python(*health_check[1:]).returncode == 0, 300)
            print(f"Ready after {time.monotonic() - started:.1f} s")
            yield container, init, run_python
        finally:
            container.kill()


SOLVE = """
import sys, httpx
reply = httpx.post("http://127.0.0.1:8000/solve", content=open(sys.argv[1], "rb").read(), timeout=60, trust_env=False,
                   headers={"Authorization": "Bearer " + sys.argv[2]})
print(reply.json()["status"])
"""


def test_the_shell_commands_pass_shellcheck(require_program):
    steps = "\n".join(text for instruction, text in read_instructions() if instruction == "RUN")
    subprocess.run(
        [require_program("shellcheck"), "--shell=sh", "-", ROOT / "k8s/entrypoint.sh"], input=steps.encode(), check=True
    )


def test_the_build_forecasts_an_example_of_each_kind():
    [check] = (text for _, text in read_instructions() if "hardcast predict" in text)
    files = [ROOT / word.removeprefix("/source/") for word in check.split() if word.startswith("/source/")]
    assert {read_job(file.read_bytes(), SolveOptions(), 1 << 20).kind.name for file in files} == KINDS.keys()


@pytest.mark.heavy
def test_the_image_serves_with_the_manifest_settings_without_compiling(image, settings, examples, tmp_path, wait_until):
    log, token = tmp_path / "log", "a-token-for-this-test-only"
    with start_container(image, log, wait_until, **settings, HARDCAST_TOKEN=token, NUMBA_DEBUG_CACHE="1") as running:
        container, init, run_python = running
        assert {process.uids().real for process in (init, *init.children(recursive=True))} == {10001}
        assert os.statvfs(f"/proc/{init.pid}/root/opt/hardcast").f_flag & os.ST_RDONLY
        for name in ("random.cnf", "auction.txt", "penalty.nfg"):
            assert run_python("-c", SOLVE, examples / name, token).stdout == "solved\n"
        assert run_python("-c", SOLVE, examples / "tiny.cnf", "wrong").stdout == "401\n"
        init.send_signal(signal.SIGTERM)
        assert container.wait(30) in (0, 128 + signal.SIGTERM)
    assert "data loaded from" in log.read_text()
    assert "data saved to" not in log.read_text()


@pytest.mark.heavy
@pytest.mark.skipif(platform.machine() != "x86_64", reason="it emulates an x86 CPU")
def test_the_cached_kernels_run_on_another_cpu(image, require_program):
    """Haswell is the oldest CPU of the level that they are built for."""
    shutil.copy(require_program("qemu-x86_64-static"), image.root / "qemu")
    shutil.copy(ROOT / "examples/random.cnf", image.root)
    emulated = ["/qemu", "-cpu", "Haswell", "/opt/hardcast/bin/python", "/opt/hardcast/bin/hardcast"]
    command = build_container_command(image, [*emulated, "features", "/random.cnf"], NUMBA_DEBUG_CACHE="1")
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    assert "data loaded from" in output
    assert "data saved to" not in output


@pytest.mark.heavy
def test_the_entrypoint_reports_a_read_only_tmp(image):
    result = subprocess.run(build_container_command(image, ["true"], tmp="true"), capture_output=True, text=True)
    assert result.returncode == 1
    assert "Mount a writable directory at /tmp" in result.stderr
