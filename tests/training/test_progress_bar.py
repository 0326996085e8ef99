import logging
import sys
import threading

from training.progress_bar import ProgressBar


def test_non_terminal_output_is_plain_lines_at_intervals(monkeypatch, capsys):
    with ProgressBar("Measuring", 3) as bar:
        bar.update(1)
        monkeypatch.setattr("training.progress_bar._FILE_INTERVAL_S", 0)
        bar.update(2, status="[bold]kept")
    output = capsys.readouterr()
    (line,) = output.err.splitlines()
    assert (output.out, line.isprintable(), "2/3" in line, "[bold]kept" in line) == ("", True, True, True)


def test_terminal_prints_log_lines_above_the_bar(monkeypatch, capsys):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    handler, thread_count = logging.StreamHandler(), threading.active_count()
    monkeypatch.setattr(logging.root, "handlers", [handler])
    with ProgressBar("Measuring", 3) as bar:
        assert threading.active_count() <= thread_count
        with bar.suspend():
            print("result")
        logging.warning("Skipped [red]name")
    output = capsys.readouterr()
    assert output.out == "result\n"
    assert "\x1b[2KSkipped [red]name\n" in output.err  # the escape sequence erases the bar
    assert handler.stream is sys.stderr
