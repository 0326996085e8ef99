"""Time reading a game, side by side with pygambit, and whole solves through each interface.

Run: pip install pygambit; python -m benchmarks.games
"""

import io
import json
import tempfile
from pathlib import Path

import pygambit

from benchmarks.service import measure_median_ms, run_command, run_server
from predictor.workers.warmup import load_kernels
from problems.game.nfg_writer import write_nfg
from problems.game.reader import read_game
from training.generators.registry import find_generator

SEED = 60_000  # no model was trained on it
SHAPES = ((2, 30), (2, 300), (2, 1000), (6, 7), (14, 2))


def main() -> None:
    load_kernels()
    with run_server() as server, tempfile.TemporaryDirectory() as directory:
        for players, actions in SHAPES:
            parameters = {"players": players, "actions": actions, "correlation": -0.3 / (players - 1)}
            game = find_generator("game", "CovariantGame").build_instance(SEED, dict(parameters))
            nfg = write_nfg(game)
            as_json = json.dumps(
                {"payoffs": [row.reshape(game.action_counts[::-1]).T.tolist() for row in game.payoffs]}
            )
            Path(directory, "game.nfg").write_bytes(nfg)
            times_ms = {
                "pygambit": measure_median_ms(1, lambda body: pygambit.read_nfg(io.BytesIO(body)), nfg),
                "reading": measure_median_ms(5, read_game, nfg, {}, print),
                "reading JSON": measure_median_ms(3, read_game, as_json.encode(), {}, print),
                "/predict": measure_median_ms(3, server.post, "/predict", nfg),
                "/solve": measure_median_ms(1, server.post, "/solve?timeout_s=10", nfg),
                "hardcast predict": measure_median_ms(1, run_command, "predict", f"{directory}/game.nfg"),
            }
            print(
                f"{players} x {actions}:", ", ".join(f"{name} {ms:.1f} ms" for name, ms in times_ms.items()), flush=True
            )


if __name__ == "__main__":
    main()
