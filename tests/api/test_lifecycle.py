import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from predictor.kinds.registry import KINDS
from predictor.model import artifact
from problems.errors import ModelError

FORMULA = b"p cnf 1 1\n1 0\n"


@pytest.fixture
def model_versions(tmp_path):
    """A models directory whose latest SAT model is corrupt, and the older version's directory."""
    older = artifact.save_artifact(artifact.load_artifact(artifact.find_artifact("sat", None)), tmp_path)
    (shutil.copytree(older, older.with_name("2-00000000")) / "arrays.npz").write_bytes(b"cut off")
    return tmp_path, older


def test_readiness_follows_whether_workers_can_start(limited_server, wait_until):
    (fork_server,) = limited_server.process.children()
    lost, limits = (
        limited_server.get_metric("workers_lost_total", pool="solve"),
        fork_server.rlimit(psutil.RLIMIT_NOFILE),
    )
    fork_server.rlimit(psutil.RLIMIT_NOFILE, (0, limits[1]))
    try:
        for worker in limited_server.list_workers():
            worker.kill()
        wait_until(lambda: not limited_server.list_workers())
        assert limited_server.client.post("/solve", content=FORMULA).status_code == 503
        wait_until(lambda: limited_server.client.get("/readyz").status_code == 503)
        assert limited_server.client.get("/healthz").status_code == 200
    finally:
        fork_server.rlimit(psutil.RLIMIT_NOFILE, limits)
    wait_until(lambda: limited_server.client.get("/readyz").status_code == 200)
    assert limited_server.client.post("/solve", content=FORMULA).json()["status"] == "solved"
    assert limited_server.client.post("/predict", content=FORMULA).status_code == 200
    assert limited_server.client.post("/predict", content=b"c\n" * 100_000 + FORMULA).status_code == 200
    assert limited_server.get_metric("workers_lost_total", pool="solve") > lost


def test_a_pinned_server_survives_an_upload_past_its_memory_and_drains(
    start_server, model_versions, make_random_3sat, wait_until
):
    models_directory, older = model_versions
    settings = {
        "MODELS_DIR": models_directory,
        "MODEL_VERSIONS": json.dumps({"sat": older.name}),
        "MEMORY_BYTES": 10**8,
    }
    environment = {f"HARDCAST_{name}": str(value) for name, value in settings.items()}
    with start_server(**environment) as server, ThreadPoolExecutor() as threads:
        assert server.client.get("/models").json()["sat"]["model_version"] == older.name
        rejected = server.client.post("/predict", content=b"c\n" * 10**8)
        assert (rejected.status_code, "memory" in rejected.json()["detail"]) == (413, True)
        solving = threads.submit(server.client.post, "/solve?solver=kissat&timeout_s=1", content=make_random_3sat(900))
        wait_until(lambda: server.get_metric("busy_workers", pool="solve"))
        descendants = server.process.children(recursive=True)
        server.process.terminate()
        assert solving.result().json()["status"] in ("timeout", "memory_limit")
        assert server.process.wait(20) == 0
        assert not any(process.is_running() for process in descendants)


def test_a_corrupt_model_aborts_startup(run_hardcast, model_versions):
    process = run_hardcast("serve", "--port", 0, HARDCAST_MODELS_DIR=str(model_versions[0]))
    assert (process.returncode, "2-00000000 is damaged" in process.stderr) == (1, True)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"feature_version": "0"}, "version 0 of the features"),
        ({"kind": "wdp"}, "for wdp"),
        ({"workload_s": 0}, "speed"),
    ],
)
def test_an_incompatible_model_is_rejected(model_versions, change, cause):
    manifest = model_versions[1] / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(ModelError, match=cause):
        artifact.load_compatible_artifact(KINDS["sat"], manifest.parent)


def test_a_pin_finds_a_shipped_model_or_lists_the_versions(model_versions):
    shipped = artifact.find_artifact("wdp", None)
    assert artifact.find_artifact("wdp", model_versions[0], shipped.name) == shipped
    with pytest.raises(ModelError, match=r"no sat model '\.\./wdp'; there are .*2-00000000"):
        artifact.find_artifact("sat", model_versions[0], "../wdp")
