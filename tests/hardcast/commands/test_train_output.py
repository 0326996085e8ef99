from pathlib import Path

import pytest

from predictor.model import artifact

ROOT = Path(__file__).parents[3]


@pytest.mark.parametrize(
    ("is_checkout", "options", "expected"),
    [(True, [], "my-models"), (True, ["--out", "models"], "models"), (False, [], "models")],
)
def test_train_replaces_a_shipped_model_only_on_request(
    invoke_cli, tmp_path, monkeypatch, is_checkout, options, expected
):
    model = artifact.load_artifact(artifact.find_artifact("count", None))
    monkeypatch.setattr("training.fitting.train.train_model", lambda *arguments, **keywords: model)
    monkeypatch.setattr("training.evaluation.serving_model.load_serving_model", lambda *arguments: None)
    monkeypatch.setattr("training.data.loading.load_records", lambda *arguments: [])
    monkeypatch.chdir(tmp_path)
    if is_checkout:
        (tmp_path / "hardcast").symlink_to(ROOT / "hardcast")
        (tmp_path / "models").mkdir()
    result = invoke_cli("train", "count", *options)
    assert result.exit_code == 0
    assert [path.parents[2].name for path in tmp_path.glob("*/count/*/manifest.json")] == [expected]
    assert ("HARDCAST_MODELS_DIR=my-models" in result.stderr) == (expected == "my-models")
