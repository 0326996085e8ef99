from predictor.model.machine_speed import time_workload


def test_calibration_does_not_depend_on_the_process_clock(monkeypatch):
    monkeypatch.setattr("time.process_time", lambda: 1.0)  # as between two scheduler ticks under RLIMIT_CPU
    assert time_workload() > 0
