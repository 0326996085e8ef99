"""Each alert fires on its fault and stays inactive just below its threshold, as promtool evaluates the rules."""

import subprocess

import pytest
import yaml

REQUESTS = 'hardcast_requests_total{{route="{}", status="{}"}}'.format
ATTEMPTS = 'hardcast_attempts_total{{kind="sat", solver="kissat", outcome="{}"}}'.format
SOLVES = 'hardcast_solves_total{{kind="sat", status="{}"}}'.format
CHECKS = 'hardcast_forecast_checks_total{{kind="sat", position="{}"}}'.format
MODEL = 'hardcast_model_info{{instance="{}", kind="{}", version="{}"}}'.format
UP = 'up{{job="hardcast", instance="{}"}}'.format
STARTED = 'process_start_time_seconds{job="hardcast", instance="a"}'
LOST = 'hardcast_workers_lost_total{pool="solve"}'
QUEUE_TIMEOUTS = 'hardcast_queue_timeouts_total{pool="solve"}'
UNFAMILIAR = 'hardcast_unfamiliar_total{kind="sat"}'
SLOWDOWN = 'hardcast_machine_slowdown{instance="a", kind="sat"}'

# Series have a sample a minute, and are evaluated after two hours. "0+5x120" rises from 0 by 5, and "1x120" stays at 1.
FAULTS = [
    ("HardcastDown", {UP("a"): "0x120", UP("b"): "1x100 0x20"}),
    ("HardcastDown", {UP("a"): "1x60"}),
    ("HardcastRestarting", {STARTED: "1x100 2x5 3x5 4x10"}),
    ("HardcastServerErrors", {REQUESTS("/solve", 500): "0+3x120", REQUESTS("/solve", 200): "0+97x120"}),
    (
        "HardcastServerErrors",  # probe requests must not dilute the error ratio
        {REQUESTS("/predict", 503): "0+1x120", REQUESTS("/readyz", 200): "0+999x120"},
    ),
    ("HardcastOverloaded", {REQUESTS("/solve", 429): "0+6x120", REQUESTS("/solve", 200): "0+94x120"}),
    ("HardcastQueueTimeouts", {QUEUE_TIMEOUTS: "0+6x120", SOLVES("timeout"): "0+100x120"}),
    ("HardcastWorkersLost", {LOST: "0x110 1 2 3x10"}),
    ("HardcastWrongAnswer", {ATTEMPTS("wrong_answer"): "0x100 1x20"}),
    ("HardcastSolvesFailing", {SOLVES("memory_limit"): "0+1x120", SOLVES("solved"): "0+10x120"}),
    ("HardcastSolverCrashes", {ATTEMPTS("crashed"): "0+1x120", ATTEMPTS("solved"): "0+10x120"}),
    ("HardcastForecastDrift", {CHECKS("above"): "0+1x120", CHECKS("within"): "0+1x120"}),
    ("HardcastForecastDrift", {CHECKS("below"): "0+1x120", CHECKS("within"): "0x120"}),
    ("HardcastUnfamiliarTraffic", {UNFAMILIAR: "0+1x120"}),
    ("HardcastSlowMachine", {SLOWDOWN: "4x120"}),
    ("HardcastMixedModels", {MODEL("a", "sat", 1): "1x120", MODEL("b", "sat", 2): "1x120"}),
]
BELOW_THRESHOLD = [
    ("HardcastDown", {UP("a"): "0x120", UP("b"): "1x120"}),
    ("HardcastDown", {UP("a"): "1x117 0x3"}),
    ("HardcastRestarting", {STARTED: "1x100 2x20"}),
    ("HardcastServerErrors", {REQUESTS("/solve", 500): "0+1x120", REQUESTS("/solve", 422): "0+99x120"}),
    ("HardcastOverloaded", {REQUESTS("/solve", 429): "0+4x120", REQUESTS("/solve", 200): "0+96x120"}),
    ("HardcastOverloaded", {REQUESTS("/solve", 429): "0x115 500x5", REQUESTS("/solve", 200): "0+9x120"}),
    ("HardcastQueueTimeouts", {QUEUE_TIMEOUTS: "0+4x120", SOLVES("timeout"): "0+100x120"}),
    ("HardcastWorkersLost", {LOST: "9x110 10x10"}),
    ("HardcastWrongAnswer", {ATTEMPTS("wrong_answer"): "0x30 1x90"}),
    ("HardcastSolvesFailing", {SOLVES("failed"): "0+1x120", SOLVES("timeout"): "0+30x120"}),
    ("HardcastSolverCrashes", {ATTEMPTS("crashed"): "0+1x120", ATTEMPTS("solved"): "0+30x120"}),
    ("HardcastSolverCrashes", {ATTEMPTS("crashed"): "0x100 1x20"}),
    ("HardcastForecastDrift", {CHECKS("above"): "0+3x120", CHECKS("within"): "0+7x120"}),
    ("HardcastForecastDrift", {CHECKS("above"): "0x10 20x110"}),
    ("HardcastUnfamiliarTraffic", {UNFAMILIAR: "0x10 20x110"}),
    ("HardcastSlowMachine", {SLOWDOWN: "2x120"}),
    ("HardcastMixedModels", {MODEL("a", "sat", 1): "1x120", MODEL("b", "sat", 2): "_x90 1x30"}),
    (
        "HardcastMixedModels",
        {MODEL("a", "sat", 1): "1x120", MODEL("b", "sat", 1): "1x120", MODEL("a", "wdp", 2): "1x120"},
    ),
]


@pytest.mark.parametrize(("cases", "firing"), [(FAULTS, 1), (BELOW_THRESHOLD, 0)], ids=["faults", "below threshold"])
def test_alerts(cases, firing, rule_file, rules, require_program, tmp_path):
    assert {alert for alert, _ in cases} == {rule["alert"] for rule in rules}
    tests = [
        {
            "name": f"{alert} on {series}",
            "interval": "1m",
            "input_series": [{"series": name, "values": values} for name, values in series.items()],
            "promql_expr_test": [
                {
                    "expr": f'count(ALERTS{{alertname="{alert}", alertstate="firing"}}) or vector(0)',
                    "eval_time": "2h",
                    "exp_samples": [{"labels": "{}", "value": firing}],
                }
            ],
        }
        for alert, series in cases
    ]
    suite = {"rule_files": [str(rule_file)], "evaluation_interval": "5m", "tests": tests}
    (tmp_path / "tests.yaml").write_text(yaml.safe_dump(suite))
    subprocess.run([require_program("promtool"), "test", "rules", tmp_path / "tests.yaml"], check=True)
